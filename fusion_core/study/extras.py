"""Whatever else the user made from a study, which its file and its exports keep."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from fusion_core.analysis.results import Results
from fusion_core.analysis.search import Search, Winner
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.external import ExternalValidation
from fusion_core.study.recipe import Recipe


class Searched(NamedTuple):
    """A search's winner, with the measure that it won by and the number of candidates."""

    winner: Winner
    measure: str
    candidates: int

    @property
    def text(self) -> str:
        name, (apparent, honest) = MEASURES[self.measure].label, (self.winner.apparent, self.winner.honest)
        own = f"Its own score ({name}), {decimal(apparent)}, is optimistic"
        if pd.isna(honest.value):
            return f"{own}, and there is no honest one to report."
        return f"{own}; choosing again on the training rows of every split gave {honest.text()}, the figure to report."


@dataclass(frozen=True, eq=False)
class Extras:
    """The last ``search``, and the ``winners`` of that and of earlier ones that joined the study.

    ``importance`` has a table for each model key, ``subgroups`` the model key for each column that was looked into,
    and ``scores`` the columns that were compared as existing scores. ``members`` and ``crisp`` are the recipe's, as
    they stood when all this was made.
    """

    search: Search | None = None
    winners: tuple[Searched, ...] = ()
    validations: tuple[ExternalValidation, ...] = ()
    importance: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    subgroups: Mapping[str, str] = field(default_factory=dict)
    scores: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    crisp: bool = False

    def under(self, recipe: Recipe, results: Results) -> "Extras":
        """What still holds under that recipe, whose results these are."""
        same = not self.members or set(self.members) == set(recipe.names)
        search, alike = self.search if same else None, same and (not self.members or self.crisp == recipe.crisp)
        adopted = [one for one in self.winners if (one.winner.rule, one.winner.members) in recipe.fusions]
        if search:
            found = search.best, search.most_diverse
            adopted += [Searched(one, search.settings.measure, search.candidates) for one in found]
        winners = {(one.winner.rule, one.winner.members): one for one in reversed(adopted)}
        return replace(
            self,
            search=search,
            winners=tuple(reversed(winners.values())),
            validations=tuple(kept for one in self.validations if (kept := one.under(results))),
            importance={key: table for key, table in self.importance.items() if alike and key in results.models},
            subgroups={column: key for column, key in self.subgroups.items() if key in results.models},
            scores=tuple(self.scores),
            members=recipe.names,
            crisp=recipe.crisp,
        )

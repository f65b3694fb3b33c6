"""The list that is put to the user: would you know these columns at the moment of predicting?

A column that was known only afterwards harms only if it predicts, so the strongest are the ones to ask about.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fusion_core.tables.checks.strength import strength
from fusion_core.tables.coding import code_columns, code_numbers
from fusion_core.tables.dataset import Choices, Dataset, as_matrix
from fusion_core.tables.prepare.choices import with_exact_names
from fusion_core.tables.wording import quoted

STRONGEST = 10


@dataclass(frozen=True)
class ListedColumn:
    """A column of the list. ``reason`` is what the checks saw in it, and ``answered`` whether the user has spoken."""

    name: str
    strength: float
    afterwards: bool
    answered: bool
    reason: str = ""

    @property
    def in_doubt(self) -> bool:
        """Whether a check has raised a question about it that is still open."""
        return bool(self.reason) and not self.afterwards and not self.answered


@dataclass(frozen=True)
class Review:
    """The columns left out as known afterwards, those in doubt, and the ten strongest others, strongest first.

    ``dropped`` counts the columns that the user left out after seeing the list, with nothing to suggest it, out of the
    ``candidates`` that could have been features.
    """

    columns: tuple[ListedColumn, ...]
    dropped: int
    candidates: int

    @property
    def answered(self) -> bool:
        """Whether the user has answered for every column of the list."""
        return all(column.answered for column in self.columns)

    @property
    def unanswered(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if not column.answered)

    @property
    def to_confirm(self) -> tuple[ListedColumn, ...]:
        """The columns that one click on the whole list answers for."""
        return tuple(column for column in self.columns if not column.answered and not column.in_doubt)

    @property
    def statement(self) -> str:
        """What has not been confirmed, or else empty."""
        kept = [quoted(column.name) for column in self.columns if not column.answered and not column.afterwards]
        out = [quoted(column.name) for column in self.columns if not column.answered and column.afterwards]
        parts = []
        if kept:
            parts.append(f"that {_all_of(kept)} would be known at the moment of predicting")
        if out:
            parts.append(f"that {_all_of(out)} would be known only afterwards")
        return f"Nobody has confirmed {', or '.join(parts)}." if parts else ""

    @property
    def selection_note(self) -> str:
        """The caution for a user who has dropped most columns after seeing their strengths, or else empty."""
        if self.dropped <= max(self.candidates / 2, 2):
            return ""
        return (
            f"{self.dropped:,} of the {self.candidates:,} columns were left out after the strongest had been shown. "
            "Choosing columns by how well they predict in the same rows flatters every result. To use fewer columns, "
            "put them back and select features inside the folds."
        )

    def as_json(self) -> dict[str, Any]:
        columns = [{"name": c.name, "strength": c.strength, "afterwards": c.afterwards} for c in self.columns]
        return {"answered": self.answered, "columns": columns}


def _all_of(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def review_of(dataset: Dataset) -> Review:
    """The list for a dataset."""
    choices, strengths = with_exact_names(dataset.table, dataset.choices), strengths_of(dataset)
    later = set(dataset.later_columns)
    ranked = sorted(strengths, key=lambda name: -strengths[name])
    strongest = set([name for name in ranked if name not in later][:STRONGEST])
    in_doubt = {name for name in dataset.suspicions if not choices.answers(name) and name not in choices.roles}
    columns = tuple(
        ListedColumn(name, strengths[name], name in later, choices.answers(name), dataset.suspicions.get(name, ""))
        for name in ranked
        if name in later or name in strongest or name in in_doubt
    )
    dropped = [name for name in later if name not in dataset.suspicions]
    unused = []
    if choices.beforehand is not None:
        unused = [column.name for column in dataset.columns if column.reason == "chosen"]
    return Review(columns, len(dropped) + len(unused), len(strengths) + len(unused))


def strengths_of(dataset: Dataset) -> dict[str, float]:
    """The strength of each feature, and of each column that was left out as known afterwards, in the file's order."""
    in_use = dataset.table.frame.index.isin(dataset.features.index)
    coded = code_columns(dataset.table, dataset.later_columns, in_use)
    weights, strengths = dataset.cohort.weights, {}
    features = dict(zip(dataset.features.columns, as_matrix(dataset.features).T, strict=True))
    for column in dataset.columns:
        values = code_numbers(column.name, features[column.name]) if column.name in features else coded.get(column.name)
        if values is not None:
            ordered = column.kind == "numeric" or column.ordered
            strengths[column.name] = strength(values, dataset.labels, weights, ordered)
    return strengths


def known_beforehand(dataset: Dataset) -> tuple[str, ...]:
    """The columns that the user has called known beforehand, one by one or by giving the whole set of later ones."""
    choices = with_exact_names(dataset.table, dataset.choices)
    if choices.beforehand is not None:
        return choices.beforehand
    return tuple(name for name in dataset.features.columns if choices.answers(name))


def with_answers(dataset: Dataset, afterwards: Iterable[str] = (), beforehand: Iterable[str] = ()) -> Choices:
    """The dataset's choices, with these columns answered. Every other answer stays as it is."""
    choices, later, earlier = with_exact_names(dataset.table, dataset.choices), tuple(afterwards), tuple(beforehand)
    vouched = known_beforehand(dataset)
    return replace(
        dataset.choices,
        afterwards=tuple(name for name in dict.fromkeys([*(choices.afterwards or ()), *later]) if name not in earlier),
        beforehand=tuple(name for name in dict.fromkeys([*vouched, *earlier]) if name not in later),
        roles={name: role for name, role in dataset.choices.roles.items() if name not in later},
    )

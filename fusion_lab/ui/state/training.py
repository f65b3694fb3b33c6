"""Training for the dashboard: a bounded cache of fits, and a recipe carried from one table to the next."""

import threading
from collections.abc import Iterator, MutableMapping
from dataclasses import replace

from cachetools import LRUCache

from fusion_core.analysis.models import Threshold
from fusion_core.analysis.verdict import verdict_lines
from fusion_core.study.recipe import Recipe
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.training.loop import MemberFit
from fusion_core.training.members import DEFAULT_MEMBERS, GIVEN
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation
from fusion_core.training.workers import Progress, Workers

_FIT_BYTES = 256 * 2**20


class FitCache(MutableMapping[str, MemberFit]):
    """The most recently used fits, up to a number of bytes. Threads may share it."""

    def __init__(self) -> None:
        self._fits: LRUCache[str, MemberFit] = LRUCache(_FIT_BYTES, lambda fit: min(fit.nbytes, _FIT_BYTES))
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return int(self._fits.currsize)

    def __getitem__(self, key: str) -> MemberFit:
        with self._lock:
            return self._fits[key]

    def __setitem__(self, key: str, fit: MemberFit) -> None:
        with self._lock:
            self._fits[key] = fit

    def __delitem__(self, key: str) -> None:
        with self._lock:
            del self._fits[key]

    def __iter__(self) -> Iterator[str]:
        with self._lock:
            return iter(list(self._fits))

    def __len__(self) -> int:
        return len(self._fits)


def fitted_to(recipe: Recipe, dataset: Dataset) -> Recipe:
    """The recipe with members for the dataset's sources, and without a validation scheme that it cannot have."""
    lacking = {"centres": dataset.centres is None, "temporal": dataset.periods is None}
    if lacking.get(recipe.validation.scheme):
        recipe = replace(recipe, validation=Validation())
    return recipe


def for_any_table(recipe: Recipe) -> Recipe:
    """The recipe without what was chosen about one table: own columns, reduction, threshold, a search's winners."""
    given = recipe.members[0].entry is GIVEN
    members = DEFAULT_MEMBERS if given else [replace(member, columns=None) for member in recipe.members]
    return replace(recipe, members=members, reduction=Reduction(), threshold=Threshold(), fusions=())


def made_ready(study: Study) -> Study:
    """The study, with what its first page draws already worked out."""
    _ = study.results.table, study.findings, verdict_lines(study.results)
    return study


def train(dataset: Dataset, recipe: Recipe, fits: FitCache, workers: Workers, progress: Progress) -> Study:
    return made_ready(Study.run(dataset, recipe, workers, progress, fits))

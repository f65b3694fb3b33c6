"""Training for the dashboard: bounded caches of fits, and sample studies computed once for all visitors."""

import json
import threading
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from fusion_core.analysis.verdict import verdict_lines
from fusion_core.study.recipe import Recipe
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.training.loop import MemberFit
from fusion_core.training.splits import Validation
from fusion_core.training.workers import Progress, Workers

_FIT_BYTES = 256 * 2**20
_SAMPLE_STUDIES = 16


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


def train(dataset: Dataset, recipe: Recipe, fits: FitCache, workers: Workers, progress: Progress) -> Study:
    """A study whose first page is ready to draw."""
    study = Study.run(dataset, recipe, workers, progress, fits)
    _ = study.results.table, study.findings, verdict_lines(study.results)
    return study


@dataclass
class _Shared:
    """A sample study that one visitor computes while the others watch its progress."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    done: tuple[int, int] = (0, 1)
    study: Study | None = None


SAMPLE_FITS = FitCache()
_studies: LRUCache[tuple[Dataset, str], _Shared] = LRUCache(_SAMPLE_STUDIES)
_studies_lock = threading.Lock()


def train_sample(sample: Dataset, recipe: Recipe, workers: Workers, progress: Progress) -> Study:
    """Like ``train``, for a public sample table only: the result is shared by all visitors."""
    with _studies_lock:
        shared = _studies.setdefault((sample, json.dumps(recipe.to_json())), _Shared())

    def report(done: int, total: int) -> None:
        shared.done = done, total
        progress(done, total)

    while not shared.turn.acquire(timeout=0.2):
        progress(*shared.done)
    try:
        shared.study = shared.study or train(sample, recipe, SAMPLE_FITS, workers, report)
        return shared.study
    finally:
        shared.turn.release()

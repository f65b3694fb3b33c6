"""Training for the dashboard: a bounded cache of fits, and a recipe carried from one table to the next."""

import threading
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache

from fusion_core.analysis.models import Threshold
from fusion_core.cohort import Cohort
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned, Run
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.tables.prepare.periods import last_period
from fusion_core.tables.spelling import is_number
from fusion_core.training.loop import MemberFit
from fusion_core.training.members import DEFAULT_MEMBERS, GIVEN
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import SCHEMES, Validation
from fusion_core.training.workers import Progress, Workers
from fusion_lab.text.answers import verdict_lines

_FIT_BYTES = 256 * 2**20

_MOST_PERIODS = 300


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
    if not recipe.validation.entry.suits(dataset.cohort):
        recipe = replace(recipe, validation=_usual_scheme(recipe.validation))
    return with_usable_model(recipe.for_dataset(dataset), dataset)


def with_usable_model(recipe: Recipe, dataset: Dataset) -> Recipe:
    """The recipe without a model in use that it no longer has."""
    return recipe if recipe.use in (None, *recipe.usable_keys(dataset)) else replace(recipe, use=None)


def for_any_table(recipe: Recipe, dataset: Dataset) -> Recipe:
    """The recipe without what was chosen about that dataset.

    That is its sources, centres and periods, own columns, the reduction, the threshold, bands, searched
    fusions and the model in use.
    """
    given = recipe.members[0].entry is GIVEN
    # A member with a title and columns of its own was generated from that table's columns.
    kept = [replace(one, columns=None) for one in recipe.members if not (one.title and one.columns)]
    members = DEFAULT_MEMBERS if given or not kept else kept
    validation = _usual_scheme(recipe.validation) if recipe.validation.entry.needs else recipe.validation
    general = replace(
        recipe, members=members, validation=validation, reduction=Reduction(), threshold=Threshold(), fusions=()
    )
    return replace(general, use=None, bands=None).for_dataset(replace(dataset, sources={}, given={}))


def last_periods(cohort: Cohort) -> list[float | str]:
    """Periods that can be the last to train on, as ``Validation.until`` holds them."""
    assert cohort.periods is not None
    periods = list(cohort.period_names) or np.unique(cohort.periods).tolist()
    earlier = periods[:-1] or periods
    return [float(one) if is_number(str(one)) else one for one in earlier[:: 1 + len(earlier) // _MOST_PERIODS]]


def validated_by(scheme: str, validation: Validation, cohort: Cohort) -> Validation:
    """The validation with another scheme. One by period starts by training on two thirds of the known outcomes."""
    until = None
    if "until" in SCHEMES[scheme].options and cohort.periods is not None:
        known = cohort.periods[cohort.known]
        until = min(
            last_periods(cohort), key=lambda cut: abs(np.mean(known <= last_period(cut, cohort.period_names)) - 2 / 3)
        )
    train_rows = validation.train_rows if "train_rows" in SCHEMES[scheme].options else None
    return replace(validation, scheme=scheme, until=until, train_rows=train_rows)


def _usual_scheme(validation: Validation) -> Validation:
    return replace(validation, scheme=Validation().scheme, until=None, train_rows=None)


@dataclass
class Preview:
    """While a training goes on, the study of its first repeat alone."""

    study: Study | None = None


def made_ready(study: Study) -> Study:
    """The study, with what its first page draws already worked out."""
    _ = study.results.table, study.findings, study.advice, verdict_lines(study.results)
    return study


def train(
    dataset: Dataset, recipe: Recipe, fits: FitCache, preview: Preview | None, workers: Workers, progress: Progress
) -> Study:
    planned = Planned(dataset, recipe, fits)
    if preview is None:
        return made_ready(Study(dataset, planned.recipe, planned.run(workers, progress)))

    def show(first: Run) -> None:
        preview.study = Study(dataset, planned.recipe, first)

    try:
        return made_ready(Study(dataset, planned.recipe, planned.run(workers, progress, show)))
    finally:
        preview.study = None

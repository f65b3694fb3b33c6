"""Members fitted for use on new rows, with the inner profiles from which a rule can learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError
from fusion_core.profiles import Layout, Opinions
from fusion_core.training.fitting import FittedMember
from fusion_core.training.loop import fit_members
from fusion_core.training.members import Member
from fusion_core.training.neighbours import Locator
from fusion_core.training.preparation import Features
from fusion_core.training.problem import Problem, who_is_available
from fusion_core.training.splits import INNER_FOLDS, assign_folds
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress


@dataclass(frozen=True, eq=False)
class Pool:
    """``inner`` is ``[training rows, members, classes]``. ``cohort`` and ``available_inner`` are of those rows too.

    ``failed`` says why each dropped member failed. A dynamic rule needs the ``locator``: see ``located``.
    """

    models: dict[str, FittedMember]
    layout: Layout
    inner: np.ndarray
    failed: dict[str, str]
    cohort: Cohort
    available_inner: np.ndarray | None
    locator: Locator | None = None

    @classmethod
    def fit(
        cls,
        problem: Problem,
        members: Sequence[Member],
        layout: Layout | None = None,
        workers: Workers = IN_PROCESS,
        progress: Progress = no_progress,
    ) -> "Pool":
        """Fit on the training rows of ``layout``, or on all rows."""
        if layout is None:
            rows = np.arange(len(problem.cohort))
            units = rows if problem.cohort.units is None else problem.cohort.units
            inner_fold = assign_folds(problem.cohort.strata, units, INNER_FOLDS, np.random.default_rng(problem.seed))
            layout = Layout(0, 0, rows, rows[:0], inner_fold)
        fits = fit_members(problem, [layout], members, workers, progress, keep=True)
        failed = {name: fit.error for name, fit in fits.items() if fit.error}
        fits = {name: fit for name, fit in fits.items() if name not in failed}
        if not fits:
            raise all_failed(failed)
        inner = np.stack([fit.inner[0] for fit in fits.values()], axis=1)
        models = {name: fit.models[0] for name, fit in fits.items()}
        available = problem.available([member for member in members if member.name in models])
        cohort = problem.cohort.take(layout.train).reweighted()
        return cls(models, layout, inner, failed, cohort, None if available is None else available[layout.train])

    def located(self, problem: Problem) -> "Pool":
        """The same pool, able to find each row's nearest training rows."""
        return replace(self, locator=Locator(problem, self.layout))

    @property
    def neighbours_inner(self) -> np.ndarray | None:
        return None if self.locator is None else self.locator.inner

    def available(self, features: Features) -> np.ndarray | None:
        """Which members are available on new rows ``[rows, members]``; None if all do."""
        return who_is_available([model.scope for model in self.models.values()], features)

    def profiles(self, features: Features) -> np.ndarray:
        """Decision profiles ``[rows, members, classes]`` of new rows, with the class shares where one is silent."""
        preparations = {id(model.preparation): model.preparation for model in self.models.values()}
        matrices = {key: preparation.transform(features) for key, preparation in preparations.items()}
        supports = np.stack([model.supports(matrices[id(model.preparation)]) for model in self.models.values()], axis=1)
        available = self.available(features)
        return supports if available is None else np.where(available[:, :, None], supports, self.cohort.shares)

    def opinions(self, features: Features) -> Opinions:
        neighbours = None if self.locator is None else self.locator.of(features)
        return Opinions(self.profiles(features), self.available(features), neighbours)


def all_failed(errors: dict[str, str]) -> FusionError:
    reasons = "; ".join(f"{name}: {error}" for name, error in errors.items())
    return FusionError(f"No base classifier could be trained on this table ({reasons}). Check the feature columns.")

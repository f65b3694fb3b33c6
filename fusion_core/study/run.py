"""Training a recipe's members on a dataset, and the record that it leaves."""

import json
import platform
from collections.abc import MutableMapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version

import numpy as np

import fusion_core
from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.tested import Inference
from fusion_core.findings import Finding, FusionError
from fusion_core.profiles import Profiles, Split
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset
from fusion_core.training.loop import MemberFit, Problem, estimate_seconds, fit_members
from fusion_core.training.members import GIVEN, Member, Settings
from fusion_core.training.pool import all_failed
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.splits import Plan, Validation, plan_splits
from fusion_core.training.workers import Progress, Workers

Cache = MutableMapping[str, MemberFit]


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("scikit-learn", "numpy", "scipy", "pandas")}
    return {"Fusion Lab": fusion_core.__version__, "Python": platform.python_version(), **libraries}


def fit_key(dataset: Dataset, recipe: Recipe, member: Member) -> str:
    """Everything that a member's supports depend on, which leaves out its name."""
    how = [asdict(recipe.validation), asdict(recipe.reduction), recipe.seed]
    return json.dumps(
        [dataset.fingerprint, how, member.kind, member.settings, member.columns, member.tune], default=repr
    )


def problem_of(dataset: Dataset, reduction: Reduction, seed: int) -> Problem:
    if not dataset.features.shape[1]:
        raise FusionError("No column is left as a feature. Change a column's role on the Data page, or use --include.")
    features = Features.in_name_order(dataset.features)
    return Problem(features, dataset.labels, len(dataset.classes), dataset.units, reduction, seed)


@dataclass(frozen=True, eq=False)
class Run:
    """The outcome of training. ``recipe`` is as it stood at the start; ``validation`` and ``reduction`` as they ran.

    ``chosen`` holds each tuned member's settings in every split, and ``errors`` why a member was dropped.
    """

    recipe: Recipe
    validation: Validation
    reduction: Reduction
    profiles: Profiles
    labels: np.ndarray
    units: np.ndarray | None
    chosen: dict[str, Sequence[Settings]]
    errors: dict[str, str]
    unconverged: tuple[str, ...]
    findings: tuple[Finding, ...]
    versions: dict[str, str]

    @cached_property
    def evaluation(self) -> Evaluation:
        given = all(member.entry is GIVEN for member in self.recipe.members)
        return Evaluation(self.profiles, self.labels, self.units, Inference.of(self.validation, pooled=given))

    def fits(self, dataset: Dataset) -> dict[str, MemberFit]:
        """Cache entries for the trained members, so that a later run need not fit them again."""
        splits, found = self.profiles.splits, {}
        for member in self.recipe.members:
            if member.name not in self.errors:
                (at,) = self.profiles.positions([member.name])
                found[fit_key(dataset, self.recipe, member)] = MemberFit(
                    tuple(split.held_out[:, at] for split in splits),
                    tuple(split.inner[:, at] for split in splits),
                    tuple(self.chosen.get(member.name, ())),
                    converged=member.name not in self.unconverged,
                )
        return found


class Planned:
    """A recipe checked against a dataset, before any fit. Members found in ``cache`` are not fitted again."""

    def __init__(self, dataset: Dataset, recipe: Recipe, cache: Cache | None = None) -> None:
        self.dataset, self.recipe, self._cache = dataset, recipe, {} if cache is None else cache
        self.reduction, about_width = recipe.reduction.settled(*dataset.features.shape)
        self.problem = problem_of(dataset, self.reduction, recipe.seed)
        for member in recipe.members:
            self.problem.features.positions(member.columns)
        self.plan: Plan = plan_splits(dataset.labels, dataset.classes, dataset.units, recipe.validation, recipe.seed)
        self.findings = (*self.plan.findings, *about_width)
        self._keys = {member.name: fit_key(dataset, recipe, member) for member in recipe.members}

    @property
    def seconds(self) -> float:
        """A rough time on one core for the members that still need fitting."""
        wanted = [member for member in self.recipe.members if self._keys[member.name] not in self._cache]
        return estimate_seconds(self.problem, self.plan.layouts, wanted) if wanted else 0.0

    def run(self, workers: Workers, progress: Progress) -> Run:
        members, layouts = self.recipe.members, self.plan.layouts
        fits = {name: fit for name, key in self._keys.items() if (fit := self._cache.get(key))}
        if wanted := [member for member in members if member.name not in fits]:
            fresh = fit_members(self.problem, layouts, wanted, workers, progress)
            self._cache.update({self._keys[name]: fit for name, fit in fresh.items() if not fit.error})
            fits |= fresh
        errors = {name: fit.error for name, fit in fits.items() if fit.error}
        trained = {member.name: fits[member.name] for member in members if member.name not in errors}
        if not trained:
            raise all_failed(errors)
        splits = tuple(
            Split(
                layout,
                np.stack([fit.held_out[index] for fit in trained.values()], axis=1),
                np.stack([fit.inner[index] for fit in trained.values()], axis=1),
            )
            for index, layout in enumerate(layouts)
        )
        return Run(
            self.recipe,
            self.plan.validation,
            self.reduction,
            Profiles(tuple(trained), splits),
            self.dataset.labels,
            self.dataset.units,
            {
                member.name: trained[member.name].settings
                for member in members
                if member.tune and member.name in trained
            },
            errors,
            tuple(name for name, fit in trained.items() if not fit.converged),
            self.findings,
            library_versions(),
        )

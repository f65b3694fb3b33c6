"""Training a recipe's members on a dataset, and the record that it leaves."""

import json
import platform
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from importlib import import_module, metadata

import numpy as np

import fusion_core
from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.tested import Inference
from fusion_core.cohort import Cohort
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.profiles import Layout, Profiles, Split
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset
from fusion_core.training.loop import MemberFit, fit_members
from fusion_core.training.members import GIVEN, Member, Settings
from fusion_core.training.neighbours import Locator
from fusion_core.training.planning import Plan, plan_splits
from fusion_core.training.pool import all_failed
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.problem import Problem
from fusion_core.training.splits import Validation
from fusion_core.training.workers import Progress, Workers

Cache = MutableMapping[str, MemberFit]


_ALWAYS_USED = ("scikit-learn", "numpy", "scipy", "pandas")


_installed_version = cache(metadata.version)


def library_versions(members: Iterable[Member] = ()) -> dict[str, str]:
    """The versions that results depend on, with those of the optional libraries that these members need."""
    libraries = {name: _installed_version(name) for name in _ALWAYS_USED}
    for kind in (member.entry for member in members):
        if kind.needs:
            libraries[kind.needs] = import_module(kind.needs).__version__ if kind.installed else "not installed"
    return {"Fusion Lab": fusion_core.__version__, "Python": platform.python_version(), **libraries}


def fit_key(dataset: Dataset, recipe: Recipe, member: Member) -> str:
    """Everything that a member's supports depend on, which leaves out its name."""
    how = [asdict(recipe.validation), asdict(recipe.reduction), recipe.seed]
    what = [member.kind, member.settings, member.columns, member.tune, member.source, member.bootstrap]
    return json.dumps([dataset.fingerprint, how, what], default=repr)


def _cache_key(dataset: Dataset, recipe: Recipe, member: Member, versions: Mapping[str, str]) -> str:
    """A fit from other versions is never taken for one of today's."""
    own = {name: versions.get(name) for name in library_versions([member])}
    return fit_key(dataset, recipe, member) + json.dumps(own, sort_keys=True)


def problem_of(dataset: Dataset, reduction: Reduction, seed: int) -> Problem:
    if not dataset.features.shape[1]:
        raise FusionError("No column is left as a feature. Make one a feature.", Remedy("include"))
    features = Features.in_name_order(dataset.features, dataset.against)
    return Problem(features, dataset.cohort, reduction, seed, dataset.sources)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What training gave. ``recipe`` is as it stood at the start; ``validation`` and ``reduction`` as they ran.

    ``chosen`` holds each tuned member's settings in every split, and ``errors`` why a member was dropped. The profiles
    hold the recipe's members, then its companions.
    """

    recipe: Recipe
    validation: Validation
    reduction: Reduction
    profiles: Profiles
    cohort: Cohort
    chosen: dict[str, Sequence[Settings]]
    errors: dict[str, str]
    unconverged: tuple[str, ...]
    findings: tuple[Finding, ...]
    versions: dict[str, str]

    @cached_property
    def evaluation(self) -> Evaluation:
        given = all(member.entry is GIVEN for member in self.recipe.members)
        trained_share = len(self.profiles.splits[0].layout.train) / len(self.cohort)
        return Evaluation(self.profiles, self.cohort, Inference.of(self.validation, given, trained_share))

    def located_evaluation(self, dataset: Dataset) -> Evaluation:
        """The evaluation with each row's nearest training rows, which dynamic rules need. They are found once."""
        if "_located" not in vars(self):
            problem, splits = problem_of(dataset, self.reduction, self.recipe.seed), []
            for split in self.profiles.splits:
                locator = Locator(problem, split.layout)
                held_out = locator.of(problem.features.rows(split.layout.test))
                splits.append(replace(split, neighbours_held_out=held_out, neighbours_inner=locator.inner))
            profiles = replace(self.profiles, splits=tuple(splits))
            vars(self)["_located"] = Evaluation(profiles, self.cohort, self.evaluation.inference)
        return vars(self)["_located"]

    @property
    def is_current(self) -> bool:
        """Whether it was trained with the versions that are running now."""
        return self.versions == library_versions([*self.recipe.members, *self.recipe.rivals])

    def fits(self, dataset: Dataset) -> dict[str, MemberFit]:
        """Cache entries for the trained members, so that a later run need not fit them again."""
        splits, found = self.profiles.splits, {}
        for member in (*self.recipe.members, *self.recipe.companions(dataset)):
            if member.name not in self.errors:
                (at,) = self.profiles.positions([member.name])
                found[_cache_key(dataset, self.recipe, member, self.versions)] = MemberFit(
                    tuple(split.held_out[:, at] for split in splits),
                    tuple(split.inner[:, at] for split in splits),
                    tuple(self.chosen.get(member.name, ())),
                    converged=member.name not in self.unconverged,
                )
        return found


class Planned:
    """A recipe checked against a dataset, before any fit. Members found in ``cache`` are not fitted again.

    ``recipe`` is the one given, with members for each of the dataset's sources if it had none. Only the first repeat is
    laid out until ``plan`` is asked for, so making one is cheap.
    """

    def __init__(self, dataset: Dataset, recipe: Recipe, cache: Cache | None = None) -> None:
        if recipe.generate or dataset.given or not all(one.source for one in recipe.members):
            recipe = recipe.for_dataset(dataset)
        self.dataset, self.recipe, self._cache = dataset, recipe, {} if cache is None else cache
        self.members = (*recipe.members, *recipe.companions(dataset))
        self.reduction, about_width = _settled(dataset, recipe.reduction)
        self.problem = problem_of(dataset, self.reduction, recipe.seed)
        for member in (*recipe.members, *recipe.rivals):
            if not member.entry.installed:
                message = f"{member.label} needs a library that is not installed. Run: {member.entry.install_command}"
                raise FusionError(message, Remedy("members"))
            self.problem.features.positions(self.problem.scope(member).columns)
        fits = sum(len(member.candidates) for member in self.members)
        self.first = plan_splits(dataset.cohort, dataset.classes, recipe.validation, recipe.seed, fits, once=True)
        self.validation, self.training_rows = self.first.validation, len(self.first.layouts[0].train)
        self.findings = (*self.first.findings, *about_width)
        self._keys = {one.name: _cache_key(dataset, recipe, one, library_versions([one])) for one in self.members}

    @cached_property
    def plan(self) -> Plan:
        return plan_splits(self.dataset.cohort, self.dataset.classes, self.recipe.validation, self.recipe.seed)

    @property
    def unfitted(self) -> list[Member]:
        return [member for member in self.members if self._keys[member.name] not in self._cache]

    def run(self, workers: Workers, progress: Progress, provisional: Callable[[Run], None] | None = None) -> Run:
        """Train. If there are several repeats, ``provisional`` gets the first as a run of its own when that is in."""
        layouts = self.plan.layouts
        fits = {name: fit for name, key in self._keys.items() if (fit := self._cache.get(key))}
        if not (wanted := [member for member in self.members if member.name not in fits]):
            return self._record(fits, layouts)

        def fit_some(start: int, stop: int) -> dict[str, MemberFit]:
            def watch(done: int, total: int) -> None:
                progress(start * total + (stop - start) * done, len(layouts) * total)

            return fit_members(self.problem, layouts[start:stop], wanted, workers, watch if provisional else progress)

        first = sum(layout.repeat == 0 for layout in layouts) if provisional else len(layouts)
        fresh = fit_some(0, first)
        if provisional and first < len(layouts):
            once = replace(self.validation, repeats=1)
            provisional(replace(self._record(fits | fresh, layouts[:first]), validation=once))
            fresh = {name: fresh[name].then(rest) for name, rest in fit_some(first, len(layouts)).items()}
        self._cache.update({self._keys[name]: one for name, one in fresh.items() if not one.error})
        return self._record(fits | fresh, layouts)

    def _record(self, fits: Mapping[str, MemberFit], layouts: Sequence[Layout]) -> Run:
        errors = {name: fit.error for name, fit in fits.items() if fit.error}
        if errors.keys() >= set(self.recipe.names):
            raise all_failed(errors)
        trained = [member for member in self.members if member.name not in errors]
        splits = (
            Split(
                layout,
                np.stack([fits[member.name].held_out[index] for member in trained], axis=1),
                np.stack([fits[member.name].inner[index] for member in trained], axis=1),
            )
            for index, layout in enumerate(layouts)
        )
        return Run(
            self.recipe,
            self.validation,
            self.reduction,
            Profiles.of([member.name for member in trained], splits, self.problem.available(trained)),
            self.dataset.cohort,
            {member.name: fits[member.name].settings[: len(layouts)] for member in trained if member.tune},
            errors,
            tuple(member.name for member in trained if not fits[member.name].converged),
            self.findings,
            library_versions(self.members),
        )


def _settled(dataset: Dataset, reduction: Reduction) -> tuple[Reduction, tuple[Finding, ...]]:
    """The reduction as it will run, and what there is to say of it. With sources it stays open, for each to settle."""
    if not dataset.sources:
        return reduction.settled(*dataset.features.shape)
    findings = (
        finding
        for name, columns in dataset.sources.items()
        for finding in reduction.settled(len(dataset.labels), len(columns), f'The source "{name}"')[1]
    )
    return reduction, tuple(findings)

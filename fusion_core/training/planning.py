"""From a validation scheme to the layout of every split, or the reason why the rows do not allow it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from fusion_core.cohort import Cohort
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.profiles import Layout
from fusion_core.training.splits import INNER_FOLDS, Validation, assign_folds

FEWEST_IN_CLASS = 3  # one to test, one to test in an inner fold, and one to learn from
MOST_LEAVE_ONE_OUT = 1000
DRAWS = 10  # of a given number of training rows
MOST_BYTES = 10**9
DEFAULT_REPEATS = ((2000, 5), (5000, 3), (10_000, 2))  # up to so many rows, so many repeats; then one
_NEEDED = {
    "units": ("patient", Remedy("group")),
    "centres": ("centre", Remedy("centre")),
    "periods": ("period", Remedy("period")),
}
_TOO_SMALL = "Merge it with another class or leave it out"


@dataclass(frozen=True, eq=False)
class Plan:
    """The validation as it will really run, its layouts, and what had to be changed."""

    validation: Validation
    layouts: tuple[Layout, ...]
    findings: tuple[Finding, ...] = ()


def plan_splits(
    cohort: Cohort, classes: Sequence[str], validation: Validation, seed: int, fits: int = 1, once: bool = False
) -> Plan:
    """Lay out every split and its inner folds, or with ``once`` those of the first repeat.

    The error names a class too small for them, or says that the supports of so many ``fits`` a split would be too many.
    """
    if not validation.entry.suits(cohort):
        what, remedy = _NEEDED[validation.entry.needs]
        raise FusionError(f'"{validation.entry.label}" needs a column that names the {what}. Say which it is.', remedy)
    noun, strata = "row" if cohort.units is None else "patient", cohort.strata
    units = np.arange(len(cohort)) if cohort.units is None else pd.factorize(cohort.units)[0]
    sizes = [len(np.unique(units[strata == k])) for k in range(len(classes))]
    smallest, remedies = int(np.argmin(sizes)), (Remedy("merge"), Remedy("leave_out"))
    size = f'"{classes[smallest]}" has only {sizes[smallest]} {noun}{"s" if sizes[smallest] != 1 else ""}'
    if sizes[smallest] < FEWEST_IN_CLASS:
        raise FusionError(f"The class {size}; validation needs at least {FEWEST_IN_CLASS}. {_TOO_SMALL}.", *remedies)
    validation, findings = _settle(validation, len(cohort), int(units.max()) + 1, sizes[smallest], size)
    _check_size(cohort, validation, fits)
    layouts = []
    for repeat in range(1 if once else validation.repeats or 1):
        random = np.random.default_rng([seed, repeat])
        pairs = list(validation.entry.divide(cohort, units, validation, random))
        outer = np.full(len(cohort), -1)
        for fold, (_, test) in enumerate(pairs):
            outer[test] = fold
        # With four folds or more the other folds serve as inner folds, so one fit serves two splits.
        reuse = "folds" in validation.entry.options and len(pairs) >= 4
        for fold, (train, test) in enumerate(pairs):
            inner = outer[train]
            if len(train) and (not reuse or lacking_class(strata[train], inner, len(classes)) is not None):
                inner = assign_folds(strata[train], units[train], INNER_FOLDS, random)
            if (k := lacking_class(strata[train], inner, len(classes))) is not None:
                raise FusionError(
                    f'The class "{classes[k]}" has too few {noun}s ({sizes[k]}) for {validation.describe()}: some '
                    f"training set would have none. {_TOO_SMALL}, or use stratified k-fold with more folds.",
                    *remedies,
                    Remedy("validation"),
                )
            layouts.append(Layout(repeat, fold, train, test, inner))
    if validation.entry.apart and any(len(one.train) + len(one.test) < len(cohort) for one in layouts):
        text = "Some patients have rows among both the tested and the other rows. They were tested, and not trained on."
        findings.append(Finding("patients_cross", "info", text))
    return Plan(validation, tuple(layouts), tuple(findings))


def _check_size(cohort: Cohort, how: Validation, fits: int) -> None:
    """Each split holds, for every row, its place, its inner fold, and a support for each fit and class."""
    splits = how.entry.splits(cohort, how) * (how.repeats or 1)
    if (size := 8 * len(cohort) * splits * (2 + fits * cohort.classes)) > MOST_BYTES:
        raise FusionError(
            f"The predictions for {len(cohort):,} rows in {splits:,} splits would take {ceil(size / 1e8) / 10:,} GB; "
            f"the limit is {MOST_BYTES / 1e9:g} GB. Use fewer repeats, folds or base classifiers, or no tuning.",
            Remedy("repeats" if (how.repeats or 1) > 1 else "validation"),
            Remedy("members"),
        )


def lacking_class(labels: np.ndarray, inner_fold: np.ndarray, classes: int) -> int | None:
    """A class that lies in fewer than two inner folds, so that some inner model would never see it."""
    return next((k for k in range(classes) if len(np.unique(inner_fold[labels == k])) < 2), None)


def _settle(how: Validation, rows: int, units: int, smallest: int, size: str) -> tuple[Validation, list[Finding]]:
    findings = []
    if how.entry.tests_each_unit_alone and units > MOST_LEAVE_ONE_OUT:
        how = Validation(folds=10, repeats=1)
        text = f"Leave-one-out is limited to {MOST_LEAVE_ONE_OUT:,} rows, so stratified 10-fold stands in for it."
        findings.append(Finding("scheme_replaced", "warning", text))
    if "folds" in how.entry.options and smallest < how.folds:
        text = f"The class {size}, so {smallest} folds were used instead of {how.folds}."
        findings.append(Finding("fewer_folds", "warning", text))
        how = replace(how, folds=smallest)
    if how.train_rows is not None:
        how = replace(how, repeats=how.repeats or DRAWS)
        text = (
            f"The figures describe models trained on {how.train_rows:,} rows, as a mean over the draws of those rows. "
            "A model for new patients is trained on all the rows."
        )
        findings.append(Finding("train_rows", "info", text))
        if how.repeats == 1:
            text = "With one draw of the training rows, its luck is in no interval, and no models are compared."
            findings.append(Finding("one_draw", "warning", text, (Remedy("repeats", values=(str(DRAWS),)),)))
    elif "repeats" not in how.entry.options or (how.repeats is None and "test_share" in how.entry.options):
        how = replace(how, repeats=1)
    elif how.repeats is None:
        how = replace(how, repeats=next((repeats for most, repeats in DEFAULT_REPEATS if rows <= most), 1))
        if how.repeats != DEFAULT_REPEATS[0][1]:
            text = (
                f"With {rows:,} rows the luck of the split matters little, so the number of repeats is {how.repeats} "
                f"instead of {DEFAULT_REPEATS[0][1]}. You can ask for more."
            )
            findings.append(Finding("fewer_repeats", "info", text, (Remedy("repeats"),)))
    if how.entry.tests_training_rows:
        text = "Resubstitution tests on the training rows, so every score is optimistic. Do not report these numbers."
        findings.append(Finding("optimistic_scheme", "serious", text))
    return how, findings

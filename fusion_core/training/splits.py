"""The catalogue of validation schemes, and the layouts that they give."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from fusion_core.findings import Finding, FusionError, unknown
from fusion_core.profiles import Layout

INNER_FOLDS = 5
FEWEST_IN_CLASS = 3  # one to test, one to test in an inner fold, and one to learn from
MOST_LEAVE_ONE_OUT = 1000
DEFAULT_REPEATS = ((2000, 5), (5000, 3), (10_000, 2))  # up to so many rows, so many repeats; then one


@dataclass(frozen=True)
class Validation:
    """How rows are split. ``repeats=None`` means five, or fewer on a large table."""

    scheme: str = "stratified"
    folds: int = 5
    repeats: int | None = None
    test_share: float = 0.3

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise unknown("validation scheme", self.scheme, SCHEMES)
        if not 2 <= self.folds <= 20:
            raise FusionError(f"Choose from 2 to 20 folds, not {self.folds}.")
        if self.repeats is not None and not 1 <= self.repeats <= 50:
            raise FusionError(f"Choose from 1 to 50 repeats, not {self.repeats}.")
        if not 0.05 <= self.test_share <= 0.9:
            raise FusionError(f"Hold out a share from 0.05 to 0.9 of the rows, not {self.test_share}.")

    @property
    def entry(self) -> "Scheme":
        return SCHEMES[self.scheme]

    def describe(self) -> str:
        words = self.entry.phrase.format(folds=self.folds, test=self.test_share, train=1 - self.test_share)
        return words + (f", repeated {self.repeats} times" if (self.repeats or 1) > 1 else "")


Rows = tuple[np.ndarray, np.ndarray]
Divide = Callable[[np.ndarray, np.ndarray, Validation, np.random.Generator], Iterator[Rows]]


@dataclass(frozen=True)
class Scheme:
    """One entry of the catalogue. ``divide(labels, units, validation, random)`` yields one repeat's splits."""

    key: str
    label: str
    explanation: str
    phrase: str
    divide: Divide
    options: tuple[str, ...] = ()
    tests_each_unit_alone: bool = False
    tests_training_rows: bool = False
    needs_patients: bool = False


def assign_folds(labels: np.ndarray, units: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """A fold for each row, keeping units whole and each class spread as evenly as they allow."""
    labels, units = pd.factorize(labels)[0], pd.factorize(units)[0]  # the order of the classes must not matter
    if units.max() + 1 == len(units) and np.bincount(labels).min() >= folds:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=int(random.integers(2**31)))
        fold = np.empty(len(labels), dtype=int)
        for index, (_, test) in enumerate(splitter.split(labels, labels)):
            fold[test] = index
        return fold
    # StratifiedGroupKFold gives every seed the same partition when units differ in size, so deal them out instead:
    # sorted by their rarest class and its share of their rows, at random among equals, one to each fold in turn.
    counts = np.zeros((units.max() + 1, labels.max() + 1))
    np.add.at(counts, (units, labels), 1)
    counts = counts[:, np.argsort((counts > 0).sum(axis=0), kind="stable")]
    rarest = (counts > 0).argmax(axis=1)
    share = counts[np.arange(len(counts)), rarest] / counts.sum(axis=1)
    order = np.lexsort((random.random(len(counts)), np.ceil(share * 2), rarest))
    unit_fold = np.empty(len(counts), dtype=int)
    unit_fold[order] = np.arange(len(counts)) % folds
    return unit_fold[units]


def _each_fold(fold: np.ndarray) -> Iterator[Rows]:
    return ((np.flatnonzero(fold != index), np.flatnonzero(fold == index)) for index in np.unique(fold))


def _stratified(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    return _each_fold(assign_folds(labels, units, how.folds, random))


def _plain(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    splitter = KFold(how.folds, shuffle=True, random_state=int(random.integers(2**31)))
    for _, tested in splitter.split(np.arange(units.max() + 1)):
        test = np.isin(units, tested)
        yield np.flatnonzero(~test), np.flatnonzero(test)


def _halves(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    return _each_fold(assign_folds(labels, units, 2, random))


def _hold_out(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    test = np.zeros(len(labels), dtype=bool)
    placed = np.zeros(len(labels), dtype=bool)
    classes = pd.factorize(labels)[0]
    for k in np.argsort(np.bincount(classes), kind="stable"):
        candidates = random.permutation(np.unique(units[(classes == k) & ~placed]))
        test |= np.isin(units, candidates[: max(1, round(how.test_share * len(candidates)))])
        placed |= np.isin(units, candidates)
    yield np.flatnonzero(~test), np.flatnonzero(test)


def _one_out(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    # Leaving a row out makes its class rarer in training, which biases the AUC downwards. Leaving out one row of each
    # other class as well keeps the class counts the same in every training set.
    for train, test in _each_fold(units):
        others = [k for k in pd.unique(labels) if k not in labels[test]]
        dropped = [units[random.choice(train[labels[train] == k])] for k in others]
        yield train[~np.isin(units[train], dropped)], test


def _same_rows(labels: np.ndarray, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    yield np.arange(len(labels)), np.arange(len(labels))


SCHEMES = {
    scheme.key: scheme
    for scheme in (
        Scheme(
            "stratified",
            "Stratified k-fold",
            "Every row is tested once in each repeat, in folds that keep the balance of the classes. Recommended.",
            "stratified {folds}-fold cross-validation",
            _stratified,
            ("folds", "repeats"),
        ),
        Scheme(
            "kfold",
            "Plain k-fold",
            "Folds drawn without regard to class, so a rare class may miss a fold.",
            "plain {folds}-fold cross-validation",
            _plain,
            ("folds", "repeats"),
        ),
        Scheme(
            "grouped",
            "Folds by patient",
            "Stratified folds that insist on a patient column. Every scheme keeps a known patient's rows together.",
            "{folds}-fold cross-validation by patient",
            _stratified,
            ("folds", "repeats"),
            needs_patients=True,
        ),
        Scheme(
            "holdout",
            "Hold-out",
            "Train on one part and test on the rest. Quick, but the luck of the split matters.",
            "a stratified hold-out of {train:.0%} for training and {test:.0%} for testing",
            _hold_out,
            ("test_share", "repeats"),
        ),
        Scheme(
            "halves",
            "Swapped halves",
            "Train on one half and test on the other, then swap.",
            "swapped halves",
            _halves,
            ("repeats",),
        ),
        Scheme(
            "loo",
            "Leave-one-out",
            "Each row is tested by a model trained on nearly all the others. Slow, and it gives no p-values.",
            "class-balanced leave-one-out",
            _one_out,
            tests_each_unit_alone=True,
        ),
        Scheme(
            "resubstitution",
            "Resubstitution (optimistic)",
            "Tests on the very rows that it trained on. For teaching only: the scores flatter.",
            "resubstitution (tested on the training rows, so optimistic)",
            _same_rows,
            tests_training_rows=True,
        ),
    )
}


@dataclass(frozen=True, eq=False)
class Plan:
    """The validation as it will really run, its layouts, and what had to be changed."""

    validation: Validation
    layouts: tuple[Layout, ...]
    findings: tuple[Finding, ...] = ()


def plan_splits(
    labels: np.ndarray, classes: Sequence[str], units: np.ndarray | None, validation: Validation, seed: int
) -> Plan:
    """Lay out every split and its inner folds, or raise an error that names a class too small for them."""
    if validation.entry.needs_patients and units is None:
        raise FusionError("Folds by patient need a column that names the patient. Give one the role group (--group).")
    noun = "row" if units is None else "patient"
    units = np.arange(len(labels)) if units is None else pd.factorize(units)[0]
    sizes = [len(np.unique(units[labels == k])) for k in range(len(classes))]
    smallest = int(np.argmin(sizes))
    size = f'"{classes[smallest]}" has only {sizes[smallest]} {noun}{"s" if sizes[smallest] != 1 else ""}'
    remedy = "Merge it with another class or leave it out (on the Data page, or with --merge or --leave-out)"
    if sizes[smallest] < FEWEST_IN_CLASS:
        raise FusionError(f"The class {size}; validation needs at least {FEWEST_IN_CLASS}. {remedy}.")
    validation, findings = _settle(validation, len(labels), int(units.max()) + 1, sizes[smallest], size)
    layouts = []
    for repeat in range(validation.repeats or 1):
        random = np.random.default_rng([seed, repeat])
        pairs = list(validation.entry.divide(labels, units, validation, random))
        outer = np.full(len(labels), -1)
        for fold, (_, test) in enumerate(pairs):
            outer[test] = fold
        # With four folds or more the other folds serve as inner folds, so one fit serves two splits.
        reuse = "folds" in validation.entry.options and len(pairs) >= 4
        for fold, (train, test) in enumerate(pairs):
            inner = outer[train]
            if not reuse or lacking_class(labels[train], inner, len(classes)) is not None:
                inner = assign_folds(labels[train], units[train], INNER_FOLDS, random)
            if (k := lacking_class(labels[train], inner, len(classes))) is not None:
                raise FusionError(
                    f'The class "{classes[k]}" has too few {noun}s ({sizes[k]}) for {validation.describe()}: some '
                    f"training set would have none. {remedy}, or use stratified k-fold with more folds."
                )
            layouts.append(Layout(repeat, fold, train, test, inner))
    return Plan(validation, tuple(layouts), tuple(findings))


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
    if "repeats" not in how.entry.options or (how.repeats is None and "test_share" in how.entry.options):
        how = replace(how, repeats=1)
    elif how.repeats is None:
        how = replace(how, repeats=next((repeats for most, repeats in DEFAULT_REPEATS if rows <= most), 1))
        if how.repeats != DEFAULT_REPEATS[0][1]:
            text = (
                f"With {rows:,} rows the luck of the split matters little, so the number of repeats is {how.repeats} "
                f"instead of {DEFAULT_REPEATS[0][1]}. Set it under Validation, or with --repeats."
            )
            findings.append(Finding("fewer_repeats", "info", text))
    if how.entry.tests_training_rows:
        text = "Resubstitution tests on the training rows, so every score is optimistic. Do not report these numbers."
        findings.append(Finding("optimistic_scheme", "serious", text))
    return how, findings

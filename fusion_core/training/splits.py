"""The catalogue of validation schemes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError, Remedy, as_plain_integers, unknown
from fusion_core.tables.prepare.periods import last_period
from fusion_core.tables.spelling import is_number

INNER_FOLDS = 5
MOST_CENTRES = 200
FEWEST_TO_TRAIN = 2


@dataclass(frozen=True)
class Validation:
    """How rows are split. ``repeats=None`` means five, or fewer on a large table.

    ``until`` is the last period that the scheme "temporal" trains on: a number, or as written, such as "2019Q4".
    With ``train_rows``, a hold-out trains on that many rows, tests on the rest, and is by default drawn ten times.

    >>> Validation("temporal", until=1990).describe()
    'training up to 1990 and testing on the later patients'
    """

    scheme: str = "stratified"
    folds: int = 5
    repeats: int | None = None
    test_share: float = 0.3
    until: float | str | None = None
    train_rows: int | None = None

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES:
            raise unknown("validation scheme", self.scheme, SCHEMES)
        if not 2 <= self.folds <= 20:
            raise FusionError(f"Choose from 2 to 20 folds, not {self.folds}.")
        if self.repeats is not None and not 1 <= self.repeats <= 50:
            raise FusionError(f"Choose from 1 to 50 repeats, not {self.repeats}.")
        if not 0.05 <= self.test_share <= 0.9:
            raise FusionError(f"Hold out a share from 0.05 to 0.9 of the rows, not {self.test_share}.")
        as_plain_integers(self, "folds", "repeats", "train_rows")
        if self.train_rows is not None and "train_rows" not in self.entry.options:
            message = "A number of training rows goes with a hold-out."
            raise FusionError(message, Remedy("validation", values=("holdout",)))
        object.__setattr__(self, "test_share", float(self.test_share))
        if self.until is not None and (not isinstance(self.until, str) or is_number(self.until)):
            object.__setattr__(self, "until", float(self.until))

    @property
    def until_text(self) -> str:
        if isinstance(self.until, str):
            return self.until
        return "a period" if self.until is None else f"{self.until:.10g}"

    @property
    def entry(self) -> "Scheme":
        return SCHEMES[self.scheme]

    def describe(self) -> str:
        until = self.until_text
        words = self.entry.phrase.format(folds=self.folds, test=self.test_share, train=1 - self.test_share, until=until)
        if self.train_rows is not None:
            words = f"hold-out, {self.train_rows:,} training rows"
        return words + (f", repeated {self.repeats} times" if (self.repeats or 1) > 1 else "")


Rows = tuple[np.ndarray, np.ndarray]
Divide = Callable[[Cohort, np.ndarray, Validation, np.random.Generator], Iterator[Rows]]


@dataclass(frozen=True)
class Scheme:
    """One entry of the catalogue. ``divide`` yields one repeat's splits, and ``splits`` counts them beforehand."""

    key: str
    label: str
    explanation: str
    phrase: str
    divide: Divide
    options: tuple[str, ...] = ()
    tests_each_unit_alone: bool = False
    tests_training_rows: bool = False
    needs: Literal["units", "centres", "periods", ""] = ""  # what must be known of the rows
    apart: bool = False  # each test set is a population of its own
    splits: Callable[[Cohort, Validation], int] = lambda cohort, how: how.folds if "folds" in how.entry.options else 1

    def suits(self, cohort: Cohort) -> bool:
        return not self.needs or getattr(cohort, self.needs) is not None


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


def _stratified(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    return _each_fold(assign_folds(cohort.strata, units, how.folds, random))


def _plain(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    splitter = KFold(how.folds, shuffle=True, random_state=int(random.integers(2**31)))
    for _, tested in splitter.split(np.arange(units.max() + 1)):
        test = np.isin(units, tested)
        yield np.flatnonzero(~test), np.flatnonzero(test)


def _halves(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    return _each_fold(assign_folds(cohort.strata, units, 2, random))


def _hold_out(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    if how.train_rows is not None:
        yield _of_size(cohort, units, how.train_rows, random)
        return
    test = np.zeros(len(cohort), dtype=bool)
    placed = np.zeros(len(cohort), dtype=bool)
    classes = pd.factorize(cohort.strata)[0]
    for k in np.argsort(np.bincount(classes), kind="stable"):
        candidates = random.permutation(np.unique(units[(classes == k) & ~placed]))
        test |= np.isin(units, candidates[: max(1, round(how.test_share * len(candidates)))])
        placed |= np.isin(units, candidates)
    yield np.flatnonzero(~test), np.flatnonzero(test)


def _of_size(cohort: Cohort, units: np.ndarray, rows: int, random: np.random.Generator) -> Rows:
    """Train on so many rows, with the classes in proportion and two patients of each at least. Patients stay whole."""
    # A patient stands in the rarest of their classes.
    classes = pd.factorize(cohort.strata)[0]
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
    patients = pd.Series(rarity).groupby(units).agg(["min", "size"]).sample(frac=1, random_state=random)
    by_class = patients.groupby("min")
    place, count = by_class.cumcount().to_numpy(), by_class["size"].transform("size").to_numpy()
    turn = np.where(place < FEWEST_TO_TRAIN, -1, (place + 0.5) / count)
    turn[(place >= count - 1) & (count > 1)] = 2  # one of each class is left to test
    order = np.argsort(turn, kind="stable")
    sizes = patients["size"].to_numpy()[order]
    least, most = sizes[turn[order] < 0].sum(), sizes[turn[order] < 2].sum()
    if not least <= rows <= most:
        text = (
            f"This table allows from {least:,} to {most:,} training rows, not {rows:,}: each class must train and test."
        )
        raise FusionError(text, Remedy("validation"))
    train = np.isin(units, patients.index[order][sizes.cumsum() <= rows])
    return np.flatnonzero(train), np.flatnonzero(~train)


def _one_out(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    # Leaving a row out makes its class rarer in training, which biases the AUC downwards. Leaving out one row of each
    # other class as well keeps the class counts the same in every training set.
    labels = cohort.strata
    for train, test in _each_fold(units):
        others = [k for k in pd.unique(labels[cohort.known]) if k not in labels[test]]
        dropped = [units[random.choice(train[labels[train] == k])] for k in others]
        yield train[~np.isin(units[train], dropped)], test


def _same_rows(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    yield np.arange(len(cohort)), np.arange(len(cohort))


def _without(test: np.ndarray, units: np.ndarray) -> Rows:
    """Test the marked rows, and train on those of other patients."""
    return np.flatnonzero(~np.isin(units, units[test])), np.flatnonzero(test)


def _centres(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    assert cohort.centres is not None
    if not 2 <= len(centres := np.unique(cohort.centres)) <= MOST_CENTRES:
        text = f"Leaving one out takes 2 to {MOST_CENTRES} centres, not {len(centres):,}. Choose another column."
        raise FusionError(text, Remedy("centre"))
    return (_without(cohort.centres == centre, units) for centre in centres)


def _later(cohort: Cohort, units: np.ndarray, how: Validation, random: np.random.Generator) -> Iterator[Rows]:
    assert cohort.periods is not None
    until = None if how.until is None else last_period(how.until, cohort.period_names)
    if until is None or not cohort.periods.min() <= until < cohort.periods.max():
        text = f"The periods run {cohort.period_span}. Choose one before the end as the last to train on."
        raise FusionError(text, Remedy("until"))
    train, test = _without(cohort.periods > until, units)
    if np.count_nonzero(cohort.take(test).totals) < 2:
        reach = " by the horizon" if cohort.follow_up is not None else ""
        text = f"After {how.until_text}, fewer than two outcomes are known{reach}. Train up to an earlier period."
        raise FusionError(text, Remedy("until"))
    yield train, test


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
            needs="units",
        ),
        Scheme(
            "holdout",
            "Hold-out",
            "Train on one part and test on the rest. Quick, but the luck of the split matters.",
            "a stratified hold-out of {train:.0%} for training and {test:.0%} for testing",
            _hold_out,
            ("test_share", "train_rows", "repeats"),
        ),
        Scheme(
            "halves",
            "Swapped halves",
            "Train on one half and test on the other, then swap.",
            "swapped halves",
            _halves,
            ("repeats",),
            splits=lambda cohort, how: 2,
        ),
        Scheme(
            "loo",
            "Leave-one-out",
            "Each row is tested by a model trained on nearly all the others. Slow, and it gives no p-values.",
            "class-balanced leave-one-out",
            _one_out,
            tests_each_unit_alone=True,
            splits=lambda cohort, how: len(cohort if cohort.units is None else np.unique(cohort.units)),
        ),
        Scheme(
            "resubstitution",
            "Resubstitution (optimistic)",
            "Tests on the very rows that it trained on. For teaching only: the scores flatter.",
            "resubstitution (tested on the training rows, so optimistic)",
            _same_rows,
            tests_training_rows=True,
        ),
        Scheme(
            "centres",
            "Leave one centre out",
            "Each centre is tested by a model trained on the others, which shows whether it travels.",
            "leaving one centre out at a time",
            _centres,
            needs="centres",
            apart=True,
            splits=lambda cohort, how: min(len(np.unique(cohort.centres)), MOST_CENTRES),  # type: ignore[arg-type]
        ),
        Scheme(
            "temporal",
            "Earlier against later",
            "Train on the patients up to a period and test on the later ones, as the model would be used.",
            "training up to {until} and testing on the later patients",
            _later,
            ("until",),
            needs="periods",
            apart=True,
        ),
    )
}

"""A table made ready to learn from: an outcome, features, and the rows that belong together."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from fusion_core.cohort import Cohort, FollowUp
from fusion_core.findings import Finding
from fusion_core.tables.labels import OutcomeWords
from fusion_core.tables.spelling import number_text
from fusion_core.tables.table import Table, assemble, is_numeric
from fusion_core.tables.vocabulary import OF_A_PATIENT, mentions
from fusion_core.tables.wording import counted, horizon_text, listed, quoted, span_of_time, time_unit

if TYPE_CHECKING:
    from fusion_core.tables.review import Review

Role = Literal["feature", "target", "id", "group", "ignored"]
ColumnKind = Literal["numeric", "categorical"]
OneRow = Literal["first", "last", "mean"]
# The level that the blanks of a column of ticks get.
UNTICKED = "(blank)"
# The choices that name a column which describes the study, and is no feature.
PURPOSES = {
    "time": "the follow-up time",
    "time_from": "the starting date",
    "centre": "the centre",
    "period": "the period",
    "against": "the score to beat",
}


@dataclass(frozen=True)
class Choices:
    """What the user decided about a table. Whatever is left open gets a proposal.

    With ``time`` and a ``horizon`` in its unit, the outcome is the event by then. ``events`` are the target's values
    that count as the event, or else ``positive`` is. ``competing`` gives its values that rule the event out, or another
    column's as ``"death=1"``, or is None for the proposal; any other value is censored. If ``time`` holds dates,
    ``time_from`` holds the starting dates and the unit is days. ``sources`` gives each source's columns as names,
    patterns (``"ECG*"``) or ranges (``"age..sex"``). ``against`` is an existing score to beat. ``separate_rows``
    says that every row is another patient, whatever the values suggest.

    ``afterwards`` is the whole set of columns known only after the outcome, or None for the proposal. To answer column
    by column, give ``beforehand`` too: a column in neither then gets the proposal. A role overrides both.

    ``derive`` gives new columns by name as formulas, and ``where`` the conditions that a row must meet to be used.
    Before either, ``one_row`` makes one row of each patient's. ``labels`` say what to call columns, and ``units`` what
    they are measured in. Where the time has a unit, the horizon may be such as "5 years".

    ``given`` names other programs, each with the columns of its outputs, which are then the only features but for those
    with that role. ``trained_here`` says whether those programs learned from these rows, and is None until answered.

    >>> Choices(target="died", time="months", horizon=60, sources={"heart": ("ECG*", "echo*")}).horizon
    60
    """

    target: str | None = None
    positive: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    merge: Mapping[str, str] = field(default_factory=dict)
    leave_out: tuple[str, ...] = ()
    time: str | None = None
    time_from: str | None = None
    horizon: float | str | None = None
    events: tuple[str, ...] = ()
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    centre: str | None = None
    period: str | None = None
    against: str | None = None
    afterwards: tuple[str, ...] | None = None
    separate_rows: bool = False
    beforehand: tuple[str, ...] | None = None
    competing: tuple[str, ...] | None = None
    where: tuple[str, ...] = ()
    derive: Mapping[str, str] = field(default_factory=dict)
    one_row: OneRow | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    given: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    trained_here: bool | None = None

    def answers(self, column: str) -> bool:
        """Whether the user has said when this column is known."""
        if self.beforehand is None:
            return self.afterwards is not None
        return column in self.beforehand or column in (self.afterwards or ())


@dataclass(frozen=True)
class Column:
    """One column of the file, as the study treats it.

    ``reason`` says why an ignored column is no feature: it is the ``time``, ``time_from``, ``centre``, ``period`` or
    ``against``, it is known ``afterwards``, it was ``chosen`` so, or else the code of the finding that left it out.
    ``label`` and ``unit`` are the user's or the file's, and empty if neither gave one.
    """

    name: str
    role: Role
    kind: ColumnKind
    missing: int
    mean: float | None
    levels: tuple[str, ...] = ()
    ordered: bool = False
    reason: str = ""
    label: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Question:
    """Something that only the user can know: the answer in force, its evidence in one line, and whether it is sure.

    The answer is columns or classes, and may be none. An answer that the user gave is ``chosen``, and sure.
    """

    proposal: tuple[str, ...] = ()
    evidence: str = ""
    sure: bool = True
    chosen: bool = False

    @classmethod
    def answered(cls, *answer: str) -> "Question":
        return cls(answer, "As you chose.", chosen=True)


class Questions(NamedTuple):
    """What is the outcome, and which class is the event? Which column names the patient? What competes?"""

    outcome: Question = Question()
    positive: Question = Question()
    patient: Question = Question()
    competing: Question = Question()


@dataclass(frozen=True)
class Exclusion:
    """A condition, the ``rows`` that it removed, and how many of those went for having no value."""

    where: str
    rows: int
    unknown: int

    @property
    def removed(self) -> str:
        """Such as "15 rows, 2 for having no value"."""
        return counted(self.rows, "row") + (f", {self.unknown:,} for having no value" if self.unknown else "")


@dataclass(frozen=True)
class Ending:
    """One way in which follow-up ends: a value of the outcome or of another column, and its number of rows.

    If the other column has a ``time`` of its own, a row counts only where follow-up ended at that time.
    """

    column: str
    value: str
    kind: Literal["event", "competing", "censoring"]
    rows: int
    time: str | None = None

    def spelt(self, target: str) -> str:
        """As ``Choices.competing`` names it."""
        return self.value if self.column == target else f"{self.column}={self.value}"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The rows in use. ``features``, ``labels``, ``groups`` and ``units`` share one row order.

    ``features`` holds float64 and category columns, indexed by row number in the file. ``labels`` index
    ``classes``, whose first is the positive one when there are two. ``groups`` numbers the patients, by their
    column or as sets of near copies. ``units`` numbers what a split must keep together (patients and copied rows), and
    is None when every row stands alone.
    ``class_of`` gives the label for each of the outcome's values before merging, and -1 for those left out.
    ``group_by_stem`` says that patients are the group column's values without their final counter.

    ``sources`` gives the features of each named source. ``centres`` (categories), ``periods`` (numbers that sort by
    time) and ``against`` (an existing score, NaN where missing) are indexed like ``features`` and named after columns.
    ``suspicions`` says why the checks took a column to be known only afterwards, or asked about it.
    ``endings`` are the ways in which follow-up ends. ``intervals`` names the patient's column and that of the starts,
    where start-stop rows were made one row for each patient. ``period_names`` gives each period's number, unless the
    column holds the numbers. ``given`` has each program's outputs, in the order of the classes.
    """

    table: Table
    choices: Choices
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    features: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray | None
    units: np.ndarray | None
    findings: tuple[Finding, ...]
    positive: str | None = None
    group_column: str | None = None
    group_by_stem: bool = False
    class_of: Mapping[str, int] = field(default_factory=dict)
    follow_up: FollowUp | None = None
    sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    centres: pd.Series | None = None
    periods: pd.Series | None = None
    against: pd.Series | None = None
    questions: Questions = field(default_factory=Questions)
    suspicions: Mapping[str, str] = field(default_factory=dict)
    endings: tuple[Ending, ...] = ()
    intervals: tuple[str, ...] = ()
    period_names: Mapping[str, float] = field(default_factory=dict)
    excluded: tuple[Exclusion, ...] = ()
    given: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __repr__(self) -> str:
        classes = listed([f"{quoted(label)} {count:,}" for label, count in self.counts.items()])
        size = f"{counted(len(self.labels), 'row')}, {counted(self.features.shape[1], 'feature')}"
        return f"<Dataset {quoted(self.table.name)}: {size}; {self.words.predicted}: {classes}>"

    @cached_property
    def settled_choices(self) -> Choices:
        """The choices with every proposal written out, so that the same table gives the same dataset in any release."""
        unanswered = self.choices.afterwards is None and self.choices.beforehand is None
        roles = {
            c.name: c.role for c in self.columns if c.role != "target" and c.reason not in (*PURPOSES, "afterwards")
        }
        return replace(
            self.choices,
            target=self.target,
            positive=None if self.choices.events else self.positive,
            roles=roles,
            afterwards=self.later_columns,
            beforehand=() if unanswered else self.choices.beforehand,
            competing=self.questions.competing.proposal if self.endings else self.choices.competing,
            separate_rows=self.choices.separate_rows or self.groups is None,
        )

    @cached_property
    def later_columns(self) -> tuple[str, ...]:
        """The columns that were left out as known only afterwards."""
        return tuple(column.name for column in self.columns if column.reason == "afterwards")

    @cached_property
    def review(self) -> "Review":
        """The strongest columns, which the user is asked about, with the answers so far."""
        from fusion_core.tables.review import review_of  # it is written in terms of this class

        return review_of(self)

    @cached_property
    def time_column(self) -> str | None:
        """The column of follow-up times, or of the dates on which follow-up ended."""
        return next((column.name for column in self.columns if column.reason == "time"), None)

    @cached_property
    def time_from(self) -> str | None:
        """The column of starting dates, if two dates give the time."""
        return next((column.name for column in self.columns if column.reason == "time_from"), None)

    @property
    def time_unit(self) -> str:
        """The unit of the follow-up times: day, week, month, year, or empty if nothing says."""
        if self.time_column is None:
            return ""
        column = self._by_name[self.time_column]
        return "day" if self.time_from else time_unit(column.name, column.label, column.unit)

    @property
    def by_horizon(self) -> str:
        """Such as "within 5 years", and empty without follow-up."""
        if self.follow_up is None:
            return ""
        has_unit = self.time_unit or self._by_name[self.time_column or ""].unit
        return f"{'within' if has_unit else 'by'} {self.horizon_words}"

    @property
    def horizon_words(self) -> str:
        """Such as "5 years", or "time 1826" where the time has no unit."""
        assert self.follow_up is not None
        horizon, unit = self.follow_up.horizon, self.time_unit
        if isinstance(self.choices.horizon, str):
            horizon, typed_unit = span_of_time(self.choices.horizon)
            unit = typed_unit or unit
        time = self._by_name[self.time_column or ""]
        if time.unit and not unit:
            return f"{number_text(horizon)} {time.unit}"
        return horizon_text(horizon, unit, time.label or time.name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def label_of(self, name: str, with_unit: bool = False) -> str:
        """What a reader calls a column: its label, or else its name."""
        column = self._by_name.get(name)
        if column is None:
            return name
        label = column.label or name
        return f"{label} ({column.unit})" if with_unit and column.unit else label

    @cached_property
    def words(self) -> OutcomeWords:
        """The outcome and its classes in the reader's words."""
        named_by_user = self.label_of(self.target) in self.choices.labels.values()
        words = OutcomeWords.of(self.label_of(self.target), self.classes, self.by_horizon, named_by_user)
        return replace(words, who="patient" if self._is_about_patients else "row")

    @property
    def _is_about_patients(self) -> bool:
        """Whether anything shows that the rows are patients, and not pixels or sounds. It bears on wording alone."""
        if self.follow_up is not None or self.groups is not None:
            return True
        return any(mentions(column.label or column.name, OF_A_PATIENT) for column in self.columns)

    @cached_property
    def cohort(self) -> Cohort:
        """What is known of each row in use, beside its features."""
        centres = None if self.centres is None else self.centres.cat.codes.to_numpy(int)
        periods = None if self.periods is None else self.periods.to_numpy(float)
        cohort = Cohort(self.labels, len(self.classes), self.units, None, self.follow_up, centres, periods)
        return replace(cohort, period_names=self.period_names).reweighted()

    @property
    def rows_read(self) -> int:
        """The rows of the table, those that were left out included."""
        return len((self.table.long or self.table).frame)

    @property
    def counts(self) -> dict[str, int]:
        """The rows of each class, in class order. Rows censored before the horizon are in neither."""
        counts = np.bincount(self.labels[self.cohort.known], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @cached_property
    def ids(self) -> pd.DataFrame:
        """The identifier and group columns as text, spelt as in the file."""
        names = [column.name for column in self.columns if column.role in ("id", "group")]
        return self.table.text(names).loc[self.features.index]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of everything that training depends on: features, sources and all that is known of the rows."""
        categories = {c.name: [c.levels, c.ordered] for c in self.columns if c.role == "feature" and c.levels}
        outline = [list(self.features.columns), categories, dict(self.sources), self.cohort.fingerprint]
        digest = hashlib.sha256(json.dumps(outline).encode())
        for values in (as_matrix(self.features), *([] if self.against is None else [self.against.to_numpy(float)])):
            # NaN and zero each have several bit patterns.
            digest.update(np.where(np.isnan(values), np.inf, values + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()


def as_matrix(features: pd.DataFrame) -> np.ndarray:
    """Features as floats [rows, columns], with a category as the position of its level and NaN where missing."""
    numeric = is_numeric(features)
    values = np.empty(features.shape)
    values[:, numeric] = features.loc[:, numeric].to_numpy(float)
    for position, (_, column) in zip(np.flatnonzero(~numeric), features.loc[:, ~numeric].items(), strict=True):
        values[:, position] = np.where(column.array.codes < 0, np.nan, column.array.codes)
    return values


def as_features(values: np.ndarray, columns: Sequence[Column], index: Any) -> pd.DataFrame:
    """The inverse of ``as_matrix``."""

    @cache
    def dtype(levels: tuple[str, ...], ordered: bool) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(pd.Index(levels, dtype="str"), ordered)

    categories = {
        position: pd.Categorical.from_codes(
            np.where(np.isnan(values[:, position]), -1, values[:, position]).astype(int),
            dtype=dtype(column.levels, column.ordered),
        )
        for position, column in enumerate(columns)
        if column.kind == "categorical"
    }
    return assemble([column.name for column in columns], index, values, categories)


def inspect(dataset: Dataset) -> dict[str, Any]:
    """The dataset as plain values. Counts and means describe the rows in use."""
    return {
        "rows": len(dataset.labels),
        "rows_read": dataset.rows_read,
        "target": dataset.target,
        "positive": dataset.positive,
        "classes": dataset.counts,
        "groups": None if dataset.groups is None else len(np.unique(dataset.groups)),
        "columns": [
            {"name": c.name, "role": c.role, "kind": c.kind, "missing": c.missing, "mean": c.mean}
            for c in dataset.columns
        ],
        "findings": [finding.as_json() for finding in dataset.findings],
        "follow_up": follow_up_summary(dataset),
        "excluded": [{"where": one.where, "rows": one.rows} for one in dataset.excluded],
        "review": dataset.review.as_json(),
    }


def follow_up_summary(dataset: Dataset, rows: np.ndarray | None = None) -> dict[str, Any] | None:
    """The time column, the horizon, the events of each kind by it, the rows censored before it and the risk."""
    if (follow_up := dataset.follow_up) is None:
        return None
    follow_up = follow_up if rows is None else follow_up.take(rows)
    return {
        "time": dataset.time_column,
        "horizon": follow_up.horizon,
        "events": int(follow_up.by_horizon.sum()),
        "competing": int(follow_up.competing_by_horizon.sum()),
        "censored": int(follow_up.censored.sum()),
        "risk": follow_up.risk,
    }

"""A table as a visitor gave it, with how it is read and what they decided about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import pandas as pd

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables import Choices, Dataset, ReadOptions, Table, make_dataset, matching_columns, read_table
from fusion_core.tables.joining import join_tables
from fusion_core.tables.review import known_beforehand

_HASHED_COLUMNS = 200


class Joined(NamedTuple):
    """A further file, or sheet, whose columns are joined to the first table's."""

    name: str
    data: bytes
    options: ReadOptions


@dataclass(frozen=True, eq=False)
class OpenedTable:
    """Without a ``dataset``, ``error`` and ``remedies`` say what is in the way.

    Only an upload has ``data`` to read again. ``first`` is its table, and ``table`` that with the ``joined`` ones,
    which are matched ``on`` a column (None: work it out). ``shown`` names the columns that were listed above Run when
    it was pressed. ``sheets_left`` holds how the workbook's other sheets were set up when they were left.
    """

    name: str
    data: bytes | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    table: Table | None = None
    dataset: Dataset | None = None
    error: str = ""
    sample: str | None = None
    remedies: tuple[Remedy, ...] = ()
    choices: Choices = field(default_factory=Choices)
    first: Table | None = None
    joined: tuple[Joined, ...] = ()
    on: str | None = None
    shown: frozenset[str] = frozenset()
    sheets_left: Mapping[str | None, "OpenedTable"] = field(default_factory=dict)

    @classmethod
    def read(cls, name: str, data: bytes, options: ReadOptions | None = None) -> "OpenedTable":
        return cls(name, data).read_again(options or ReadOptions())

    @classmethod
    def of(cls, dataset: Dataset, sample: str | None = None) -> "OpenedTable":
        table = dataset.table.long or dataset.table
        return cls(table.name, table=table, dataset=dataset, sample=sample, choices=dataset.choices, first=table)

    @property
    def whole(self) -> Dataset:
        assert self.dataset is not None
        return self.dataset

    @property
    def title(self) -> str:
        """The file's name, with the sheet's if it has several."""
        several = self.first is not None and len(self.first.sheets) > 1
        return f"{self.name}, sheet {self.first.options.sheet}" if self.first and several else self.name

    @cached_property
    def identity(self) -> str:
        """What tells this table from another, whatever their names: the file's bytes and the sheet."""
        if self.data is None:
            assert self.first is not None
            return f"{self.name} {pd.util.hash_pandas_object(self.first.frame.iloc[:, :_HASHED_COLUMNS]).sum()}"
        sheet = self.first.options.sheet if self.first else self.options.sheet
        return f"{sha256(self.data).hexdigest()} {self.name} {sheet}"

    @property
    def has_unseen_columns(self) -> bool:
        """Whether the list of the strongest columns holds one that has been neither answered nor shown at a run."""
        return not self.shown.issuperset(self.whole.review.unanswered)

    def list_shown(self) -> "OpenedTable":
        return replace(self, shown=self.shown.union(self.whole.review.unanswered)) if self.has_unseen_columns else self

    def is_other_sheet(self, options: ReadOptions) -> bool:
        read = self.first.options.sheet if self.first else self.options.sheet
        return options.sheet not in (self.options.sheet, read)

    def read_again(self, options: ReadOptions) -> "OpenedTable":
        """The same file, with the choices that still fit it. Another sheet is another table, with its own."""
        if self.data is None:
            raise FusionError("Only an uploaded table can be read another way. Open the file itself.")
        if self.is_other_sheet(options) and (self.first or self.options.sheet):
            left = dict(self.sheets_left)
            if self.first and self.dataset:
                left[self.first.options.sheet] = replace(self, sheets_left={}, table=None, first=None, dataset=None)
            other = left.pop(options.sheet, None) or OpenedTable(self.name, self.data)
            own = replace(other.options, sheet=options.sheet)
            return replace(other, options=own, sheets_left=left).read_again(own)
        source = replace(self, options=options, first=None, table=None)
        try:
            return replace(source, first=read_table(self.data, self.name, options))._assembled()
        except FusionError as error:
            return source._refused(error)

    def joining(self, joined: tuple[Joined, ...], on: str | None) -> "OpenedTable":
        """This table with these further files joined, in place of any earlier ones."""
        source = replace(self, joined=joined, on=on, sample=None, table=None)
        try:
            return source._assembled()
        except FusionError as error:
            return source._refused(error)

    def chosen(self, choices: Choices) -> "OpenedTable":
        """This table prepared by other choices. It raises if they give no dataset.

        Answers are kept by column, so that none vouches for a column that these choices bring in.
        """
        assert self.table is not None
        if choices.beforehand is None:
            choices = replace(choices, beforehand=known_beforehand(self.dataset) if self.dataset else ())
        return replace(self, dataset=make_dataset(self.table, choices), choices=choices, error="", remedies=())

    def tried(self, choices: Choices) -> "OpenedTable":
        """Like ``chosen``, but a refusal is kept in ``error``."""
        try:
            return self.chosen(choices)
        except FusionError as error:
            return replace(self, choices=choices)._refused(error)

    def _assembled(self) -> "OpenedTable":
        assert self.first is not None
        table = self.first
        if self.joined:
            codes: dict[str, Any] = {"missing": self.options.missing, "percentages": self.options.percentages}
            others = [read_table(one.data, one.name, replace(one.options, **codes)) for one in self.joined]
            table = join_tables(table, others, self.on)
        source, refusals = replace(self, table=table), []
        for choices in _ever_fewer(self.choices, list(dict.fromkeys([*table.frame.columns, *self.choices.derive]))):
            if (tried := source.tried(choices)).dataset is not None:
                return tried
            refusals.append(tried)
        return refusals[0]

    def _refused(self, error: FusionError) -> "OpenedTable":
        return replace(self, dataset=None, error=str(error), remedies=error.remedies)

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the files, the table and the features take."""
        files = len(self.data or b"") + sum(len(one.data) for one in self.joined)
        return files + (0 if self.table is None else 24 * self.table.frame.size)


def without_columns(choices: Choices, names: list[str]) -> Choices:
    """The choices less those about any column that is not among ``names``."""
    columns = set(names)
    kept = replace(
        choices,
        roles={name: role for name, role in choices.roles.items() if name in columns},
        kinds={name: kind for name, kind in choices.kinds.items() if name in columns},
        orders={name: order for name, order in choices.orders.items() if name in columns},
        labels={name: label for name, label in choices.labels.items() if name in columns},
        units={name: unit for name, unit in choices.units.items() if name in columns},
        afterwards=choices.afterwards and tuple(name for name in choices.afterwards if name in columns),
        beforehand=choices.beforehand and tuple(name for name in choices.beforehand if name in columns),
        sources={name: found for name, wanted in choices.sources.items() if (found := _found(wanted, names))},
        given={name: wanted for name, wanted in choices.given.items() if _found(wanted, names) == tuple(wanted)},
        centre=choices.centre if choices.centre in columns else None,
        period=choices.period if choices.period in columns else None,
        against=choices.against if choices.against in columns else None,
    )
    if {choices.time, choices.time_from, choices.target} - {None, *columns}:
        kept = replace(kept, time=None, time_from=None, horizon=None, events=(), competing=None)
    if choices.target not in (None, *columns):
        kept = replace(kept, target=None, positive=None, merge={}, leave_out=())
    return kept


def _ever_fewer(choices: Choices, names: list[str]) -> Iterator[Choices]:
    """The choices about columns that still exist; then also without those about values, which a reading may respell."""
    kept = without_columns(choices, names)
    yield kept
    if (fewer := replace(kept, positive=None, merge={}, leave_out=(), orders={}, competing=None)) != kept:
        yield fewer


def _found(wanted: tuple[str, ...], names: list[str]) -> tuple[str, ...]:
    """Those of a source's names, patterns and ranges that still match a column."""

    def matches(one: str) -> bool:
        try:
            return one in known or bool(matching_columns(names, (one,)))
        except FusionError:
            return False

    known = set(names)
    return tuple(filter(matches, wanted))

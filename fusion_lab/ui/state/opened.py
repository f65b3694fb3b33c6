"""A table as a visitor gave it, with how it is read and what they decided about it."""

from dataclasses import dataclass, field, replace

from fusion_core.findings import FusionError
from fusion_core.tables import Choices, Dataset, ReadOptions, Table, make_dataset, read_table


@dataclass(frozen=True, eq=False)
class OpenedTable:
    """Without a ``dataset``, ``error`` says what is in the way. Only an upload has ``data`` to read again."""

    name: str
    data: bytes | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    table: Table | None = None
    dataset: Dataset | None = None
    error: str = ""
    sample: str | None = None

    @classmethod
    def read(cls, name: str, data: bytes, options: ReadOptions | None = None) -> "OpenedTable":
        source = cls(name, data, options or ReadOptions())
        try:
            source = replace(source, table=read_table(data, name, source.options))
            return source.chosen(Choices())
        except FusionError as error:
            return replace(source, error=str(error))

    @classmethod
    def of(cls, dataset: Dataset, sample: str | None = None) -> "OpenedTable":
        return cls(dataset.table.name, table=dataset.table, dataset=dataset, sample=sample)

    def chosen(self, choices: Choices) -> "OpenedTable":
        assert self.table is not None
        return replace(self, dataset=make_dataset(self.table, choices), error="")

    @property
    def nbytes(self) -> int:
        """Roughly: the file, the table and the features."""
        return len(self.data or b"") + (0 if self.table is None else 24 * self.table.frame.size)

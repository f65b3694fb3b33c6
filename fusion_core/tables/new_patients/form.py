"""The form in which one new patient is typed: a field for each feature."""

from dataclasses import dataclass, replace

from fusion_core.tables.dataset import Dataset

MOST_FIELDS = 120


@dataclass(frozen=True)
class Field:
    """A category has ``levels``, and a number the ``span`` seen in training. ``typical`` is the mode or the median."""

    name: str
    typical: float | str | None
    levels: tuple[str, ...] = ()
    span: tuple[float, float] | None = None
    source: str | None = None


def form_fields(dataset: Dataset) -> list[Field]:
    fields, source_of = [], {name: source for source, names in dataset.sources.items() for name in names}
    for name, column in dataset.features.items():
        known = column.dropna()
        if column.dtype.kind != "f":
            fields.append(Field(name, next(iter(known.mode()), None), tuple(column.cat.categories)))
        elif known.empty:
            fields.append(Field(name, None))
        else:
            median = float(known.quantile(0.5, interpolation="lower"))
            fields.append(Field(name, median, span=(float(known.min()), float(known.max()))))
    return [replace(field, source=source_of.get(field.name)) for field in fields]

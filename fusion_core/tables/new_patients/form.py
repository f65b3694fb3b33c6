"""The form in which one new patient is typed: a field for each feature."""

from dataclasses import dataclass, replace

from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.own_cohort import raw_columns

MOST_FIELDS = 120


@dataclass(frozen=True)
class Field:
    """A category has ``levels``, and a number the ``span`` seen in training. ``typical`` is the mode or the median."""

    name: str
    typical: float | str | None
    levels: tuple[str, ...] = ()
    span: tuple[float, float] | None = None
    source: str | None = None
    label: str = ""


def form_fields(dataset: Dataset, with_score: bool = False) -> list[Field]:
    """A field for each feature. In place of a derived one, there are those that it is worked out from.

    ``with_score`` adds the score to beat.
    """
    fields, source_of = [], {name: source for source, names in dataset.sources.items() for name in names}
    outputs = {name for names in dataset.given.values() for name in names}
    for name in raw_columns(dataset, with_score):
        column = (
            dataset.features[name] if name in dataset.features else dataset.table.frame[name][dataset.features.index]
        )
        known = column.dropna()
        if name in dataset.table.dates:
            fields.append(Field(name, None))
        elif column.dtype.kind != "f":
            fields.append(Field(name, next(iter(known.mode()), None), tuple(column.astype("category").cat.categories)))
        elif known.empty:
            fields.append(Field(name, None))
        else:
            # A program's probabilities must add up to 1, as their means do.
            typical = round(known.mean(), 4) if name in outputs else known.quantile(0.5, interpolation="lower")
            fields.append(Field(name, float(typical), span=(float(known.min()), float(known.max()))))
    return [
        replace(field, source=source_of.get(field.name), label=dataset.label_of(field.name, True)) for field in fields
    ]

"""Where and when each row was seen, and the score that it has today: columns that describe a study, not features."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.checks.identifiers import is_numbered_date
from fusion_core.tables.coding import Coded
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.dates import as_dates
from fusion_core.tables.prepare.periods import day_numbers, period_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import named, quoted

MAX_CENTRES = 200


def with_settings(dataset: Dataset, columns: dict[str, Coded]) -> Dataset:
    """The dataset with the centres, periods and existing score that its choices name."""
    choices, index = dataset.choices, dataset.features.index
    orders = {column.name: column.levels for column in dataset.columns if column.ordered}
    if (name := choices.centre) is not None:
        dataset = replace(dataset, centres=_centres(columns[name], index))
    if (name := choices.against) is not None:
        if len(dataset.classes) > 2:
            raise FusionError(
                f"A score to beat, such as {quoted(name)}, needs two classes, and {quoted(dataset.target)} has "
                f"{len(dataset.classes)}. Merge some, or name no score.",
                Remedy("merge"),
                Remedy("against"),
            )
        dataset = replace(dataset, against=_scores(columns[name], orders.get(name, ()), index))
    if (name := choices.period) is not None:
        values, names = _periods(dataset.table, columns[name], orders.get(name, ()), index)
        if len(np.unique(values)) < 2:
            raise FusionError(f"{quoted(name)} holds one period only, and at least two are needed.", Remedy("period"))
        dataset = replace(dataset, periods=pd.Series(values, index=index, name=name), period_names=names)
        if names:
            finding = Finding("period", "info", f"In order of time, the periods of {quoted(name)} are {named(names)}.")
            dataset = replace(dataset, findings=(*dataset.findings, finding))
    return dataset


def _centres(column: Coded, index: pd.Index) -> pd.Series:
    """Each row's centre, as a category."""
    name = quoted(column.name)
    if column.distinct < 2:
        raise FusionError(f"{name} names one centre only, and at least two are needed.", Remedy("centre"))
    if column.distinct > min(MAX_CENTRES, column.filled / 3):
        raise FusionError(
            f"{name} has {column.distinct:,} different values in {column.filled:,} rows, too many for centres (the "
            f"limit is {MAX_CENTRES}, with several rows each). Choose the column that names the hospital or site.",
            Remedy("centre"),
        )
    return pd.Series(pd.Categorical.from_codes(column.codes, column.labels), index=index, name=column.name)


def _periods(
    table: Table, column: Coded, order: tuple[str, ...], index: pd.Index
) -> tuple[np.ndarray, dict[str, float]]:
    """Each row's period as a number that sorts by time; and the numbers by name, unless the column holds them."""
    if order:
        return _positions(column, order), {label: place + 1.0 for place, label in enumerate(order)}
    if column.numbers is None and (numbers := _numbers_of(column.levels)):
        names = dict(sorted(zip(column.levels, numbers, strict=True), key=lambda pair: pair[1]))
        return np.array(numbers)[column.codes], names
    if column.name in table.dates or (is_numbered_date(column) and column.floats().min() > 3000):
        days = pd.DatetimeIndex(as_dates(table.frame.loc[index, column.name])[0])
        spans = sorted(set(days.strftime("%Y" if days.year.nunique() > 2 else "%Y-%m")))
        return day_numbers(days).to_numpy(float), dict(zip(spans, _numbers_of(spans), strict=False))
    if column.numbers is not None and _are_dotted_months(column.labels):
        raise FusionError(
            f"The periods in {quoted(column.name)} ({named(column.labels)}) look like months, but read as numbers they "
            "run in another order. Write them as 2019-09.",
            Remedy("period"),
        )
    if column.numbers is not None:
        return column.floats(), {}
    raise FusionError(
        f"The periods in {quoted(column.name)} ({named(column.levels)}) do not show their order in time. Give the "
        "column an order, or choose one with years or dates.",
        Remedy("period"),
    )


def _are_dotted_months(labels: Sequence[str]) -> bool:
    """Whether numbers are months that do not sort by time.

    >>> [_are_dotted_months(one) for one in (["11.2019", "2.202"], ["2019.9", "2019.12"], ["2019.09", "2019.12"])]
    [True, True, False]
    """
    if all(re.fullmatch(r"([1-9]|1[0-2])\.(19\d\d?|20\d\d?)", label) for label in labels):
        return True
    months = [label[5:] for label in labels if re.fullmatch(r"(19|20)\d\d\.([1-9]|1[12])", label)]
    return len(months) == len(labels) and len(set(map(len, months))) == 2 and max(months) >= "2"


def _numbers_of(labels: Sequence[str]) -> list[float]:
    """A different number for each label, if all are times, or all are one name with a counter. Otherwise none."""
    numbers = [number for label in labels if (number := period_number(label)) is not None]
    if len(numbers) < len(labels):
        counters = [re.findall(r"\d+", label) for label in labels]
        stems = {re.sub(r"\d+", "", label).casefold() for label in labels}
        if len(stems) > 1 or any(len(found) != 1 for found in counters):
            return []
        numbers = [float(found[0]) for found in counters]
    return numbers if len(set(numbers)) == len(labels) else []


def _scores(column: Coded, order: tuple[str, ...], index: pd.Index) -> pd.Series:
    """Each row's existing score, NaN where missing. Ordered categories count from 1."""
    if column.numbers is None and not order:
        raise FusionError(
            f"{quoted(column.name)} holds text ({named(column.levels)}), and a score must be a number. Give its "
            "categories an order from low risk to high, or choose another column.",
            Remedy("against"),
        )
    if column.distinct < 2:
        raise FusionError(f"{quoted(column.name)} does not vary, so it cannot be a score to beat.", Remedy("against"))
    return pd.Series(_positions(column, order) if order else column.floats(), index=index, name=column.name)


def _positions(column: Coded, order: tuple[str, ...]) -> np.ndarray:
    """Each row's place in an order of the column's values, from 1."""
    return np.array([*(order.index(label) + 1 for label in column.labels), np.nan])[column.codes]

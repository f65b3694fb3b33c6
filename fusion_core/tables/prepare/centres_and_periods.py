"""Where and when each row was seen, and the score that it has today: columns that describe a study, not features."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.checks.identifiers import is_numbered_date
from fusion_core.tables.coding import Coded
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.dates import as_dates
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
        periods, findings = _periods(dataset.table, columns[name], orders.get(name, ()), index)
        dataset = replace(dataset, periods=periods, findings=(*dataset.findings, *findings))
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


def _periods(table: Table, column: Coded, order: tuple[str, ...], index: pd.Index) -> tuple[pd.Series, list[Finding]]:
    """Each row's period, as a number that sorts by time, and how it was got if the column holds no such number."""
    name, how = quoted(column.name), ""
    if order:
        values, how = _positions(column, order), f"its place in the order, from 1 for {quoted(order[0])}"
    elif column.name in table.dates or (is_numbered_date(column) and column.floats().min() > 3000):
        dates = pd.DatetimeIndex(as_dates(table.frame.loc[index, column.name])[0])
        values, how = dates.year.to_numpy(float), "the year of its date"
        if len(np.unique(values)) < 3:
            values = 100 * values + dates.month.to_numpy()
            how = f"the year and month of its date, such as {values.min():.0f}"
    elif column.numbers is not None:
        values = column.floats()
    else:
        numbers = [re.findall(r"\d+", level) for level in column.levels]
        if not all(numbers) or len({found[-1] for found in numbers}) < column.distinct:
            raise FusionError(
                f"The periods in {name} ({named(column.levels)}) do not show their order in time. Give the column an "
                "order, or choose one with years or dates.",
                Remedy("period"),
            )
        values = np.array([float(found[-1]) for found in numbers])[column.codes]
        how = f"the last number in its name, such as {numbers[0][-1]} for {quoted(column.levels[0])}"
    if len(np.unique(values)) < 2:
        raise FusionError(f"{name} holds one period only, and at least two are needed.", Remedy("period"))
    findings = [Finding("period", "info", f"A row's period in {name} is {how}.")] if how else []
    return pd.Series(values, index=index, name=column.name), findings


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

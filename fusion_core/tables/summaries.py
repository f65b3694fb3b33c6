"""Small tables that describe a dataset, for pages and reports to show."""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError
from fusion_core.tables.coding import Coded, code_columns, code_numbers
from fusion_core.tables.dataset import Dataset, as_matrix
from fusion_core.tables.guards.giveaways import crosstab
from fusion_core.tables.read.column_types import FEW_VALUES
from fusion_core.tables.spelling import Names, number_text
from fusion_core.tables.table import is_numeric
from fusion_core.tables.wording import named, quoted

MISSING, OTHER = "missing", "(other)"
_MAX_LEVELS, _BINS, _EXAMPLES, _MAP_COLUMNS = 20, 20, 3, 2000


def column_overview(dataset: Dataset) -> pd.DataFrame:
    """One row for each column of the file: column, role, kind, missing, examples."""
    cells = dataset.table.frame.head(60).to_numpy(object).T.tolist()
    rows = []
    for column, values in zip(dataset.columns, cells, strict=True):
        distinct = islice(dict.fromkeys(value for value in values if value == value), _EXAMPLES)
        examples = ", ".join(value[:40] if isinstance(value, str) else _short(value, 6) for value in distinct)
        rows.append((column.name, column.role, column.kind, column.missing, examples))
    return pd.DataFrame(rows, columns=["column", "role", "kind", "missing", "examples"])


def feature_by_class(dataset: Dataset, column: str) -> pd.DataFrame:
    """Columns level, class, count and share (of the class), for at most 20 bins or levels and the gaps, in order."""
    coded = _column(dataset, column)
    if coded.numbers is not None and coded.distinct > _BINS:
        coded = _banded(coded, np.linspace(coded.numbers[0], coded.numbers[-1], _BINS + 1))
    levels, counts = _level_counts(coded, dataset.labels, _MAX_LEVELS)
    return pd.DataFrame(
        {
            "level": np.repeat(levels, len(dataset.classes)),
            "class": np.tile(dataset.classes, len(levels)),
            "count": counts.ravel(),
            "share": (counts / counts.sum(axis=0)).ravel(),
        }
    )


def row_map(dataset: Dataset, max_rows: int = 3000) -> tuple[pd.DataFrame, tuple[float, float]]:
    """The rows on two principal components (columns x, y, class, row), and the share of variance that each explains.

    Numbers are standardised and categories one-hot encoded, with all rows in view, so this is for display only. Long
    tables are sampled, and very wide ones thinned evenly to 2,000 columns.
    """
    from sklearn.utils.extmath import randomized_svd

    rows = np.sort(np.random.default_rng(0).permutation(len(dataset.labels))[:max_rows])
    features = dataset.features.iloc[rows, :: max(1, -(-dataset.features.shape[1] // _MAP_COLUMNS))]
    values, numeric = as_matrix(features), is_numeric(features)
    numbers = pd.DataFrame(values[:, numeric])
    parts = [((numbers - numbers.mean()) / numbers.std().where(numbers.max() > numbers.min())).fillna(0).to_numpy()]
    for codes in values[:, ~numeric].T:
        levels, counts = np.unique(codes, return_counts=True)
        parts.append(codes[:, None] == levels[np.argsort(-counts, kind="stable")[:FEW_VALUES]])
    matrix = np.hstack(parts).astype(float)
    matrix -= matrix.mean(axis=0)
    scores, total = np.zeros((len(rows), 2)), float((matrix**2).sum())
    if total > 0:
        left, lengths, _ = randomized_svd(matrix, min(2, *matrix.shape), random_state=0)
        scores[:, : len(lengths)] = left * lengths
    first, second = ((scores**2).sum(axis=0) / (total or 1)).tolist()
    classes = np.array(dataset.classes)[dataset.labels[rows]]
    points = pd.DataFrame({"x": scores[:, 0], "y": scores[:, 1], "class": classes, "row": features.index})
    return points, (first, second)


def characteristics(dataset: Dataset, max_columns: int = 60) -> pd.DataFrame:
    """A paper's first table, for the first ``max_columns`` features: median [IQR], or n (% of the filled cells).

    Its columns are Characteristic, Level, "All (n = ...)", one such for each class, and Missing.
    """
    labels, rows = dataset.labels, []
    members = [np.ones(len(labels), bool), *(labels == position for position in range(len(dataset.classes)))]
    for name in dataset.features.columns[:max_columns]:
        coded = _column(dataset, name)
        missing = str(len(labels) - coded.filled)
        if coded.numbers is not None and coded.distinct > 2:
            rows.append([name, "median [IQR]", *(_median(coded.floats()[mask]) for mask in members), missing])
            continue
        levels, counts = _level_counts(coded, labels, FEW_VALUES)
        counts = np.column_stack([counts.sum(axis=1), counts])[: len(levels) - (coded.filled < len(labels))]
        for position, (level, line) in enumerate(zip(levels, counts, strict=False)):
            cells = [
                f"{n} ({n / total:.1%})" if total else "–" for n, total in zip(line, counts.sum(axis=0), strict=True)
            ]
            rows.append([name, level, *cells, "" if position else missing])
    overall = "All rows" if "All" in dataset.classes else "All"
    heads = [f"{label} (n = {mask.sum()})" for label, mask in zip((overall, *dataset.classes), members, strict=True)]
    return pd.DataFrame(rows, columns=["Characteristic", "Level", *heads, "Missing"], dtype="str")


def subgroups(dataset: Dataset, column: str) -> pd.Series:
    """A text label for each row in use: its level, its quartile band for a measurement, or "missing"."""
    coded = _column(dataset, column)
    if coded.numbers is not None and coded.distinct > FEW_VALUES:
        coded = _banded(coded, np.nanquantile(coded.floats(), np.linspace(0, 1, 5), method="lower"))
    labels = np.array([*coded.labels, MISSING], dtype=object)[coded.codes]
    return pd.Series(labels, index=dataset.features.index, name=coded.name, dtype="str")


def score_columns(dataset: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Number columns of the table, whatever their role, at the rows in use."""
    known = Names(dataset.table.frame.columns)
    scores = dataset.table.frame.loc[dataset.features.index, list(dict.fromkeys(known[name] for name in names))]
    for name in scores.columns[~is_numeric(scores)]:
        raise FusionError(
            f"{quoted(name)} holds text ({named(scores[name].dropna().unique())}), and a score must be a number. "
            "Choose another column, or write the scores as numbers."
        )
    return scores


def _column(dataset: Dataset, column: str) -> Coded:
    frame = dataset.table.frame
    name = column if column in frame.columns else Names(frame.columns)[column]
    if name == dataset.target:
        return Coded(name, dataset.labels, np.bincount(dataset.labels), levels=dataset.classes)
    if name not in dataset.features.columns:
        return code_columns(dataset.table, [name], frame.index.isin(dataset.features.index))[name]
    values = dataset.features[name]
    if values.dtype.kind == "f":
        return code_numbers(name, values.to_numpy())
    codes, levels = values.array.codes.astype(np.int32), tuple(values.array.categories)
    return Coded(name, codes, np.bincount(codes + 1, minlength=len(levels) + 1)[1:], levels=levels)


def _banded(coded: Coded, edges: np.ndarray) -> Coded:
    """Bands that include their upper edge. The first includes its lower edge too."""
    edges = np.concatenate([edges[:1], np.unique(edges[1:])])
    digits = next(d for d in range(3, 18) if len({_short(edge, d) for edge in edges}) == len(set(edges)))
    names = [f"> {_short(low, digits)} to {_short(high, digits)}" for low, high in pairwise(edges)]
    names[0] = _short(edges[0], digits) if edges[0] == edges[1] else names[0].removeprefix("> ")
    codes = np.where(coded.codes < 0, -1, np.searchsorted(edges[1:-1], coded.floats()))
    return Coded(coded.name, codes, np.bincount(codes + 1, minlength=len(names) + 1)[1:], levels=tuple(names))


def _level_counts(coded: Coded, labels: np.ndarray, limit: int) -> tuple[list[str], np.ndarray]:
    """The commonest levels in their order, then the rest as one, then the gaps; and counts [levels, classes]."""
    table, names = crosstab(coded, labels), coded.labels
    common = np.sort(np.argsort(-coded.counts, kind="stable")[:limit])
    levels, counts = [names[code] for code in common], list(table[1:][common])
    for label, rest in ((OTHER, np.delete(table[1:], common, axis=0).sum(axis=0)), (MISSING, table[0])):
        if rest.any():
            levels.append(label)
            counts.append(rest)
    return levels, np.array(counts)


def _short(value: float, digits: int) -> str:
    """A number to so many significant digits, or to the unit if it has more before the point."""
    return number_text(float(round(value) if abs(value) >= 10**digits else f"{value:.{digits}g}"))


def _median(values: np.ndarray) -> str:
    if np.isnan(values).all():
        return "–"
    low, middle, high = (_short(value, 4) for value in np.nanquantile(values, [0.25, 0.5, 0.75]))
    return f"{middle} [{low}, {high}]"

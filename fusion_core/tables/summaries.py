"""Small tables that describe a dataset, for pages and reports to show."""

from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from fusion_core.findings import FusionError
from fusion_core.tables.checks.giveaways import crosstab
from fusion_core.tables.coding import Coded, code_columns, code_numbers
from fusion_core.tables.dataset import Column, Dataset, as_matrix
from fusion_core.tables.prepare.outcome import values_not_known
from fusion_core.tables.prepare.own_cohort import kept_rows
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.spelling import Names, short_number
from fusion_core.tables.table import is_numeric
from fusion_core.tables.wording import counted, named, quoted

MISSING, OTHER = "missing", "(other)"
_MAX_LEVELS, _BINS, _EXAMPLES, _MAP_COLUMNS = 20, 20, 3, 2000
_COUNTED_VALUES = 5


def column_overview(dataset: Dataset) -> pd.DataFrame:
    """One row for each column of the file: column, role, kind, missing, summary, examples.

    The summary is the mean and range, or the commonest values, in the rows in use and as the study takes the column.
    """
    cells = dataset.table.frame.head(60).to_numpy(object).T.tolist()
    others = [column.name for column in dataset.columns if column.role not in ("feature", "target")]
    coded = code_columns(dataset.table, others, dataset.table.frame.index.isin(dataset.features.index))
    numbers, rows = dataset.features.loc[:, is_numeric(dataset.features)], []
    ranges = dict(zip(numbers.columns, zip(numbers.min(), numbers.max(), strict=True), strict=True))
    for column, values in zip(dataset.columns, cells, strict=True):
        distinct = islice(dict.fromkeys(value for value in values if value == value), _EXAMPLES)
        examples = ", ".join(value[:40] if isinstance(value, str) else short_number(value, 6) for value in distinct)
        if column.name in ranges:
            summary = _span(column.mean, *ranges[column.name])
        else:
            summary = _summary(column, coded.get(column.name) or _column(dataset, column.name))
        rows.append((column.name, column.role, column.kind, column.missing, summary, examples))
    return pd.DataFrame(rows, columns=["column", "role", "kind", "missing", "summary", "examples"])


def _span(mean: float | None, low: float, high: float) -> str:
    return (
        "" if mean is None else f"mean {short_number(mean, 4)}, from {short_number(low, 4)} to {short_number(high, 4)}"
    )


def _summary(column: Column, coded: Coded) -> str:
    if column.role in ("id", "group") or (coded.numbers is None and coded.distinct > max(FEW_VALUES, coded.filled / 2)):
        return counted(coded.distinct, "different value")
    if column.kind == "numeric" and coded.numbers is not None and coded.distinct:
        return _span(column.mean, coded.numbers[0], coded.numbers[-1])
    labels, common = coded.labels, np.argsort(-coded.counts, kind="stable")[:_EXAMPLES]
    more = [f"{coded.distinct - _EXAMPLES:,} more"] if coded.distinct > _EXAMPLES else []
    return ", ".join([*(f"{labels[code][:40]} ({coded.counts[code]:,})" for code in common), *more])


def rows_left_out(dataset: Dataset) -> dict[str, int]:
    """The rows read but not used, by their first reason: no_outcome, left_out (a class), no_centre, no_period, no_time.

    Start-stop rows add later_interval, and ``one_row`` same_patient.
    With the rows in use and ``excluded``, they add up to the rows read.
    """
    table = dataset.table
    gone = ~table.frame.index.isin(dataset.features.index) & kept_rows(table.frame, dataset.choices.where)[0]
    target = code_columns(table, [dataset.target])[dataset.target]
    unknown = values_not_known(target, dataset.choices)
    lacking = {
        "no_outcome": np.array([*(label in unknown for label in target.labels), True])[target.codes],
        "left_out": np.array([*(dataset.class_of.get(label, 0) < 0 for label in target.labels), False])[target.codes],
    }
    needed = {
        "no_centre": [getattr(dataset.centres, "name", None)],
        "no_period": [getattr(dataset.periods, "name", None)],
        "no_time": [dataset.time_column, dataset.time_from],
    }
    lacking |= {
        key: table.frame[list(filter(None, names))].isna().any(axis=1).to_numpy() for key, names in needed.items()
    }
    counts = {"same_patient": dataset.rows_read - len(table.frame)} if table.long else {}
    for reason, rows in lacking.items():
        counts[reason], gone = int((gone & rows).sum()), gone & ~rows
    if dataset.intervals:
        counts["later_interval"] = int(gone.sum())
    else:
        counts["left_out"] += int(gone.sum())
    return counts


def feature_by_class(dataset: Dataset, column: str) -> pd.DataFrame:
    """Columns level, class, count and share (of the class), for at most 20 bins or levels and the gaps, in order.

    Rows censored before the horizon are in no class.
    """
    known = dataset.cohort.known
    coded = _column(dataset, column).take(known)
    if coded.numbers is not None and coded.distinct > _BINS:
        coded = _banded(coded, np.linspace(coded.numbers[0], coded.numbers[-1], _BINS + 1))
    levels, counts = _level_counts(coded, dataset.labels[known], _MAX_LEVELS)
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
    tables are sampled, and very wide ones thinned evenly to 2,000 columns. Censored rows have no class, and no point.
    """
    from sklearn.utils.extmath import randomized_svd

    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(dataset.cohort.known))[:max_rows])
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
    """``features_by_outcome`` under a paper's headings."""
    names = {"all": "All rows" if "All" in dataset.classes else "All", "censored": "Censored"}
    names |= {f"class_{k}": label for k, label in enumerate(dataset.words.names)}
    heads = {key: f"{names[key]} (n = {rows.sum()})" for key, rows in outcome_rows(dataset).items()}
    return features_by_outcome(dataset, max_columns).rename(columns=lambda key: heads.get(key, key.capitalize()))


def outcome_rows(dataset: Dataset) -> dict[str, np.ndarray]:
    """Masks over the rows in use: all, class_0, class_1 and so on, and censored if any was before the horizon."""
    strata = dataset.cohort.strata
    keys = [*(f"class_{label}" for label in range(len(dataset.classes))), "censored"]
    return {"all": strata >= 0} | {keys[stratum]: strata == stratum for stratum in np.unique(strata)}


def features_by_outcome(dataset: Dataset, max_columns: int = 60) -> pd.DataFrame:
    """A paper's first table, for the first ``max_columns`` features: median [IQR], or n (% of the filled cells).

    Its columns are characteristic, level, the keys of ``outcome_rows``, and missing.
    """
    labels, members, rows = dataset.cohort.strata, outcome_rows(dataset), []
    for name in dataset.features.columns[:max_columns]:
        coded = _column(dataset, name)
        missing = str(len(labels) - coded.filled)
        is_score = coded.whole and coded.distinct <= _COUNTED_VALUES
        if coded.numbers is not None and coded.distinct > 2 and not is_score:
            medians = (_median(coded.floats()[mask]) for mask in members.values())
            rows.append([dataset.label_of(name, with_unit=True), "median [IQR]", *medians, missing])
            continue
        levels, counts = _level_counts(coded, labels, FEW_VALUES)
        counts = np.column_stack([counts.sum(axis=1), counts])[: len(levels) - (coded.filled < len(labels))]
        for position, (level, line) in enumerate(zip(levels, counts, strict=False)):
            cells = [
                f"{n} ({n / total:.1%})" if total else "–" for n, total in zip(line, counts.sum(axis=0), strict=True)
            ]
            rows.append([dataset.label_of(name, with_unit=True), level, *cells, "" if position else missing])
    return pd.DataFrame(rows, columns=["characteristic", "level", *members, "missing"], dtype="str")


def subgroups(dataset: Dataset, column: str) -> pd.Series:
    """Ordered categories for the rows in use: the level, or the quartile band of a measurement, and "missing" last."""
    coded = _column(dataset, column)
    if coded.numbers is not None and coded.distinct > FEW_VALUES:
        coded = _banded(coded, np.nanquantile(coded.floats(), np.linspace(0, 1, 5), method="lower"))
    names = np.array([*coded.labels, MISSING], dtype=object)
    bands = pd.Categorical(names[coded.codes], list(dict.fromkeys(names)), ordered=True).remove_unused_categories()
    return pd.Series(bands, index=dataset.features.index, name=coded.name)


def score_columns(dataset: Dataset, names: Sequence[str]) -> pd.DataFrame:
    """Number columns of the table, whatever their role, at the rows in use. Ordered categories count from 1."""
    known = Names(dataset.table.frame.columns)
    scores = dataset.table.frame.loc[dataset.features.index, list(dict.fromkeys(known[name] for name in names))]
    for name, order in dataset.choices.orders.items():
        if known[name] in scores:
            levels, places = Names(order), {level: place + 1.0 for place, level in enumerate(order)}
            written = dataset.table.text([known[name]]).loc[scores.index, known[name]]
            scores[known[name]] = written.map(
                {cell: places[levels[cell]] for cell in written.dropna().unique()}
            ).astype(float)
    for name in scores.columns[~is_numeric(scores)]:
        raise FusionError(
            f"{quoted(name)} holds text ({named(scores[name].dropna().unique())}), and a score must be a number. "
            "Give its categories an order from low risk to high, or choose another column."
        )
    return scores


def _column(dataset: Dataset, column: str) -> Coded:
    frame = dataset.table.frame
    name = column if column in frame.columns else Names(frame.columns)[column]
    if name == dataset.target:
        strata = dataset.cohort.strata
        return Coded(name, strata, np.bincount(strata), levels=(*dataset.classes, "censored")[: strata.max() + 1])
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
    digits = next(d for d in range(3, 18) if len({short_number(edge, d) for edge in edges}) == len(set(edges)))
    names = [f"> {short_number(low, digits)} to {short_number(high, digits)}" for low, high in pairwise(edges)]
    names[0] = short_number(edges[0], digits) if edges[0] == edges[1] else names[0].removeprefix("> ")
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


def _median(values: np.ndarray) -> str:
    if np.isnan(values).all():
        return "–"
    low, middle, high = (short_number(value, 4) for value in np.nanquantile(values, [0.25, 0.5, 0.75]))
    return f"{middle} [{low}, {high}]"

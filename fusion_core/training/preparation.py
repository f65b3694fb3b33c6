"""From a table's columns to the numbers that members take. Everything here is fitted on training rows only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fusion_core.findings import Finding, FusionError, unknown
from fusion_core.tables.dataset import as_matrix

WIDE_FROM = 100  # columns; a table is wide when it also has more columns than rows
ALWAYS_WIDE_FROM = 1000
WIDE_SELECT, WIDE_COMPONENTS = 50, 10
MOST_LEVELS = 30  # rarer categories share one column


@dataclass(frozen=True)
class Reduction:
    """Keep the ``select`` best columns, then ``components`` principal components. 0 is off; None is on if wide."""

    select: int | None = None
    components: int | None = None

    def __post_init__(self) -> None:
        if (self.select or 0) < 0 or (self.components or 0) < 0:
            raise FusionError("The numbers of columns to select and of components cannot be negative; 0 is off.")

    def settled(self, rows: int, columns: int) -> tuple["Reduction", tuple[Finding, ...]]:
        wide = columns >= ALWAYS_WIDE_FROM or (columns >= WIDE_FROM and columns > rows)
        settled = Reduction(
            wide * WIDE_SELECT if self.select is None else self.select,
            wide * WIDE_COMPONENTS if self.components is None else self.components,
        )
        if not wide or None not in (self.select, self.components) or not settled.describe():
            return settled, ()
        text = (
            f"The table is wide ({columns:,} features, {rows:,} rows), so each training set {settled.describe()}. "
            "Change this under Feature selection, or with --select and --components."
        )
        return settled, (Finding("wide_table", "info", text),)

    def describe(self) -> str:
        steps = [f"keeps its {self.select} best features by F-test"] * bool(self.select)
        steps += [f"is reduced to {self.components} principal components"] * bool(self.components)
        return " and ".join(steps)


@dataclass(frozen=True, eq=False)
class Features:
    """Columns as floats ``[rows, columns]``, with NaN where missing. A nominal column holds its category's number.

    ``given`` is the caller's own frame or array, kept for classifiers that prepare their columns themselves.
    """

    values: np.ndarray
    names: tuple[str, ...]
    nominal: np.ndarray
    given: Any = None

    @classmethod
    def in_name_order(cls, frame: pd.DataFrame) -> "Features":
        """Sorted by name, so that the order of a file's columns changes no result."""
        return cls.of(frame[sorted(frame.columns, key=lambda name: (re.sub(r"[\W_]", "", name.casefold()), name))])

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Features":
        """Encode a frame of float and category columns."""
        nominal = [isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered for dtype in frame.dtypes]
        return cls(as_matrix(frame), tuple(frame.columns), np.array(nominal, dtype=bool))

    def rows(self, rows: np.ndarray) -> "Features":
        return replace(
            self, values=self.values[rows], given=None if self.given is None else self.given.take(rows, axis=0)
        )

    def positions(self, columns: Sequence[str] | None) -> np.ndarray | slice:
        if columns is None:
            return slice(None)
        if not columns:
            raise FusionError("A base classifier was given no columns. Give it at least one, or all.")
        for name in set(columns) - set(self.names):
            raise unknown("feature", name, self.names)
        return np.flatnonzero(np.isin(self.names, columns))


class Preparation:
    """Fill in, encode, scale and reduce some columns, as learned from one training set."""

    scales = True

    def __init__(self, columns: Sequence[str] | None, reduction: Reduction) -> None:
        self.columns, self.reduction = columns, reduction

    def fit_transform(self, features: Features, labels: np.ndarray) -> np.ndarray:
        self._positions = features.positions(self.columns)
        values, self._nominal = features.values[:, self._positions], features.nominal[self._positions]
        numbers = values[:, ~self._nominal]
        self._medians = np.median(numbers, axis=0)
        gaps = np.isnan(self._medians)
        self._medians[gaps] = np.nan_to_num(np.nanmedian(numbers[:, gaps], axis=0))
        self._scaler = (
            StandardScaler(with_mean=self.scales, with_std=self.scales).fit(self._filled(values))
            if numbers.shape[1]
            else None
        )
        self._encoder = None
        if self._nominal.any():
            encoder = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_LEVELS, sparse_output=False)
            self._encoder = encoder.fit(values[:, self._nominal])
        matrix = self._encoded(values)
        self._reducers: list[Any] = []
        if 0 < (self.reduction.select or 0) < matrix.shape[1]:
            self._reducers.append(SelectKBest(f_classif, k=self.reduction.select))
            matrix = self._reducers[-1].fit_transform(matrix, labels)
        if 0 < (self.reduction.components or 0) < matrix.shape[1]:
            self._reducers.append(PCA(min(self.reduction.components or 0, len(matrix)), random_state=0))
            matrix = self._reducers[-1].fit_transform(matrix)
        self._spread = np.sqrt(matrix.var(axis=0).mean()) or 1.0 if self.reduction.components else 1.0
        return matrix / self._spread

    def transform(self, features: Features) -> np.ndarray:
        matrix = self._encoded(features.values[:, self._positions])
        for reducer in self._reducers:
            matrix = reducer.transform(matrix)
        return matrix / self._spread

    def _filled(self, values: np.ndarray) -> np.ndarray:
        numbers = values[:, ~self._nominal]
        return np.where(np.isnan(numbers), self._medians, numbers)

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        parts = [self._scaler.transform(self._filled(values))] if self._scaler else []
        parts += [self._encoder.transform(values[:, self._nominal])] if self._encoder else []
        return np.hstack(parts)


class Unscaled(Preparation):
    """Fills in and encodes, and leaves numbers in their own units."""

    scales = False


class Unprepared(Preparation):
    """Hands on the columns as they came."""

    def fit_transform(self, features: Features, labels: np.ndarray) -> np.ndarray:
        return self.transform(features)

    def transform(self, features: Features) -> np.ndarray:
        return features.values[:, features.positions(self.columns)] if features.given is None else features.given

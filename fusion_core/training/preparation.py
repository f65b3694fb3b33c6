"""From a table's columns to the numbers that members take. Everything here is fitted on training rows only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

from fusion_core.findings import Finding, FusionError, Remedy, as_plain_integers, unknown
from fusion_core.tables.dataset import as_matrix

WIDE_FROM = 100  # columns; a table is wide when it also has more columns than rows
ALWAYS_WIDE_FROM = 1000
WIDE_SELECT, WIDE_COMPONENTS = 50, 10
FEW_VALUES = 5  # a column with no more than these is not bent into a curve
MOST_LEVELS = 30  # rarer categories share one column


@dataclass(frozen=True)
class Reduction:
    """Keep the ``select`` best columns, then ``components`` principal components. 0 is off; None is on if wide."""

    select: int | None = None
    components: int | None = None

    def __post_init__(self) -> None:
        if (self.select or 0) < 0 or (self.components or 0) < 0:
            raise FusionError("The numbers of columns to select and of components cannot be negative; 0 is off.")
        as_plain_integers(self, "select", "components")

    def settled(self, rows: int, columns: int, what: str = "The table") -> tuple["Reduction", tuple[Finding, ...]]:
        wide = columns >= ALWAYS_WIDE_FROM or (columns >= WIDE_FROM and columns > rows)
        select, components = (WIDE_SELECT, WIDE_COMPONENTS) if wide else (0, 0)
        settled = Reduction(
            select if self.select is None else self.select,
            components if self.components is None else self.components,
        )
        if not wide or None not in (self.select, self.components) or not settled.describe():
            return settled, ()
        text = (
            f"{what} is wide ({columns:,} features, {rows:,} rows), so each training set {settled.describe()}. "
            "You can change both numbers."
        )
        return settled, (Finding("wide_table", "info", text, (Remedy("reduction"),)),)

    def describe(self) -> str:
        steps = [f"keeps its {self.select} best features by F-test"] if self.select else []
        if self.components:
            steps.append(f"is reduced to {self.components} principal components")
        return " and ".join(steps)


@dataclass(frozen=True, eq=False)
class Features:
    """Columns as floats ``[rows, columns]``, with NaN where missing. A nominal column holds its category's number.

    ``given`` is the caller's own frame or array, kept for classifiers that prepare their columns themselves.
    ``score`` ``[rows]`` is an existing score to beat, which is no feature.
    """

    values: np.ndarray
    names: tuple[str, ...]
    nominal: np.ndarray
    given: Any = None
    score: np.ndarray | None = None

    @classmethod
    def in_name_order(cls, frame: pd.DataFrame, score: ArrayLike | None = None) -> "Features":
        """Sorted by name, so that the order of a file's columns changes no result."""
        names = sorted(frame.columns, key=lambda name: (re.sub(r"[\W_]", "", name.casefold()), name))
        return replace(cls.of(frame[names]), score=None if score is None else np.asarray(score, dtype=float))

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Features":
        """Encode a frame of float and category columns."""
        nominal = [isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered for dtype in frame.dtypes]
        return cls(as_matrix(frame), tuple(frame.columns), np.array(nominal, dtype=bool))

    def rows(self, rows: np.ndarray) -> "Features":
        """The rows at these positions."""
        given = None if self.given is None else self.given.take(rows, axis=0)
        return replace(
            self, values=self.values[rows], given=given, score=None if self.score is None else self.score[rows]
        )

    def positions(self, columns: Sequence[str] | None) -> np.ndarray | slice:
        if columns is None:
            return slice(None)
        if not columns:
            raise FusionError("A base classifier was given no columns. Give it at least one, or all.")
        wanted = set(columns)
        for name in wanted.difference(self.names):
            raise unknown("feature", name, self.names)
        return np.flatnonzero([name in wanted for name in self.names])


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

    def columns_read(self, features: Features) -> np.ndarray:
        """The positions among ``features`` of the columns that bear on what ``transform`` gives."""
        own = np.arange(len(features.names))[features.positions(self.columns)]
        if not any(isinstance(reducer, SelectKBest) for reducer in getattr(self, "_reducers", ())):
            return own
        widths = [min(len(levels), MOST_LEVELS) for levels in self._encoder.categories_] if self._encoder else 0
        origins = np.append(own[~self._nominal], np.repeat(own[self._nominal], widths))
        return np.unique(origins[self._reducers[0].get_support()])

    def _filled(self, values: np.ndarray) -> np.ndarray:
        numbers = values[:, ~self._nominal]
        return np.where(np.isnan(numbers), self._medians, numbers)

    def _encoded(self, values: np.ndarray) -> np.ndarray:
        parts = [self._filled(values)] if self._scaler else []
        if self._scaler and self.scales:  # as its own transform does, without the checks that take most of its time
            parts = [(parts[0] - self._scaler.mean_) / self._scaler.scale_]
        parts += [self._encoder.transform(values[:, self._nominal])] if self._encoder else []
        return np.hstack(parts)


class Ranked(Preparation):
    """Each measurement becomes its rank among the training rows, from 0 to 1, so that no outlier or skew matters."""

    def fit_transform(self, features: Features, labels: np.ndarray) -> np.ndarray:
        matrix, self._scales = super().fit_transform(features, labels), {}
        for position, column in enumerate(matrix.T):
            values, counts = np.unique(column, return_counts=True)
            if len(values) > FEW_VALUES:
                self._scales[position] = values, (counts.cumsum() - counts / 2) / len(column)
        return self._ranked(matrix)

    def transform(self, features: Features) -> np.ndarray:
        return self._ranked(super().transform(features))

    def _ranked(self, matrix: np.ndarray) -> np.ndarray:
        if not self._scales:
            return matrix
        ranks = np.column_stack([np.interp(matrix[:, position], *scale) for position, scale in self._scales.items()])
        return np.hstack([self._shaped(ranks), np.delete(matrix, list(self._scales), axis=1)])

    def _shaped(self, ranks: np.ndarray) -> np.ndarray:
        return (ranks - 0.5) * np.sqrt(12)  # as spread as any other scaled column


class Splined(Ranked):
    """Each rank also becomes a cubic spline, so that a linear model can bend where the data ask for it."""

    def _shaped(self, ranks: np.ndarray) -> np.ndarray:
        knots = np.tile(np.linspace(0, 1, 4)[:, None], ranks.shape[1])
        return np.hstack([ranks * 2 - 1, SplineTransformer(knots=knots).fit_transform(ranks)])


class Unscaled(Preparation):
    """Fills in and encodes, and leaves numbers in their own units."""

    scales = False


class Unprepared(Preparation):
    """Hands on the columns as they came."""

    def fit_transform(self, features: Features, labels: np.ndarray) -> np.ndarray:
        return self.transform(features)

    def transform(self, features: Features) -> np.ndarray:
        return features.values[:, features.positions(self.columns)] if features.given is None else features.given


class Outputs(Unprepared):
    """Hands on a program's columns in the order given, and a column of labels as integers, with -1 for none."""

    def transform(self, features: Features) -> np.ndarray:
        positions = [features.names.index(name) for name in self.columns or ()]
        values = features.values[:, positions]
        return np.nan_to_num(values, nan=-1).astype(int) if features.nominal[positions].any() else values


class OnlyScore(Unprepared):
    """Hands on the existing score, and no feature."""

    def transform(self, features: Features) -> np.ndarray:
        return np.full((len(features.values), 1), np.nan) if features.score is None else features.score[:, None]

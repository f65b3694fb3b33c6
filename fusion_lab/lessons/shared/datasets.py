"""Where a playground's rows come from: toy shapes, Iris, or two columns of a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from sklearn.datasets import load_iris, make_circles, make_moons

from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError
from fusion_core.tables import Dataset
from fusion_core.training.splits import SCHEMES, Validation
from fusion_lab.lessons.shared.plane import Plane

SIDE = 10  # toy shapes lie in a square from 0 to this
TOY_TEST_ROWS = 200
MOST_ROWS = 300
FEWEST_IN_CLASS = 6
_MOST_CANDIDATES = 100
IRIS_FEATURES = ("Sepal length", "Sepal width", "Petal length", "Petal width")

Rows = tuple[np.ndarray, np.ndarray]


def _blobs(rows: int, random: np.random.Generator) -> Rows:
    labels = np.arange(rows) % 2
    return np.where(labels[:, None], -1.5, 1.5) + random.normal(0, 0.5, (rows, 2)), labels


def _moons(rows: int, random: np.random.Generator) -> Rows:
    points, labels = make_moons(rows, shuffle=False)
    return (points - [0.5, 0.25]) * [2.7, 4], labels


def _circles(rows: int, random: np.random.Generator) -> Rows:
    points, labels = make_circles(rows, shuffle=False, factor=0.35)
    return points * 3.5, 1 - labels


def _xor(rows: int, random: np.random.Generator) -> Rows:
    corner = np.arange(rows) % 4
    return np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])[corner] * random.uniform(0.4, 3.8, (rows, 2)), corner % 2


SHAPES: dict[str, Callable[[int, np.random.Generator], Rows]] = {
    "Blobs": _blobs,
    "Moons": _moons,
    "Circles": _circles,
    "XOR": _xor,
}


@lru_cache(maxsize=128)
def toy(shape: str, rows: int, noise: float, seed: int) -> Plane:
    """``rows`` training rows of a shape, each moved at random by about ``noise``, and fresh test rows like them."""

    def draw(count: int, part: int) -> Rows:
        random = np.random.default_rng([seed, part])
        points, labels = SHAPES[shape](count, random)
        points = points + SIDE / 2 + noise * random.normal(size=points.shape)
        return (SIDE - np.abs(SIDE - np.abs(points))).round(2), labels  # what strays out is mirrored back in

    limits = np.array([[0.0, SIDE], [0.0, SIDE]])
    return Plane(("x", "y"), ("A", "B"), *draw(rows, 0), *draw(TOY_TEST_ROWS, 1), limits, square=True)


@lru_cache(maxsize=128)
def iris(across: str, up: str, most_classes: int, seed: int) -> Plane:
    """Fisher's irises on two measurements. Two classes are the two species that are hard to tell apart."""
    points, species = load_iris(return_X_y=True)
    columns = [IRIS_FEATURES.index(name) for name in (across, up)]
    axes, classes = (f"{across} (cm)", f"{up} (cm)"), ("versicolor", "virginica", "setosa")
    return _measured(axes, classes, points[:, columns], (species + 2) % 3, None, most_classes, seed)


def numeric_features(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.columns if column.role == "feature" and column.kind == "numeric"]


def first_pair(dataset: Dataset) -> list[str]:
    """Two numeric features that make a picture: the first that most rows have, and then that take many values."""
    features = dataset.features[numeric_features(dataset)[:_MOST_CANDIDATES]]
    sparse, coarse = features.isna().mean() > 0.4, features.nunique() < 10
    return sorted(features.columns, key=lambda name: (sparse[name], coarse[name]))[:2]


def from_table(dataset: Dataset, across: str, up: str, most_classes: int, seed: int) -> Plane:
    """Two numeric columns of a table, cut down to what a picture can show. ``remark`` says what was left out."""
    points = np.column_stack([dataset.features[name].to_numpy(float) for name in (across, up)])
    known = dataset.cohort.known
    rows = dataset.cohort.take(known)
    classes = [name if any(map(str.isalpha, name)) else f"class {name}" for name in dataset.classes]  # not "1 gets 3"
    plane = _measured((across, up), classes, points[known], rows.labels, rows.units, most_classes, seed)
    censored = (
        f"Rows whose outcome by the horizon is unknown are left out ({(~known).sum():,}). " if not known.all() else ""
    )
    return replace(plane, private=True, remark=censored + plane.remark)


def _measured(
    axes: tuple[str, str],
    classes: Sequence[str],
    points: np.ndarray,
    labels: np.ndarray,
    units: np.ndarray | None,
    most_classes: int,
    seed: int,
) -> Plane:
    random = np.random.default_rng(seed)
    complete = np.isfinite(points).all(axis=1)
    sizes = np.bincount(labels[complete], minlength=len(classes))
    kept = sorted(k for k in np.argsort(-sizes, kind="stable")[:most_classes] if sizes[k] >= FEWEST_IN_CLASS)
    too_few = FusionError(
        f"Too few rows have both features: two classes need {FEWEST_IN_CLASS} separate rows each. "
        "Choose others under Features."
    )
    if len(kept) < 2:
        raise too_few
    share = min(1, MOST_ROWS / sizes[kept].sum())
    drawn = [
        random.choice(np.flatnonzero(complete & (labels == k)), max(FEWEST_IN_CLASS, int(share * sizes[k])), False)
        for k in kept
    ]
    rows = np.sort(np.concatenate(drawn))
    points, labels = points[rows], np.searchsorted(kept, labels[rows])
    together = rows if units is None else units[rows]
    holdout = Validation("holdout", test_share=1 / 3)
    train, test = next(SCHEMES["holdout"].divide(Cohort(labels, len(kept)), together, holdout, random))
    if any(len(np.unique(together[train][labels[train] == k])) < 2 for k in range(len(kept))):
        raise too_few

    remarks = [f"Rows with a missing value are left out ({(~complete).sum():,})."] if not complete.all() else []
    if len(kept) < len(classes):
        remarks.append(f"Only {len(kept)} of the {len(classes)} classes are shown.")
    if share < 1:
        remarks.append(f"{len(rows)} of {sizes[kept].sum():,} rows were drawn at random.")
    low, high = points.min(axis=0), points.max(axis=0)
    edge = np.where(high > low, 0.06 * (high - low), np.maximum(1, np.abs(low) / 10))
    return Plane(
        axes,
        tuple(classes[k] for k in kept),
        points[train],
        labels[train],
        points[test],
        labels[test],
        np.column_stack([low - edge, high + edge]),
        None if units is None else together[train],
        remark=" ".join(remarks),
    )

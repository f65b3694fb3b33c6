"""Near copies: rows that are far closer to a few others than to all the rest, as one patient's rows are.

Distances are between ranks, on the columns with many values. A sample of rows is tried first: how close is each one's
nearest row, against a far neighbour, and against the same in the table with every column shuffled? Only if that shows
twins are all rows linked. Both steps grow in step with the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from fusion_core.tables.checks.duplicates import equal_rows
from fusion_core.tables.coding import Coded
from fusion_core.tables.read.columns.number_columns import FEW_VALUES

_FEWEST_ROWS, _FEWEST_COLUMNS, _FINE_ENOUGH, _MOST_COLUMNS = 40, 3, 4, 24
_CORNER, _GLANCED, _TRIED, _NEAR, _FAR = 8000, 64, 400, 32, 400
_LEAF, _TREES = 64, 12
_TOUCHING = 1e-4


class Twins(NamedTuple):
    """``sets`` numbers the sets of near copies ``[rows]``. They are ``distinct`` if a clear gap lies between them."""

    sets: np.ndarray
    distinct: bool


@dataclass(frozen=True, eq=False)
class _Space:
    """Ranks from 0 to 1 ``[columns, rows]``, and each row's patient as far as that is known.

    With squares (``power`` 2), visits that differ a little in every column are close. With square roots, so are copies
    that differ a lot in one or two.
    """

    ranks: np.ndarray
    patients: np.ndarray
    power: float

    def of(self, rows: np.ndarray, power: float) -> "_Space":
        return _Space(np.ascontiguousarray(self.ranks[:, rows]), self.patients[rows], power)

    def corner(self, rng: np.random.Generator, most: int = _CORNER) -> np.ndarray:
        """At most a few thousand rows that lie together. Unlike a random sample, they keep their twins."""
        rows, along = np.arange(len(self.patients)), cycle(rng.permutation(len(self.ranks)))
        while len(rows) > most:
            rows = rows[np.argsort(-self.ranks[next(along), rows], kind="stable")[: len(rows) // 2]]
        return rows

    def distances(self, rows: np.ndarray, others: np.ndarray | slice) -> np.ndarray:
        """Between two broadcast sets of rows. It is 1 within a patient, or with too few columns in common."""
        same = self.patients[rows] == self.patients[others]
        total, shared = np.zeros(same.shape, np.float32), np.zeros(same.shape, np.uint8)
        for ranks in self.ranks:
            apart = np.abs(ranks[rows] - ranks[others]) ** self.power
            total += np.fmax(apart, 0)
            shared += apart >= 0
        enough = (shared >= max(_FEWEST_COLUMNS, len(self.ranks) / 2)) & ~same
        return np.where(enough, (total / shared.clip(min=1)) ** (1 / self.power), 1).clip(min=_TOUCHING)

    def neighbours(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The distances and positions ``[rows, count]`` of each row's nearest others, nearest first."""
        distances, positions = [], []
        for some in np.array_split(rows, min(len(rows), -(-len(rows) * len(self.patients) // 100_000))):
            apart = self.distances(some[:, None], slice(None))
            nearest = np.argpartition(apart, count)[:, :count]
            positions.append(np.take_along_axis(nearest, np.take_along_axis(apart, nearest, 1).argsort(), 1))
            distances.append(np.take_along_axis(apart, positions[-1], 1))
        return np.vstack(distances), np.vstack(positions)

    def blocks(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Sets of rows ``[sets, rows]`` in which close rows are likely to meet: all rows, halved again and again."""
        count = len(self.patients)
        if count <= _LEAF * _TREES:
            yield np.arange(count)[None]
            return
        depth, ranks = int(np.ceil(np.log2(count / _LEAF))), np.nan_to_num(self.ranks, nan=0.5)
        for _ in range(_TREES):
            rows = np.resize(rng.permutation(count), (1, -(-count // 2**depth) * 2**depth))
            for _ in range(depth):
                along = ranks[rng.integers(len(ranks), size=(len(rows), 1)), rows]
                rows = np.take_along_axis(rows, along.argsort(kind="stable"), 1).reshape(2 * len(rows), -1)
            yield from np.array_split(rows, -(-len(rows) // 32))


def near_copies(columns: Sequence[Coded], labels: np.ndarray, patients: np.ndarray | None = None) -> Twins | None:
    """The sets of near copies, or None if there are no more than in ordinary tables.

    Rows with the same number in ``patients`` are known to belong together, and are no evidence.
    """
    count, rng = len(labels), np.random.default_rng(0)
    used = fine_columns(columns)
    if coarse := len(used) < _FINE_ENOUGH:
        # Rows of a few scores are often equal by chance. Only their outcomes can show that they are copies.
        used = sorted((column for column in columns if column.distinct > 1), key=lambda column: -column.distinct)
    if len(used) < _FEWEST_COLUMNS:
        return None
    ranks = np.array([_ranks(column) for column in used[:_MOST_COLUMNS]])
    whole = _Space(ranks, np.arange(count) if patients is None else patients, 2)
    rows = whole.corner(rng)
    rows = rows if coarse else rows[_once(ranks[:, rows])[0]]
    if len(rows) < _FEWEST_ROWS or 2 * np.bincount(whole.patients[rows]).max() > len(rows):
        return None
    tried, signs = rng.permutation(len(rows))[:_TRIED], []
    for power in (2, 0.5):
        if sign := _sign(whole.of(rows, power), coarse, tried, labels[rows]):
            signs.append((sign.closeness * (1 if power == 2 else 2), -power, sign))
    if not signs:
        return None
    _, power, sign = min(signs)
    steady = _without_edited(whole, rows, tried)
    if steady and (again := _sign(steady.of(rows, 0.5), coarse, tried, labels[rows])):
        whole, power, sign = steady, -0.5, again
    # Exact copies are set aside, and then join their originals.
    rows, originals = (np.arange(count),) * 2 if coarse else _once(whole.ranks)
    twins = _linked(whole.of(rows, -power), sign, rng)
    return twins and twins._replace(sets=twins.sets[originals])


def has_blurred_twins(columns: Sequence[Coded], labels: np.ndarray) -> bool:
    """Whether rows share their outcome with their nearest row and not with the next few, though none stand out as sets.

    One patient's visits do that when they differ almost as much as neighbours do. Of some 400 outcomes in public
    tables, those with one row for each subject stayed under 4.6 standard errors.
    """
    used, rng = fine_columns(columns), np.random.default_rng(0)
    if len(used) < _FINE_ENOUGH:
        return False
    whole = _Space(np.array([_ranks(column) for column in used]), np.arange(len(labels)), 2)
    rows = whole.corner(rng, _CORNER // 4)
    rows = rows[_once(whole.ranks[:, rows])[0]]
    space, labels, tried = whole.of(rows, 2), labels[rows], rng.permutation(len(rows))[:_TRIED]
    if len(rows) - np.bincount(labels).max() < 25:
        return False
    luck = ((np.bincount(labels) / len(labels)) ** 2).sum()
    # A quarter of the rows is enough to pass most tables.
    for some, errors, smooth in ((tried[: _TRIED // 4], 1, 0.6), (tried, 5, 0.2)):
        agrees = labels[space.neighbours(some, 14)[1]] == labels[some, None]
        nearest, tenth = _beyond_luck(agrees[:, 0], labels), max(0, _beyond_luck(agrees[:, 7:], labels))
        if tenth >= smooth * nearest or nearest - tenth < errors * np.sqrt(luck / (1 - luck) / len(some)):
            return False
    return True


def fine_columns(columns: Sequence[Coded]) -> list[Coded]:
    """Up to 24 of the columns that hold many different numbers and are mostly filled, spread evenly."""
    fine = [c for c in columns if c.numbers is not None and c.distinct > FEW_VALUES and 2 * c.filled > len(c.codes)]
    return [fine[position] for position in np.linspace(0, len(fine) - 1, min(len(fine), _MOST_COLUMNS)).astype(int)]


def _without_edited(whole: _Space, rows: np.ndarray, tried: np.ndarray) -> _Space | None:
    """The space without the one column in which copies differ, if there is one. Among few columns it hides twins."""
    if len(whole.ranks) <= _FEWEST_COLUMNS:
        return None
    space, some = whole.of(rows, 0.5), tried[: 2 * _GLANCED]
    # Among many copies, the nearest agrees in that column too.
    for neighbour in space.neighbours(some, 6)[1][:, [0, -1]].T:
        differs = (np.abs(space.ranks[:, some] - space.ranks[:, neighbour]) > 0).mean(axis=1)
        others = np.delete(np.arange(len(differs)), differs.argmax())
        if differs.max() > 0.5 and differs[others].max() < 0.4 * differs.max():
            return _Space(whole.ranks[others], whole.patients, whole.power)
    return None


def _ranks(column: Coded) -> np.ndarray:
    middles = (column.counts.cumsum() - column.counts / 2) / column.filled
    return np.append(middles, np.nan).astype(np.float32)[column.codes]


def _once(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and which of those each row equals."""
    equal = equal_rows(ranks.T)
    return np.unique(equal, return_index=True)[1], equal


class _Sign(NamedTuple):
    """How close twins are, where 1 is chance; and the usual distance to a row's last twin and first stranger."""

    closeness: float
    inside: float
    outside: float


def _sign(space: _Space, coarse: bool, tried: np.ndarray, labels: np.ndarray) -> _Sign | None:
    """The bounds lie between what some 130 public tables gave and what tables with repeated patients do."""
    far = min(_FAR, len(labels) // 4)
    # A few rows are enough to pass a table in which nothing is close, and the nearest row tells little.
    distances, neighbours = space.neighbours(tried[:_GLANCED], far)
    telling = _beyond_luck(labels[neighbours[:, 0]] == labels[tried[:_GLANCED]], labels) > 0.35
    if not telling and (distances[:, 0] > 0.4 * distances[:, -1] ** 0.5 * distances[:, 9] ** 0.5).all():
        return None
    distances, neighbours = space.neighbours(tried, far)
    step, each = np.diff(distances).argmax(axis=1), np.arange(len(tried))
    inside, outside = distances[each, step], distances[each, step + 1]
    agrees, jumps = labels[neighbours] == labels[tried, None], (outside > 2 * inside).mean()

    def of(rows: np.ndarray, closeness: np.ndarray) -> _Sign:
        return _Sign(float(np.median(closeness[rows])), np.median(inside[rows]), np.median(outside[rows]))

    typical, twins = outside / inside >= np.median(outside / inside), agrees[:, 0]
    if coarse:
        return of(typical, inside / outside) if _ends_abruptly(agrees, labels) else None
    shuffled = _Space(np.random.default_rng(0).permuted(space.ranks, axis=1), np.arange(len(labels)), space.power)
    usual = shuffled.neighbours(tried[: _TRIED // 4], far)[0]
    for reach in dict.fromkeys((min(_NEAR, far), far)):
        close = distances[:, 0] / distances[:, reach - 1] / np.median(usual[:, 0] / usual[:, reach - 1])
        closeness, others = np.median(close), agrees[:, reach - 5 : reach].mean(axis=1)
        purity = (twins.mean() - others.mean()) / (1.02 - others.mean())
        if (
            (closeness < 0.25 and jumps > 0.8)
            or (closeness < 0.4 and purity > 0.7 and jumps > 0.38)
            or (closeness < 0.55 and purity > 0.85 and jumps > 0.4)
            or _ends_abruptly(agrees, labels)
        ):
            return of(typical, close)
    # Copies of some of the rows only must be very close, and share their outcome where other neighbours need not.
    tight = (close < 0.3) & (outside > (2.5 if space.power == 2 else 5) * inside)
    enough = tight.sum() >= max(20, (0.2 if len(space.ranks) < 8 else 0.08) * len(tried))
    return of(tight, close) if enough and twins[tight].mean() > 0.97 and others[tight].mean() < 0.9 else None


def _ends_abruptly(agrees: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the nearest row has the same outcome, and the tenth no more often than any. Real structure is smooth."""
    if agrees.shape[1] < 16 or (1 - np.bincount(labels).max() / len(labels)) * len(agrees) < 25:
        return False
    nearest, tenth = _beyond_luck(agrees[:, 0], labels), _beyond_luck(agrees[:, 7:14], labels)
    return nearest > 0.6 and tenth < 0.2 * nearest


def _beyond_luck(agrees: np.ndarray, labels: np.ndarray) -> float:
    """How often rows agree, from 0 for as often as any two do, to 1 for always."""
    luck = ((np.bincount(labels) / len(labels)) ** 2).sum()
    return float((agrees.mean() - luck) / (1 - luck)) if luck < 1 else 0.0


def _linked(space: _Space, sign: _Sign, rng: np.random.Generator) -> Twins | None:
    """Single linkage, cut where fewest links lie between the distance of twins and that of strangers."""
    count = len(space.patients)
    first, second, length = _shortest_links(space, 1.3 * sign.outside, rng)
    # Copies that touch are far closer than even the closest strangers.
    touching = sign.inside < 2 * _TOUCHING
    cuts = np.geomspace(max(sign.inside, (0.03 if touching else 0.15) * sign.outside), sign.outside, 30)
    doubtful = np.searchsorted(length, 1.15 * cuts) - np.searchsorted(length, cuts / 1.15)
    best = np.flatnonzero(doubtful <= 1.1 * doubtful.min())[-1]
    distinct = doubtful[best] <= 0.1 * np.searchsorted(length, cuts[best])
    # Without a gap, sets that are too large cost a little power, where sets that are too small still leak.
    best = best if distinct else max(best, np.searchsorted(cuts, 0.8 * sign.outside))
    for cut in cuts[best::-1]:
        kept = length <= cut
        sets = connected_components(coo_array((length[kept], (first[kept], second[kept])), (count, count)), False)[1]
        # Past a quarter of the rows, a set is a chain through a crowd, and no patient.
        if 4 * np.bincount(sets).max() <= count:
            return Twins(sets, bool(distinct and cut == cuts[best])) if kept.any() or touching else None
    return None


def _shortest_links(space: _Space, longest: float, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Both ends and the length of the links that span the rows, shortest first."""
    count, pending = len(space.patients), list[np.ndarray]()

    def spanning() -> np.ndarray:
        first, second, length = np.hstack(pending)
        once = np.unique(first * count + second, return_index=True)[1]
        ends = np.stack([first, second])[:, once].astype(np.int32)
        tree = minimum_spanning_tree(coo_array((length[once], ends), (count, count))).tocoo()
        return np.stack([tree.row, tree.col, tree.data])

    for rows in space.blocks(rng):
        apart = space.distances(rows[:, :, None], rows[:, None, :])
        block, i, j = np.nonzero(np.triu(apart < longest, 1))
        pending.append(np.stack([rows[block, i], rows[block, j], apart[block, i, j]]))
        if sum(links.shape[1] for links in pending) > 10 * count:
            pending[:] = [spanning()]
    first, second, length = spanning()
    order = length.argsort()
    return first[order].astype(int), second[order].astype(int), length[order]

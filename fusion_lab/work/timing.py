"""How long training will take: a guess from the settings beforehand, and then the pace of the first fits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import log2, sqrt

import numpy as np

from fusion_core.study.run import Planned
from fusion_core.training.members import Member, Settings
from fusion_core.training.preparation import MOST_LEVELS
from fusion_lab.text.phrases import rough_duration


@dataclass(frozen=True)
class Duration:
    """``open_ended`` if the values themselves, which the estimate does not look at, can make it much longer.

    >>> Duration(10).words, Duration(200, open_ended=True).words
    ('about 10 seconds', 'about 3 minutes, perhaps much longer')
    """

    seconds: float
    open_ended: bool = False

    @property
    def words(self) -> str:
        words = rough_duration(self.seconds)
        return f"{words}, perhaps much longer" if self.open_ended and self.seconds >= 2 else words


# Seconds for one fit and its predictions, from the settings, rows, columns and classes, where ``_pace`` is 1.
_Cost = Callable[[Settings, float, float, int], float]


def _linear(s: Settings, rows: float, columns: float, classes: int) -> float:
    steps = 0.7 if classes == 2 else 1.2 * classes
    return 0.004 + steps * (0.002 + rows * (columns + 30) * 5e-8)


def _svm(weight: float) -> _Cost:
    return lambda s, rows, columns, classes: 0.002 + weight * rows**1.8 * (columns + 40) * 4.5e-9 / classes


def _forest(weight: float) -> _Cost:
    def cost(s: Settings, rows: float, columns: float, classes: int) -> float:
        return s["trees"] * (1.2e-4 + weight * rows**1.15 * log2(2 + rows / s["leaf"]) * (sqrt(columns) + 1) * 1.1e-8)

    return cost


def _is_tight(s: Settings) -> bool:
    return s["C"] > 10 * s.get("width", 1) ** 2


_COSTS: dict[str, _Cost] = {
    "logistic": _linear,
    "splines": lambda s, rows, columns, classes: _linear(s, rows, 7 * columns, classes) + rows * columns * 1e-6,
    "svm_linear": _svm(0.5),
    "svm_poly": _svm(0.8),
    "svm_rbf": _svm(1.1),
    "knn": lambda s, rows, columns, classes: 0.003 + rows**1.5 * (columns + 20 + s["k"]) * 1.7e-9,
    "tree": lambda s, rows, columns, classes: 0.002 + rows * columns * min(s["depth"], log2(rows + 1)) * 8e-8,
    "lda": lambda s, rows, columns, classes: 0.003 * classes + rows * columns * 1e-7 + min(columns, 1000) ** 3 * 1e-9,
    "qda": lambda s, rows, columns, classes: 0.001 + (rows + classes * columns) * columns**2 * 3e-10,
    "forest": _forest(1),
    "extra_trees": _forest(0.38),
    "boosting": lambda s, rows, columns, classes: (
        s["rounds"] * (1 if classes == 2 else classes) * s["depth"] * (1.5e-4 + columns * (8e-6 + rows * 1e-9))
    ),
    "mlp": lambda s, rows, columns, classes: (
        0.035 + rows * (s["units"] * (columns + 50) * 2e-8 + classes * 8e-6) + s["units"] * columns * 2e-5
    ),
}
_COSTS |= {f"{key}_ranks": cost for key, cost in _COSTS.items()}
# These take steps until they fit, which may be a hundred times more where the classes overlap.
_OPEN_ENDED: dict[str, Callable[[Settings], bool]] = {
    "logistic": _is_tight,
    "splines": _is_tight,
    "svm_linear": lambda s: True,
    "svm_poly": lambda s: True,
    "svm_rbf": _is_tight,
    "svm_rbf_ranks": _is_tight,
}


@cache
def _pace() -> float:
    """How slow this machine is, by a few milliseconds of sorting and of small calls."""
    values, times = np.random.default_rng(0).random(200), []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(100):
            sorted(values.tolist())
            values[:50].sum()
        times.append(time.perf_counter() - start)
    return float(np.clip(min(times) / 0.00095, 0.3, 3))


def estimate(planned: Planned, workers: int = 1) -> Duration:
    """The time from Run to the results, for the members that still need fitting, on so many workers."""
    if not (members := planned.unfitted):
        return Duration(0.0)
    layouts, repeats, classes = planned.first.layouts, planned.validation.repeats or 1, planned.problem.cohort.classes
    folds = len(np.unique(layouts[0].inner_fold))
    inner_fits = folds / 2 if len(layouts) == folds + 1 else folds  # two splits may share one
    shares = [(1.0, 1.0), (inner_fits, 1 - 1 / folds)]  # so many fits, each on such a share of the training rows
    features, rows, splits = planned.problem.features, planned.training_rows, len(layouts) * repeats
    widths = np.ones(len(features.names))
    widths[features.nominal] = np.fmax.reduce(features.values[:, features.nominal], initial=0).clip(max=MOST_LEVELS) + 1
    fitting, preparing = 0.0, {}
    for member in members:
        scope = planned.problem.scope(member)
        columns = widths[features.positions(scope.columns)].sum()
        preparing[scope, member.entry.preparation] = (1 + inner_fits) * (0.003 + rows * columns * 1e-7)
        kept = min(columns, scope.reduction.components or scope.reduction.select or columns)
        known = rows * (planned.problem.cohort.known & scope.present(features)).mean()
        for fits, share in shares[: 1 if planned.problem.uses_out_of_bag(member) else 2]:
            fitting += fits * _fits(member, known * share, kept, classes)
    fusing = (len(planned.members) + len(planned.recipe.rules)) * (0.0015 + rows * classes * 4e-7)
    at_once = min(workers, splits * (1 + inner_fits))
    seconds = _pace() * splits * ((fitting + sum(preparing.values())) / at_once + fusing)
    return Duration(float(seconds), any(_is_open_ended(member) for member in members))


def _fits(member: Member, rows: float, columns: float, classes: int) -> float:
    """The estimated cost of fitting each of a member's candidate settings once."""
    rows, (fixed, per_million) = min(rows, member.entry.most_rows or rows), member.entry.cost
    if cost := _COSTS.get(member.kind):
        return sum(cost(settings, rows, columns, classes) for settings in member.candidates)
    return len(member.candidates) * (fixed + per_million * rows * columns / 1e6)


def _is_open_ended(member: Member) -> bool:
    return member.kind in _OPEN_ENDED and any(map(_OPEN_ENDED[member.kind], member.candidates))


class Countdown:
    """The time left, from the pace since the first task came in; the wait for that one includes starting up.

    >>> countdown = Countdown(iter([0, 7, 9, 10]).__next__)
    >>> countdown.note(0), countdown.note(0.1), countdown.note(0.3), countdown.left.words
    (None, None, None, 'about 6 seconds')
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._marks: list[tuple[float, float]] = []  # the time and share at the first step forward, and at the latest
        self._steps = 0

    def note(self, share: float) -> None:
        """Call with the share that is done, as often as you like."""
        now = self._clock()
        if share > (self._marks[-1][1] if self._marks else 0):
            self._marks, self._steps = [*self._marks[:1], (now, share)], self._steps + 1

    @property
    def left(self) -> Duration | None:
        """None until enough is done to go by."""
        if len(marks := self._marks) < 2:
            return None
        (began, first), (latest, share) = marks
        if self._steps < 7 and share - first < 0.19:  # heavy and light tasks alternate
            return None
        pace = (latest - began) / (share - first)
        left = pace * (1 - share) - (self._clock() - latest)
        return Duration(max(left, pace * (1 - share) / 2))

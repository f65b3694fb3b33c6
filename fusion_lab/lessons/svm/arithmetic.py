"""A support vector machine on a plane: its margin, its support vectors, and its arithmetic."""

import warnings
from math import hypot
from operator import add
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels

from fusion_core.fusion.rule import number
from fusion_core.training.members import Member
from fusion_lab.lessons.shared.notation import operands, raised, spoken
from fusion_lab.lessons.shared.plane import Plane

MOST_STEPS = 50_000  # of the solver, so that the picture never keeps a class waiting
_ON_MARGIN = 0.01  # the solver places a row on the margin only to within its tolerance


class Machine:
    """An SVM fitted to two classes on standardised features. Its decision value f is positive for the first class."""

    def __init__(self, plane: Plane, member: Member) -> None:
        self.plane = plane
        self._svm: Any = member.estimator(plane.train.shape).set_params(max_iter=MOST_STEPS)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._svm.fit(plane.scaler.transform(plane.train), plane.train_labels == 0)
        self.converged = not self._svm.fit_status_
        self.vectors: np.ndarray = self._svm.support_
        self.pulls: np.ndarray = self._svm.dual_coef_[0]
        self.intercept = float(self._svm.intercept_[0])
        self.norm = float(np.sqrt(max(0, self.pulls @ self._likeness(plane.train[self.vectors]) @ self.pulls)))
        self.slack = np.maximum(0, 1 - np.where(plane.train_labels == 0, 1, -1) * self.decision(plane.train))

    def _likeness(self, points: np.ndarray) -> np.ndarray:
        """The kernel between points and the support vectors."""
        svm = self._svm
        settings = {"gamma": svm.gamma, "degree": svm.degree, "coef0": svm.coef0}
        scaled = self.plane.scaler.transform(points)
        return pairwise_kernels(scaled, svm.support_vectors_, svm.kernel, filter_params=True, **settings)

    def decision(self, points: np.ndarray) -> np.ndarray:
        return self._likeness(points) @ self.pulls + self.intercept

    def supports(self, points: np.ndarray) -> np.ndarray:
        return self.decision(points)[:, None] * [1, -1]

    @property
    def flat(self) -> bool:
        return self._svm.kernel == "linear"

    @property
    def width(self) -> float:
        """2 / ‖w‖, or NaN where w is zero and there is no boundary."""
        return 2 / self.norm if self.norm > 1e-6 else np.nan

    def slack_working(self, case: np.ndarray) -> tuple[float, str]:
        """The decision value of a case, and what the case would do as a training row of the class that it is given."""
        value = float(self.decision(case[None])[0])
        slack = max(0, 1 - abs(value))
        fate = (
            "It lies inside the margin, so it would become a support vector."
            if slack
            else "It lies outside the margin, so its weight α would be 0 and nothing would move."
        )
        return value, f"max(0, 1 − {abs(value):.2f}) = {max(0, 1 - round(abs(value), 2)):.2f}. {fate}"

    def table(self) -> pd.DataFrame:
        """The support vectors, the strongest first."""
        slack = self.slack[self.vectors]
        place = np.select([slack > 1, slack > _ON_MARGIN], ["on the wrong side", "inside the margin"], "on the margin")
        columns = {
            "Class": np.array(self.plane.classes)[self.plane.train_labels[self.vectors]],
            "Across": self.plane.train[self.vectors, 0],
            "Up": self.plane.train[self.vectors, 1],
            "Weight α": np.abs(self.pulls),
            "Slack": slack,
            "Place": place,
        }
        return pd.DataFrame(columns).sort_values("Weight α", ascending=False, kind="stable")

    def kernel_working(self) -> str:
        svm = self._svm
        if svm.kernel == "rbf":
            return f"K(u, v) = exp(−{number(svm.gamma)} × ‖u − v‖²)"
        return "K(u, v) = u·v" if self.flat else f"K(u, v) = (u·v + 1){raised(svm.degree)}"

    def width_working(self) -> str:
        if np.isnan(self.width):
            return "undefined, because w is zero: the machine found no boundary"
        width = f"{self.width:.2f}"
        parts = operands(self._svm.coef_[0] if self.flat else [self.norm], lambda *w: 2 / hypot(*w), width)
        norm = f"√({'² + '.join(parts)}²)" if self.flat else parts[0]
        return f"2 / ‖w‖ = 2 / {norm} = {width}"

    def cost_working(self) -> str:
        strength, parts = self._svm.C, (self.norm**2 / 2, self.slack.sum())
        total = f"{parts[0] + strength * parts[1]:.2f}"
        size, slack = operands(parts, lambda size, slack: size + strength * slack, total)
        return f"½‖w‖² + C × total slack = {size} + {strength:g} × {slack} = {total}"

    def case_working(self, case: np.ndarray) -> str:
        value = float(self.decision(case[None])[0])
        result = f"{value:.2f}"
        if self.flat:
            pairs = np.column_stack([self._svm.coef_[0], self.plane.scaler.transform(case[None])[0]])
            parts = operands([*pairs.flat, self.intercept], lambda w, u, x, v, b: w * u + x * v + b, result)
            terms = "w·u + b = {} × {} + {} × {} + {}".format(*parts)
        else:
            parts = operands([value - self.intercept, self.intercept], add, result)
            terms = "Σ ±α K(u, support vector) + b = {} + {}".format(*parts)
        return f"f = {terms} = {result}, so {spoken(self.plane.classes[value < 0])}"

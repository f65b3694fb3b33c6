"""A screening test whose scores form two bell curves, and what a threshold makes of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fusion_core.metrics.measures import MEASURES, Counts, predictive_values
from fusion_lab.lessons.shared.notation import per_cent

PEOPLE = 10_000
MIDDLE, SPREAD = 50, 10
SCORES = np.linspace(0, 100, 201)
CLASSES = ("Sick", "Healthy")


@dataclass(frozen=True)
class Screening:
    """The sick score ``separation`` standard deviations above the healthy. A score at the threshold is positive."""

    threshold: float
    separation: float
    prevalence: float

    @property
    def _means(self) -> np.ndarray:
        return MIDDLE + SPREAD * self.separation * np.array([0.5, -0.5])

    @property
    def sizes(self) -> np.ndarray:
        sick = round(PEOPLE * self.prevalence)
        return np.array([sick, PEOPLE - sick])

    def positive_rates(self, thresholds: float | np.ndarray) -> np.ndarray:
        """The share of the sick and of the healthy who test positive: ``[..., class]``."""
        return ndtr((self._means - np.asarray(thresholds)[..., None]) / SPREAD)

    def people_per_point(self) -> np.ndarray:
        """The height of each class's curve at ``SCORES``: ``[scores, class]``."""
        gaps = (SCORES[:, None] - self._means) / SPREAD
        return self.sizes * np.exp(-(gaps**2) / 2) / (SPREAD * np.sqrt(2 * np.pi))

    @property
    def auc(self) -> float:
        return float(ndtr(self.separation / np.sqrt(2)))

    @property
    def matrix(self) -> np.ndarray:
        """Whole people ``[sick or healthy, positive or negative]``."""
        positive = np.round(self.sizes * self.positive_rates(self.threshold)).astype(int)
        return np.column_stack([positive, self.sizes - positive])

    def fraction(self, key: str) -> tuple[int, int]:
        """The top and bottom of a measure of the catalogue."""
        fraction = MEASURES[key].fraction
        assert fraction is not None
        top, bottom = fraction(Counts(self.matrix))
        return int(top[0]), int(bottom[0])

    def by_prevalence(self) -> pd.DataFrame:
        """Predictive values of the counted sensitivity and specificity in other populations."""
        found, alarmed = self.matrix[:, 0] / self.sizes
        shares = np.arange(1, 100) / 100
        values = [(share, *predictive_values(found, 1 - alarmed, share)) for share in shares]
        return pd.DataFrame(values, columns=["Prevalence", MEASURES["precision"].label, MEASURES["npv"].label])

    def bayes_working(self) -> tuple[str, str]:
        """Bayes' rule for the positive and the negative predictive value, from the counted rates as fractions."""
        (found, missed), (alarms, cleared) = (
            [f"{count:,}/{size:,} × {size / PEOPLE:.2f}" for count in counts]
            for counts, size in zip(self.matrix, self.sizes, strict=True)
        )

        def line(key: str, right: str, wrong: str) -> str:
            top, bottom = self.fraction(key)
            return f"{right} / ({right} + {wrong}) = " + (per_cent(top / bottom) if bottom else "undefined")

        return line("precision", found, alarms), line("npv", cleared, missed)

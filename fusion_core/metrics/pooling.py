"""Pooling an estimate over centres, which differ in size and may truly differ in how well a model does there."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from fusion_core.metrics.intervals import Z

# Centres' AUCs usually differ by about this much, so no centre's precision counts for more than that allows.
USUAL_SPREAD = 0.03


def auc_variance_from_counts(area: float, cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """The variance of an AUC from the numbers of cases and controls alone (Hanley and McNeil, 1982; Newcombe, 2006).

    >>> float(auc_variance_from_counts(0.5, np.array(2), np.array(3)).round(4))
    0.0833
    """
    shared = ((1 - area) / (2 - area) + area / (1 + area)) / 2
    return np.asarray(area * (1 - area) * (1 + (cases + controls - 2) * shared) / (cases * controls))


def precision_shares(cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """What each centre counts for in a pooled AUC. It is the same for every model, so their differences add up."""
    precision = 1 / (auc_variance_from_counts(0.5, cases, controls) + USUAL_SPREAD**2)
    return np.asarray(precision / precision.sum())


class Spread(NamedTuple):
    """The variance of a pooled estimate as the spread between its centres shows it, with its degrees of freedom."""

    variance: float
    freedom: float

    @classmethod
    def of(cls, influences: np.ndarray, shares: np.ndarray) -> "Spread":
        """From each centre's share and its influence: that share times its distance from the pooled value.

        It is the robust form of Hartung and Knapp's (2001) variance. One centre alone shows no spread.
        """
        influences, shares = influences[shares > 0], shares[shares > 0]
        if len(shares) < 2:
            return cls(0.0, 1.0)
        return cls(float((influences**2 / (1 - shares)).sum()), max(1.0, float(1 / (shares @ shares)) - 1))

    @property
    def as_normal_variance(self) -> float:
        """The variance with which a normal 95% interval is as wide as Student's."""
        return self.variance * float(stdtrit(self.freedom, 0.975) / Z) ** 2

    def p(self, difference: float) -> float:
        """The two-sided p for a pooled difference."""
        if self.variance < 1e-20:
            return 0.0
        return float(2 * stdtr(self.freedom, -abs(difference) / np.sqrt(self.variance)))

"""A quick stand-in for a model's risk, which takes most of the noise out of sampled Shapley contributions."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

_MIXED_ROWS, _MOST_CELLS, _EDGE, _FARTHEST = 2000, 4_000_000, 0.005, 4


class Surrogate:
    """Log odds that are a sum of one term for each player, fitted to the ``risk`` of mixtures of the ``starts``.

    ``leading`` ``[players]`` is the one column that it reads of each player, and ``owner`` the player of each column.
    """

    def __init__(
        self,
        risk: Callable[[np.ndarray], np.ndarray],
        starts: np.ndarray,
        owner: np.ndarray,
        leading: np.ndarray,
        random: np.random.Generator,
    ) -> None:
        known = np.ma.masked_invalid(starts[:, leading])
        self._leading, self._centre = leading, known.mean(axis=0).filled(0)
        self._spread = known.std(axis=0).filled(0)
        self._spread[self._spread == 0] = 1
        rows = min(_MIXED_ROWS, max(len(starts), _MOST_CELLS // starts.shape[1]))
        first, second = starts[random.integers(len(starts), size=(2, rows))]
        mixed = np.where((random.random((rows, len(leading))) < random.random((rows, 1)))[:, owner], first, second)
        risks = risk(mixed).clip(_EDGE, 1 - _EDGE)
        fit = Ridge().fit(self._basis(mixed).reshape(rows, -1), logit(risks), np.sqrt(risks * (1 - risks)))
        self._weights, self._intercept = fit.coef_.reshape(len(leading), -1), fit.intercept_

    def _basis(self, values: np.ndarray) -> np.ndarray:
        scaled = ((values[:, self._leading] - self._centre) / self._spread).clip(-_FARTHEST, _FARTHEST)
        filled = np.nan_to_num(scaled)
        return np.stack([filled, np.abs(filled), np.isnan(scaled)], axis=2)

    def terms(self, values: np.ndarray) -> np.ndarray:
        """Each player's part of the log odds ``[rows, players]``."""
        return np.einsum("rpb,pb->rp", self._basis(values), self._weights)

    def of_terms(self, terms: np.ndarray) -> np.ndarray:
        return expit(self._intercept + terms.sum(axis=1))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.of_terms(self.terms(values))

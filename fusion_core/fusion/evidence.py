"""The rule that multiplies the pre-test odds by each source's likelihood ratio, discounted where sources overlap."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Rule, number
from fusion_core.fusion.supports import normalise, softmax
from fusion_core.fusion.working import as_share, printed

_LEAST_PROBABILITY = 0.01
_USUAL_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """``source_of`` ``[members]`` counts the sources from 0, in the order in which their members come.

    ``shares`` ``[classes]`` are those of all training rows, and ``own_shares`` ``[sources, classes]`` those of the rows
    that have each source. ``weights`` ``[sources]`` and ``offsets`` ``[classes]`` are learned.
    """

    source_of: np.ndarray
    shares: np.ndarray
    own_shares: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, examples: Examples) -> "Evidence":
        """Minimise the summed log loss, plus each weight's squared distance from one half."""
        _, members, classes = examples.profiles.shape
        source_of = np.arange(members) if examples.sources is None else pd.factorize(examples.sources)[0]
        sources, each, truth = source_of.max() + 1, examples.cohort.each, examples.truth
        present = examples.heard[:, np.unique(source_of, return_index=True)[1]]
        start = np.append(np.full(sources, _USUAL_WEIGHT), np.zeros(classes))
        plain = cls(source_of, examples.cohort.shares, normalise(present.T @ truth), *np.split(start, [sources]))
        ratios, prior = plain.log_ratios(examples.profiles) * (present > 0)[:, :, None], np.log(plain.shares)

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights, offsets = point[:sources], point[sources:]
            risks = softmax(prior + offsets + weights @ ratios)
            errors, gap = (risks - truth) * each[:, None], weights - _USUAL_WEIGHT
            value = gap @ gap - each @ np.log((risks * truth).sum(axis=1).clip(min=1e-300))
            return value, np.append(np.einsum("rsk,rk->s", ratios, errors) + 2 * gap, errors.sum(axis=0))

        bounds = [(0, None)] * sources + [(None, None)] * classes
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-14, "gtol": 1e-7})
        return replace(plain, weights=best.x[:sources], offsets=best.x[sources:])

    @property
    def start(self) -> np.ndarray:
        """The probabilities ``[classes]`` before any source has spoken: the class shares, with the offsets."""
        return normalise(self.shares * np.exp(self.offsets))

    def said(self, profiles: np.ndarray) -> np.ndarray:
        """Each source's probabilities ``[rows, sources, classes]``: its members' mean, or its own shares if silent."""
        belongs = np.eye(len(self.weights))[self.source_of].T
        size = belongs.sum(axis=1, keepdims=True)
        means = np.where(size > 0, belongs @ profiles / size.clip(min=1), self.own_shares)
        return np.maximum(means, np.minimum(_LEAST_PROBABILITY, self.own_shares / 10))

    def log_ratios(self, profiles: np.ndarray) -> np.ndarray:
        """The log of what each source said over its own shares ``[rows, sources, classes]``."""
        said = self.said(profiles)
        return np.log(np.divide(said, self.own_shares, out=np.ones_like(said), where=self.own_shares > 0))

    def risks(self, profiles: np.ndarray) -> np.ndarray:
        return softmax(np.log(self.start) + self.weights @ self.log_ratios(profiles))

    def among(self, kept: np.ndarray) -> "Evidence":
        return replace(self, source_of=self.source_of[kept])


def _working(profile: np.ndarray, learned: Evidence, k: int) -> str:
    said = learned.said(profile[None])[0]
    sources = np.unique(learned.source_of)
    share, show = as_share(learned.start * np.exp(learned.weights @ learned.log_ratios(profile[None])[0]), k)
    parts = np.column_stack([said[sources, k], learned.own_shares[sources, k], learned.weights[sources]])
    start, *texts = printed(
        [learned.start[k], *parts.ravel()],
        lambda flat: flat[0] * np.prod((flat[1::3] / flat[2::3]) ** flat[3::3]),
        show,
    )
    factors = " × ".join(f"({a} / {b})^{w}" for a, b, w in zip(texts[::3], texts[1::3], texts[2::3], strict=True))
    floors = np.minimum(_LEAST_PROBABILITY, learned.own_shares[sources, k] / 10)
    floored = floors[said[sources, k] == floors]
    lead = (
        f"a support under {number(floored[0])} counts as that, so that no source has a veto; " if len(floored) else ""
    )
    return f"{lead}start {start} × {factors} = {share}"


EVIDENCE = Rule(
    "evidence",
    "Evidence",
    "The odds before any test are multiplied by each source's likelihood ratio, discounted where the sources overlap.",
    lambda profiles, learned: learned.risks(profiles),
    _working,
    fit=Evidence.fit,
    among=Evidence.among,
    probability=True,
)

"""Rules that learn how far to trust each member (Kuncheva, Combining Pattern Classifiers, 2004 and 2014)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression

from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Pooled, Rule
from fusion_core.fusion.supports import decide, harden, normalise, softmax
from fusion_core.fusion.working import as_share, figures_needed, printed, short

BLEND_STEPS = 25
BLEND_SHRINKAGE = 300  # with this many training rows, the weights are half learned and half equal


def smoothed_accuracies(examples: Examples) -> np.ndarray:
    """Each member's accuracy with one more right and one more wrong, so never 0 or 1."""
    right = decide(examples.profiles) == examples.cohort.labels[:, None]
    return ((right * examples.heard).sum(axis=0) + 1) / (examples.heard.sum(axis=0) + 2)


def vote_weights(examples: Examples) -> np.ndarray:
    """Log odds of being right, zero at chance level and negative below it."""
    accuracy = smoothed_accuracies(examples)
    return np.log(accuracy / (1 - accuracy)) + np.log(examples.cohort.classes - 1)


def _rescaled(weights: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The weights of the members that are available, grown to the size of them all."""
    return weights[kept] * np.abs(weights).sum() / (np.abs(weights[kept]).sum() or 1)


def _weighted_working(profile: np.ndarray, weights: np.ndarray, k: int) -> str:
    voters = weights[decide(profile) == k]
    return (
        f"weights of its voters {' + '.join(printed(voters, np.sum))}" if len(voters) else "no classifier votes for it"
    )


@dataclass(frozen=True, eq=False)
class _Likelihoods:
    priors: np.ndarray
    of_vote: np.ndarray  # [members, vote, true class]

    @classmethod
    def fit(cls, examples: Examples) -> "_Likelihoods":
        votes = harden(examples.profiles) * examples.heard[:, :, None]
        counts = np.tensordot(votes, examples.truth, axes=(0, 0))
        smoothed = (counts + 1 / examples.cohort.classes) / (counts.sum(axis=1, keepdims=True) + 1)
        return cls(examples.cohort.shares, smoothed)

    def of(self, profiles: np.ndarray) -> np.ndarray:
        return self.of_vote[np.arange(profiles.shape[-2]), decide(profiles)]


def _bayes_working(profile: np.ndarray, learned: _Likelihoods, k: int) -> str:
    likelihoods = learned.of(profile)
    products = learned.priors * likelihoods.prod(axis=0)
    share, show = as_share(products, k)
    prior, *chances = printed([learned.priors[k], *likelihoods[:, k]], np.prod, show)
    return f"prior {prior} × chances of these votes {' × '.join(chances)} = {share}"


def _vote_patterns(profiles: np.ndarray) -> np.ndarray:
    """Each row's votes as one value. A member that gives no support at all casts a vote of its own kind."""
    votes = np.ascontiguousarray(np.where(profiles.any(axis=-1), decide(profiles), -1), dtype=np.int16)
    return votes.view(f"V{votes.shape[1] * votes.itemsize}").ravel()


@dataclass(frozen=True, eq=False)
class _Behaviour:
    patterns: np.ndarray
    counts: np.ndarray  # [patterns, classes]

    @classmethod
    def fit(cls, examples: Examples) -> "_Behaviour":
        patterns, which = np.unique(_vote_patterns(examples.profiles), return_inverse=True)
        counts = np.zeros((len(patterns), examples.cohort.classes))
        np.add.at(counts, (which, examples.cohort.labels), examples.cohort.each)
        return cls(patterns, counts)

    def of(self, profiles: np.ndarray) -> np.ndarray:
        """Class counts of the training rows with the same votes; all zero for a pattern never seen."""
        patterns = _vote_patterns(profiles)
        nearest = np.searchsorted(self.patterns, patterns).clip(max=len(self.patterns) - 1)
        return self.counts[nearest] * (self.patterns[nearest] == patterns)[:, None]


def _votes_cast(profiles: np.ndarray) -> np.ndarray:
    return (harden(profiles) * profiles.any(axis=-1, keepdims=True)).sum(axis=-2)


def _bks(profiles: np.ndarray, learned: _Behaviour) -> np.ndarray:
    counts = learned.of(profiles)
    return normalise(np.where(counts.any(axis=1, keepdims=True), counts, _votes_cast(profiles)))


def _bks_working(profile: np.ndarray, learned: _Behaviour, k: int) -> str:
    counts = learned.of(profile[None])[0]
    if not counts.any():
        votes = _votes_cast(profile)
        return f"no training row had these votes, so count votes: {votes[k]:.0f} / {votes.sum():.0f}"
    own, everyone = printed([counts[k], counts.sum()], lambda pair: pair[0] / pair[1])
    return f"its share of the training rows with these very votes, {own} / {everyone}"


def sugeno_lambda(densities: np.ndarray) -> float:
    """The root other than 0 of 1 + λ = Π(1 + λ g), which makes the measure of the whole pool 1."""
    excess = densities.sum() - 1
    if len(densities) < 2 or abs(excess) < 1e-12:
        return 0.0

    def gap(root: float) -> float:
        return (np.expm1(np.log1p(root * densities).sum()) - root) / root if root else excess

    if excess > 0:
        return float(brentq(gap, -1, 0, xtol=1e-15))
    high = 1.0
    while gap(high) < 0:
        high *= 2
    return float(brentq(gap, 0, high, xtol=1e-15))


def _sugeno_steps(profiles: np.ndarray, learned: tuple[np.ndarray, float]) -> tuple[np.ndarray, np.ndarray]:
    """Each class's supports from the highest down, and the measure of the members passed so far."""
    densities, root = learned
    order = np.argsort(-profiles, axis=1, kind="stable")
    measure = densities[order]
    for step in range(1, len(densities)):
        measure[:, step] += measure[:, step - 1] * (1 + root * measure[:, step])
    measure[:, -1] = 1  # the whole pool, even if it is one member
    return np.take_along_axis(profiles, order, axis=1), measure


def _with_lambda(densities: np.ndarray) -> tuple[np.ndarray, float]:
    return densities, sugeno_lambda(densities)


def _sugeno_working(profile: np.ndarray, learned: tuple[np.ndarray, float], k: int) -> str:
    supports, measure = (part[0, :, k] for part in _sugeno_steps(profile[None], learned))
    cells = printed(np.column_stack([supports, measure]).ravel(), lambda flat: flat.reshape(-1, 2).min(axis=1).max())
    pairs = ", ".join(f"min({a}, {b})" for a, b in zip(cells[::2], cells[1::2], strict=True))
    return f"each support from the highest down, capped by the trust gathered so far: max({pairs})"


def _flat(profiles: np.ndarray) -> np.ndarray:
    return profiles.reshape(len(profiles), -1)


def _fit_stacking(examples: Examples) -> LogisticRegression:
    cohort = examples.cohort
    return LogisticRegression(max_iter=1000).fit(_flat(examples.profiles), cohort.labels, cohort.weights)


def weighted_terms(weights: np.ndarray, cells: np.ndarray) -> str:
    texts = printed(np.column_stack([weights, cells]).ravel(), lambda flat: flat[::2] @ flat[1::2])
    return " + ".join(f"{weight} × {cell}" for weight, cell in zip(texts[::2], texts[1::2], strict=True))


def _stacking_working(profile: np.ndarray, model: Any, k: int) -> str:
    two = len(model.coef_) == 1
    sign, row = (2 * k - 1, 0) if two else (1, k)
    margins = sign * (model.intercept_ + model.coef_ @ profile.ravel())

    def share(z: np.ndarray) -> float:
        return float(softmax(np.append(z, 0.0) if two else z)[row])

    z, figures = printed(margins, share), figures_needed(margins, share)
    operands = [sign * model.intercept_[row], *np.column_stack([sign * model.coef_[row], profile.ravel()]).ravel()]
    start, *texts = printed(operands, lambda flat: flat[0] + flat[1::2] @ flat[2::2], partial(short, figures=figures))
    terms = " + ".join(f"{weight} × {cell}" for weight, cell in zip(texts[::2], texts[1::2], strict=True))
    powers = [f"exp({text.strip('()')})" for text in z]
    total = " + ".join([*powers, "1"] if two else powers)
    return f"z = {start} + {terms} = {z[row].strip('()')}; {powers[row]} / ({total})"


def blend_weights(examples: Examples) -> np.ndarray:
    """Greedy ensemble selection on the Brier score (Caruana et al., 2004), shrunk towards equal weights."""
    rows, members = np.count_nonzero(examples.cohort.known), examples.profiles.shape[1]
    errors = (examples.profiles - examples.truth[:, None]) * np.sqrt(examples.heard)[:, :, None]
    errors = errors.transpose(1, 0, 2).reshape(members, -1)
    products = errors @ errors.T
    if examples.available is not None:  # means over the rows on which both are available, so that silence earns nothing
        shared = examples.heard.T @ examples.available
        products = np.divide(products, shared, out=np.ones_like(products), where=shared > 0)
    picks = np.zeros(members)
    for _ in range(BLEND_STEPS):
        picks[np.argmin(2 * products @ picks + products.diagonal())] += 1
    trust = rows / (rows + BLEND_SHRINKAGE)
    return trust * picks / BLEND_STEPS + (1 - trust) / members


TRAINED_RULES = (
    Rule(
        "weighted_majority",
        "Weighted vote",
        "A vote counts for more when its classifier was more often right on the training rows.",
        Pooled(lambda profiles, weights: harden(profiles) * weights[:, None]),
        _weighted_working,
        fit=vote_weights,
        among=_rescaled,
        to_scores=softmax,
        coarse=True,
    ),
    Rule(
        "naive_bayes",
        "Naive Bayes of votes",
        "Each vote is evidence, weighed by how often that classifier casts it for each true class.",
        Pooled(
            lambda profiles, learned: np.log(learned.of(profiles)),
            finish=lambda pooled, size, learned: softmax(pooled + np.log(learned.priors)),
        ),
        _bayes_working,
        fit=_Likelihoods.fit,
        among=lambda learned, kept: _Likelihoods(learned.priors, learned.of_vote[kept]),
        coarse=True,
    ),
    Rule(
        "bks",
        "Vote look-up (BKS)",
        "Behaviour-knowledge space: look up what the truth was on training rows that got exactly these votes.",
        _bks,
        _bks_working,
        fit=_Behaviour.fit,
        coarse=True,
        seen=lambda profiles, learned: learned.of(profiles).any(axis=1),
    ),
    Rule(
        "sugeno",
        "Sugeno integral",
        "The highest support on which a trustworthy enough group of classifiers agrees.",
        lambda profiles, learned: np.minimum(*_sugeno_steps(profiles, learned)).max(axis=1),
        _sugeno_working,
        fit=lambda examples: _with_lambda(smoothed_accuracies(examples)),
        among=lambda learned, kept: _with_lambda(learned[0][kept]),
    ),
    Rule(
        "stacking",
        "Stacking",
        "A logistic regression learns to predict the outcome from the classifiers' supports.",
        lambda profiles, model: model.predict_proba(_flat(profiles)),
        _stacking_working,
        fit=_fit_stacking,
        probability=True,
    ),
    Rule(
        "blend",
        "Blend",
        "A weighted average that leans towards the classifiers that worked well together on the training rows.",
        lambda profiles, weights: weights @ profiles,
        lambda profile, weights, k: weighted_terms(weights, profile[:, k]),
        fit=blend_weights,
        among=_rescaled,
        default=True,
        probability=True,
    ),
)

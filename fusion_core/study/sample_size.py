"""How many patients a prediction model needs, by Riley et al., Statistics in Medicine 2019, 38:1276-1296."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import log_expit, logit, ndtri

from fusion_core.metrics.intervals import Z
from fusion_core.study.study import Study
from fusion_core.training.members import GIVEN
from fusion_core.training.preparation import MOST_LEVELS

SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
ASSUMED_SHARE = 0.15  # of the highest possible R², when nothing better is known (Riley et al., BMJ 2020, 368:m441)


@dataclass(frozen=True)
class SampleSize:
    """``criteria`` are the patients needed for little shrinkage, little optimism in R², and a precise overall risk.

    ``r2`` is Cox and Snell's. It follows from ``auc``, or is assumed where that is None. ``patients`` are those whose
    outcome is known.
    """

    patients: int
    parameters: int
    prevalence: float
    r2: float
    auc: float | None
    criteria: tuple[int, int, int]

    @property
    def needed(self) -> int:
        return max(self.criteria)

    @property
    def enough(self) -> bool:
        return self.patients >= self.needed


def riley(study: Study) -> SampleSize | None:
    """The patients needed beside those there are; None for more than two classes, or scores that were only fused.

    It is None too where a set number of rows trained, since the figures then describe models of that size.

    Every column counts, even if selection drops it. The model's strength is taken from the headline's held-out AUC if
    that was shown to beat guessing. With follow-up the outcome is the event by the horizon.
    """
    dataset, cohort = study.dataset, study.dataset.cohort
    if len(dataset.classes) > 2 or study.recipe.members[0].entry is GIVEN or study.recipe.validation.train_rows:
        return None
    features = (column for column in dataset.columns if column.role == "feature")
    parameters = sum(1 if one.ordered else max(1, min(len(one.levels), MOST_LEVELS) - 1) for one in features)
    area, prevalence = study.results.estimate(study.results.headline, "auc"), float(cohort.shares[0])
    auc = area.value if area.low > 0.5 else None
    r2 = ASSUMED_SHARE * highest_r2(prevalence) if auc is None else r2_of_auc(auc, prevalence)
    patients = cohort.known.sum() if cohort.units is None else len(np.unique(cohort.units[cohort.known]))
    return SampleSize(int(patients), parameters, prevalence, r2, auc, riley_criteria(parameters, prevalence, r2))


def riley_criteria(parameters: int, prevalence: float, r2: float) -> tuple[int, int, int]:
    """The patients that each of the three criteria asks for.

    >>> riley_criteria(24, 0.174, 0.288)
    (623, 662, 221)
    """

    def for_shrinkage(factor: float) -> int:
        return ceil(parameters / ((factor - 1) * np.log(1 - r2 / factor)))

    optimism = for_shrinkage(r2 / (r2 + OPTIMISM * highest_r2(prevalence)))
    return for_shrinkage(SHRINKAGE), optimism, ceil((Z / MARGIN) ** 2 * prevalence * (1 - prevalence))


def highest_r2(prevalence: float) -> float:
    """Cox and Snell's R² of a perfect model."""
    return float(1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2)


def r2_of_auc(auc: float, prevalence: float) -> float:
    """Cox and Snell's R² if the log odds are normal in each class, with one variance (Riley et al., 2021)."""
    gap, (points, weights) = np.sqrt(2) * ndtri(min(auc, 1 - 1e-9)), hermegauss(80)
    spread, prior = gap * points + gap**2 / 2, logit(prevalence)
    likelihood = prevalence * log_expit(spread + prior) + (1 - prevalence) * log_expit(spread - prior)
    return float(1 - (1 - highest_r2(prevalence)) * np.exp(-2 * np.average(likelihood, weights=weights)))

"""The diversity of a study's members, as means over the repeats in which a measure is defined."""

from functools import cached_property

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Results
from fusion_core.findings import FusionError
from fusion_core.fusion.diversity import (
    DIVERSITY,
    PAIRWISE,
    kappa_band,
    mean_error,
    pair_counts,
    pool_diversity,
    pool_key,
)
from fusion_core.metrics.measures import mean_of_defined, whole_counts


class Agreement:
    """Which members were right on which held-out rows, at the threshold in force."""

    def __init__(self, results: Results) -> None:
        if len(results.members) < 2:
            raise FusionError("Diversity is about two base classifiers or more. Add another, and run.")
        self.labels = [member.label for member in results.members]
        evaluation = results.evaluation
        correct = np.column_stack([results.predicted(member.key) == evaluation.truth for member in results.members])
        self._repeats = [correct[repeat] for repeat in evaluation.repeats]
        self._counts = np.stack([pair_counts(part) for part in self._repeats], axis=1)

    def matrix(self, key: str) -> pd.DataFrame:
        """A pairwise measure for every two members. The diagonal is blank."""
        values = mean_of_defined(PAIRWISE[key].compute(*self._counts))
        np.fill_diagonal(values, np.nan)
        return pd.DataFrame(values, self.labels, self.labels)

    def pair(self, first: int, second: int) -> np.ndarray:
        """The right/wrong table [[a, b], [c, d]] of two members, in whole rows."""
        return whole_counts(self._counts[:, :, first, second].mean(axis=1).reshape(2, 2))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row a pair, with every pairwise measure, the mean error and kappa's band."""
        first, second = upper = np.triu_indices(len(self.labels), 1)
        table = pd.DataFrame({"First": np.take(self.labels, first), "Second": np.take(self.labels, second)})
        for key, measure in PAIRWISE.items():
            table[measure.label] = self.matrix(key).to_numpy()[upper]
        table["Mean error"] = mean_error(self._counts).mean(axis=0)[upper]
        return table.assign(Band=table[PAIRWISE["kappa"].label].map(kappa_band))

    @cached_property
    def pool(self) -> pd.DataFrame:
        """Every measure for the whole pool, with its direction and meaning."""
        means = pd.DataFrame(map(pool_diversity, self._repeats)).mean()
        rows = [
            (
                measure.label + " (mean of pairs)" * (key in PAIRWISE),
                means[pool_key(key)],
                measure.more_diverse,
                f"Undefined: {measure.undefined_when}." if np.isnan(means[pool_key(key)]) else measure.explanation,
            )
            for key, measure in sorted(DIVERSITY.items(), key=lambda item: item[0] in PAIRWISE)
        ]
        return pd.DataFrame(rows, columns=["Measure", "Value", "More diverse when", "Meaning"])

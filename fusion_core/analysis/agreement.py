"""The diversity of a study's members, from the mean counts of who was right and who was wrong."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from fusion_core.analysis.results import Results
from fusion_core.findings import FusionError, Remedy
from fusion_core.fusion.diversity import (
    DIVERSITY,
    PAIRWISE,
    kappa_band,
    mean_error,
    pair_counts,
    pool_diversity,
    pool_key,
)

NEAR_COPY = 0.85  # kappa


class Agreement:
    """Which members were right on which held-out rows, at the threshold in force.

    Counts are means over the repeats, and every measure follows from them.
    A pair counts the rows on which both are available.
    With ``of_sources``, the study's sources stand in for its members.
    """

    def __init__(self, results: Results, of_sources: bool = False) -> None:
        if len(results.members) < 2:
            raise FusionError("Diversity is about two base classifiers or more. Add another.", Remedy("members"))
        evaluation, self.models = results.evaluation, results.singles if of_sources else results.members
        self.labels = [model.label for model in self.models]
        self._correct = np.column_stack([results.predicted(model.key) == evaluation.truth for model in self.models])
        self._heard = np.column_stack([evaluation.judging(model).tested.each for model in self.models])
        self._counts = pair_counts(self._correct, self._heard) / len(evaluation.repeats)

    def matrix(self, key: str) -> pd.DataFrame:
        """A pairwise measure for every two members. The diagonal is blank."""
        values = PAIRWISE[key].compute(*self._counts)
        np.fill_diagonal(values, np.nan)
        return pd.DataFrame(values, self.labels, self.labels)

    @cached_property
    def order(self) -> np.ndarray:
        """The members' positions, arranged so that those which disagree least stand side by side."""
        apart = np.nan_to_num(self.matrix("disagreement").to_numpy(), nan=1.0)[np.triu_indices(len(self.labels), 1)]
        return leaves_list(linkage(apart, "average", optimal_ordering=True))

    def most_different(self, key: str) -> pd.Series | None:
        """The row of ``pairs`` that is most diverse by a pairwise measure, unless that is nowhere defined."""
        values = self.pairs[key].dropna()
        if values.empty:
            return None
        return self.pairs.loc[values.idxmax() if PAIRWISE[key].more_diverse == "higher" else values.idxmin()]

    @cached_property
    def near_copies(self) -> pd.DataFrame:
        """The rows of ``pairs`` that are right and wrong together nearly always, the most alike first."""
        return self.pairs[self.pairs["kappa"] >= NEAR_COPY].sort_values("kappa", ascending=False, kind="stable")

    def pair(self, first: int, second: int) -> np.ndarray:
        """The right/wrong table [[a, b], [c, d]] of two members."""
        return self._counts[:, first, second].reshape(2, 2)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row a pair: ``first``, ``second``, every pairwise measure, ``mean_error`` and kappa's ``band``."""
        first, second = upper = np.triu_indices(len(self.labels), 1)
        table = pd.DataFrame({"first": np.take(self.labels, first), "second": np.take(self.labels, second)})
        table = table.assign(**{key: self.matrix(key).to_numpy()[upper] for key in PAIRWISE})
        return table.assign(mean_error=mean_error(self._counts)[upper], band=table["kappa"].map(kappa_band))

    @cached_property
    def pool(self) -> pd.DataFrame:
        """Every measure for the whole pool, indexed by key: ``measure``, ``value``, ``more_diverse``, ``meaning``."""
        values = pool_diversity(self._correct, self._heard)
        together = self._heard.all(axis=1).any()
        rows = {
            key: (
                measure.label + (" (mean of pairs)" if key in PAIRWISE else ""),
                values[pool_key(key)],
                measure.more_diverse,
                f"Undefined: {measure.undefined_when if together else 'no row has every source'}."
                if np.isnan(values[pool_key(key)])
                else measure.explanation,
            )
            for key, measure in sorted(DIVERSITY.items(), key=lambda item: item[0] in PAIRWISE)
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["measure", "value", "more_diverse", "meaning"])

    @cached_property
    def shared_mistakes(self) -> tuple[float, float]:
        """Over all pairs, how often the other is wrong too when one is; and how often, were they independent."""
        a, b, c, d = (count[np.triu_indices(len(self.labels), 1)] for count in self._counts)
        wrong, rows = (b + c + 2 * d).sum() or np.nan, (a + b + c + d).clip(min=1e-300)
        return float(2 * d.sum() / wrong), float((2 * (b + d) * (c + d) / rows).sum() / wrong)

"""The models of a study side by side: the table of measures, paired comparisons and ROC curves."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, Bands, Model, Threshold
from fusion_core.findings import unknown
from fusion_core.metrics.curves import mean_roc, roc_curve
from fusion_core.metrics.intervals import Estimate, holm
from fusion_core.metrics.measures import MEASURES, Measure, find_measure
from fusion_core.tables.labels import OutcomeWords

FAMILIAR_RULES = ("majority", "average", "dt_euclidean")


@dataclass(frozen=True, eq=False)
class Curve:
    """One model's line in a chart, with the figure that its legend quotes."""

    model: Model
    x: np.ndarray
    y: np.ndarray
    summary: Estimate = Estimate(np.nan)  # noqa: RUF009 (a tuple)
    intervals: np.ndarray | None = None  # of each y: [points, 2]
    thresholds: np.ndarray | None = None  # the risk at each point of a ROC curve
    totals: tuple[float, float] = (np.nan, np.nan)  # with them: the rows without the class, and those with it
    point: tuple[float, float] | None = None  # where the threshold in force lies


@dataclass(frozen=True, eq=False)
class Results:
    """An evaluation seen through a study's models and threshold.

    ``headline`` is the key of the fusion on trial, and ``baseline_key`` that of a logistic regression on every column.
    ``words`` name the outcome for a reader. The verdict judges by ``measure``. ``use`` is the key of the model in use,
    if the user chose one.
    """

    evaluation: Evaluation
    classes: tuple[str, ...]
    models: dict[str, Model]
    headline: str
    threshold: Threshold
    words: OutcomeWords
    baseline_key: str | None = None
    measure: str = "auc"
    use: str | None = None
    bands: Bands | None = None

    def __repr__(self) -> str:
        return f"Results({', '.join(self.models)})"

    def model(self, key: str) -> Model:
        if key not in self.models:
            raise unknown("model", key, self.models)
        return self.models[key]

    @property
    def in_use(self) -> str:
        """The key of the model that risks, predictions and the report are about: by default the fusion on trial."""
        return self.use if self.use is not None and self.use in self.models else self.headline

    @property
    def judged_by(self) -> Measure:
        return MEASURES[self.measure]

    @property
    def rivals(self) -> list[Model]:
        return [model for model in self.models.values() if model.kind == "rival"]

    @property
    def members(self) -> list[Model]:
        return [model for model in self.models.values() if model.kind == "member"]

    @property
    def sources(self) -> list[Model]:
        """One model for each source, the mean of its members, or none if the study has no sources."""
        return [model for model in self.models.values() if model.kind == "source"]

    @property
    def singles(self) -> list[Model]:
        """What a fusion has to beat: each source, or else each member."""
        return self.sources or self.members

    @property
    def by_horizon(self) -> str:
        """Such as "within 5 years", if there is follow-up."""
        return self.words.by_horizon

    @property
    def risk_word(self) -> str:
        return f"risk {self.by_horizon}".strip()

    @property
    def scored(self) -> list[str]:
        """The keys of the models that give scores: all but the oracle."""
        return [key for key, model in self.models.items() if model.has_scores and model.listed]

    @property
    def baseline(self) -> Model | None:
        return self.models.get(self.baseline_key or "")

    @property
    def highlights(self) -> list[str]:
        """About six models to open a chart with, chosen by role and never by score."""
        by_source = [*(source.key for source in self.sources), EARLY]
        usual = [BEST_MEMBER, self.baseline_key or "", *FAMILIAR_RULES, *self.scored]
        wanted = [self.headline, self.in_use, AGAINST, *(rival.key for rival in self.rivals[:2])]
        if len(self.members) > 1:
            wanted += by_source if self.sources else usual
        return [key for key in dict.fromkeys(wanted) if key in self.models][: 8 if self.sources else 6]

    @property
    def positive_note(self) -> str:
        if len(self.classes) == 2:
            return f"The positive class is {self.words.phrases[0]}."
        return f"Measures of one class against the rest are averaged over the {len(self.classes)} classes."

    @property
    def threshold_note(self) -> str:
        return self.threshold.describe(self.words.names[0], self.risk_word)

    def predicted(self, key: str) -> np.ndarray:
        return self.evaluation.predicted(self.model(key), self.threshold)

    def estimate(self, key: str, measure: str, of_class: int | None = None) -> Estimate:
        return self.evaluation.estimates([find_measure(measure)], self.model(key), self.threshold, of_class)[0]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row a model, indexed by key: label, kind, each measure, and ``_low`` and ``_high`` where there are."""
        return self._table(None)

    def class_table(self, of_class: int) -> pd.DataFrame:
        """Like ``table``, for one class against the rest."""
        return self._table(of_class)

    def _table(self, of_class: int | None) -> pd.DataFrame:
        measures = [measure for measure in MEASURES.values() if of_class is None or measure.per_class]
        rows = []
        listed = {key: model for key, model in self.models.items() if model.listed}
        for model in listed.values():
            row: dict[str, object] = {"label": model.label, "kind": model.kind}
            found = self.evaluation.estimates(measures, model, self.threshold, of_class)
            for measure, (value, low, high) in zip(measures, found, strict=True):
                row[measure.key] = value
                if measure.has_interval:
                    row |= {f"{measure.key}_low": low, f"{measure.key}_high": high}
            rows.append(row)
        return pd.DataFrame(rows, index=pd.Index(listed, name="key"))

    def comparisons(self, reference: str = BEST_MEMBER) -> pd.DataFrame:
        """Each model's AUC less the reference's, with the p-values before and after Holm's correction."""
        keys = [key for key in self.scored if key != reference]
        tests = [self.evaluation.difference(self.models[key], self.model(reference)) for key in keys]
        rows = [(self.models[key].label, *difference, p) for key, (difference, p) in zip(keys, tests, strict=True)]
        table = pd.DataFrame(rows, pd.Index(keys, name="key"), ["label", "difference", "low", "high", "p"])
        return table.assign(p_holm=holm(table["p"].to_numpy()))

    def roc(self, keys: Iterable[str], of_class: int = 0) -> list[Curve]:
        """Mean ROC curves over the folds, so that each area is the AUC of the table."""
        evaluation, curves = self.evaluation, []
        positive = evaluation.truth == of_class
        for model in map(self.model, keys):
            rows, scores = evaluation.judging(model), evaluation.held_out(model).scores[:, of_class]
            shares = rows.auc_shares(1 * positive)
            if parts := list(compress(rows.auc_parts, shares)):
                each = [roc_curve(scores[at], positive[at], rows.weights_in(at)) for at in parts]
                x, y = mean_roc(each, shares[shares > 0])
                curves.append(Curve(model, x, y, evaluation.auc(model, of_class if len(self.classes) > 2 else None)))
        return curves


def estimate_in(row: pd.Series, measure: str) -> Estimate:
    """A measure and its interval from a row of ``Results.table``."""
    return Estimate(row[measure], row.get(f"{measure}_low", np.nan), row.get(f"{measure}_high", np.nan))


def heard_rows(results: Results, key: str) -> np.ndarray:
    """The tested rows on which a model did not abstain, whether or not their outcome is known."""
    model = results.model(key)
    heard = results.evaluation.held_out(model).heard if model.abstains else None
    return np.ones(len(results.evaluation.truth), dtype=bool) if heard is None else heard

"""Scores that already exist, such as a biomarker or a reader's grade. Nothing is trained, so DeLong's test is plain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from fusion_core.analysis.models import Model, apply_cut
from fusion_core.analysis.results import Curve
from fusion_core.analysis.risk import cut_offs
from fusion_core.analysis.tested import Tested
from fusion_core.findings import Finding, FusionError
from fusion_core.metrics.curves import mean_roc, roc_curve
from fusion_core.metrics.intervals import holm, mcnemar
from fusion_core.metrics.measures import MEASURES, brier
from fusion_core.tables import Dataset, score_columns
from fusion_core.tables.prepare.given_scores import are_probabilities

MOST_SCORES = 24
SCORE_MEASURES = ("auc", "accuracy", "brier")
# Guards about learning from features have no bearing on scores that are only being judged.
_ABOUT_LEARNING = {"few_events", "no_features"}


@dataclass(frozen=True, eq=False)
class ScoreComparison:
    """``table`` is shaped like ``Results.table``. Only ``probabilities`` get an accuracy (at 0.5) and a Brier score."""

    rows: int
    table: pd.DataFrame
    comparisons: pd.DataFrame
    curves: list[Curve]
    probabilities: tuple[str, ...]
    findings: tuple[Finding, ...]
    cut_offs: dict[str, pd.DataFrame]  # for each score, in its own units
    used: np.ndarray | None = None  # which of the dataset's rows have every score


def compare_scores(dataset: Dataset, names: Sequence[str]) -> ScoreComparison:
    """AUCs, paired tests and ROC curves of score columns, higher meaning positive, on the rows that have them all."""
    if (count := len(dataset.classes)) != 2:
        raise FusionError(f"Scores are judged against two classes, not {count}. Merge or leave out some.")
    if not 1 <= len(names) <= MOST_SCORES:
        raise FusionError(f"Name from 1 to {MOST_SCORES} score columns.")
    frame = score_columns(dataset, names)
    frame = frame.loc[:, ~frame.columns.duplicated()]
    complete = np.isfinite(frame).all(axis=1).to_numpy()
    frame, truth = frame[complete], dataset.labels[complete]
    cohort = replace(dataset.cohort, units=dataset.groups).take(complete)
    if not cohort.totals.all():
        raise FusionError("Too few rows have every score: both classes are needed. Leave out the emptiest score.")
    tested = Tested(cohort.reweighted())
    both = {name: np.column_stack([values, 1 - values]) for name, values in frame.items()}
    rankings = {name: tested.rank(scores) for name, scores in both.items()}
    labels = {name: apply_cut(both[name], 0.5) for name, values in frame.items() if are_probabilities(values)}

    rows, curves = [], []
    for name, ranking in rankings.items():
        area = tested.area(ranking)
        row = {"label": name, "kind": "member", "accuracy": np.nan, "brier": np.nan}
        row |= dict(zip(("auc", "auc_low", "auc_high"), area, strict=True))
        if name in labels:
            accuracy = tested.rate(MEASURES["accuracy"], labels[name], tested.counts(labels[name]))
            row |= dict(zip(("accuracy", "accuracy_low", "accuracy_high"), accuracy, strict=True))
            row["brier"] = float(brier(both[name], truth, tested.weights))
        rows.append(row)
        points = mean_roc([roc_curve(both[name][:, 0], truth == 0, tested.weights)])
        curves.append(Curve(Model(name, name, "member", (name,)), *points, area))

    pairs = []
    for first, second in combinations(rankings, 2):
        difference, p = tested.paired(rankings[first], rankings[second])
        p_labels = np.nan
        if first in labels and second in labels and tested.units is None and tested.weights is None:
            ours, theirs = labels[first] == truth, labels[second] == truth
            p_labels = mcnemar(int((ours & ~theirs).sum()), int((~ours & theirs).sum()))
        pairs.append((first, second, *difference, p, p_labels))
    comparisons = pd.DataFrame(pairs, columns=["first", "second", "difference", "low", "high", "p", "p_mcnemar"])
    comparisons.insert(6, "p_holm", holm(comparisons["p"].to_numpy(dtype=float)))
    table = pd.DataFrame(rows, pd.Index(rankings, name="key"))
    findings = _findings(dataset, table, int((~complete).sum()))
    cuts = {name: cut_offs(tested, scores[:, 0]) for name, scores in both.items()}
    return ScoreComparison(len(truth), table, comparisons, curves, tuple(labels), findings, cuts, complete)


def _findings(dataset: Dataset, table: pd.DataFrame, left_out: int) -> tuple[Finding, ...]:
    findings = [finding for finding in dataset.findings if finding.code not in _ABOUT_LEARNING]
    if left_out:
        text = f"Rows that lack a score ({left_out}) were left out, so that all scores are compared on the same rows."
        findings.append(Finding("missing_scores", "warning", text))
    for name in table.index[table["auc_high"] < 0.5]:
        text = f'"{name}" is lower in the positive class. It was not flipped; check its direction'
        findings.append(Finding("reversed_score", "warning", f"{text} and the positive class."))
    return tuple(findings)

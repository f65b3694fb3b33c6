"""Tables of results as a reader sees them, the same on a page, in a terminal and in a report."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fusion_core.analysis.models import AGAINST, BEST_MEMBER
from fusion_core.analysis.results import Curve, Results, estimate_in, heard_rows
from fusion_core.analysis.search import SearchSettings, joined_labels
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import decimal, holm
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_lab.text.decisions import Decision
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import count_text, p_text, weighted_count

TOP = "top, optimistic"


def readable(
    table: pd.DataFrame,
    measures: Sequence[str],
    intervals_apart: bool = False,
    marks_apart: bool = False,
    top_by: str = "auc",
) -> pd.DataFrame:
    """A table of results under the reader's headings, with the top model in one measure marked.

    With ``intervals_apart`` values stay numbers, which sort, and each interval has a column of its own. With
    ``marks_apart`` the mark leaves the model's name for a last column, Note.
    """
    top = top_model(table, top_by) if top_by in table else None
    kinds = {
        "member": "base classifier",
        "source": "source",
        "fusion": "fusion",
        "rival": "rival",
        "reference": "reference",
    }
    columns: dict[str, object] = {
        "Model": [
            label + (f" ({TOP})" if key == top and not marks_apart else "") for key, label in table["label"].items()
        ],
        "Kind": table["kind"].map(kinds).tolist(),
    }
    for key in measures:
        label, found = MEASURES[key].label, [estimate_in(row, key) for _, row in table.iterrows()]
        columns[label] = [estimate.value if intervals_apart else estimate.text() for estimate in found]
        if intervals_apart and not all(np.isnan(estimate.low) for estimate in found):
            columns[f"{label} 95%"] = [estimate.interval().replace(" to ", "–") for estimate in found]
    if marks_apart:
        columns["Note"] = [(TOP if key == top else "") for key in table.index]
    return pd.DataFrame(columns)


def model_notes(study: Study, table: pd.DataFrame) -> list[str]:
    """What to know of each model in a table of results: that it is top, was searched for, or has fewer rows."""
    results, top, notes = study.results, top_model(table, study.results.measure), []
    for key in table.index:
        heard, marks = heard_rows(results, key), [TOP] if key == top else []
        if key in study.searched:
            marks = ["searched, so optimistic"]
        if (searched := study.searched.get(key)) and not np.isnan(honest := searched.winner.honest.value):
            marks.append(f"honest {MEASURES[searched.measure].label} {decimal(honest)}")
        if key == results.in_use != results.headline:
            marks.append("in use, picked" if any(one.code == "picked_model" for one in study.findings) else "in use")
        if results.model(key).kind == "rival":
            marks.append("rival")
        if not heard.all():
            marks.append(f"on {weighted_count(len(np.unique(results.evaluation.rows[heard])), 'row')}")
        notes.append("; ".join(marks))
    return notes


def with_intervals(table: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
    """Each figure that has ``_low`` and ``_high`` as one cell of text."""
    keys = [key for key in table.columns if f"{key}_low" in table]
    cells = {key: [estimate_in(row, key).text(digits) for _, row in table.iterrows()] for key in keys}
    return table.assign(**cells).drop(columns=[key + end for key in keys for end in ("_low", "_high")])


def readable_calibration(table: pd.DataFrame) -> pd.DataFrame:
    """A ``calibration_table`` with its intervals in brackets."""
    fitted = table["calibrated"] | (table.index == AGAINST)
    how = fitted.map({True: "calibrated on training rows", False: "as the model gave them"})
    shown = with_intervals(table)[["label", "slope", "intercept", "brier", "calibrated", "ratio"]]
    return headed(shown.assign(calibrated=how), calibrated="Risks are")


def readable_subgroups(table: pd.DataFrame, positive: str) -> pd.DataFrame:
    counts = {key: table[key].map(count_text) for key in ("rows", "cases")}
    return headed(with_intervals(table.assign(**counts)), cases=f"Rows of {positive}")


def readable_centres(table: pd.DataFrame) -> pd.DataFrame:
    return headed(with_intervals(table.drop(columns=["p", "p_holm"])), name="Centre")


def readable_sources(sources: pd.DataFrame, left_out: pd.DataFrame) -> pd.DataFrame:
    """A ``source_table`` beside its ``left_out_table``."""
    gains = left_out.rename(columns={"low": "difference_low", "high": "difference_high"})
    both = with_intervals(sources.assign(columns=sources["columns"].map(len)).merge(gains, "left", "name"))
    own = {"name": "Source", "auc": "AUC alone", "auc_with": "Fusion with it", "auc_without": "Fusion without it"}
    return headed(both.assign(p=both["p"].map(p_text)), difference="It adds", **own)


def readable_evidence(steps: pd.DataFrame) -> pd.DataFrame:
    """``evidence_steps`` as arithmetic that can be redone by hand."""
    rows, before = [], np.nan
    for step in steps.itertuples():
        moved = f"{_figures(before)} × {_figures(step.factor)} = {_figures(step.odds)}"
        if step.step == "prevalence":
            rows.append(
                (step_name(step), "", "", f"{_figures(step.risk)} / {_figures(1 - step.risk)} = {_figures(step.odds)}")
            )
        elif step.step == "source":
            said = f"{step.said:.1%}, where {step.usual:.1%} is usual"
            power = (
                f"{_figures(step.likelihood_ratio)}^{_figures(step.weight)} = "
                if not np.isnan(step.likelihood_ratio)
                else ""
            )
            rows.append((step_name(step), said, f"{power}{_figures(step.factor)}", moved))
        else:
            rows.append((step_name(step), "nothing" if step.step == "absent" else "", _figures(step.factor), moved))
        before = step.odds
    table = pd.DataFrame(rows, columns=["Step", "It says", "Factor", "Odds"])
    return table.assign(Risk=steps["risk"].map("{:.1%}".format))


def step_name(step: Any) -> str:
    """A row of ``evidence_steps`` in words."""
    names = {"prevalence": "Before any test", "offset": "Learned adjustment", "absent": f"{step.name} (absent)"}
    return names.get(step.step, step.name)


def _figures(value: float) -> str:
    return np.format_float_positional(value, 4, fractional=False, trim="-")


def fair_comparisons(study: Study, reference: str = BEST_MEMBER) -> pd.DataFrame:
    """``Results.comparisons`` without any search's winner, which was picked on these rows and so allows no test."""
    table = study.results.comparisons(reference).drop(list(study.searched), errors="ignore")
    return table.assign(p_holm=holm(table["p"].to_numpy()))


def readable_comparisons(table: pd.DataFrame) -> pd.DataFrame:
    """``Results.comparisons`` under the reader's headings."""
    tests = {name: table[name].map(p_text) for name in table.columns if name == "p" or name.startswith("p_")}
    return headed(table.assign(**tests), p_holm="p after Holm", p_mcnemar="McNemar p (accuracy)")


def readable_ranking(results: Results, settings: SearchSettings, table: pd.DataFrame) -> pd.DataFrame:
    """``Search.ranking`` or ``Search.diverse`` under the reader's headings."""
    labels = {member.key: member.label for member in results.members}
    return pd.DataFrame(
        {
            f"{MEASURES[settings.measure].label} (apparent)": table["value"],
            DIVERSITY[settings.diversity].label: table["diversity"],
            "Fusion rule": table["rule"].map({key: RULES[key].label for key in settings.rules}),
            "Base classifiers": [joined_labels([labels[name] for name in members]) for members in table["members"]],
        }
    )


def template_table(results: Results, templates: np.ndarray) -> pd.DataFrame:
    """One row for each class (``template_of``) and ``member``, with a ``support(CLASS)`` for each class."""
    index = pd.MultiIndex.from_product(
        [results.classes, [member.label for member in results.members]], names=["template_of", "member"]
    )
    columns = [f"support({name})" for name in results.classes]
    return pd.DataFrame(templates.reshape(len(index), -1), index, columns).reset_index()


def decision_table(decisions: Sequence[Decision], classes: Sequence[str], truth: int | None) -> pd.DataFrame:
    """One row a decision: ``fusion``, ``decided``, ``result`` and a ``support(CLASS)`` for each class."""
    rows = [
        (
            item.model.label,
            classes[item.label] + (" (tie)" if item.tie and item.cut is None else ""),
            "not known" if truth is None else "right" if item.label == truth else "wrong",
            *item.supports,
        )
        for item in decisions
    ]
    return pd.DataFrame(rows, columns=["fusion", "decided", "result", *(f"support({name})" for name in classes)])


def curve_table(curves: Iterable[Curve], x: str, y: str) -> pd.DataFrame:
    """The points of some curves, for download, under the caller's headings."""
    parts = [pd.DataFrame({"Model": curve.model.label, x: curve.x, y: curve.y}) for curve in curves]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["Model", x, y])


def top_model(table: pd.DataFrame, measure: str = "auc") -> str | None:
    """The key of the member or fusion with the best value, which is optimistic for being the best."""
    values = table.loc[table["kind"] != "reference", measure].dropna()
    if len(values) < 2:
        return None
    return str(values.idxmax() if MEASURES[measure].higher_is_better else values.idxmin())

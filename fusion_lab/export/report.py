"""A study as one HTML file that works offline and prints well."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from fusion_core.analysis import risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.explanation import mean_templates
from fusion_core.analysis.mistakes import confusion
from fusion_core.analysis.results import OPTIMISTIC, Results, undefined_reasons
from fusion_core.analysis.verdict import verdict_lines
from fusion_core.findings import by_severity
from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_core.tables import characteristics, describe_reading
from fusion_lab.export.contents import DISCLAIMER, row_flow
from fusion_lab.export.methods import TRIPOD_ITEMS, TRIPOD_SOURCE, methods_text
from fusion_lab.figures import captions
from fusion_lab.figures.comparison import crowd_the_corner, interval_figure, roc_figure
from fusion_lab.figures.diversity import diversity_figure, kappa_error_figure
from fusion_lab.figures.matrices import confusion_figure, template_figures
from fusion_lab.figures.risk import calibration_figure, decision_figure
from fusion_lab.figures.styles import model_styles
from fusion_lab.readable import readable, readable_comparisons

MOST_CLASSES_DRAWN, MOST_CHARACTERISTICS = 6, 60
_WIDTH = 700  # pixels, which fit A4 and Letter
_TABLES = (
    ["auc", "accuracy", "brier"],
    ["sensitivity", "specificity", "balanced_accuracy"],
    ["precision", "npv", "f1", "mcc"],
)
_ON_PAPER = {"gridcolor": "#E4E6E9", "linecolor": "#85898F"}


@dataclass(frozen=True)
class Drawing:
    name: str
    figure: dict[str, Any]


# A section is a list of paragraphs, tables and drawings.
Block: TypeAlias = str | pd.DataFrame | Drawing


def report_html(study: Study, rows: bool = False) -> str:
    """The report. Only with ``rows`` does it hold individual rows: the headline fusion's held-out predictions."""
    results = study.results
    sections: dict[str, list[Block]] = {
        "Rows used": [describe_reading(study.dataset.table), row_flow(study)],
        "Characteristics": list(_characteristics(study)),
        "Results": list(_results(results)),
        "ROC curves": list(_roc(results)),
        "Confusion matrices": list(_confusion(results)),
        "Diversity": list(_diversity(results)),
        "Decision templates": list(_templates(results, study.recipe.crisp)),
        "Calibration and net benefit": list(_risk(results)),
        "Methods": [*methods_text(study), "What was chosen inside the folds:", study.choices_made()],
        "Reporting checklist": [
            f"The items of {TRIPOD_SOURCE} that this report supplies, and those that remain the author's.",
            pd.DataFrame(TRIPOD_ITEMS, columns=["Item", "Topic", "This report", "The author adds"]),
        ],
    }
    if rows:
        about = f"Held-out predictions of {results.model(results.headline).label}. These are individual patients' data."
        sections["Individual rows"] = [about, study.held_out_predictions(results.headline)]
    environment = Environment(loader=PackageLoader("fusion_lab", "export"), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"cell": _cell}
    return environment.get_template("report.html").render(
        title=f"Classifier fusion on {study.dataset.table.name}",
        setting=study.describe(),
        verdict=verdict_lines(results),
        findings=by_severity(study.findings),
        disclaimer=DISCLAIMER,
        sections=sections,
        plotly=get_plotlyjs(),
    )


def _cell(value: object) -> str:
    return decimal(value) if isinstance(value, float) else str(value)


def _drawing(name: str, figure: go.Figure, width: int = _WIDTH) -> Drawing:
    figure.update_layout(width=width, font={"color": "#1B1E23", "family": "Helvetica, Arial, sans-serif"})
    return Drawing(name, json.loads(figure.update_xaxes(_ON_PAPER).update_yaxes(_ON_PAPER).to_json()))


def _matrix_width(results: Results) -> int:
    return _WIDTH // 2 if len(results.classes) <= 3 else _WIDTH


def _classes_drawn(results: Results) -> range:
    return range(1 if len(results.classes) == 2 else min(len(results.classes), MOST_CLASSES_DRAWN))


def _characteristics(study: Study) -> Iterator[Block]:
    yield "Numbers are the median [interquartile range], and categories the count (share) of the filled cells."
    if (count := study.dataset.features.shape[1]) > MOST_CHARACTERISTICS:
        yield f"These are the first {MOST_CHARACTERISTICS} of {count:,} predictors; the workbook has them all."
    table = characteristics(study.dataset, MOST_CHARACTERISTICS)
    yield table.replace({"Level": {"median [IQR]": ""}})


def _results(results: Results) -> Iterator[Block]:
    table = results.table
    yield f"{results.positive_note} {results.threshold_note} In brackets: 95% intervals."
    for measures in _TABLES:
        yield readable(table, measures).drop(columns="Kind")
    reasons = undefined_reasons(table, [key for measures in _TABLES for key in measures])
    yield " ".join([OPTIMISTIC, captions.REFERENCES, results.calibration_note, *reasons])
    if len(results.classes) > 2:
        measures = ["auc", "sensitivity", "specificity", "precision"]
        yield f"{results.model(results.headline).label}, for each class against the rest:"
        rows = [
            [results.estimate(results.headline, key, k).text() for key in measures] for k in range(len(results.classes))
        ]
        yield pd.DataFrame(
            rows, pd.Index(results.classes, name="Class"), [MEASURES[key].label for key in measures]
        ).reset_index()
    yield _drawing("auc_intervals", interval_figure(table, "auc", "AUC", model_styles(results.models.values())))
    yield captions.INTERVALS
    yield f"Against the best single classifier. {captions.COMPARISONS}"
    yield readable_comparisons(results.comparisons())


def _roc(results: Results) -> Iterator[Block]:
    styles = model_styles(results.models.values())
    yield captions.ROC
    if len(results.classes) > MOST_CLASSES_DRAWN:
        yield f"Figures show the first {MOST_CLASSES_DRAWN} classes; the dashboard and the workbook have them all."
    for k in _classes_drawn(results):
        curves = results.roc(results.highlights, k)
        yield _drawing(f"roc_{k + 1}", roc_figure(curves, styles, results.classes[k]))
        if len(results.classes) == 2 and crowd_the_corner(curves):
            yield _drawing("roc_corner", roc_figure(curves, styles, results.classes[k], corner=True))


def _confusion(results: Results) -> Iterator[Block]:
    yield f"{captions.CONFUSION} {results.threshold_note}"
    for number, key in enumerate(results.highlights[: 6 if len(results.classes) <= 3 else 2], 1):
        figure = confusion_figure(confusion(results, key, True), confusion(results, key), results.model(key).label)
        yield _drawing(f"confusion_{number}", figure, _matrix_width(results))


def _diversity(results: Results) -> Iterator[Block]:
    if len(results.members) < 2:
        yield "Diversity is undefined for one base classifier."
        return
    agreement = Agreement(results)
    yield captions.DIVERSITY
    for key in ("disagreement", "q"):
        yield _drawing(f"diversity_{key}", diversity_figure(agreement.matrix(key), PAIRWISE[key]))
        blank = agreement.pairs[PAIRWISE[key].label].isna().any()
        yield PAIRWISE[key].explanation + f" It is undefined, and blank, where {PAIRWISE[key].undefined_when}." * bool(
            blank
        )
    if agreement.pairs[PAIRWISE["kappa"].label].notna().any():
        yield _drawing("kappa_error", kappa_error_figure(agreement.pairs))
        yield captions.KAPPA_ERROR
    yield agreement.pool


def _templates(results: Results, crisp: bool) -> Iterator[Block]:
    yield captions.TEMPLATES + " They are built from crisp votes." * crisp
    members, shown = [member.label for member in results.members], range(len(results.classes))[:MOST_CLASSES_DRAWN]
    for number, figure in enumerate(
        template_figures(mean_templates(results, crisp), members, results.classes, shown), 1
    ):
        yield _drawing(f"template_{number}", figure, _matrix_width(results))


def _risk(results: Results) -> Iterator[Block]:
    keys, styles = results.highlights[:3], model_styles(results.models.values())
    yield f"{captions.CALIBRATION} {results.calibration_note}"
    yield captions.DECISION_CURVE
    for k in _classes_drawn(results):
        name, fits = results.classes[k], risk.calibration_table(results, keys, k)
        yield _drawing(
            f"calibration_{k + 1}", calibration_figure(risk.calibration_curves(results, keys, k), styles, name)
        )
        yield fits
        if fits["Slope"].isna().any():
            yield risk.SLOPE_UNDEFINED
        curves = risk.decision_curves(results, keys, k)
        yield _drawing(f"decision_curve_{k + 1}", decision_figure(curves, risk.treat_all(results, k), styles, name))

"""Every table of a study, and its held-out predictions, as an Excel workbook."""

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from fusion_core.analysis import risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.explanation import mean_templates, template_table
from fusion_core.analysis.mistakes import confusion_table
from fusion_core.analysis.results import OPTIMISTIC, undefined_reasons
from fusion_core.analysis.verdict import verdict_lines
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_core.tables import characteristics
from fusion_lab.export.contents import DISCLAIMER, findings_table, row_flow
from fusion_lab.export.csv_text import headed_apart
from fusion_lab.export.methods import methods_text
from fusion_lab.readable import readable_comparisons

MOST_PREDICTION_CELLS = 3_000_000
_SHEET_ROWS = 1_048_575
_AS_TEXT = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}


def workbook_bytes(study: Study) -> bytes:
    with Workbook(buffer := io.BytesIO(), _AS_TEXT) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
        for name, table in _sheets(study):
            sheet = book.add_worksheet(name)
            # write() would still take "{=...}" for a formula
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            sheet.freeze_panes(1, 0)
            for at, (heading, column) in enumerate(table.items()):
                width = max(
                    len(str(cell)[: 6 if isinstance(cell, float) else 110]) for cell in (heading, *column[:200])
                )
                sheet.set_column(at, at, width + 3, wrapped if width == 110 else None)
                sheet.write_string(0, at, str(heading), bold)
                empty = "undefined" if column.dtype.kind == "f" else None
                sheet.write_column(1, at, column.astype(object).where(column.notna(), empty).tolist())
    return buffer.getvalue()


def _sheets(study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    results, classes = study.results, range(len(study.dataset.classes))
    predictions, about_predictions = _predictions(study)
    about = [*verdict_lines(results), study.describe(), results.threshold_note, OPTIMISTIC, results.calibration_note]
    about += [*undefined_reasons(results.table, MEASURES), *methods_text(study), about_predictions, DISCLAIMER]
    yield "About", pd.DataFrame({"Fusion Lab": [text for text in about if text]})
    yield "Findings", findings_table(study)
    yield "Rows", row_flow(study)
    yield "Characteristics", characteristics(study.dataset, study.dataset.features.shape[1])
    yield "Results", results.table.reset_index()

    def by_class(tables: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, keys=results.classes[: len(tables)], names=["Class"]).reset_index(level=0)

    if len(classes) > 2:
        yield "Results by class", by_class([results.class_table(k).reset_index() for k in classes])
    compared = results.comparisons()
    yield (
        "Against the best classifier",
        readable_comparisons(compared).assign(p=compared["p"], **{"p after Holm": compared["p_holm"]}),
    )
    yield "Confusion matrices", confusion_table(results, list(results.models))
    if len(results.members) > 1:
        agreement = Agreement(results)
        yield "Diversity of pairs", agreement.pairs
        yield "Diversity of the pool", agreement.pool
    yield "Templates", template_table(results, mean_templates(results, study.recipe.crisp))
    judged, shown = classes[:1] if len(classes) == 2 else classes, results.highlights
    yield "Calibration", by_class([risk.calibration_table(results, results.scored, k) for k in judged])
    curves = {
        "ROC curves": (lambda k: results.roc(shown, k), "False positive rate", "Sensitivity"),
        "Calibration curves": (lambda k: risk.calibration_curves(results, shown, k), "Risk", "Observed"),
        "Decision curves": (lambda k: risk.decision_curves(results, shown, k), "Threshold", "Net benefit"),
        "Precision and recall": (lambda k: risk.precision_recall_curves(results, shown, k), "Recall", "Precision"),
    }
    for name, (curves_of, x, y) in curves.items():
        yield name, by_class([risk.curve_table(curves_of(k), x, y) for k in judged])
    yield "Chosen in the folds", study.choices_made()
    if predictions is not None:
        yield "Predictions", predictions


def _predictions(study: Study) -> tuple[pd.DataFrame | None, str]:
    """The held-out predictions of as many models as fit, and a sentence that says which."""
    results = study.results
    rows, columns = study.held_out_predictions(results.headline).shape
    fitting = min(_SHEET_ROWS // rows, max(1, MOST_PREDICTION_CELLS // (rows * columns)))
    keys = list(dict.fromkeys([*results.highlights, *results.scored]))[:fitting]
    text = (
        'In Predictions, "score" ranks the rows and gives the AUC of each fold; "P" is the probability, and gives the '
        "Brier score. Compute a measure in each repeat and then take the mean; never average scores over repeats."
    )
    if len(keys) < len(results.scored):
        text += f" There was room for {len(keys)} of {len(results.scored)} models; the Export page has each as CSV."
    if not keys:
        return None, text
    table = pd.concat([headed_apart(study.held_out_predictions(key)) for key in keys], ignore_index=True)
    table.insert(0, "model", np.repeat(keys, rows), allow_duplicates=True)
    return table, text

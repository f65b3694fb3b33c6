"""Every table of a study, and its held-out predictions, as an Excel workbook."""

import io
from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis import risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.explanation import mean_templates, template_table
from fusion_core.analysis.mistakes import confusion_table
from fusion_core.analysis.results import OPTIMISTIC, undefined_reasons
from fusion_core.analysis.verdict import verdict_lines
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_core.tables import characteristics
from fusion_core.training.workers import Progress, no_progress
from fusion_lab.export import contents
from fusion_lab.export.csv_text import headed_apart
from fusion_lab.export.methods import methods_text
from fusion_lab.export.predictions import predictions
from fusion_lab.export.sections.model import weights_table
from fusion_lab.export.spreadsheet import MOST_ROWS, spreadsheet
from fusion_lab.headings import headed
from fusion_lab.readable import readable_comparisons

MOST_PREDICTION_CELLS = 3_000_000


def workbook_bytes(study: Study, progress: Progress = no_progress) -> bytes:
    """The workbook. Only one model's predictions are in memory at a time; ``progress`` hears of every few rows."""
    keys, cells = _predicted_models(study)
    # The tables take about as long to work out as one model's predictions to write.
    done, total = 0, cells * (len(keys) + 1)

    def advance(written: int) -> None:
        nonlocal done
        done += written
        progress(min(done, total), total)

    with spreadsheet(buffer := io.BytesIO(), contents.origin(study)) as book:
        book.remark(*_about(study, keys))
        for name, table in _sheets(study):
            book.add(name, [table])
            advance(min(cells // 20, cells - done))
        advance(cells - done)
        book.add("Predictions", (_predictions(study, key) for key in keys), advance)
    return buffer.getvalue()


def _about(study: Study, keys: list[str]) -> Iterator[str]:
    results = study.results
    yield contents.origin(study)
    yield contents.HOLDS_PATIENTS
    yield from verdict_lines(results)
    yield from (study.describe(), contents.threshold_text(study), contents.estimates_note(study.dataset))
    yield from (OPTIMISTIC, results.calibration_note, *undefined_reasons(results.table, MEASURES))
    yield from (*contents.changes_made(study.dataset), *methods_text(study))
    yield (
        'In Predictions, "score" ranks the rows and gives the AUC of each fold; "P" is the probability, and gives the '
        "Brier score. Compute a measure in each repeat and then take the mean; never average scores over repeats."
    )
    if len(keys) < len(results.scored):
        yield f"Predictions had room for {len(keys)} of {len(results.scored)} models; each can be exported as CSV."
    yield contents.DISCLAIMER


def _sheets(study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    results, classes = study.results, range(len(study.dataset.classes))
    yield "Findings", contents.findings_table(study)
    yield "Rows", contents.row_flow(study)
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
    yield "Confusion matrices", headed(confusion_table(results, list(results.models)))
    if len(results.members) > 1:
        agreement = Agreement(results)
        yield "Diversity of pairs", headed(agreement.pairs)
        yield "Diversity of the pool", headed(agreement.pool)
    yield "Templates", template_table(results, mean_templates(results, study.recipe.crisp))
    judged, shown = classes[:1] if len(classes) == 2 else classes, results.highlights
    yield "Calibration", by_class([headed(risk.calibration_table(results, results.scored, k)) for k in judged])
    curves = {
        "ROC curves": (lambda k: results.roc(shown, k), "False positive rate", "Sensitivity"),
        "Calibration curves": (lambda k: risk.calibration_curves(results, shown, k), "Risk", "Observed"),
        "Decision curves": (lambda k: risk.decision_curves(results, shown, k), "Threshold", "Net benefit"),
        "Precision and recall": (lambda k: risk.precision_recall_curves(results, shown, k), "Recall", "Precision"),
    }
    for name, (curves_of, x, y) in curves.items():
        yield name, by_class([risk.curve_table(curves_of(k), x, y) for k in judged])
    yield "Chosen in the folds", headed(study.choices_made())
    yield "Files", contents.files_table(study.dataset.table)
    if len(questions := contents.questions_table(study.dataset)):
        yield "Questions", questions
    yield "Columns", contents.columns_table(study.dataset)
    if len(weights := weights_table(study)):
        yield "Weights", weights


def _predicted_models(study: Study) -> tuple[list[str], int]:
    """As many models as fit, and the cells that the predictions of each take."""
    results = study.results
    rows, columns = predictions(study, results.headline).shape
    fitting = min(MOST_ROWS // rows, max(1, MOST_PREDICTION_CELLS // (rows * columns)))
    return list(dict.fromkeys([*results.highlights, *results.scored]))[:fitting], rows * (columns + 1)


def _predictions(study: Study, key: str) -> pd.DataFrame:
    table = headed_apart(predictions(study, key))
    table.insert(0, "model", key, allow_duplicates=True)
    return table

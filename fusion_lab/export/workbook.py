"""Every table of a study, and its held-out predictions, as an Excel workbook."""

import io
from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis.risk import MOST_CUT_OFFS
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.equation import logistic_members
from fusion_core.study.sample_size import riley
from fusion_core.study.study import Study
from fusion_core.training.workers import Progress, no_progress
from fusion_lab.export import contents
from fusion_lab.export.methods import methods_text
from fusion_lab.export.predictions import predictions, predictions_note
from fusion_lab.export.sections.model import equation_note
from fusion_lab.export.sections.performance import answer_lines
from fusion_lab.export.sheets import sheets
from fusion_lab.export.spreadsheet import MOST_ROWS, spreadsheet
from fusion_lab.text import answers
from fusion_lab.text.captions import CUT_OFFS, OPTIMISTIC

MOST_PREDICTION_CELLS = 3_000_000


def workbook_bytes(study: Study, progress: Progress = no_progress, run: str = "") -> bytes:
    """The workbook. Only one model's predictions are in memory at a time; ``progress`` hears of every few rows.

    ``run`` is what to call the run, if not ``Study.name``.
    """
    keys, cells = predicted_models(study)
    # The tables take about as long to work out as one model's predictions to write.
    done, total = 0, cells * (len(keys) + 1)

    def advance(written: int) -> None:
        nonlocal done
        done += written
        progress(min(done, total), total)

    with spreadsheet(buffer := io.BytesIO(), contents.origin(study, run)) as book:
        book.remark(contents.origin(study, run), *_about(study, keys))
        for name, parts in sheets(study):
            book.add(name, parts)
            advance(min(cells // 25, cells - done))
        advance(cells - done)
        book.add("Predictions", (_predictions(study, key) for key in keys), advance)
    return buffer.getvalue()


def _about(study: Study, keys: list[str]) -> Iterator[str]:
    results, size, search = study.results, riley(study), study.extras.search
    yield contents.HOLDS_PATIENTS
    yield from (f"Important: {finding.message}" for finding in study.findings if finding.severity == "serious")
    yield from answer_lines(study)
    yield from (study.describe(), contents.threshold_text(study), answers.counting_note(results))
    yield from (OPTIMISTIC, *answers.undefined_reasons(results.table, MEASURES))
    yield from (
        answers.sample_size_answer(size, study.dataset.words.who) if size else "",
        search.text if search else "",
    )
    yield from (*contents.changes_made(study.dataset), *methods_text(study))
    yield f"Cut-offs: {CUT_OFFS} Of more than {MOST_CUT_OFFS:,} different risks, that many are given, evenly spread."
    yield (f"Equation: {equation_note(study)}" if logistic_members(study) else "")
    yield f"Predictions: {predictions_note(study)}"
    if len(keys) < len(results.scored):
        yield f"Predictions had room for {len(keys)} of {len(results.scored)} models; each can be exported as CSV."
    yield contents.DISCLAIMER


def predicted_models(study: Study) -> tuple[list[str], int]:
    """As many models as fit, and the cells that the predictions of each take."""
    results = study.results
    rows, columns = predictions(study, results.headline).shape
    fitting = max(1, min(MOST_ROWS // rows, MOST_PREDICTION_CELLS // (rows * columns)))
    return list(dict.fromkeys([results.in_use, *results.highlights, *results.scored]))[:fitting], rows * (columns + 1)


def _predictions(study: Study, key: str) -> pd.DataFrame:
    table = predictions(study, key)
    table.insert(0, "model", key, allow_duplicates=True)
    return table

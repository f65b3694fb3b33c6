"""Models ranked over several runs, as a workbook, a Word file, LaTeX or a page."""

import io
from collections.abc import Iterator, Sequence

import pandas as pd

from fusion_core.metrics.measures import MEASURES
from fusion_core.study.ranks import Ranks
from fusion_core.study.study import Study
from fusion_lab.export.blocks import Block, Document, Paragraph, TableBlock, plate, sentences
from fusion_lab.export.latex import document_latex
from fusion_lab.export.report import document_html
from fusion_lab.export.spreadsheet import spreadsheet
from fusion_lab.export.word import document_docx
from fusion_lab.figures.ranks import CAPTION, critical_difference_figure
from fusion_lab.text.phrases import weighted_count
from fusion_lab.text.ranks import (
    COUNTS_NOTE,
    friedman_note,
    own_rows_note,
    ranks_answer,
    ranks_by_measure,
    readable_ranks,
)

_ACROSS = 8  # runs in one printed table
_SOURCE = "The method is Demšar's (Journal of Machine Learning Research 2006, 7:1-30)."


def ranks_html(ranks: Ranks, studies: Sequence[Study] = ()) -> str:
    """``studies`` are those that were compared, in that order. They add each run's setting and serious findings."""
    return document_html(ranks_contents(ranks, studies))


def ranks_docx(ranks: Ranks, studies: Sequence[Study] = ()) -> bytes:
    return document_docx(ranks_contents(ranks, studies))


def ranks_latex(ranks: Ranks, studies: Sequence[Study] = ()) -> str:
    return document_latex(ranks_contents(ranks, studies, described=False))


def ranks_workbook(ranks: Ranks, studies: Sequence[Study] = ()) -> bytes:
    with spreadsheet(buffer := io.BytesIO(), _origin(ranks)) as book:
        book.remark(_origin(ranks), *(paragraph.text for paragraph in _answer(ranks, studies)))
        book.remark(COUNTS_NOTE, _SOURCE)
        book.add("Ranks", [readable_ranks(ranks)])
        book.add("Means by table", [_labelled(ranks, ranks.by_table)])
        book.add("Ranks by measure", [ranks_by_measure(ranks)])
        book.add("Runs", [_runs(ranks, studies)])
    return buffer.getvalue()


def ranks_contents(ranks: Ranks, studies: Sequence[Study] = (), described: bool = True) -> Document:
    """Unless they are ``described`` the runs are only named, for a table that cannot run over a page."""
    title = f"Models ranked by {MEASURES[ranks.measure].label} over {weighted_count(ranks.values.shape[1], 'run')}"
    document = Document(title, _origin(ranks), tuple(_answer(ranks, studies)), ())
    return document.extended([("Ranks", _ranks(ranks)), ("Every run", _every_run(ranks, studies if described else ()))])


def _origin(ranks: Ranks) -> str:
    return f"Ranks by {MEASURES[ranks.measure].label} on {', '.join(ranks.by_table.columns)}"


def _answer(ranks: Ranks, studies: Sequence[Study]) -> Iterator[Paragraph]:
    yield from (Paragraph(one.message, "serious") for one in ranks.findings if one.severity == "serious")
    for name, study in zip(ranks.values.columns, studies, strict=False):
        yield from (
            Paragraph(f"{name}: {one.message}", "serious") for one in study.findings if one.severity == "serious"
        )
    yield Paragraph(ranks_answer(ranks), "verdict")
    others = (one.message for one in ranks.findings if one.severity != "serious")
    yield from map(Paragraph, filter(None, [friedman_note(ranks), sentences(*others, own_rows_note(studies))]))


def _labelled(ranks: Ranks, values: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([ranks.table["label"].rename("Model"), values], axis=1)


def _two_decimals(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: cells.map("{:.2f}".format) for name, cells in table.select_dtypes("float").items()})


def _ranks(ranks: Ranks) -> Iterator[Block]:
    measure, summary = MEASURES[ranks.measure].label, readable_ranks(ranks)
    summary = summary.iloc[:, : -ranks.values.shape[1]]
    caption = f"Mean ranks by {measure} over {weighted_count(ranks.by_table.shape[1], 'table')}; 1 is best."
    yield TableBlock("ranks", _two_decimals(summary), caption, sentences(COUNTS_NOTE, _SOURCE))
    yield plate("critical_difference", critical_difference_figure(ranks), "Critical-difference diagram.", CAPTION)
    if ranks.by_measure.shape[1] > 1:
        yield TableBlock("ranks_by_measure", _two_decimals(ranks_by_measure(ranks)), "Ranks by other measures.")


def _runs(ranks: Ranks, studies: Sequence[Study]) -> pd.DataFrame:
    runs = pd.DataFrame({"Run": range(1, ranks.values.shape[1] + 1), "Name": ranks.values.columns})
    return runs.assign(Study=[study.describe() for study in studies]) if studies else runs


def _every_run(ranks: Ranks, studies: Sequence[Study]) -> Iterator[Block]:
    """Runs' names are too long to head a printed column, so they are numbered."""
    yield TableBlock("runs", _runs(ranks, studies), "The runs.")
    count, measure = ranks.values.shape[1], MEASURES[ranks.measure].label
    values = ranks.values.set_axis([f"Run {number}" for number in range(1, count + 1)], axis=1)
    parts = -(-count // _ACROSS)
    each = -(-count // parts)
    for start in range(0, count, each):
        caption = f"{measure} of each model in runs {start + 1} to {min(start + each, count)}."
        yield TableBlock(f"runs_from_{start + 1}", _labelled(ranks, values.iloc[:, start : start + each]), caption)

"""What a study's report holds, in order. Both the HTML and the Word report are written from this."""

from collections.abc import Iterator

from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Document, Paragraph, TableBlock
from fusion_lab.export.checklist import checklist
from fusion_lab.export.methods import methods
from fusion_lab.export.predictions import predictions, predictions_note
from fusion_lab.export.sections import extra_analyses, members, model, participants, performance, settings
from fusion_lab.text.headings import headed

SECTIONS = {
    "Did combining help?": performance.answer,
    "Findings": participants.findings,
    "Rows used": participants.rows_used,
    "Follow-up": participants.follow_up,
    "Characteristics": participants.described,
    "Results": performance.measures,
    "ROC curves": performance.roc,
    "Confusion matrices": performance.mistakes,
    "Calibration and net benefit": performance.risks,
    "Existing scores": extra_analyses.existing_scores,
    "Sources": members.sources,
    "Centres": settings.centres,
    "Subgroups": settings.subgroup_blocks,
    "External validation": settings.external,
    "The columns that matter": extra_analyses.importance_blocks,
    "Search": extra_analyses.searched,
    "Diversity": members.diversity,
    "Decision templates": members.templates,
    "The model": model.specification,
}


def report_contents(study: Study, rows: bool = False, run: str = "") -> Document:
    """Only with ``rows`` does it hold individual rows: the headline fusion's held-out predictions."""
    origin = contents.origin(study, run)
    opening = [
        Paragraph((f"Run: {run}. " if run not in ("", study.name) else "") + study.describe()),
        Paragraph(contents.DISCLAIMER, "strong"),
        *([Paragraph(contents.HOLDS_PATIENTS, "serious")] if rows else []),
    ]
    document = Document(f"Classifier fusion on {study.dataset.table.name}", origin, tuple(opening), ())
    document = document.extended((heading, blocks(study)) for heading, blocks in SECTIONS.items())
    document = document.extended([("Methods", _methods(study))])
    closing = [("Reporting checklist", checklist(document.places)), ("Individual rows", _rows(study) if rows else ())]
    return document.extended(closing)


def _methods(study: Study) -> Iterator[Block]:
    yield from (Paragraph(text, name=name) for name, text in methods(study).items())
    yield TableBlock("choices", headed(study.choices_made()), "What was chosen inside the folds.")


def _rows(study: Study) -> Iterator[Block]:
    results = study.results
    caption = f"Held-out predictions of {results.model(results.headline).label}. These are individual patients' data."
    yield TableBlock("individual_rows", predictions(study, results.headline), caption, predictions_note(study))

"""What a study's report holds, in order. Both the HTML and the Word report are written from this."""

from collections.abc import Iterator

from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.blocks import APPENDIX_HEADING, Block, Document, Paragraph, TableBlock
from fusion_lab.export.checklist import checklist
from fusion_lab.export.methods import methods
from fusion_lab.export.predictions import predictions, predictions_note
from fusion_lab.export.sections import extra_analyses, members, model, participants, performance, settings
from fusion_lab.export.sections.main_part import MAIN_PART, Borrowing
from fusion_lab.text.headings import headed


def _methods(study: Study) -> Iterator[Block]:
    yield from (Paragraph(text, name=name) for name, text in methods(study).items())
    yield TableBlock("choices", headed(study.choices_made()), "What was chosen inside the folds.")


APPENDIX = {
    "Findings": participants.findings,
    "Rows used": participants.rows_used,
    "Follow-up": participants.follow_up,
    "Characteristics": participants.described,
    "Results": performance.measures,
    "ROC curves": performance.roc,
    "Confusion matrices": performance.mistakes,
    "Calibration of each model": performance.risks,
    "Bands": performance.bands,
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
    "Further methods": _methods,
}


def report_contents(study: Study, rows: bool = False, run: str = "") -> Document:
    """Only with ``rows`` does it hold individual rows: the held-out predictions of the model in use."""
    origin = contents.origin(study, run)
    opening = [
        Paragraph((f"Run: {run}. " if run not in ("", study.name) else "") + study.describe()),
        Paragraph(contents.DISCLAIMER, "strong"),
        *([Paragraph(contents.HOLDS_PATIENTS, "serious")] if rows else []),
    ]
    document = Document(f"Classifier fusion on {study.dataset.table.name}", origin, tuple(opening), ())
    appendix = {heading: list(blocks(study)) for heading, blocks in APPENDIX.items()}
    every = (block for blocks in appendix.values() for block in blocks if not isinstance(block, str))
    borrow = Borrowing({block.name: block for block in every})
    document = document.extended((heading, list(blocks(study, borrow))) for heading, blocks in MAIN_PART.items())
    document = document.extended([(APPENDIX_HEADING, ["Every other result, and the checks' remarks to the analyst."])])
    document = document.extended(
        (heading, [block for block in blocks if block not in borrow.taken]) for heading, blocks in appendix.items()
    )
    closing = [("Reporting checklist", checklist(document.places)), ("Individual rows", _rows(study) if rows else ())]
    return document.extended(closing)


def _rows(study: Study) -> Iterator[Block]:
    results = study.results
    caption = f"Held-out predictions of {results.model(results.in_use).label}. These are individual patients' data."
    yield TableBlock("individual_rows", predictions(study, results.in_use), caption, predictions_note(study))

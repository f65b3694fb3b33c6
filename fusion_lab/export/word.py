"""A document as a Word file, with real tables, numbered captions and figures at 300 dpi.

python-docx and matplotlib are loaded only when a file is built.
"""

from fusion_core.study.study import Study
from fusion_core.training.workers import Progress, no_progress
from fusion_lab.export.blocks import Document
from fusion_lab.export.paper import report_contents


def report_docx(study: Study, rows: bool = False, progress: Progress = no_progress, run: str = "") -> bytes:
    """The report, with the same contents as ``report_html``."""
    return document_docx(report_contents(study, rows, run), progress)


def document_docx(document: Document, progress: Progress = no_progress) -> bytes:
    from fusion_lab.export.docx_writer import Typesetter

    return Typesetter(document).typeset(progress)

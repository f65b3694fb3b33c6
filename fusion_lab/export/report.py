"""A study as one HTML file that works offline and prints well."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from fusion_core.study.study import Study
from fusion_lab.export.blocks import LEADS, Document, Drawing, around_blanks
from fusion_lab.export.paper import report_contents

__all__ = ["Drawing", "document_html", "page_template", "report_html"]


def report_html(study: Study, rows: bool = False, run: str = "") -> str:
    """The report. Only with ``rows`` does it hold individual rows: the held-out predictions of the model in use.

    ``run`` is what to call the run, if not ``Study.name``.
    """
    return document_html(report_contents(study, rows, run))


def document_html(document: Document) -> str:
    stem = "_".join(re.findall(r"[^\W_]+", document.origin))[:80]  # of the figures that are saved from it
    return page_template("report.html").render(document=document, stem=stem, leads=LEADS, plotly=get_plotlyjs())


def page_template(name: str) -> Template:
    environment = Environment(loader=PackageLoader("fusion_lab", "export"), autoescape=True, undefined=StrictUndefined)
    environment.filters["around_blanks"] = around_blanks
    environment.tests["interval"] = re.compile(r"\S+ \(\S+ to \S+\)").fullmatch
    return environment.get_template(name)

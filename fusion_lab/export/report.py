"""A study as one HTML file that works offline and prints well."""

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from fusion_core.study.study import Study
from fusion_lab.export.blocks import LEADS, Drawing, around_blanks
from fusion_lab.export.paper import report_contents

__all__ = ["Drawing", "page_template", "report_html"]


def report_html(study: Study, rows: bool = False) -> str:
    """The report. Only with ``rows`` does it hold individual rows: the headline fusion's held-out predictions."""
    document = report_contents(study, rows)
    return page_template("report.html").render(
        document=document, stem=document.origin, leads=LEADS, plotly=get_plotlyjs()
    )


def page_template(name: str) -> Template:
    environment = Environment(loader=PackageLoader("fusion_lab", "export"), autoescape=True, undefined=StrictUndefined)
    environment.filters["around_blanks"] = around_blanks
    return environment.get_template(name)

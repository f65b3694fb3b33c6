import html
import math
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from streamlit.testing.v1 import AppTest

ROOT = Path(__file__).parents[2]


class Lesson:
    """A lesson opened by its address, without a browser."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        self.app.switch_page(f"pages/{parts.path.lstrip('/')}.py")
        self.app.query_params.update(parse_qs(parts.query))
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        return self

    @property
    def text(self):
        """The sentences, scores and tables on the page."""
        main = self.app.main
        parts = [html.unescape(re.sub("<[^>]*>", " ", block.proto.body)) for block in main.get("html")]
        parts += [heading.value for heading in main.subheader]
        parts += [f"{metric.label} {metric.value}" for metric in main.metric]
        parts += [table.value.to_string(float_format="{:.3f}".format, na_rep="undefined") for table in main.dataframe]
        return " ".join(" ".join(parts).split())


@pytest.fixture
def lesson(monkeypatch):
    # Each AppTest would read every installed package's metadata for components, at ten times the cost of a lesson.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", lambda *_, **__: [])
    return Lesson


@pytest.fixture
def redo():
    """Works out a piece of printed arithmetic, as a student with a calculator would."""

    def work_out(text):
        text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda power: "**" + power[0], text).replace(",", "")
        text = re.sub(r"(?<=[\d)])\(| (?=log)", "*(", text).replace("(log₂", "log2")
        text = text.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹−×", "0123456789-*")).replace("√", "sqrt")
        return eval(text, {"sqrt": math.sqrt, "log2": math.log2})

    return work_out

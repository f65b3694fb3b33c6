import html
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
        self.asked = {key: values[0] if len(values) == 1 else values for key, values in parse_qs(parts.query).items()}
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        self.app.switch_page(f"pages/{parts.path.lstrip('/')}.py")
        self.app.query_params.update(self.asked)
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace

    @property
    def text(self):
        """The sentences, scores and tables on the page."""
        main = self.app.main
        parts = [html.unescape(re.sub("<[^>]*>", " ", block.proto.body)) for block in main.get("html")]
        parts += [f"{metric.label} {metric.value}" for metric in main.metric]
        parts += [table.value.to_string(float_format="{:.3f}".format, na_rep="undefined") for table in main.dataframe]
        return " ".join(" ".join(parts).split())


@pytest.fixture
def lesson():
    return Lesson

import html
import json
import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from fusion_core import Validation
from fusion_core.training import loop
from fusion_core.training.workers import IN_PROCESS
from fusion_lab.ui.pages import PAGES
from fusion_lab.ui.server import jobs
from fusion_lab.ui.state import visitors
from fusion_lab.ui.state.workspace import Workspace
from tests.made_up import ONCE, QUICK, frame

ROOT = Path(__file__).parents[2]
TABS = {"data": "data_view", "risk": "risk_view", "predict": "predict_view"}
UNFOLDED = {
    "setup": ("member_settings", "more_rules", "experiments", "validation", "reduction"),
    "templates": ("arithmetic",),
}
TWO_MEMBERS = {"members": ["lda", "logistic"], "validation": Validation(folds=3, repeats=1)}


def as_file(table, **how):
    return table.to_csv(index=False, **how).encode()


def finished(space):
    assert all(job.wait(120) for job in list(space.jobs.values()))
    space.collect()
    return space


def ran(space, **settings):
    space.change(**settings)
    space.run()
    return finished(space)


class Visitor:
    """Someone using the dashboard, without a browser."""

    def __init__(self):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        self.open("data")
        self.space = visitors._visitors().find(self.app.session_state[visitors.TOKEN])
        self.space.change(members=QUICK, validation=ONCE)

    def redraw(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        return self

    def open(self, key):
        self.app.switch_page(f"pages/{key}.py")
        for fold in UNFOLDED.get(key, ()):
            self.app.session_state[fold] = True
        return self.redraw()

    def finish(self):
        """Wait for the background work, then draw the page again."""
        for job in list(self.space.jobs.values()):
            assert job.wait(120)
        return self.redraw()

    def upload(self, table, name="mine.csv", page="data"):
        data = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
        self.open(page).app.file_uploader[0].upload(name, data)
        return self.redraw()

    def press(self, key):
        self.app.button(key).click()
        return self.redraw()

    def run(self, **settings):
        self.space.change(**settings)
        return self.open("setup").press("run").open("compare").finish()

    def tab(self, key, name):
        self.app.session_state[key] = name
        return self.redraw()

    def tour(self, keys=None):
        """Yields each page's key, once for each of its tabs, with any search or other work asked for and done."""
        for key in keys or [key for key, page in PAGES.items() if page.group != "Learn"]:
            self.open(key)
            for at, name in enumerate([tab.label for tab in self.app.main.tabs] or [None]):
                if name and (at or self.app.session_state[TABS[key]] != name):
                    self.tab(TABS[key], name)
                for button in self.app.main.button:
                    if (button.key or "").startswith("start_"):
                        self.press(button.key)
                if any(job.running for name, job in list(self.space.jobs.items()) if name != "training"):
                    self.finish()
                if key == "compare" and self.charts:
                    self.tab("chosen", True).tab("paired", True)
                yield key

    @property
    def text(self):
        blocks = (html.unescape(re.sub("<[^>]*>", " ", block.proto.body)) for block in self.app.main.get("html"))
        return " ".join(" ".join(blocks).split())

    @property
    def charts(self):
        return [json.loads(chart.proto.spec) for chart in self.app.main.get("plotly_chart")]


@pytest.fixture
def visitor(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(jobs, "workers", lambda: IN_PROCESS)
    monkeypatch.setenv("FUSION_LAB_CACHE", str(tmp_path_factory.getbasetemp()))
    # Each AppTest would otherwise search every installed package for components.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", lambda *_, **__: [])
    one = Visitor()
    yield one
    one.space.cancel_jobs()


@pytest.fixture
def space(visitor):
    space = Workspace()
    space.open_file("mine.csv", as_file(frame().assign(year=[2001, 2002, 2003, 2004] * 20, ward=["u", "v"] * 40)))
    space.change(**TWO_MEMBERS)
    return space


@pytest.fixture
def fitted(monkeypatch):
    """The name of the member of every fit made so far."""
    names, run_task = [], loop.run_task

    def counted(task):
        names.extend(member.name for member in task.members)
        return run_task(task)

    monkeypatch.setattr(loop, "run_task", counted)
    return names

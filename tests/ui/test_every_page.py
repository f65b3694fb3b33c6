"""Every page and tab, in every state that a hurried visitor can reach."""

import re
import threading

import pytest
from scipy.special import expit

from fusion_core import Threshold, Validation
from fusion_core.fusion.rules import RULES
from fusion_core.training import loop
from fusion_core.training.splits import SCHEMES
from fusion_lab.ui.pages import PAGES
from tests.made_up import HOSTILE, HOSTILE_CLASSES, frame, hostile, visits

KEYS = [key for key, page in PAGES.items() if page.group != "Learn"]
TABS = {"data": "data_view", "risk": "risk_view", "predict": "predict_view"}
WITH_CHARTS = {"home", "data", "compare", "mistakes", "diversity", "templates", "search", "risk", "scores"}


def tour(visitor):
    """Yields the key of each page, once for each of its tabs, with any search or other work asked for and done."""
    for key in KEYS:
        visitor.open(key)
        for name in [tab.label for tab in visitor.app.main.tabs] or [None]:
            if name:
                visitor.tab(TABS[key], name)
            for button in visitor.app.main.button:
                if (button.key or "").startswith("start_"):
                    visitor.press(button.key).finish()
            if key == "compare" and visitor.charts:
                visitor.tab("chosen", True).tab("paired", True)
            yield key


def pages_with_charts(visitor):
    drawn = set()
    for key in tour(visitor):
        main = visitor.app.main
        assert visitor.text
        assert not re.search(r"\b(nan|inf)\b| --[a-z]", visitor.text), key
        assert all(chart["data"] for chart in visitor.charts), key
        ways_on = (*main.button, *main.get("page_link"), *main.get("download_button"), *main.get("file_uploader"))
        assert ways_on or main.selectbox, key
        drawn |= {key} if visitor.charts else set()
    return drawn - {"predict"}


@pytest.mark.parametrize(
    ("sample", "without"), [("heart_cleveland", set()), ("dermatology", {"scores"}), ("golub", set())]
)
def test_a_sample(visitor, sample, without):
    visitor.space.open_sample(sample)
    assert pages_with_charts(visitor.run()) == WITH_CHARTS - without


@pytest.mark.parametrize(("members", "without"), [(["knn"], {"diversity", "search"}), (["knn", "tree"], set())])
def test_few_members_with_every_rule(visitor, members, without):
    visitor.upload(frame()).run(members=members, rules=list(RULES), crisp=True, threshold=Threshold("youden"))
    assert pages_with_charts(visitor) == WITH_CHARTS - without


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme(visitor, scheme):
    visitor.upload(visits(14)).run(members=["lda", "tree"], validation=Validation(scheme, repeats=1))
    assert pages_with_charts(visitor) == WITH_CHARTS


def test_classifiers_that_are_never_wrong(visitor):
    assert pages_with_charts(visitor.upload(frame(shift=30)).run()) == WITH_CHARTS
    assert "nearly gives the outcome away" in visitor.open("compare").text


def test_fused_scores(visitor):
    table = frame()
    visitor.upload(table.assign(**expit(table.iloc[:, :4]))).open("scores").press("fuse_scores").finish()
    assert [member.label for member in visitor.space.study.members] == ["x0", "x1", "x2"]
    assert pages_with_charts(visitor) == WITH_CHARTS


def test_before_a_run_during_it_and_after_cancel(visitor, monkeypatch):
    held, run_task = threading.Event(), loop.run_task
    monkeypatch.setattr(loop, "run_task", lambda task: held.wait(120) and run_task(task))
    assert pages_with_charts(visitor.upload(frame())) == {"data", "scores"}
    assert "Press Run" in visitor.open("compare").text
    visitor.press("run")
    for key in tour(visitor):
        assert visitor.app.button("cancel_training"), key
    visitor.press("cancel_training")
    held.set()
    assert "Training was cancelled" in visitor.text
    assert pages_with_charts(visitor) == {"data", "scores"}
    assert "Combining" in visitor.run().text


def test_users_text_never_reaches_markdown_or_html(visitor):
    visitor.upload(hostile(), "![f](g).csv").app.selectbox("target").select(HOSTILE[-1])
    visitor.redraw().run()
    visitor.upload(hostile().head(30), "<b>new.csv", "predict").finish()
    shown = ""
    for key in tour(visitor):
        main = visitor.app.main
        labelled = (main.number_input, main.selectbox, main.metric, main.expander, main.button, main.checkbox)
        markdown = [element.label for kind in labelled for element in kind]
        markdown += [element.value for kind in (main.markdown, main.subheader, main.caption) for element in kind]
        outside_code = re.sub(r"(`+) .*? \1", "", " ".join(markdown))
        assert not [name for name in (*HOSTILE, *HOSTILE_CLASSES, "![f](g)") if name in outside_code], key
        markup = " ".join([*(block.proto.body for block in main.get("html")), str(visitor.charts)])
        assert not re.search("<b>bold|<i>ill|<b>new|<script>alert", markup), key
        shown += visitor.text
    assert all(name in shown for name in (HOSTILE[-1], *HOSTILE_CLASSES, "![f](g).csv", "<b>new.csv"))

"""Every page and tab, in every state that a hurried visitor can reach."""

import re
import threading

import pytest
from scipy.special import expit

from fusion_core import Choices, Threshold, Validation
from fusion_core.fusion.rules import RULES
from fusion_core.training import loop
from fusion_core.training.splits import SCHEMES
from fusion_lab.ui.pages import PAGES
from tests.made_up import HOSTILE, HOSTILE_CLASSES, frame, hostile, visits

WITH_CHARTS = {"home", "data", "compare", "mistakes", "diversity", "templates", "search", "risk", "scores"}
OF_RESULTS = [key for key, page in PAGES.items() if page.shows_results]


def pages_with_charts(visitor, keys=None):
    drawn = set()
    for key in visitor.tour(keys):
        main = visitor.app.main
        assert visitor.text
        assert not re.search(r"\b(nan|inf)\b| --[a-z]", visitor.text), key
        assert all(chart["data"] for chart in visitor.charts), key
        ways_on = (*main.button, *main.get("page_link"), *main.get("download_button"), *main.get("file_uploader"))
        assert ways_on or main.selectbox or main.tabs, key
        drawn |= {key} if visitor.charts else set()
    return drawn - {"predict"}


@pytest.mark.parametrize(
    ("sample", "without"),
    [("heart_three_sources", set()), ("dermatology", {"scores"}), ("golub", set()), ("breast_german", set())],
)
def test_a_sample(visitor, sample, without):
    visitor.space.open_sample(sample)
    visitor.space.set_views({"search_rules": ["average", "dt_euclidean"]})  # a learned rule would take seconds
    assert pages_with_charts(visitor.run()) == WITH_CHARTS - without


@pytest.mark.parametrize(("members", "without"), [(["knn"], {"diversity", "search"}), (["knn", "tree"], set())])
def test_few_members_with_every_rule(visitor, members, without):
    visitor.upload(frame()).run(members=members, rules=list(RULES), crisp=True, threshold=Threshold("youden"))
    assert pages_with_charts(visitor, OF_RESULTS) == WITH_CHARTS - {"data", "scores", *without}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme(visitor, scheme):
    if SCHEMES[scheme].apart:
        visitor.upload(frame().assign(site=["east", "west"] * 40, year=[2001, 2001, 2002, 2003] * 20))
        visitor.space.choose(Choices("outcome", "a", centre="site", period="year"))
    else:
        visitor.upload(visits(14))
    validation = Validation(scheme, repeats=1, until=2002 if scheme == "temporal" else None)
    visitor.run(members=["lda", "tree"], rules=["majority", "dt_euclidean", "blend"], validation=validation)
    assert pages_with_charts(visitor, OF_RESULTS) == WITH_CHARTS - {"data", "scores"}


def test_classifiers_that_are_never_wrong(visitor):
    assert pages_with_charts(visitor.upload(frame(shift=30)).run()) == WITH_CHARTS
    assert "alone it separates the classes" in visitor.open("compare").text


def test_fused_scores(visitor):
    table = frame()
    visitor.upload(table.assign(**expit(table.iloc[:, :4]))).open("scores").press("fuse_scores").finish()
    assert [member.label for member in visitor.space.study.members] == ["x0", "x1", "x2", "x3"]
    assert pages_with_charts(visitor) == WITH_CHARTS


def test_before_a_run_during_it_and_after_cancel(visitor, monkeypatch):
    held, run_task = threading.Event(), loop.run_task
    monkeypatch.setattr(loop, "run_task", lambda task: held.wait(120) and run_task(task))
    assert pages_with_charts(visitor.upload(frame())) == {"data", "scores"}
    assert "Press Run" in visitor.open("compare").text
    visitor.press("run")
    for key in [key for key, page in PAGES.items() if page.group != "Learn"]:
        assert visitor.open(key).app.button("cancel_training"), key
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
    for key in visitor.tour():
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

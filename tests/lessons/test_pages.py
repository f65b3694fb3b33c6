import json
import re
import runpy
from itertools import cycle
from pathlib import Path
from urllib.parse import parse_qs, parse_qsl

import numpy as np
import pandas as pd
import pytest
import streamlit as st

from fusion_core.fusion.rules import PROFILE_RULES
from fusion_core.tables import Choices, make_dataset, table_from_frame
from fusion_lab.lessons.fusion import view as fusion_views
from fusion_lab.lessons.shared import playground
from fusion_lab.ui import shell
from fusion_lab.ui.pages import PAGES
from fusion_lab.ui.server import serving
from fusion_lab.ui.state.links import linked_study
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.ui.widgets import display

VIEWS = [
    *(f"learn_knn?view={view}" for view in ("Vote", "Choose k", "Scaling")),
    *(f"learn_trees?view={view}" for view in ("Split", "Grow", "Categories")),
    "learn_trees?view=Categories&example=Car insurance",
    *(f"learn_svm?kernel={kernel}" for kernel in ("Polynomial", "RBF")),
    *(f"learn_roc?view={view}" for view in ("Threshold", "Prevalence")),
    *(f"learn_validation?view={view}" for view in ("Schemes", "Bias and spread", "Lucky winner")),
    *(f"learn_fusion?view={view}" for view in ("Regions", "Majority", "Diversity", "Evidence")),
    "learn_fusion?view=Diversity&counts=Trained",
    "learn_by_hand?all=true",
]
PLAYGROUNDS = [
    "learn_knn?",
    "learn_knn?view=Scaling",
    "learn_trees?",
    "learn_trees?view=Grow",
    "learn_svm?",
    "learn_fusion?",
]
LESSONS = [page for page in PAGES.values() if page.group == "Learn"]
ROOT = Path(__file__).parents[2]
NAMES, CLASSES = ("![x](y)", "<b>a|b"), ("<i>ill</i>", "*well*")


def assert_whole(opened):
    assert not re.search(r"\b(nan|inf)\b", opened.text)
    assert "Try this." in opened.text
    assert opened.app.main.subheader[-1].value == "Check yourself"


def push(main, end):
    """Every control to its lowest (0) or highest (-1) value, except those that choose which controls there are."""
    for control in (*main.slider, *main.number_input):
        if not control.disabled:
            control.set_value(int((control.min, control.max)[end]))
    for control in main.select_slider:
        control.set_value(type(control.value)(control.options[end]))
    for control in main.segmented_control:
        if control.key not in ("kernel", "example", "counts", "click"):
            control.select(control.options[end])
    for control in main.selectbox:
        if control.key != "data":
            control.select_index(range(len(control.options))[end])


@pytest.mark.parametrize("address", VIEWS)
def test_every_view_is_drawn_on_a_phone(lesson, address, monkeypatch):
    monkeypatch.setattr(display, "narrow", lambda: True)
    assert_whole(lesson(address))


@pytest.mark.parametrize("address", VIEWS)
def test_every_view_ignores_nonsense_and_answers_at_both_ends_of_its_controls(lesson, address):
    opened = lesson(address)
    assert_whole(opened)
    first, main = opened.text, opened.app.main
    kinds = (main.slider, main.select_slider, main.number_input, main.selectbox, main.text_input, main.multiselect)
    keys = [control.key for kind in kinds for control in kind]
    nonsense = (f"{key}={value}" for key, value in zip(keys, cycle(("nan", "-7", "<b>", "1e9", "2.55"))))
    confused = lesson("&".join([address, *nonsense]))
    assert confused.text == first
    assert not confused.app.query_params.keys() & set(keys) - {"points", "profile", "templates"}
    for end in (0, -1):
        push(opened.app.main, end)
        if "With no rows, every measure is undefined" not in opened.run().text:
            assert_whole(opened)
    assert opened.text != first


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.key)
def test_a_lesson_asks_for_the_shell_before_it_draws(page, monkeypatch):
    """A cold server runs a page's file without ``app.py``."""
    monkeypatch.setattr(shell, "ensure", lambda: 1 / 0)
    monkeypatch.setattr("fusion_lab.lessons.shared.address._write", lambda _: pytest.fail("It drew first."))
    with pytest.raises(ZeroDivisionError):
        runpy.run_path(ROOT / page.path)


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.key)
def test_a_change_goes_into_the_address_which_brings_it_back(lesson, page):
    opened = lesson(page.key)
    before, main = opened.text, opened.app.main
    assert main.title[0].value == page.question
    if main.slider:
        main.slider[0].set_value(main.slider[0].value + 1)
    else:
        main.selectbox("rule").select("minimum")
    assert opened.run().text != before
    ((key, word),) = opened.app.query_params.items()
    assert lesson(f"{page.key}?{key}={word}").text == opened.text


def test_every_setting_in_the_class_plan_is_taken_and_no_answer_shows_before_a_prediction(lesson):
    links = re.findall(r"8501/(learn_\w+\?[^)]+)\)", (ROOT / "docs" / "teaching.md").read_text("utf-8"))
    assert len(links) > 8
    for link in links:
        opened, asked = lesson(link), parse_qs(link.partition("?")[2])
        assert opened.app.query_params == {key: word for key, (word,) in asked.items()}
        assert all(f"_control_{key}" in opened.app.session_state for key in asked.keys() - {"predict"})
        if "predict" in asked:
            assert "Predict first." in opened.text
            assert not opened.app.get("plotly_chart")
            assert not re.search("decides|Precision|gains [0-9]|Try this", opened.text)


def test_the_class_plan_puts_no_coarse_vote_on_trial():
    queries = re.findall(r"8501/\w+\?(sample=[^)]+)\)", (ROOT / "docs" / "teaching.md").read_text("utf-8"))
    recipes = [linked_study(dict(parse_qsl(query)))[1] for query in queries]
    assert [recipe.headline for recipe in recipes[:2]] == ["average", "average"]
    assert recipes[0] == recipes[1]


def test_arriving_writes_no_address(lesson, monkeypatch):
    """It would add a step to the history, on which Back finds the last lesson reset."""
    monkeypatch.setattr(type(st.query_params), "from_dict", lambda *_: 1 / 0)
    assert_whole(lesson("learn_roc"))


def test_a_value_set_by_another_route_gets_a_new_control(lesson):
    """The old one, in a closed popover, would send its old value back."""
    opened = lesson("learn_svm?points=A1.1_B2.2")
    old = opened.app.text_input[0].key
    next(button for button in opened.app.button if button.label == "Undo").click()
    box = opened.run().app.text_input[0]
    assert (box.value, opened.app.query_params) == ("A1.1", {"points": "A1.1"})
    assert box.key != old


def test_every_rule_has_a_line_in_the_table_by_hand(lesson):
    opened = lesson("learn_by_hand?all=TRUE&rule=Evidence&labels=Crisp")
    assert_whole(opened)
    assert f"{PROFILE_RULES['evidence'].label} decides" in opened.text
    assert all(rule.label in opened.text for rule in PROFILE_RULES.values())


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("learn_knn?k=50&rows=20", "so k is 19"),
        ("learn_knn?view=Choose k&k=3&k=5&noise=0.1&noise=0.2", "Test error at k = 7"),
        ("learn_trees?view=Categories&questions=1", "1.000 − 0.459 = 0.541"),
        ("learn_trees?cut=0", "undefined, as it has no rows"),
        ("learn_roc?threshold=100&separation=0", "undefined :small[nobody tests positive]"),
        ("learn_fusion?view=Majority&voters=3", "The majority of 3 is right on 78.4%"),
        ("learn_fusion?view=Majority&voters=4", "The majority of 5 is"),
        ("learn_fusion?members=Tree&members=Tree", "another stands in"),
        ("learn_by_hand?preset=One zero vetoes", "A: 0.9 × 0.8 × 0 = 0"),
        ("learn_by_hand?profile=10.10.80_10.10.80_10.10.80&labels=Crisp", "C: (1 + 1 + 1) / 3 = 1"),
    ],
)
def test_an_address_sets_the_lesson(lesson, address, expected):
    assert expected in lesson(address).text


@pytest.fixture
def upload(monkeypatch):
    """Gives the lessons a visitor's table of two features."""

    def give(first, second, classes=CLASSES, choices=None, **more):
        frame = pd.DataFrame({NAMES[0]: first, NAMES[1]: second, **more, "outcome": np.resize(classes, len(first))})
        space = Workspace()
        space.open_source(OpenedTable.of(make_dataset(table_from_frame(frame), choices or Choices("outcome"))))
        for module in (playground, fusion_views):
            monkeypatch.setattr(module, "workspace", lambda: space)

    return give


@pytest.mark.parametrize("address", PLAYGROUNDS)
def test_own_columns_stay_text_and_stay_private(lesson, upload, monkeypatch, address):
    random = np.random.default_rng(0)
    upload(random.integers(0, 12, 60) * 1e-6, 1e9 + random.integers(0, 40, 60) * 0.5)  # odd scales, and many ties
    monkeypatch.setattr(fusion_views, "_shared_committee", lambda *_: pytest.fail("A private table was shared."))
    opened = lesson(address + "&data=My table&points=A2.2")
    opened.app.selectbox("own_across").select(NAMES[1])
    opened.app.selectbox("own_up").select(NAMES[0])
    assert_whole(opened.run())
    main = opened.app.main
    figure = json.loads(main.get("plotly_chart")[0].proto.spec)
    assert figure["layout"]["xaxis"]["title"]["text"] == "&lt;b&gt;a|b"
    assert "&lt;i&gt;ill&lt;/i&gt;" in [trace.get("name") for trace in figure["data"]]
    markdown = [str(element.proto) for kind in (main.markdown, main.subheader, main.metric) for element in kind]
    for name in (*NAMES, *CLASSES):
        assert name not in " ".join([*markdown, str(opened.app.query_params)])
    assert not any(re.search(r"<b>a\||<i>", block.proto.body) for block in main.get("html"))


TABLES = {
    "unknown are left out (30)": {
        "classes": ("died", "alive", "alive", "alive"),
        "choices": Choices("outcome", time="years", horizon=5, events=("died",)),
        "years": np.resize([2, 1, 8, 9], 120) + np.arange(120) / 200,
    },
    "missing value are left out (40)": {"choices": Choices("outcome", sources={"A": NAMES[:1], "B": NAMES[1:]})},
    "of the 5 classes are shown": {"classes": list("vwxyz")},
}


@pytest.mark.parametrize("remark", TABLES)
def test_every_playground_takes_follow_up_absent_sources_and_several_classes(lesson, upload, remark):
    first, second = np.random.default_rng(0).normal(size=(2, 120))
    second[: 40 * ("missing" in remark)] = np.nan
    upload(first, second, **TABLES[remark])
    for address in ("learn_knn?", "learn_trees?", "learn_trees?view=Grow", "learn_svm?", "learn_fusion?rule=Evidence"):
        assert_whole(opened := lesson(address + "&data=My table"))
        assert remark in opened.text


def test_the_neighbours_table_gives_each_column_its_own_decimals(lesson, upload):
    upload(
        157_807 + 1000 * np.random.default_rng(0).integers(0, 99, 60), np.random.default_rng(1).normal(size=60) / 1000
    )
    columns = json.loads(lesson("learn_knn?data=My table").app.dataframe[0].proto.columns)
    assert columns["Across"]["type_config"]["format"] == "%.0f"
    assert columns["Up"]["type_config"]["format"] == "%.6f"


def test_a_lecturers_table_is_not_called_mine(lesson, monkeypatch):
    monkeypatch.setenv(serving.STUDY, str(ROOT / "tests/release/230efc3/three_classes.fusion"))
    opened = lesson("learn_knn?data=My table")
    assert opened.app.selectbox("data").options[-1] == "Shared table"
    assert "From three_classes.csv" in opened.text


def test_a_numbered_class_is_not_taken_for_a_count(lesson, upload):
    upload(*np.random.default_rng(0).normal(size=(2, 60)), classes=(0, 1))
    opened = lesson("learn_knn?data=My table")
    assert opened.app.selectbox("data").options[-1] == "My table"
    assert re.search(r"class 1 gets \d; class 0 gets \d", opened.text)


def test_a_table_that_cannot_be_drawn_says_why(lesson, upload):
    upload(np.resize(list("pqr"), 60), np.random.default_rng(0).normal(size=60))
    assert "needs two numeric features" in lesson("learn_svm?data=My table").text

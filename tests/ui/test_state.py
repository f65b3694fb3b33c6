"""What is kept, what is marked out of date, and what is fitted again."""

import io
import re
import threading
import time
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st
from streamlit.runtime.uploaded_file_manager import DeletedFile

from fusion_core import Member, Validation
from fusion_core.study.storage import study_to_bytes
from fusion_core.tables import ReadOptions
from fusion_core.training import loop
from fusion_lab.ui.server import internals
from fusion_lab.ui.state import visitors
from fusion_lab.ui.state.visitors import Visitors
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.ui.widgets.controls import uploader
from tests.made_up import frame


def test_rules_members_and_the_threshold_change_without_a_refit(visitor, fitted):
    visitor.upload(frame()).run().open("setup")
    fitted.clear()
    visitor.app.checkbox("rule_stacking").check()
    visitor.redraw().app.checkbox("member_tree").uncheck()
    visitor.redraw().open("mistakes").app.slider("threshold_value").set_value(0.2)
    visitor.redraw()
    for key in ("compare", "mistakes", "diversity", "templates", "export", "predict"):
        assert "when its risk is at least 0.2" in visitor.open(key).text
        assert "Out of date" not in visitor.text
    models = visitor.space.study.results.models
    assert ("stacking" in models, "tree" in models, fitted) == (True, False, [])
    assert "was changed after the run" in visitor.text


def test_one_more_member_fits_that_one_alone(visitor, fitted):
    visitor.upload(frame()).run().open("setup").press("add_member")
    fitted.clear()
    visitor.app.number_input("logistic_2_C").set_value(0.01)
    assert "Out of date" in visitor.redraw().open("compare").text
    assert "Out of date" not in visitor.press("run").finish().text
    assert set(fitted) == {"logistic_2"}
    assert visitor.space.study.members[1] == Member("logistic", {"C": 0.01}, "logistic_2")


def test_a_lesson_loses_nothing(visitor):
    visitor.upload(frame()).app.selectbox("positive").select("a")
    before = visitor.redraw().run().text
    assert 'positive class is "a"' in before
    assert visitor.open("learn_roc").open("data").app.selectbox("positive").value == "a"
    assert visitor.open("compare").text == before


def test_another_table_marks_the_results_out_of_date(visitor):
    visitor.upload(frame()).run().upload(frame(seed=1), "other.csv")
    for key in ("home", "compare", "risk", "predict", "export"):
        assert re.search("these results are from mine, .* and the table is now other.csv", visitor.open(key).text)
    assert "Your study: mine" in visitor.text


def test_another_sheet_is_named(visitor):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        for seed, name in enumerate(("Old", "New")):
            frame(seed=seed).to_excel(writer, sheet_name=name, index=False)
    visitor.upload(book.getvalue(), "a.xlsx").run().space.read_again(ReadOptions(sheet="New"))
    assert re.search("from a, sheet Old, .* the table is now a.xlsx, sheet New", visitor.open("compare").text)


def test_one_error_shows_at_a_time(visitor):
    for name, data in (("a.csv", b""), ("a.fusion", b"PK\x03\x04"), ("a.pdf", b"%PDF-1.7")):
        blocks = visitor.upload(data, name).app.main.get("html")
        assert sum('role="alert"' in block.proto.body for block in blocks) == 1


def test_while_the_rest_train_the_first_repeat_is_drawn_without_a_verdict_or_an_export(visitor, monkeypatch):
    shown, held, run_task = threading.Event(), threading.Event(), loop.run_task

    def after_the_first_repeat(task):
        if visitor.space.provisional:
            shown.set()
            held.wait(60)
        return run_task(task)

    monkeypatch.setattr(loop, "run_task", after_the_first_repeat)
    visitor.upload(frame()).space.change(validation=Validation(repeats=2))
    visitor.open("setup").press("run")
    assert shown.wait(60)
    for key, kind in (("compare", "scatter"), ("mistakes", "heatmap")):
        assert "Provisional" in visitor.open(key).text
        assert visitor.charts[0]["data"][0]["type"] == kind
        assert not [block for block in visitor.app.main.get("html") if "fl-verdict" in block.proto.body]
    assert not visitor.open("export").app.main.get("download_button")
    held.set()
    assert "Provisional" not in visitor.open("compare").finish().text
    assert "Combining" in visitor.text


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [("a.csv", b"", "empty"), ("a.pdf", b"%PDF-1.7", "a PDF"), ("a.fusion", b"PK\x03\x04", "damaged")],
)
def test_a_bad_upload_leaves_the_work_as_it_was(visitor, name, data, words):
    before = visitor.upload(frame()).run().text
    assert words in visitor.upload(data, name).text
    assert visitor.open("compare").text == before


def test_a_saved_study_brings_back_every_page(visitor, fitted):
    keys = ("compare", "mistakes", "diversity", "templates", "search", "risk")
    visitor.upload(frame(seed=7)).run(validation=Validation(repeats=2)).open("search").finish()
    visitor.press("keep_best").open("templates").press("next_row").app.selectbox("repeat").select(1)
    visitor.redraw()
    before = [(visitor.open(key).finish().text, visitor.charts) for key in keys]
    data = study_to_bytes(replace(visitor.space.study, views=visitor.space.views))
    fitted.clear()
    other = type(visitor)().upload(data, "mine.fusion")
    assert [(other.open(key).finish().text, other.charts) for key in keys] == before
    assert not fitted


def test_classes_can_be_merged(visitor):
    visitor.upload(frame((20, 20, 20))).tab("data_view", "Columns").tab("classes_fold", True)
    visitor.app.multiselect("merge_these").select("c")
    visitor.app.selectbox("merge_into").select("b")
    assert visitor.press("merge").space.dataset.counts == {"a": 20, "b": 40}


def test_a_click_that_sends_a_forgotten_upload_again_does_nothing(monkeypatch):
    taken = []
    monkeypatch.setattr(st, "session_state", {"upload_0": DeletedFile("id")})
    monkeypatch.setattr(st, "file_uploader", lambda label, on_change, **look: on_change())
    uploader("Table", "upload", lambda *file: taken.append(file))
    assert not taken


def test_a_sample_is_computed_once_for_everyone_and_an_upload_never_is(visitor, fitted):
    def studies(opening):
        spaces = [Workspace() for _ in range(3)]
        for space in spaces:
            opening(space)
            space.change(members=["lda"], validation=Validation(repeats=1), seed=41)
            space.run()
        for space in spaces:
            assert all(job.wait(60) for job in space.jobs.values())
            space.collect()
        return [space.study for space in spaces]

    first, *others = studies(lambda space: space.open_sample("wpbc_24_months"))
    assert (others, len(fitted)) == ([first, first], 15)
    first, second, _ = studies(lambda space: space.open_file("same.csv", frame().to_csv(index=False).encode()))
    assert (first is second, len(fitted)) == (False, 15 + 3 * 15)
    pd.testing.assert_frame_equal(first.results.table, second.results.table)


def test_idle_and_departed_visitors_are_forgotten_and_their_work_stops(visitor, monkeypatch):
    now = [0.0]
    room = Visitors(60, lambda: now[0], closed_seconds=10)
    monkeypatch.setattr(internals, "is_connected", lambda connection: connection != "closed")
    (idle, busy, gone), spaces = zip(*(room.admit() for _ in range(3)), strict=True)
    for space in spaces:
        space.start("long", "Waiting", lambda workers, progress: workers.map(time.sleep, [0.01] * 500, 500, progress))
    started = [space.jobs["long"] for space in spaces]
    assert room.find(idle, "open")
    now[0] = 50
    assert room.find(busy, "open too")
    assert room.find(gone, "closed")
    now[0] = 59
    room.sweep()
    assert [job.cancelled for job in started] == [False] * 3
    now[0] = 61
    room.sweep()
    assert [room.find(token) is None for token in (idle, busy, gone)] == [True, False, True]
    assert [job.cancelled for job in started] == [True, False, True]


def test_past_the_most_visitors_the_longest_idle_goes(monkeypatch):
    monkeypatch.setattr(visitors, "MOST_VISITORS", 3)
    room = Visitors(60)
    tokens = [room.admit()[0] for _ in range(3)]
    room.find(tokens[0])
    room.admit()
    assert [room.find(token) is None for token in tokens] == [False, True, False]

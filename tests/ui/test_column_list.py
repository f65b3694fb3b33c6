"""The list of the strongest columns, on every way to a run and under the verdict."""

import numpy as np

from fusion_core.study.reliance import rests_on
from fusion_lab.export.calculator import calculator_html
from fusion_lab.export.report import report_html
from fusion_lab.ui.widgets.column_list import INSTRUCTION
from tests.made_up import frame

UNCONFIRMED = "Nobody has confirmed"
QUICK = {"members": ["logistic", "lda"]}


def with_marker():
    table = frame(counts=(60, 60), shift=0.4)
    return table.assign(kappa=(table["outcome"] == "a") * 2.2 + np.random.default_rng(1).normal(size=120))


def test_every_way_to_a_first_run_shows_the_list_and_run_confirms_nothing(visitor):
    visitor.upload(frame())
    for page in ("data", "setup", "compare"):
        assert INSTRUCTION in visitor.open(page).text
    visitor.run(**QUICK)
    assert INSTRUCTION not in visitor.open("setup").text
    assert UNCONFIRMED in visitor.open("compare").text
    assert UNCONFIRMED in report_html(visitor.space.study)
    assert UNCONFIRMED in calculator_html(visitor.space.study)


def test_one_click_under_the_verdict_confirms_it_without_training(visitor):
    before = visitor.upload(with_marker()).run(**QUICK).open("compare").space.study
    assert "the result is flattered" in visitor.text
    after = visitor.press("verdict_confirm").space.study
    assert after.training is before.training
    assert UNCONFIRMED not in visitor.text + report_html(after)
    assert ("flattered" in visitor.text, rests_on(after).finding.remedies) == (False, ())


def test_another_outcome_asks_only_about_the_column_that_it_brings_in(visitor):
    visitor.upload(frame().assign(ward=["u", "v"] * 40)).press("list_confirm")
    visitor.app.selectbox("target").set_value("ward")
    assert visitor.redraw().space.whole.review.unanswered == ("outcome",)
    assert INSTRUCTION in visitor.open("setup").text


def test_a_run_of_adjacent_columns_is_ticked_at_once(visitor):
    visitor.upload(frame()).tab("list_others", True)
    visitor.app.selectbox("list_from").set_value("x3")
    visitor.app.selectbox("list_to").set_value("x1")
    visitor.tab("list_others", True).app.session_state["list_others"] = True
    assert visitor.press("list_run").space.whole.later_columns == ("x1", "x2", "x3")
    assert "select features inside the folds" in visitor.run(**QUICK).open("compare").text


def test_a_batch_shows_the_list_of_a_table_that_was_never_on_data(visitor):
    added = visitor.space.add_to_runs("other.csv", frame().to_csv(index=False).encode())
    visitor.space.on_runs["many_tables"] = [added.identity]
    visitor.open("runs").app.checkbox("many_0_later_x0").check()
    assert visitor.redraw().space.own_tables()[added.identity].whole.later_columns == ("x0",)


def test_a_sample_comes_answered(visitor):
    assert visitor.open("compare").finish().space.study.dataset.review.answered

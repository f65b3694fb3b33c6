"""Undo takes back the last choice, and nothing else."""

import pandas as pd
import pytest

from fusion_core import Threshold
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.study.storage import study_to_bytes
from tests.made_up import frame
from tests.ui.conftest import finished, ran


def test_undo_on_the_page(visitor):
    visitor.upload(frame()).app.checkbox("list_later_x0").check()
    assert visitor.redraw().space.whole.later_columns == ("x0",)
    assert visitor.press("undo").space.whole.later_columns == ()
    assert visitor.press("undo").space.source.sample is not None


def test_undo_takes_back_what_a_results_page_shows_and_says_where(visitor):
    visitor.upload(frame()).run().open("diversity").app.selectbox("pairwise").select("q")
    study = visitor.redraw().space.study
    assert visitor.press("undo").app.selectbox("pairwise").value == "disagreement"
    assert not visitor.app.toast
    visitor.app.selectbox("pairwise").select("q")
    assert "on Diversity" in visitor.redraw().open("compare").press("undo").app.toast[0].value
    assert (visitor.space.study, visitor.space.views.get("pairwise")) == (study, None)


def test_undo_brings_back_a_cleared_form_and_a_removed_file(visitor):
    visitor.upload(frame()).run().upload(frame(seed=3), "new.csv", "predict").finish()
    assert not visitor.press("forget_new").space.study.extras.validations
    assert "80 rows of new.csv" in visitor.press("undo").finish().text
    typed = visitor.tab("predict_view", "A form").press("typical").app.text_input("field_0").value
    assert visitor.press("clear_form").app.text_input("field_0").value == ""
    assert visitor.press("undo").app.text_input("field_0").value == typed != ""


def test_undoing_a_view_keeps_the_results_that_came_after_it(space):
    with space.choice():
        space.set_views({"edited_member": "lda"})
    study = ran(space).study
    space.undo()
    assert (space.study, space.views, space.run_in_use.views) == (study, {}, {})
    with space.choice():
        space.set_views({"search_measure": "accuracy"})
    space.record(search=(found := search(study.results, SearchSettings(("average",)))))
    space.undo()
    assert space.study.extras.search is space.run_in_use.study.extras.search is found


def test_undoing_a_threshold_keeps_the_analyses_made_since_and_undoing_a_search_restores_the_last(space):
    results = ran(space).study.results
    with space.choice():
        space.restyle(threshold=Threshold("youden"))
    first, second = (search(results, SearchSettings(("average",), measure)) for measure in ("auc", "accuracy"))
    space.record(search=first, subgroups={"ward": "lda"}, importance={"lda": pd.DataFrame()})
    with space.choice():
        space.set_views({"search_measure": "accuracy"})
    space.record(search=second)
    space.undo()
    space.undo()
    extras = space.study.extras
    assert (space.recipe.threshold, space.study.recipe.threshold) == (Threshold(), Threshold())
    assert (extras.search, extras.subgroups, list(extras.importance)) == (first, {"ward": "lda"}, ["lda"])
    assert space.run_in_use.study is space.study


def test_undoing_the_opening_of_a_run_keeps_what_was_added_to_it(space):
    ran(space).change(seed=1)
    ran(space)
    with space.choice():
        space.return_to(1)
    space.record(subgroups={"ward": "lda"})
    space.undo()
    assert (space.run_in_use.number, space.runs.get(1).study.extras.subgroups) == (2, {"ward": "lda"})


@pytest.mark.parametrize("ends_first", [False, True])
def test_undoing_a_rule_that_was_ticked_during_a_training_leaves_that_training_alone(space, ends_first):
    rules = space.recipe.rules
    space.run()
    with space.choice():
        space.change(rules=["median"])
    if ends_first:
        finished(space)
    space.undo()
    assert (finished(space).up_to_date, space.study.recipe.rules, len(space.runs)) == (True, rules, 1)


def test_undoing_a_setting_stops_the_training_that_it_began(space):
    study = ran(space).study
    with space.choice():
        space.change(seed=9)
        space.run()
    space.undo()
    assert (finished(space).study, len(space.runs)) == (study, 1)


def test_undo_takes_back_a_saved_study_that_was_added_and_never_a_save(space):
    data = study_to_bytes(ran(space).study)
    with space.choice():
        space.rename_run(1, "Mine")
    with space.choice():
        space.add_to_runs("a.fusion", data)
    space.mark_saved(space.study)
    space.undo()
    assert [(run.title, run.saved) for run in space.runs] == [("Mine", True)]
    space.rename_run(1, "Final")
    assert space.shows_unsaved_study


def test_undoing_a_threshold_keeps_a_validation_made_since_and_undoing_its_upload_does_not(visitor):
    visitor.upload(frame()).run().upload(frame(seed=3), "new.csv", "predict").finish()
    assert not visitor.press("undo").space.study.extras.validations
    visitor.upload(frame(seed=3), "new.csv", "predict").finish().run(seed=1)
    visitor.open("mistakes").app.selectbox("threshold_mode").select("youden")
    visitor.redraw().open("predict").finish().open("export").press("undo")
    assert [one.name for one in visitor.space.study.extras.validations] == ["new.csv"]


def test_typing_on_in_one_box_is_one_step(space):
    for box, text in (("age", "7"), ("weight", "1"), ("weight", "185")):
        with space.choice("Predict", box):
            space.set_entries({box: text})
    space.undo()
    assert space.entries == {"age": "7"}


@pytest.mark.parametrize("earlier", [(), ("x3",)])
def test_undoing_scores_that_were_chosen_during_a_training_takes_them_out_of_its_run(space, earlier):
    if earlier:
        ran(space).record(scores=earlier)
    space.change(seed=4)
    space.run()
    with space.choice():
        space.set_views({"scores": ["x0", "x1"]})
    assert finished(space).study.extras.scores == ("x0", "x1")
    space.undo()
    assert (space.study.recipe.seed, space.study.extras.scores) == (4, earlier)
    assert space.run_in_use.study is space.study

"""A visitor's work is neither lost nor mixed up: each fault that was met, and random sequences of choices."""

import io
import os
import random
import stat
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fusion_core import Choices, FusionError, ReadOptions, Threshold, Validation
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.findings import Remedy
from fusion_core.study import archive
from fusion_core.study.storage import study_to_bytes, write_atomically
from fusion_core.tables import limits
from fusion_core.training import planning
from fusion_lab.ui.server import serving
from fusion_lab.ui.state import visitors
from fusion_lab.ui.state.links import linked_study
from fusion_lab.ui.state.workspace import Workspace
from tests.made_up import frame

QUICK = {"members": ["lda", "logistic"], "validation": Validation(folds=3, repeats=1)}
SLOW = [0.05] * 999


def as_file(table):
    return table.to_csv(index=False).encode()


def finished(space):
    assert all(job.wait(120) for job in list(space.jobs.values()))
    space.collect()
    return space


def ran(space):
    space.run()
    return finished(space)


@pytest.fixture
def space(visitor):
    space = Workspace()
    space.open_file("mine.csv", as_file(frame().assign(year=[2001, 2002, 2003, 2004] * 20, ward=["u", "v"] * 40)))
    space.change(**QUICK)
    return space


def test_an_earlier_save_and_a_second_batch_leave_a_changed_run_alone(space):
    earlier = study_to_bytes(ran(space).study)
    space.restyle(threshold=Threshold("fixed", 0.3))
    changed = space.run_in_use
    for _ in range(2):
        space.add_to_runs("earlier.fusion", earlier)
    assert (space.runs.get(changed.number), len(space.runs)) == (changed, 2)
    space.open_file("other.csv", as_file(frame(seed=1)))
    for _ in range(2):
        space.run_many([changed.source], ["stratified"])
        finished(space)
    assert (space.runs.get(changed.number), len(space.runs)) == (changed, 3)


def test_following_a_link_again_leaves_its_changed_run_alone(space):
    link = linked_study({"sample": "heart_cleveland", "members": "lda,logistic", "repeats": "1"})
    space.follow_link(*link)
    ran(space).restyle(threshold=Threshold("fixed", 0.3))
    changed = space.run_in_use
    space.follow_link(*link)
    assert ran(space).runs.get(changed.number) == changed


def test_a_removed_run_does_not_come_back(space):
    space.open_sample("heart_cleveland")
    ran(space).remove_run(space.work.run)
    space.run_if_sample()
    assert len(finished(space).runs) == 0


def test_files_of_one_name_are_told_apart(visitor):
    visitor.open("runs").app.file_uploader[0].set_value(
        [("data.csv", as_file(frame(seed=n)), "text/csv") for n in (0, 1)]
    )
    space = visitor.redraw().space
    assert len(space.on_runs["many_tables"]) == 2
    space.change(**QUICK)
    visitor.press("run_many").finish().app.file_uploader[0].upload("data.csv", as_file(frame(seed=2)))
    (ticked,) = visitor.redraw().space.on_runs["many_tables"]
    assert space.own_tables()[ticked].data == as_file(frame(seed=2))


def test_a_file_without_outcomes_leaves_the_validation_of_its_name(visitor):
    visitor.upload(frame()).run(**QUICK).upload(frame(seed=1), "new.csv", "predict").finish()
    (kept,) = visitor.space.study.extras.validations
    visitor.upload(frame(seed=2).drop(columns="outcome"), "new.csv", "predict").finish().press("forget_new")
    assert visitor.space.study.extras.validations == (kept,)


def test_other_patients_under_the_same_file_name_are_another_validation(visitor):
    visitor.upload(frame()).run(**QUICK)
    for seed in (1, 2, 1, 2):
        visitor.upload(frame(seed=seed), "new.csv", "predict").finish()
    first, second = visitor.space.study.extras.validations
    assert (first.name, second.name) == ("new.csv", "new (2).csv")
    assert first.table["auc"].iloc[0] != second.table["auc"].iloc[0]
    assert "rows of new (2).csv" in visitor.text


def test_two_classes_cannot_be_given_one_name(visitor):
    visitor.upload(frame()).tab("data_view", "Columns").tab("names_fold", True)
    for value in "ab":
        visitor.app.text_input(f"class_name_{value}").set_value("died")
        visitor.redraw()
    assert len(visitor.space.dataset.choices.merge) == 1
    assert 'Another class is called "died"' in visitor.text


def test_the_old_follow_up_time_does_not_become_a_feature(visitor):
    random = np.random.default_rng(0)
    table = frame(counts=(100, 100)).assign(
        t=random.uniform(1, 90, 200).round(1), u=random.uniform(1, 90, 200).round(1)
    )
    visitor.upload(table).space.choose(Choices("outcome", "a", time="t", horizon=37))
    visitor.redraw().app.selectbox("time").set_value("u")
    dataset = visitor.redraw().space.dataset
    assert (dataset.time_column, dataset.follow_up.horizon, dataset.later_columns) == ("u", 37, ("t",))


def test_a_corrected_outcome_reaches_a_later_batch(space):
    added = space.add_to_runs(space.source.name, space.source.data)
    space.apply(Remedy("target", ("ward",)))
    space.open_sample("heart_cleveland")
    assert space.own_tables()[added.identity].whole.target == "ward"


def test_a_look_at_another_sheet_keeps_the_corrections(space):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        frame().to_excel(writer, sheet_name="one", index=False)
        frame(counts=(20, 20)).to_excel(writer, sheet_name="two", index=False)
    space.open_file("book.xlsx", book.getvalue())
    space.answer(afterwards=["x1"])
    space.read_again(ReadOptions(sheet="two"))
    assert space.whole.later_columns == ()
    space.read_again(ReadOptions(sheet="one"))
    assert space.whole.later_columns == ("x1",)


def test_a_period_named_by_a_button_validates_by_it(space):
    space.apply(Remedy("period", ("year",)))
    assert (space.recipe.validation.scheme, space.recipe.validation.until) == ("temporal", 2003)


def test_the_pair_on_diversity_outlives_another_classifier(visitor):
    visitor.upload(frame()).run(members=["logistic", "lda", "knn", "tree"]).open("diversity")
    visitor.app.selectbox("first").set_value("Decision tree")
    visitor.redraw().space.change(members=["lda", "knn", "tree"])
    assert visitor.redraw().app.selectbox("first").value == "Decision tree"


def test_an_adopted_winner_keeps_its_honest_score_when_a_classifier_is_added(space):
    found = search(ran(space).study.results, SearchSettings(("average", "product")))
    space.record(search=found)
    space.restyle(fusions=[(found.best.rule, found.best.members)])
    space.change(members=["lda", "logistic", "tree"])
    assert [one.winner for one in ran(space).study.searched.values()] == [found.best]


def test_a_tick_that_arrives_twice_sets_what_it_says(visitor):
    visitor.upload(frame()).space.change(members=["lda", "knn"])
    visitor.open("setup").app.checkbox("member_tree").check()
    visitor.space.change(members=["lda", "knn", "tree"])
    assert set(visitor.redraw().space.recipe.names) == {"lda", "knn", "tree"}


def test_the_remedy_of_an_outdated_study_corrects_its_dataset(space):
    space.open_file("old.fusion", (Path(__file__).parents[1] / "release/0798b98/competing.fusion").read_bytes())
    (finding,) = (finding for finding in space.study.findings if finding.code == "outdated")
    space.apply(finding.remedies[0])
    assert (space.dataset.follow_up.competing is not None, space.up_to_date) == (True, False)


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


@pytest.mark.parametrize("between", [[], ["other.csv"]])
@pytest.mark.parametrize("name", ["mine.csv", "copy.csv"])
def test_opening_a_runs_table_again_leaves_the_run_alone(space, name, between):
    data = space.source.data
    ran(space).restyle(threshold=Threshold("youden"))
    space.set_entries({"typed": "150"})
    run = space.run_in_use
    for other in between:
        space.open_file(other, as_file(frame(seed=1)))
    space.open_file(name, data)
    space.apply(Remedy("target", (run.study.dataset.target,)))
    assert (space.up_to_date, space.shows_unsaved_study) == (True, True)
    assert (ran(space).runs.get(1), len(space.runs)) == (run, 2)


def test_a_classifier_that_is_unticked_and_ticked_again_brings_the_run_back_whole(space):
    ran(space).record(search=search(space.study.results, SearchSettings(("average",))))
    run = space.run_in_use
    space.change(members=["lda"])
    space.change(members=QUICK["members"])
    assert (space.run_in_use, space.study) == (run, run.study)


def test_what_is_made_with_one_classifier_fewer_is_unsaved_and_kept(space):
    ran(space).mark_saved(space.study)
    space.change(members=["lda"])
    assert space.shows_unsaved_study
    space.record(subgroups={"ward": "lda"})
    space.open_file("other.csv", as_file(frame(seed=1)))
    assert [(run.saved, dict(run.study.extras.subgroups)) for run in space.runs] == [
        (True, {}),
        (False, {"ward": "lda"}),
    ]


def test_the_same_settings_run_again_add_nothing_to_a_saved_run(space):
    ran(space).mark_saved(space.study)
    space.change(seed=1)
    ran(space).record(subgroups={"ward": "lda"})
    space.change(seed=0)
    assert (ran(space).runs.get(1).study.extras.subgroups, space.shows_unsaved_study) == ({}, True)


def test_a_run_is_in_use_only_with_its_own_settings_and_opening_it_says_that_a_training_stopped(visitor):
    assert visitor.upload(frame()).run().open("runs").app.button("run_1_open").label == "In use"
    visitor.space.change(seed=1)
    visitor.space.start("training", "Training", lambda workers, progress: workers.map(time.sleep, SLOW, 999, progress))
    assert visitor.redraw().app.button("run_1_open").label == "Open"
    assert "training on mine.csv was stopped" in visitor.press("run_1_open").text
    assert "was stopped" not in visitor.press("dismiss_stopped").text


def test_undoing_a_threshold_keeps_a_validation_made_since_and_undoing_its_upload_does_not(visitor):
    visitor.upload(frame()).run().upload(frame(seed=3), "new.csv", "predict").finish()
    assert not visitor.press("undo").space.study.extras.validations
    visitor.upload(frame(seed=3), "new.csv", "predict").finish().run(seed=1)
    visitor.open("mistakes").app.selectbox("threshold_mode").select("youden")
    visitor.redraw().open("predict").finish().open("export").press("undo")
    assert [one.name for one in visitor.space.study.extras.validations] == ["new.csv"]


def test_a_training_that_has_just_ended_outlasts_the_next_upload(space):
    space.run()
    assert space.jobs["training"].wait(60)
    with space.choice():
        space.open_file("other.csv", as_file(frame(seed=1)))
    assert ([run.source.name for run in space.runs], space.stopped) == (["mine.csv"], "")


def test_runs_that_differ_only_in_their_outcome_are_named_by_it(space):
    ran(space).apply(Remedy("target", ("outcome" if space.dataset.target == "ward" else "ward",)))
    assert ran(space).runs.names[2].endswith(f"(run 2: {space.dataset.target} in 2 classes)")


def test_typing_on_in_one_box_is_one_step(space):
    for box, text in (("age", "7"), ("weight", "1"), ("weight", "185")):
        with space.choice("Predict", box):
            space.set_entries({box: text})
    space.undo()
    assert space.entries == {"age": "7"}


def test_each_run_returns_with_what_its_pages_showed(space):
    ran(space).set_views({"cells": "Per cent"})
    space.set_entries({"typed": "150"})
    space.open_file("other.csv", as_file(frame(seed=1)))
    assert (ran(space).views, space.entries) == ({}, {})
    space.return_to(1)
    assert (space.views, space.entries) == ({"cells": "Per cent"}, {"typed": "150"})


def test_one_link_after_another_sets_nothing_aside_until_something_is_changed(visitor):
    space = Workspace()
    for sample in ("wdbc", "heart_cleveland"):
        space.follow_link(*linked_study({"sample": sample}))
    assert space.set_aside is None
    space.change(seed=3)
    space.follow_link(*linked_study({"sample": "wdbc"}))
    assert space.set_aside.recipe.seed == 3


def test_a_late_token_never_replaces_work_that_has_begun(visitor, monkeypatch):
    room = visitors._visitors()
    stale, _ = room.admit()
    own, space = room.admit()
    space.open_file("mine.csv", as_file(frame()))
    monkeypatch.setattr(visitors.st, "session_state", {visitors.TOKEN: own})
    visitors.resume(stale, had_work=False)
    assert visitors.workspace().source.name == "mine.csv"


def random_event(chance, space):
    """Something that a visitor can do now, as a function that may be called twice."""
    column, target = chance.choice(["x0", "x1", "x2"]), chance.choice(["outcome", "ward"])
    members, seed = chance.sample(["lda", "logistic", "gaussian_nb"], 2), chance.randrange(2)
    cut = chance.choice([0.3, 0.6])
    events = [
        lambda: space.answer(afterwards=[column]),
        lambda: space.answer(beforehand=[column]),
        lambda: space.apply(Remedy("target", (target,))),
        lambda: space.apply(Remedy("categorical", ("year",))),
        lambda: space.change(members=members),
        lambda: space.change(seed=seed),
        lambda: space.set_views({"repeat": seed or None}),
        lambda: space.set_entries({"typed": column}),
        lambda: space.set_on_runs({"many_sizes": [seed]}),
        lambda: ran(space),
        lambda: ran(space),
    ]
    if space.study:
        events.append(lambda: space.restyle(threshold=Threshold("fixed", cut)))
    if space.runs:
        number = chance.choice([run.number for run in space.runs])
        events += [
            lambda: space.return_to(number),
            lambda: space.remove_run(number),
            lambda: space.rename_run(number, f"run {number}"),
        ]
    return chance.choice(events)


def described(space):
    runs = [(run.number, run.title, run.study.recipe, run.study.dataset.fingerprint) for run in space.runs]
    shown = dict(space.views), dict(space.entries), dict(space.on_runs)
    return space.dataset.choices, space.recipe, space.study and space.study.recipe, runs, shown


@pytest.mark.parametrize("seed", range(3))
def test_twice_is_once_undo_restores_and_no_other_run_changes(space, seed):
    chance = random.Random(seed)
    for _ in range(35):
        event, before, studies = (
            random_event(chance, space),
            space.snapshot,
            {run.number: run.study for run in space.runs},
        )
        last_step, was = list(space._history)[-1:], described(space)
        with space.choice():
            event()
        once = described(space)
        with space.choice():
            event()
        assert described(space) == once
        for run in space.runs:
            assert (
                run.number == before.work.run
                or run.study is studies.get(run.number, run.study)
                or run is space.run_in_use
            )
        if list(space._history)[-1:] != last_step and chance.random() < 0.3:
            space.undo()
            assert described(space) == was


def test_a_refused_choice_changes_nothing(space):
    before = space.snapshot

    def half_done():
        with space.choice():
            space.change(seed=5)
            space.choose(replace(space.source.choices, target="nothing"))

    with pytest.raises(FusionError):
        half_done()
    assert space.snapshot == before


def test_the_largest_run_can_be_saved():
    """Supports, and at most as much again for the splits' rows; the table's cells, and the features."""
    assert min(archive.MOST_BYTES, archive.MOST_UNPACKED) > 2 * planning.MOST_BYTES + 2 * 8 * limits.MAX_CELLS


@pytest.mark.skipif(os.name != "posix", reason="permissions as on Unix")
def test_a_written_file_follows_the_umask_or_the_file_that_it_replaces(tmp_path):
    earlier = os.umask(0o027)
    try:
        write_atomically(path := tmp_path / "study", b"one")
    finally:
        os.umask(earlier)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o664)
    write_atomically(path, b"two")
    assert stat.S_IMODE(path.stat().st_mode) == 0o664


def test_a_forwarded_request_makes_the_server_shared(visitor, monkeypatch):
    monkeypatch.setenv(serving.SHARED, "0")
    serving.note_request({"Host": "localhost"})
    assert not serving.is_shared()
    serving.note_request({"X-Forwarded-For": "10.0.0.7"})
    assert serving.is_shared()

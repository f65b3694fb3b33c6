"""A visitor's work is neither lost nor mixed up."""

import io
import os
import stat
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fusion_core import Choices, FusionError, ReadOptions, Threshold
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
from tests.ui.conftest import TWO_MEMBERS, as_file, finished, ran

SLOW = [0.05] * 999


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
    space.change(**TWO_MEMBERS)
    visitor.press("run_many").finish().app.file_uploader[0].upload("data.csv", as_file(frame(seed=2)))
    (ticked,) = visitor.redraw().space.on_runs["many_tables"]
    assert space.own_tables()[ticked].data == as_file(frame(seed=2))


def test_a_file_without_outcomes_leaves_the_validation_of_its_name(visitor):
    visitor.upload(frame()).run(**TWO_MEMBERS).upload(frame(seed=1), "new.csv", "predict").finish()
    (kept,) = visitor.space.study.extras.validations
    visitor.upload(frame(seed=2).drop(columns="outcome"), "new.csv", "predict").finish().press("forget_new")
    assert visitor.space.study.extras.validations == (kept,)


def test_other_patients_under_the_same_file_name_are_another_validation(visitor):
    visitor.upload(frame()).run(**TWO_MEMBERS)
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
    space.change(members=TWO_MEMBERS["members"])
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


def test_a_training_that_has_just_ended_outlasts_the_next_upload(space):
    space.run()
    assert space.jobs["training"].wait(60)
    with space.choice():
        space.open_file("other.csv", as_file(frame(seed=1)))
    assert ([run.source.name for run in space.runs], space.stopped) == (["mine.csv"], "")


def test_runs_that_differ_only_in_their_outcome_are_named_by_it(space):
    ran(space).apply(Remedy("target", ("outcome" if space.dataset.target == "ward" else "ward",)))
    assert ran(space).runs.names[2].endswith(f"(run 2: {space.dataset.target} in 2 classes)")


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


def test_a_run_is_not_called_in_use_once_its_sample_is_opened_afresh(space):
    space.open_sample("wdbc")
    ran(space).set_views({"cells": "Per cent"})
    assert space.is_open(space.runs.get(1))
    space.open_sample("wdbc")
    space.change(**TWO_MEMBERS)
    assert not space.is_open(space.runs.get(1))
    space.return_to(1)
    assert (space.is_open(space.runs.get(1)), space.views) == (True, {"cells": "Per cent"})

"""A choice lives as long as what it is about, a remedy does what it says, and runs are kept. No page is drawn."""

import io
from dataclasses import replace
from typing import get_args
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from fusion_core import Choices, FusionError, Member, Recipe, Threshold, Validation
from fusion_core.findings import Action, Remedy
from fusion_core.study.storage import study_to_bytes
from fusion_core.tables import ReadOptions
from fusion_core.training import loop
from fusion_core.training.pools import POOLS
from fusion_core.training.preparation import Reduction
from fusion_core.training.workers import IN_PROCESS
from fusion_lab.ui.server import jobs
from fusion_lab.ui.state import links, remedies, runs
from fusion_lab.ui.state.workspace import MANY, Workspace
from tests.made_up import ONCE, frame
from tests.ui.conftest import as_file, finished, ran

PAIR = ["lda", "tree"]


@pytest.fixture
def space(monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "workers", lambda: IN_PROCESS)
    monkeypatch.setenv("FUSION_LAB_CACHE", str(tmp_path))
    space = Workspace()
    space.open_file("mine.csv", as_file(frame().assign(grade=np.tile([1, 2, 3, 2], 20)), sep=";", decimal=","))
    space.change(members=PAIR, validation=ONCE)
    yield space
    space.cancel_jobs()


def test_choices_outlive_another_decimal_mark(space):
    choices = Choices(
        "outcome", "b", {"x0": "ignored"}, {"grade": "categorical"}, {"grade": ("3", "2", "1")}, beforehand=("x1",)
    )
    space.choose(choices)
    space.read_again(ReadOptions(decimal=","))
    assert (space.source.options.decimal, space.dataset.choices) == (",", choices)


def test_a_header_row_stays_with_its_sheet(space):
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        frame().to_excel(writer, sheet_name="Old", index=False, startrow=3)
        frame(seed=1).to_excel(writer, sheet_name="New", index=False)
    space.open_file("a.xlsx", book.getvalue())
    space.read_again(ReadOptions(sheet="Old"))
    space.read_again(ReadOptions(sheet="Old", header_row=4))
    space.choose(Choices(roles={"x0": "ignored"}))
    space.read_again(replace(space.source.options, sheet="New"))
    assert (space.source.title, space.dataset.features.shape) == ("a.xlsx, sheet New", (80, 4))


def test_own_columns_reduction_and_threshold_stay_with_their_table(space):
    members = [Member("lda", columns=("x1", "x2")), Member("knn", {"k": 3})]
    space.change(members=members, reduction=Reduction(2), threshold=Threshold("youden"), seed=5)
    space.open_file("next.csv", as_file(frame(seed=1)))
    assert space.recipe == Recipe(["lda", members[1]], validation=ONCE, seed=5)


def test_a_column_made_a_feature_joins_no_exclusions(space):
    space.choose(Choices(roles={"x3": "ignored"}))
    space.change(members=[Member("lda", columns=("x1", "x2", "grade")), Member("tree", columns=("x0",))])
    space.set_views({"columns_mode_lda": "all_but"})
    space.choose(Choices())
    assert [member.columns for member in space.recipe.members] == [("x1", "x2", "x3", "grade"), ("x0",)]


def test_sources_come_with_a_joined_file_and_go_with_it(space):
    table = frame().assign(patient_id=[f"P{row}" for row in range(80)])
    space.open_file("clinic.csv", as_file(table[["patient_id", "x0", "x1", "outcome"]]))
    space.choose(Choices("outcome", "b"))
    space.join("strangers.csv", as_file(frame(seed=1)[["x2", "x3"]].head(50)))
    assert (space.refused.error != "", space.source.joined) == (True, ())
    space.dismiss_refused()
    space.join("lab.csv", as_file(table[["patient_id", "x2", "x3"]].sample(frac=1, random_state=0)))
    assert (space.recipe.sources, space.recipe.headline_rule) == (("clinic", "lab"), "evidence")
    assert (space.dataset.positive, space.dataset.features["x2"].tolist()) == ("b", pytest.approx(table["x2"].tolist()))
    space.unjoin(space.source.joined[0])
    assert space.recipe == Recipe(PAIR, validation=ONCE)


def test_the_first_repeat_is_on_offer_only_while_the_rest_train(space, monkeypatch):
    seen, run_task = [], loop.run_task
    monkeypatch.setattr(loop, "run_task", lambda task: seen.append(space.provisional) or run_task(task))
    ran(space, validation=Validation(repeats=2))
    assert (seen[0], len(seen[-1].results.evaluation.repeats), space.provisional) == (None, 1, None)


def test_a_threshold_does_not_pass_to_another_event(space):
    space.choose(Choices("outcome", "a"))
    space.change(threshold=Threshold("fixed", 0.2))
    space.choose(Choices("outcome", "a", {"x0": "ignored"}))
    assert space.recipe.threshold == Threshold("fixed", 0.2)
    space.choose(Choices("outcome", "b"))
    assert space.recipe.threshold == Threshold()


def test_a_file_that_cannot_be_studied_waits_until_its_outcome_is_chosen(space):
    before = space.dataset
    space.open_file("odd.csv", as_file(frame().rename(columns={"outcome": "kind"}).assign(outcome="alive")))
    assert (space.dataset, space.refused.name) == (before, "odd.csv")
    space.apply(Remedy("target", ("x0",)), refused=True)
    assert (space.dataset, "x0" in space.refused.error) == (before, True)
    space.apply(Remedy("target", ("kind",)), refused=True)
    assert (space.dataset.target, space.source.name, space.refused) == ("kind", "odd.csv", None)


@pytest.mark.parametrize(
    ("remedy", "holds"),
    [
        (Remedy("exclude", ("x0", "x1")), lambda space: list(space.dataset.features) == ["x2", "x3", "grade"]),
        (Remedy("afterwards", ("x0",)), lambda space: space.dataset.columns[0].reason == "afterwards"),
        (Remedy("positive", values=("b",)), lambda space: space.dataset.classes == ("b", "a")),
        (Remedy("categorical", ("grade",)), lambda space: space.dataset.features["grade"].dtype == "category"),
        (Remedy("missing", ("grade",), ("3",)), lambda space: space.dataset.features["grade"].isna().sum() == 20),
        (Remedy("against", ("x2",)), lambda space: space.dataset.against.name == "x2"),
        (Remedy("centre", ("grade",)), lambda space: space.dataset.centres.nunique() == 3),
        (Remedy("validation", values=("holdout",)), lambda space: space.recipe.validation.scheme == "holdout"),
    ],
    ids=lambda one: getattr(one, "action", ""),
)
def test_a_remedy_does_what_it_says(space, remedy, holds):
    space.choose(Choices("outcome", "a"))
    assert space.can_apply(remedy)
    space.apply(remedy)
    assert holds(space)


def test_every_remedy_has_a_button_or_a_page():
    whole = [Remedy(action, ("c",), ("1", "2")) for action in get_args(Action)]
    assert [one.action for one in whole if not (remedies.button_label(one) or remedies.page_of(one))] == ["scheduler"]
    assert remedies.button_label(Remedy("time", ("months",))) is None


def test_run_trains_a_study_from_other_libraries_again(space, fitted):
    study = ran(space).study
    old = replace(study, training=replace(study.training, versions={**study.training.versions, "numpy": "1.0"}))
    other = Workspace()
    other.open_file("old.fusion", study_to_bytes(old))
    assert other.up_to_date
    fitted.clear()
    assert ran(other).study.training.versions == study.training.versions
    assert set(fitted) == set(PAIR)


def test_runs_are_kept_named_apart_and_returned_to(space):
    first = ran(space).study
    ran(space, seed=1)
    ran(space, members=["lda"])
    space.restyle(threshold=Threshold("fixed", 0.3))
    one, two, three = space.runs
    assert len(set(space.runs.names.values())) == 3
    assert (two.study.recipe.names, three.study.recipe.threshold.value) == (tuple(PAIR), 0.3)
    space.rename_run(one.number, " Chapter  2 ")
    with pytest.raises(FusionError, match='Another run is called "Chapter 2"'):
        space.rename_run(two.number, "Chapter 2")
    space.open_sample("golub")
    space.return_to(one.number)
    assert (space.study, space.up_to_date, space.on_show()) == (first, True, "Your study: Chapter 2")
    space.remove_run(one.number)
    assert (space.study, list(space.runs)) == (None, [two, three])


def test_past_the_limit_the_oldest_run_goes_and_is_named(space, monkeypatch):
    (oldest,) = ran(space).runs
    one = space.runs.nbytes
    monkeypatch.setattr(runs, "MOST_RUN_BYTES", 2 * ran(space, seed=1).runs.nbytes - one - 1)
    assert [run.study.recipe.seed for run in ran(space, seed=2).runs] == [1, 2]
    assert space.runs.dropped == (oldest.study.name,)


def test_one_run_that_fails_does_not_stop_the_rest(space):
    space.add_to_runs("other.csv", as_file(frame(seed=1)))
    space.run_many(list(space.own_tables().values()), ["grouped", "holdout"])
    space.open_sample("golub")
    assert finished(space).jobs[MANY].result
    assert sorted(run.study.dataset.table.name for run in space.runs) == ["mine.csv", "other.csv"]
    assert ["was not run" in failure for failure in space.batch.failures] == [True, True]


def test_a_table_that_no_scheme_suits_is_reported_once(space):
    space.add_to_runs("tiny.csv", as_file(frame(counts=(2, 9))))
    space.run_many([one for one in space.own_tables().values() if one.name == "tiny.csv"], ["stratified", "holdout"])
    (failure,) = finished(space).batch.failures
    assert failure.startswith("tiny.csv, by 2 schemes, was not run. The class")


def test_a_link_gives_back_its_recipe_or_there_is_none():
    recipe = Recipe(PAIR, ["average", "product"], "product", validation=Validation("holdout", repeats=2), seed=3)
    assert links.linked_study(dict(parse_qsl(links.link_to("golub", recipe)))) == ("golub", recipe)
    assert links.link_to("golub", Recipe(POOLS["thesis"].members)) == "sample=golub&members=thesis"
    assert links.link_to("golub", Recipe()) == "sample=golub"
    assert links.link_to("golub", Recipe([Member("knn", {"k": 3})])) == ""


@pytest.mark.parametrize("wrong", [{"members": "knm"}, {"rules": "mean"}, {"folds": "-1"}, {"seed": "9" * 5000}])
def test_a_wrong_link_is_refused_by_name(wrong):
    with pytest.raises(FusionError, match=next(iter(wrong.values()))[:10]):
        links.linked_study({"sample": "wdbc", **wrong})

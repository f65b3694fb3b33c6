"""The Runs page."""

import threading
from dataclasses import replace

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_lab.ui.state import batch
from tests.made_up import frame


def with_tables(visitor, count):
    visitor.space.change(members=["lda", "tree"], rules=["average", "minimum"], headline="average")
    for seed in range(count):
        visitor.upload(frame(seed=seed), f"t{seed}.csv", "runs")
    return visitor


def test_many_runs_give_one_table_that_can_be_worked_out_by_hand(visitor):
    with_tables(visitor, 3).app.button_group("many_schemes").select("holdout")
    visitor.redraw().press("run_many").finish().app.selectbox("ranked_by").select("brier")
    shown = visitor.redraw().app.dataframe[0].value.set_index(("", "Model"))
    runs = list(visitor.space.runs)
    assert list(shown.columns[4:]) == [
        (f"Brier score in t{seed}.csv", scheme) for seed in range(3) for scheme in ("Stratified k-fold", "Hold-out")
    ]
    assert shown.loc["Average"].iloc[4:].tolist() == [run.study.results.table.at["average", "brier"] for run in runs]
    means = shown.iloc[:, 4:].to_numpy().reshape(-1, 3, 2).mean(axis=2).round(10)
    assert np.allclose(shown["", "Mean rank"], rankdata(means, axis=0).mean(axis=1))
    assert f"χ² is {friedmanchisquare(*means).statistic:.2f}" in visitor.text
    assert "6 runs count as 3 tables" in visitor.text
    assert "little power" in visitor.text

    visitor.app.checkbox("run_1_ranked").uncheck()
    visitor.redraw().app.text_input("run_2_name").set_value("Chapter 2")
    shown = visitor.redraw().press("run_3_remove").app.dataframe[0].value
    assert [name for _, name in shown.columns[5:]] == ["Chapter 2", "Hold-out", "Stratified k-fold", "Hold-out"]
    assert "Your study: Chapter 2" in visitor.press("run_2_open").text

    other = type(visitor)()
    for run in runs[:2]:
        other.upload(study_to_bytes(run.study), "saved.fusion", "runs")
    assert "too few for a test" in other.text


def test_a_fault_in_one_run_spares_the_rest_and_cancel_keeps_those_that_ended(visitor, monkeypatch):
    reached, held, train = threading.Event(), threading.Event(), batch.train

    def faulty(dataset, *more):
        if dataset.table.name == "t0.csv":
            raise MemoryError
        if dataset.table.name == "t2.csv":
            reached.set()
            held.wait(60)
        return train(dataset, *more)

    monkeypatch.setattr(batch, "train", faulty)
    with_tables(visitor, 3).press("run_many")
    assert reached.wait(60)
    text = visitor.redraw().press("cancel_many").redraw().text
    held.set()
    assert "t0.csv, by stratified 5-fold cross-validation, was not run" in text
    assert "Cancelled after 1 of 3 runs" in text
    assert [run.source.name for run in visitor.space.runs] == ["t1.csv"]


def test_a_run_s_own_name_is_saved_with_it(visitor):
    space = visitor.upload(frame()).run().space

    def saved():
        return study_to_bytes(replace(space.study, views=space.runs.views_to_save(space.study, space.views)))

    space.rename_run(space.work.run, "Chapter 2")
    file = saved()
    space.remove_run(space.work.run)
    assert "Your study: Chapter 2" in visitor.upload(file, "saved.fusion").open("compare").text
    space.rename_run(space.work.run, "")
    assert "run_name" not in study_from_bytes(saved()).views

    space.remove_run(space.work.run)
    visitor.upload(frame(seed=1), "other.csv").run()
    space.rename_run(space.work.run, "Chapter 2")
    space.add_to_runs("saved.fusion", file)
    assert list(space.runs.names.values()) == ["Chapter 2", "Chapter 2 (run 4)"]


def test_a_guessed_outcome_and_a_replaced_file_are_not_ranked_in_silence(visitor):
    clear = frame(seed=5).replace({"outcome": {"a": "yes", "b": "no"}}).rename(columns={"outcome": "relapse"})
    with_tables(visitor, 1).upload(clear, "t1.csv", "runs")
    assert 'To predict: "outcome" in t0.csv, "relapse" in t1.csv' in visitor.text
    assert "is a guess in t0.csv." in visitor.press("run_many").finish().text
    assert "Files of one name" not in visitor.text
    assert "Files of one name" in visitor.upload(frame(seed=6), "t0.csv", "runs").press("run_many").finish().text

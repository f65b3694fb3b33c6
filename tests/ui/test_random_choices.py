"""What holds after any sequence of choices."""

import random
from contextlib import nullcontext

import pandas as pd
import pytest

from fusion_core import Threshold
from fusion_core.findings import Remedy
from tests.made_up import frame
from tests.ui.conftest import as_file, ran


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


def held_by(run):
    """A run's table, and the analyses made from it."""
    study = run.study
    return (study.dataset.table.name, study.dataset.fingerprint), {*study.extras.subgroups, *study.extras.importance}


@pytest.mark.parametrize("seed", range(12))
def test_no_run_changes_its_table_or_loses_an_analysis_and_opening_things_changes_none(space, seed):
    chance = random.Random(seed)
    files = {"mine.csv": space.source.data, "copy.csv": space.source.data, "other.csv": as_file(frame(seed=1))}
    opening = [
        lambda: space.open_file(*chance.choice(list(files.items()))),
        lambda: space.return_to(chance.randint(1, 3)),
    ]
    choices = [
        *opening,
        lambda: space.change(members=chance.choice([["lda"], ["lda", "logistic"]])),
        lambda: space.change(seed=chance.randrange(2)),
        lambda: space.change(threshold=Threshold("fixed", chance.random())),
        lambda: space.set_entries({"typed": chance.random()}),
    ]
    others = [
        space.undo,
        lambda: ran(space),
        lambda: space.up_to_date and space.record(subgroups={"x0": "lda"}),
        lambda: space.up_to_date and space.record(importance={"lda": pd.DataFrame()}),
    ]
    for _ in range(40):
        event, before = chance.choice([*choices, *others, *others]), space.runs
        with space.choice() if event in choices else nullcontext():
            event()
        for run in before:
            (table, analyses), (table_now, analyses_now) = held_by(run), held_by(space.runs.get(run.number))
            assert (table_now, analyses_now >= analyses) == (table, True)
            assert event not in opening or space.runs.get(run.number) == run
        assert space.run_in_use is None or space.run_in_use.study is space.study

from dataclasses import replace

import numpy as np
import pytest

from fusion_core import (
    Choices,
    Predictor,
    Recipe,
    SearchSettings,
    Study,
    Threshold,
    Validation,
    column_importance,
    load_dataset,
    search,
)
from tests.made_up import BY_FIVE_YEARS, HOSTILE, HOSTILE_CLASSES, ONCE, QUICK, dataset, followed, hostile


@pytest.fixture(scope="session")
def hostile_file(tmp_path_factory):
    hostile().to_csv(path := tmp_path_factory.mktemp("hostile") / "it's & {this}.csv", index=False)
    return path


@pytest.fixture(scope="session")
def hostile_study(hostile_file):
    dataset = load_dataset(hostile_file, Choices(HOSTILE[-1], HOSTILE_CLASSES[0]))
    return Study.run(dataset, Recipe(QUICK, validation=Validation(repeats=2)))


@pytest.fixture(scope="session")
def plain_study():
    return Study.run(dataset(), Recipe(["lda", "tree"], validation=ONCE))


@pytest.fixture(scope="session")
def full_folder(tmp_path_factory):
    """A cohort and an outside one, each with follow-up, hospitals and an index that a few patients lack."""
    folder = tmp_path_factory.mktemp("full")
    for name, seed in (("cohort.csv", 0), ("outside.csv", 1)):
        table, random = followed(180, seed), np.random.default_rng(seed + 9)
        table["index"] = (table["x0"] + random.normal(size=180)).round(1).mask(table.index % 30 == 0)
        table["hospital"] = random.choice(["North", "South", "West"], 180)
        table["sex"] = random.choice(["f", "m"], 180)
        table.to_csv(folder / name, index=False)
    return folder


@pytest.fixture(scope="session")
def full_study(full_folder):
    """A study from which everything has been made."""
    choices = replace(BY_FIVE_YEARS, centre="hospital", against="index", roles={"x3": "ignored"})
    recipe = Recipe(["logistic", "lda"], ["blend", "average"], None, False, Validation("centres"))
    study = Study.run(load_dataset(full_folder / "cohort.csv", choices), recipe)
    found = search(study.results, SearchSettings(("average", "product"), size=2))
    fusions = [(found.best.rule, found.best.members)]
    study = study.with_extras(search=found).with_recipe(replace(recipe, fusions=fusions, threshold=Threshold("youden")))
    return study.with_extras(
        validation=Predictor.fit(study).validate(full_folder / "outside.csv"),
        subgroups={"sex": "blend"},
        scores=("index", "x1"),
        importance={"lda": column_importance(study, "lda")},
    )

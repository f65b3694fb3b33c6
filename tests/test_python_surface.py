"""What a scikit-learn user expects of the package's public names."""

import ast
import pickle
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fusion_core
from fusion_core import Predictor, Recipe, Study, Validation
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from tests.made_up import ONCE, QUICK, dataset, frame, supports_of

PACKAGE = Path(fusion_core.__file__).parent


@pytest.fixture(scope="module")
def study():
    return Study.run(dataset(), Recipe(QUICK, validation=ONCE, seed=3))


def test_type_checkers_see_exactly_the_public_names():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text("utf-8")).body
    homes = {alias.asname: line.module for line in stub if isinstance(line, ast.ImportFrom) for alias in line.names}
    assert (PACKAGE / "py.typed").exists()
    assert not any(isinstance(line, ast.FunctionDef) for line in stub)  # a __getattr__ would let any name pass
    assert sorted(homes) == fusion_core.__all__
    for name, home in homes.items():
        assert getattr(import_module(f"fusion_core.{home}"), name) is getattr(fusion_core, name)
        assert getattr(fusion_core, name).__doc__


def test_a_study_pickles_after_use_and_has_a_short_repr(study):
    table, text, predictor = study.results.table, study.verdict.text, Predictor.fit(study)
    copy = pickle.loads(pickle.dumps(study))
    pd.testing.assert_frame_equal(copy.results.class_table(0), study.results.class_table(0))
    assert (copy.verdict.text, copy.results.table.shape) == (text, table.shape)
    assert pickle.loads(pickle.dumps(predictor)).score(frame()).risks == pytest.approx(predictor.score(frame()).risks)
    assert max(len(repr(one)) for one in (study, study.dataset, study.results, predictor)) < 600


def test_numpy_integers_are_seeds_and_counts(study):
    other = Study.run(dataset(), Recipe(QUICK, validation=Validation(repeats=np.int64(1)), seed=np.int32(3)))
    assert np.array_equal(supports_of(study_from_bytes(study_to_bytes(other))), supports_of(study))


def test_an_ordered_categorical_keeps_its_order():
    grades = pd.cut(frame()["x0"], 3, labels=["slight", "plain", "grave"])
    column = dataset(frame().assign(x0=grades)).features["x0"]
    assert (column.cat.ordered, column.cat.categories.tolist()) == (True, ["slight", "plain", "grave"])

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fusion_core import FusionError, Predictor, ReadOptions, Recipe, Study, as_members, compare_scores, load_dataset
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.tables import inspect
from tests.made_up import ONCE

PROGRAMS = ["prog_a", "prog_b"]


@pytest.fixture(scope="module")
def whole():
    return load_dataset(Path(__file__).with_name("two_programs.csv"))


@pytest.fixture(scope="module")
def study(whole):
    return Study.run(*as_members(whole, PROGRAMS, Recipe(validation=ONCE)))


@pytest.fixture(scope="module")
def predictor(study):
    return Predictor.fit(study)


def test_it_reopens_with_every_row_and_column(whole, study):
    opened = study_from_bytes(study_to_bytes(study))
    assert (inspect(opened.dataset)["rows"], inspect(opened.dataset)["rows_read"]) == (130, 150)
    assert opened.whole.fingerprint == whole.fingerprint
    assert compare_scores(opened.whole, ["ca125"]).table["auc"].item() == pytest.approx(0.791, abs=5e-4)
    pd.testing.assert_frame_equal(opened.results.table, study.results.table)
    for dataset in (opened.whole, opened.dataset):
        assert opened.covers(*as_members(dataset, PROGRAMS, opened.recipe))


def test_a_blank_score_is_silent(predictor):
    new = pd.DataFrame({"prog_a": [0.9, np.nan, np.nan], "prog_b": [0.7, 0.2, np.nan]})
    share = predictor.study.dataset.cohort.shares[0]
    assert predictor.score(new, "average").risks[:, 0] == pytest.approx([0.8, 0.2, share])
    for key in predictor.study.results.scored:
        assert np.isfinite(predictor.score(new, key).risks).all()


def test_scores_beyond_1_are_refused_or_read_as_percentages(predictor):
    new = pd.DataFrame({"prog_a": [12], "prog_b": [8]})
    with pytest.raises(FusionError, match="from 0 to 1") as refusal:
        predictor.score(new)
    (remedy,) = refusal.value.remedies
    assert remedy.action == "percentages"
    rows = predictor.read(new, ReadOptions(percentages=remedy.columns))
    assert predictor.score(rows, "average").risks[0, 0] == pytest.approx(0.1)


def test_a_column_of_percentages_is_not_fused(whole):
    with pytest.raises(FusionError, match="percentages") as refusal:
        as_members(whole, ["prog_a", "age"], Recipe())
    assert refusal.value.remedies[0].columns == ("age",)

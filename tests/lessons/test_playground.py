import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.fusion.working import short
from fusion_core.tables import Choices, make_dataset, table_from_frame
from fusion_lab.lessons.shared import datasets
from fusion_lab.lessons.shared.notation import decimals
from fusion_lab.lessons.shared.plane import MOST_ADDED, read_spots, write_spots


def dataset(rows, classes="ab", roles=None, **columns):
    random = np.random.default_rng(0)
    values = {"u": random.normal(size=rows), "v": random.normal(size=rows), "y": np.resize(list(classes), rows)}
    return make_dataset(table_from_frame(pd.DataFrame(values | columns)), Choices("y", roles=roles or {}))


@pytest.mark.parametrize("shape", datasets.SHAPES)
def test_toy_rows_are_balanced_and_stay_in_the_picture(shape):
    plane = datasets.toy(shape, 60, 2.0, 3)
    assert np.bincount(plane.train_labels).tolist() == [30, 30]
    assert np.bincount(plane.test_labels).tolist() == [100, 100]
    for points in (plane.train, plane.test):
        assert ((points >= 0) & (points <= 10)).all()


def test_xor_without_noise_is_the_exclusive_or_of_the_halves():
    plane = datasets.toy("XOR", 80, 0.0, 1)
    assert ((plane.train[:, 0] > 5) ^ (plane.train[:, 1] > 5)).tolist() == (plane.train_labels == 1).tolist()


def test_irises_keep_their_species():
    plane = datasets.iris("Petal length", "Sepal width", 4, 1)
    points, labels = np.vstack([plane.train, plane.test]), np.append(plane.train_labels, plane.test_labels)
    means = {name: points[labels == k, 0].mean().round(3) for k, name in enumerate(plane.classes)}
    assert means == {"setosa": 1.462, "versicolor": 4.26, "virginica": 5.552}
    assert datasets.iris("Petal length", "Sepal width", 2, 1).classes == ("versicolor", "virginica")


def test_added_points_train_and_never_test():
    plain = datasets.toy("Moons", 20, 0.9, 1)
    plane = plain.with_spots("B20.35_C50.50_A101.5_junk_A100.0")
    assert plane.train[20:].tolist() == [[2, 3.5], [10, 0]]
    assert plane.train_labels[20:].tolist() == [1, 0]
    assert plane.test is plain.test
    assert plane.digest != plain.digest


def test_added_points_are_limited():
    assert len(read_spots("_".join(["A1.1"] * 500))) == MOST_ADDED
    assert read_spots(write_spots([(3, 0, 100), (0, 7, 8)])) == [(3, 0, 100), (0, 7, 8)]


@pytest.mark.parametrize("scale", [1e-5, 1, 1e7])
def test_a_click_lands_where_it_was_made_in_any_unit(scale):
    plane = datasets.from_table(dataset(40, u=2000 * scale + scale * np.linspace(0, 1, 40) ** 2), "u", "v", 4, 1)
    spots = np.array([(across, 100 - across) for across in range(101)])
    low, high = plane.limits.T
    assert 100 * (plane.at(spots) - low) / (high - low) == pytest.approx(spots, abs=0.1)


def test_what_is_left_out_of_a_table_is_said():
    gaps = np.where(np.arange(1200) < 12, np.nan, np.random.default_rng(1).normal(size=1200))
    plane = datasets.from_table(dataset(1200, "abcdef", u=gaps), "u", "v", 4, 1)
    assert plane.private
    assert len(plane.train) + len(plane.test) == 300
    assert plane.remark == (
        "Rows with a missing value are left out (12). Only 4 of the 6 classes are shown. "
        "300 of 792 rows were drawn at random."
    )


def test_a_patient_is_on_one_side_only():
    patient = np.arange(90) // 3
    table = dataset(90, "aaabbb", {"patient": "group"}, patient=patient, u=patient + np.linspace(0, 0.4, 90))
    plane = datasets.from_table(table, "u", "v", 4, 1)
    assert len(plane.test) == 30
    assert not set(plane.train[:, 0].astype(int)) & set(plane.test[:, 0].astype(int))


def test_a_censored_row_is_not_drawn_as_a_survivor():
    random, row = np.random.default_rng(0), np.arange(120)
    columns = {"u": random.normal(size=120), "v": random.normal(size=120), "died": np.where(row % 3, "no", "yes")}
    table = table_from_frame(pd.DataFrame(columns | {"years": np.where(row % 3 == 2, 9, 1) + row / 200}))
    plane = datasets.from_table(
        make_dataset(table, Choices("died", time="years", horizon=5, events=("yes",))), "u", "v", 2, 1
    )
    assert np.bincount(np.append(plane.train_labels, plane.test_labels)).tolist() == [40, 40]
    assert "unknown are left out (40)" in plane.remark


def test_too_few_complete_rows_are_refused():
    table = dataset(40, u=np.where(np.arange(40) < 31, np.nan, np.linspace(0, 1, 40) ** 2), roles={"u": "feature"})
    with pytest.raises(FusionError, match="Too few rows have both"):
        datasets.from_table(table, "u", "v", 4, 1)


def test_the_first_picture_avoids_a_source_that_most_rows_lack_and_a_column_of_few_values():
    random = np.random.default_rng(1)
    columns = {"u": np.where(np.arange(60) < 15, random.normal(size=60), np.nan), "v": random.integers(0, 4, 60)}
    table = dataset(60, roles={"u": "feature"}, age=random.normal(size=60), bmi=random.normal(size=60), **columns)
    assert datasets.numeric_features(table) == ["u", "v", "age", "bmi"]
    assert datasets.first_pair(table) == ["age", "bmi"]


def test_small_measurements_are_not_shown_as_zero():
    assert short(0.00001234) == "0.00001234"
    assert short(-0.0) == "0"
    columns = {7: [0.0000213, 0.0000307], 0: [157807.0, 90210.4], 1: [1e9, 1e9 + 20.5], 2: [5.25, 6.0]}
    assert [decimals(pd.Series(values)) for values in columns.values()] == list(columns)
    assert decimals(pd.Series([0.00002, 0.00003])) == 5
    assert decimals(pd.Series([0.0, 0.0])) == 0

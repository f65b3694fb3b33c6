"""The tables that describe a dataset."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from fusion_core import tables
from fusion_core.findings import FusionError

SMALL = "x,colour,y\n1.5,red,1\n2.5,red,1\n6.5,blue,1\n,red,0\n4.5,,0\n5.5,blue,0\n99,red,\n"


def test_inspect_counts_the_rows_in_use(prepare):
    assert tables.inspect(prepare(SMALL))["columns"] == [
        {"name": "x", "role": "feature", "kind": "numeric", "missing": 1, "mean": 4.1},
        {"name": "colour", "role": "feature", "kind": "categorical", "missing": 1, "mean": None},
        {"name": "y", "role": "target", "kind": "categorical", "missing": 0, "mean": None},
    ]


def test_column_overview(prepare):
    assert tables.column_overview(prepare(SMALL))["examples"].tolist() == ["1.5, 2.5, 6.5", "red, blue", "1, 0"]


def test_characteristics(prepare):
    table = tables.characteristics(prepare(SMALL))
    assert list(table.columns) == ["Characteristic", "Level", "All (n = 6)", "1 (n = 3)", "0 (n = 3)", "Missing"]
    assert table.to_numpy().tolist() == [
        ["x", "median [IQR]", "4.5 [2.5, 5.5]", "2.5 [2, 4.5]", "5 [4.75, 5.25]", "1"],
        ["colour", "blue", "2 (40.0%)", "1 (33.3%)", "1 (50.0%)", "1"],
        ["colour", "red", "3 (60.0%)", "2 (66.7%)", "1 (50.0%)", ""],
    ]


@pytest.mark.parametrize("column", ["creatinine", "smoking", "id"])
def test_feature_by_class_counts_every_row_once(prepare, clinic, column):
    clinic.loc[0, "creatinine"] = None
    dataset = prepare(clinic.assign(id=[f"P{i}" for i in range(60)]))
    counts = tables.feature_by_class(dataset, column)
    assert counts.groupby("class")["count"].sum().to_dict() == dataset.counts
    np.testing.assert_allclose(counts.groupby("class")["share"].sum(), 1)
    assert counts["level"].nunique() <= 22


def test_subgroups_of_an_ignored_measurement(prepare):
    frame = pd.DataFrame({"age": [*range(21, 41), None], "y": [0, 1, 0] * 7})
    labels = tables.subgroups(prepare(frame, roles={"age": "ignored"}), "Age")
    assert labels.tolist() == [*np.repeat(["21 to 25", "> 25 to 30", "> 30 to 35", "> 35 to 40"], 5), "missing"]


def test_the_map_is_a_principal_component_analysis(prepare, clinic):
    frame = clinic[["age", "creatinine", "outcome"]].assign(z=clinic["age"] ** 2 % 97 + clinic["age"])
    dataset = prepare(frame)
    points, explained = tables.row_map(dataset)
    np.testing.assert_allclose(explained, PCA(2).fit(scale(dataset.features)).explained_variance_ratio_)
    assert points["class"].tolist() == frame["outcome"].tolist()
    assert len(tables.row_map(dataset, max_rows=10)[0]) == 10


def test_score_columns(prepare):
    dataset = prepare(SMALL, roles={"x": "ignored"})
    np.testing.assert_array_equal(tables.score_columns(dataset, ["X"])["x"], [1.5, 2.5, 6.5, np.nan, 4.5, 5.5])
    with pytest.raises(FusionError, match='"colour" holds text'):
        tables.score_columns(dataset, ["colour"])

"""The sample tables, and published files in the folder named by FUSION_LAB_TABLES."""

import json
import os
from pathlib import Path

import pytest

from fusion_core.findings import FusionError
from fusion_core.metrics.auc import binary_auc
from fusion_core.tables import Choices, inspect, make_dataset, read_path

ROOT = Path(__file__).parents[2]
OUTSIDE = Path(os.environ.get("FUSION_LAB_TABLES", ROOT))
EXPECTED = OUTSIDE / "wild" / "expected.json"
WILD = json.loads(EXPECTED.read_text("utf-8"))["files"] if EXPECTED.exists() else {}
WITH_TIME_OR_CENTRES = ("breast_german", "breast_rotterdam", "heart_four_centres")
CLEAN = sorted([*ROOT.glob("sample_data/*.csv"), *OUTSIDE.glob("bench/*.csv")])


@pytest.mark.parametrize("path", CLEAN, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_ordinary_table_is_read_without_remark_and_keeps_its_features(path):
    dataset = make_dataset(read_path(path))
    assert dataset.table.findings == ()
    if path.stem in WITH_TIME_OR_CENTRES:
        return
    roles = [column.role for column in dataset.columns]
    assert roles[-1] == "target"
    assert set(roles[1:-1]) == {"feature"}
    assert roles[0] == ("group" if path.stem == "respiratory_visits" else "feature")
    assert (dataset.units is not None) == (path.stem in ("respiratory_visits", "phoneme"))


@pytest.mark.parametrize("name", WILD)
def test_a_published_file(name):
    expected, path = WILD[name], EXPECTED.parent / name
    if "hand_repair" in expected:
        with pytest.raises(FusionError, match="line 99"):
            read_path(path)
        return
    target = None if expected.get("target_is_obvious", True) else expected["target"]
    dataset = make_dataset(read_path(path), Choices(target=target))
    found = inspect(dataset)
    columns = {column["name"]: column for column in found["columns"]}
    assert list(columns) == expected["column_names"]
    assert (found["rows"], found["target"]) == (expected["rows"], expected["target"])
    assert found["classes"] == expected["class_counts"]
    assert expected["positive_class"] in (None, found["positive"])
    assert expected.get("groups", found["groups"]) == found["groups"]
    assert list(dataset.ids.columns) == expected["id_columns"]
    assert set(dataset.features.columns) == {*expected["numeric_columns"], *expected["categorical_columns"]}
    assert {n: c["missing"] for n, c in columns.items() if c["missing"]} == expected["missing_by_column"]
    for column in set(expected["numeric_columns"]) - set(expected["numeric_but_category_codes"]):
        assert columns[column]["kind"] == "numeric"
    for column, levels in expected["category_levels"].items():
        assert set(dataset.features[column].cat.categories) == set(levels)
    for column, mean in expected["check_mean"].items():
        assert columns[column]["mean"] == pytest.approx(mean, abs=1e-6)
    for column in expected["leak_columns"]:
        assert any(column in f.message for f in dataset.findings if f.severity == "serious")


@pytest.mark.skipif(not (OUTSIDE / "real").exists(), reason="needs FUSION_LAB_TABLES")
@pytest.mark.parametrize(
    ("name", "choices", "counts", "risk", "areas"),
    [
        ("melanoma.csv", ("status", "time", 2920), (205, 55, 11), 0.309620, {"thickness": 0.6912, "age": 0.6274}),
        ("mgus2.csv", ("pstat", "ptime", 239.5), (1384, 110, 847), 0.099814, {"age": 0.4188}),
        ("stanford_heart.csv", ("event", "stop", 365), (103, 67, 0), 0.678776, {}),
    ],
)
def test_risks_and_aucs_are_those_of_r(name, choices, counts, risk, areas):
    """The values are from the R packages survival and riskRegression."""
    target, time, horizon = choices
    dataset = make_dataset(read_path(OUTSIDE / "real" / name), Choices(target, "1", time=time, horizon=horizon))
    found = inspect(dataset)
    assert (found["rows"], found["follow_up"]["events"], found["follow_up"]["competing"]) == counts
    assert found["follow_up"]["risk"] == pytest.approx(risk, abs=1e-6)
    for column, area in areas.items():
        scores = dataset.features[column].to_numpy()
        assert binary_auc(scores, dataset.labels == 0, dataset.cohort.weights) == pytest.approx(area, abs=0.003)

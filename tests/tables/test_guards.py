"""What is left out, what is flagged, and what is left alone."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import Remedy


def role(dataset, name):
    return next(column.role for column in dataset.columns if column.name == name)


def test_an_ordinary_table_is_left_alone(prepare, clinic):
    dataset = prepare(clinic)
    assert list(dataset.features.columns) == ["age", "creatinine", "smoking", "site"]
    assert dataset.groups is dataset.units is None
    assert {finding.code for finding in dataset.findings} == {"target", "positive", "few_events"}


def test_a_unique_record_number_is_never_encoded(prepare, said):
    frame = pd.DataFrame({"mrn": [f"M{i * 7919}" for i in range(5000)], "x": np.arange(5000) / 7, "y": [0, 1] * 2500})
    dataset = prepare(frame)
    assert list(dataset.features.columns) == ["x"]
    assert "nearly every row has its own text" in said(dataset, "identifier")
    assert dataset.ids["mrn"].tolist() == frame["mrn"].tolist()


@pytest.mark.parametrize(
    "values",
    [np.arange(60), np.random.default_rng(1).permutation(60) + 1, 10**9 + np.arange(60) ** 4 * 7 + 1],
    ids=["row numbers", "shuffled", "long"],
)
def test_unnamed_identifiers(prepare, clinic, values):
    frame = clinic.assign(v=values)
    assert role(prepare(frame), "v") == "id"
    assert role(prepare(frame, roles={"V": "feature"}), "v") == "feature"


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d%b%Y",
        "%Y%m%d",
        "%Y-%m-%dT%H:%M:%SZ",
        None,
    ],
)
def test_dates_are_left_out(prepare, clinic, said, spelling):
    days = pd.date_range("2021-01-13", periods=60, freq="11D")
    dataset = prepare(
        clinic.assign(v=days.strftime(spelling) if spelling else (days - pd.Timestamp("1899-12-30")).days)
    )
    assert "v" not in dataset.features
    assert '"v"' in said(dataset, "date")
    assert dataset.group_column is None


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([f"seen again after {i} days of fever" for i in range(60)], "free_text"),
        (["x"] * 60, "constant"),
        ([None] * 60, "empty"),
        ([1.5, 2.5, 3.5] + [None] * 57, "nearly_empty"),
    ],
)
def test_columns_with_nothing_to_learn(prepare, clinic, values, code):
    dataset = prepare(clinic.assign(v=values))
    assert role(dataset, "v") == "ignored"
    usable = code not in ("constant", "empty")
    assert [f.remedies for f in dataset.findings if f.code == code] == [(Remedy("include", ("v",)),) * usable]


@pytest.mark.parametrize(
    ("values", "code"), [([1.5, None, None, 2.5, None] * 12, "mostly_empty"), ([3, 5, 8, 99] * 15, "missing_code")]
)
def test_columns_kept_with_a_caution(prepare, clinic, said, values, code):
    dataset = prepare(clinic.assign(v=values))
    assert role(dataset, "v") == "feature"
    assert '"v"' in said(dataset, code)


@pytest.mark.parametrize("copy", [("relapse", "well"), (0, 1), ("x", None)])
def test_a_copy_of_the_outcome_is_left_out(prepare, clinic, copy):
    frame = clinic.assign(v=clinic["outcome"].map(dict(zip(("relapse", "well"), copy, strict=True))))
    for roles, expected in (({}, "ignored"), ({"v": "feature"}, "feature")):
        dataset = prepare(frame, roles=roles)
        assert role(dataset, "v") == expected
        assert [f.code for f in dataset.findings if f.severity == "serious"] == ["outcome_copy"]


def test_a_copy_of_the_outcome_before_merging_is_left_out(prepare, clinic):
    dataset = prepare(clinic.assign(v=clinic["smoking"].str[0]), target="smoking", merge={"former": "current"})
    assert role(dataset, "v") == "ignored"


@pytest.mark.parametrize("kind", ["measurement", "noisy copy", "subtype"])
def test_a_near_give_away_is_kept_and_flagged(prepare, clinic, kind):
    ill, noise = (clinic["outcome"] == "relapse").to_numpy(), np.random.default_rng(1).random(60)
    values = {
        "measurement": noise - 2 * ill,
        "noisy copy": (ill ^ (np.arange(60) == 0)).astype(int),
        "subtype": np.where(ill, np.where(noise > 0.5, "local", "distant"), "none"),
    }
    dataset = prepare(clinic.assign(v=values[kind]))
    assert role(dataset, "v") == "feature"
    assert [f.code for f in dataset.findings if f.severity == "serious"] == ["gives_away"]


def test_give_aways_in_a_wide_table_are_summed_up(prepare, said):
    labels = np.arange(40) % 2
    values = np.random.default_rng(1).normal(size=(40, 300)) + 9 * labels[:, None] * (np.arange(300) < 30)
    dataset = prepare(pd.DataFrame(values.round(2)).add_prefix("g").assign(y=labels))
    assert sum(finding.code == "gives_away" for finding in dataset.findings) == 1
    assert "and 24 more" in said(dataset, "gives_away")


def test_copied_rows_stay_together(prepare, clinic, said):
    frame = clinic.assign(crp=np.random.default_rng(1).random(60))
    dataset = prepare(pd.concat([frame, frame.head(3)]))
    assert dataset.groups is None
    assert len(set(dataset.units)) == 60
    np.testing.assert_array_equal(dataset.units[:3], dataset.units[60:])
    assert "row 62 repeats row 2" in said(dataset, "duplicate_rows")


def test_copies_link_the_patients_that_share_them(prepare, clinic):
    frame = clinic.assign(crp=np.random.default_rng(1).random(60), patient=np.arange(60) // 2)
    dataset = prepare(pd.concat([frame, frame.head(1).assign(patient=29)]))
    assert (len(set(dataset.groups)), len(set(dataset.units))) == (30, 29)


def test_equal_rows_of_a_coarse_table_are_coincidences(prepare, clinic, said):
    dataset = prepare(clinic[["age", "smoking", "site", "outcome"]])
    assert dataset.units is None
    assert "can be chance" in said(dataset, "duplicate_rows")


def test_a_class_of_one_row_is_counted_and_named(prepare, clinic, said):
    clinic.loc[0, "outcome"] = "lost"
    dataset = prepare(clinic)
    assert dataset.counts["lost"] == 1
    assert '"lost" has 1 row' in said(dataset, "small_class")


def test_a_dataset_may_have_no_features(prepare, clinic, said):
    dataset = prepare(clinic[["site", "outcome"]], roles={"site": "ignored"})
    assert dataset.features.shape == (60, 0)
    assert said(dataset, "no_features")


def test_kinds_and_orders(prepare, clinic):
    frame = clinic.assign(code=[10, 2, 1] * 20, gene=["AA", "Aa", "aa", "aa"] * 15, dose=["007", "012", "012"] * 20)
    choices = {
        "kinds": {"code": "categorical", "dose": "numeric"},
        "orders": {"smoking": ("Never", "former", "current")},
    }
    features = prepare(frame, **choices).features
    assert features["code"].dtype == pd.CategoricalDtype(["1", "2", "10"])
    assert features["code"].tolist()[:3] == ["10", "2", "1"]
    assert features["gene"].tolist() == frame["gene"].tolist()
    assert features["dose"].tolist()[:2] == [7, 12]
    assert features["smoking"].dtype == pd.CategoricalDtype(["never", "former", "current"], ordered=True)
    assert features["smoking"].tolist() == frame["smoking"].tolist()


def test_a_measurement_that_is_mostly_a_word_is_pointed_out(prepare, clinic, said):
    frame = pd.concat([clinic] * 2).assign(v=["normal"] * 105 + [f"{i}.5" for i in range(15)])
    assert '15 different numbers with text ("normal")' in said(prepare(frame), "numbers_among_text")


def test_a_duration_is_no_date(prepare, clinic):
    frame = clinic.assign(**{"days since date of surgery": np.random.default_rng(1).integers(1000, 3000, 60)})
    assert role(prepare(frame), "days since date of surgery") == "feature"


def test_three_positives_in_forty_rows_are_named(prepare, clinic, said):
    dataset = prepare(clinic.head(40).assign(outcome=["relapse"] * 3 + ["well"] * 37))
    assert '"relapse" has 3 rows' in said(dataset, "small_class")
    assert "3 rows for 4 features" in said(dataset, "few_events")

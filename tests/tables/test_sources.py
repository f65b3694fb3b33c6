"""Giving columns to sources, by name or by joining files."""

import numpy as np
import pandas as pd
import pytest

from fusion_core import load_dataset
from fusion_core.findings import FusionError
from fusion_core.tables import Choices, join_tables, make_dataset, propose_sources, read_table, source_presence

SOURCES = {"clinic": ("age..sex",), "lab": ("lab:*",), "scan": ("scan:*",)}


@pytest.fixture
def whole():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"{i:03}" for i in range(1, 121)], "age": rng.integers(30, 80, 120)})
    measured = {name: rng.normal(9, 2, 120).round(2) for name in ("lab: crp", "lab: hb", "scan: size", "scan: uptake")}
    return frame.assign(sex=rng.choice(["F", "M"], 120), **measured, died=rng.choice(["yes", "no"], 120))


def joined(whole, change=lambda scan: scan):
    parts = {
        "clinic": whole[["id", "age", "sex", "died"]],
        "lab": whole.filter(regex="^id|lab").sample(frac=1, random_state=1),
        "scan": change(whole.filter(regex="^id|scan")).sample(frac=1, random_state=2),
    }
    first, *others = (read_table(part.to_csv(index=False).encode(), f"{name}.csv") for name, part in parts.items())
    return make_dataset(join_tables(first, others), Choices())


def test_three_shuffled_files_train_as_one_table_with_three_sources(prepare, whole):
    dataset = joined(whole, lambda scan: scan.assign(id=scan["id"].astype(int)))
    assert (dataset.target, list(dataset.sources)) == ("died", list(SOURCES))
    assert dataset.fingerprint == prepare(whole, sources=SOURCES).fingerprint


def test_load_dataset_joins_files_and_data_frames(whole, tmp_path):
    whole.filter(regex="^id|lab")[::-1].to_csv(tmp_path / "lab.csv", index=False)
    others = [tmp_path / "lab.csv", whole.filter(regex="^id|scan")]
    dataset = load_dataset(whole[["id", "age", "sex", "died"]], join=others, on="id")
    assert list(dataset.sources) == ["table", "lab", "table 2"]
    pd.testing.assert_frame_equal(
        dataset.features.reset_index(drop=True), joined(whole).features.reset_index(drop=True)
    )


def test_a_joined_file_is_guarded_like_the_first(whole, said):
    died = whole["died"] == "yes"
    other = whole["died"].mask(whole.index < 9, "no")
    dataset = joined(whole, lambda scan: scan.assign(died=other, why=np.where(died, whole["age"] % 3, np.nan)))
    assert dataset.sources["scan"] == ("scan: size", "scan: uptake")
    assert 'a second "died"' in said(dataset, "second_outcome")
    assert dataset.later_columns == ("why",)


def test_a_patient_who_lacks_a_source_stays_and_a_telling_absence_is_said(whole, said):
    few = joined(whole, lambda scan: scan.head(20))
    assert source_presence(few).sum().to_dict() == {"clinic": 120, "lab": 120, "scan": 20}
    assert said(few, "telling_absence") == said(few, "mostly_empty") == ""
    ordered = joined(whole, lambda scan: scan[(whole["died"] == "yes") | (whole.index % 6 == 0)])
    assert [f.code for f in ordered.findings if f.severity == "serious"] == ["telling_absence"]


def test_prefixes_are_proposed_and_the_other_columns_are_a_source_too(prepare, whole, clinic):
    proposed = propose_sources(prepare(whole.drop(columns="sex")))
    assert proposed == {"lab": ("lab:*",), "scan": ("scan:*",)}
    assert prepare(whole, sources=proposed).sources["other"] == ("age", "sex")
    assert propose_sources(prepare(clinic)) == {}


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ({"a": ("lab*",), "b": ("*hb",)}, '"lab: hb" is in two sources'),
        ({"a": ("ecg*",)}, "No column's name matches"),
        ({"a": ("age..weight",)}, 'no column "weight"'),
        ({" ": ("age",)}, "needs a name"),
    ],
)
def test_sources_that_cannot_be(prepare, whole, sources, cause):
    with pytest.raises(FusionError, match=cause):
        prepare(whole, sources=sources)

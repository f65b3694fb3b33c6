"""New patients."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.tables import new_rows_from_values, read_new_rows

HEADER = "age,creatinine,smoking,site\n"


@pytest.fixture
def dataset(prepare, clinic):
    return prepare(clinic)


def new(source, dataset):
    text = source if isinstance(source, str) else source.to_csv(index=False)
    return read_new_rows(text.encode(), "new.csv", dataset)


def test_the_training_file_gives_the_training_features(dataset, clinic, said):
    rows = new(clinic, dataset)
    pd.testing.assert_frame_equal(rows.features, dataset.features)
    np.testing.assert_array_equal(rows.labels, dataset.labels)
    assert set(rows.warnings) == {""}
    assert "flatter" in said(rows, "seen_rows")


def test_an_unseen_category_is_missing_with_a_warning(dataset):
    rows = new(HEADER + "50,1.0,never,C\n51,1.1,never,A\n", dataset)
    assert rows.features["site"].isna().tolist() == [True, False]
    assert rows.warnings == ('site: "C" was not seen in training and was taken as missing', "")
    assert rows.labels is rows.units is None


def test_one_row_alone_is_read_as_in_a_batch(prepare):
    lines = ["dose;grade;sign;code;y", "1,250;1;+;007;a", "0,5;2a;-;012;b", ";2;-;007;a", "<0,2;2a;+;120;b"]
    dataset = prepare("\n".join(lines + lines[1:] * 3), roles={"sign": "feature"})
    assert dataset.features.shape[1] == 4
    for position, line in enumerate(lines[1:]):
        alone = new(f"{lines[0]}\n{line}", dataset).features
        pd.testing.assert_frame_equal(alone, dataset.features.iloc[[position]].set_axis([2]))


def test_columns_and_categories_are_matched_in_any_order_and_spelling(dataset, said):
    plain = new(HEADER + "50,1.2,never,A\n", dataset)
    other = new("Title\nSITE;ward;Smoking ;Creatinine;Age\na;3;Never;1,2;50\n", dataset)
    pd.testing.assert_frame_equal(other.features.set_axis([2]), plain.features)
    assert other.warnings == ("",)
    assert '"ward"' in said(other, "extra_columns")


def test_an_absent_column_is_refused_with_the_nearest(dataset):
    with pytest.raises(FusionError, match=r'"creatinine" \(the nearest is "creat"\)'):
        new("age,creat,smoking,site\n50,1,never,A\n", dataset)


def test_a_column_that_differs_only_in_case_does_not_stand_in_for_its_twin(prepare, clinic):
    dataset = prepare(clinic.assign(Age=clinic["age"][::-1].to_numpy()))
    with pytest.raises(FusionError, match='"Age"'):
        new(clinic, dataset)


@pytest.mark.parametrize("value", ["88", "0.01"])
def test_another_unit_is_scored_with_a_warning(dataset, said, value):
    rows = new(HEADER + f"50,{value},never,A\n", dataset)
    assert rows.features["creatinine"].tolist() == [float(value)]
    assert f'creatinine: "{value}" is far outside the training range' in rows.warnings[0]
    assert "unit" in said(rows, "out_of_range")


@pytest.mark.parametrize("cell", ["high", "inf", "88 µmol/L"])
def test_unreadable_and_missing_cells_are_named(dataset, cell):
    rows = new(HEADER + f",{cell},never,A\n", dataset)
    assert rows.features[["age", "creatinine"]].isna().all(axis=None)
    assert rows.warnings[0].startswith(f'age: missing; creatinine: "{cell}" is not a number')


def test_a_row_of_words_is_scored_and_not_taken_for_units(dataset):
    assert len(new(HEADER + "old,high,never,A\n50,1,former,B\n51,1,former,B\n", dataset).features) == 3


def test_labels_follow_merges_and_unknown_ones_are_set_aside(prepare, clinic, said):
    dataset = prepare(clinic, target="smoking", merge={"former": "ever", "current": "ever"}, positive="ever")
    rows = new(clinic.head(5).assign(smoking=["Former", "never", "ever", None, "pipe"]), dataset)
    assert rows.labels.tolist() == [0, 1, 0, -1, -1]
    assert '"pipe"' in said(rows, "unknown_class")


def test_identifiers_keep_their_spelling_and_known_patients_are_noticed(prepare, clinic, said):
    dataset = prepare(clinic.assign(patient=np.arange(60) // 2))
    rows = new("patient," + HEADER + "007,50,1,never,A\n0900,51,1,never,A\n0900,52,1,never,A\n", dataset)
    assert rows.ids["patient"].tolist() == ["007", "0900", "0900"]
    assert rows.units.tolist() == [0, 1, 1]
    assert "of row 2 is in the training table" in said(rows, "seen_patients")


def test_headerless_files_go_by_position(prepare, clinic):
    dataset = prepare(clinic.to_csv(index=False, header=False))
    assert new("50,1.2,never,A,well\n", dataset).labels.tolist() == [1]
    rows = new(",1.2,never,A\n", dataset)
    assert rows.features.iloc[0].tolist()[1:] == [1.2, "never", "A"]
    with pytest.raises(FusionError, match="needs the 5 columns"):
        new("50,1.2,never\n", dataset)


def test_a_form_gives_what_a_file_does(dataset):
    typed = new_rows_from_values(
        {"Age": np.int64(50), "creatinine": np.float64(1.125), "smoking": "Never", "site": None}, dataset
    )
    filed = new(HEADER + "50,1.125,never,\n", dataset)
    pd.testing.assert_frame_equal(typed.features.set_axis([2]), filed.features)
    assert typed.warnings == filed.warnings == ("site: missing",)


def test_a_file_with_two_of_three_classes_keeps_the_training_labels(prepare, clinic):
    dataset = prepare(clinic, target="smoking")
    rows = new(clinic.head(2).assign(smoking=["never", "former"]), dataset)
    assert [dataset.classes[label] for label in rows.labels] == ["never", "former"]


def test_a_patient_written_in_the_first_visit_only_keeps_the_visits_together(prepare, clinic):
    dataset = prepare(clinic.assign(patient=np.arange(60) // 2))
    lines = "".join(f"K{i},50,1,never,A\n,51,1,never,A\n" for i in range(4))
    assert new("patient," + HEADER + lines, dataset).units.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]

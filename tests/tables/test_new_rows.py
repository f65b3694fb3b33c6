"""New patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables import ReadOptions, make_dataset, new_rows_from_values, read_new_rows
from fusion_core.tables.new_patients.rows import new_rows_from_frame
from fusion_core.tables.new_patients.scores import check_scores

HEADER = "age,creatinine,smoking,site\n"


@pytest.fixture
def dataset(prepare, clinic):
    return prepare(clinic)


def new(source, dataset, **options):
    text = source if isinstance(source, str) else source.to_csv(index=False)
    return read_new_rows(text.encode(), "new.csv", dataset, ReadOptions(**options))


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


def test_a_data_frame_gives_what_its_file_does_and_keeps_an_empty_row(dataset, clinic):
    pd.testing.assert_frame_equal(
        new_rows_from_frame(clinic.iloc[:, ::-1], dataset).features, dataset.features.set_axis(range(1, 61))
    )
    assert len(new_rows_from_frame(clinic.head(2).reindex([0, 99, 1]), dataset).features) == 3


def typed(dataset, **values):
    return new_rows_from_values({"age": "50", "creatinine": "1.0", "smoking": "never", "site": "A"} | values, dataset)


@pytest.mark.parametrize(
    ("text", "value"), [("4,7", 4.7), ("4.7", 4.7), (" <0,5", 0.5), ("1,125", 1.125), ("1.125", 1.125)]
)
def test_a_form_reads_a_number_as_a_file_does(dataset, text, value):
    assert typed(dataset, creatinine=text).features["creatinine"].item() == value


@pytest.mark.parametrize("text", ["4,7,1", "4 7", "high", "88 µmol/L", "9,500"])
def test_a_form_refuses_what_it_cannot_read(dataset, text):
    with pytest.raises(FusionError, match=f'"{text}".*"creatinine"'):
        typed(dataset, creatinine=text)


def test_a_whole_column_in_another_unit_marks_every_row(export, exports, said):
    dataset, frame = export("units_training.csv"), pd.read_csv(exports / "units_new_crp_tenth.csv")
    rows = new(frame, dataset)
    assert said(rows, "other_unit").startswith('"crp" as a whole is about a tenth of what it was')
    assert all("crp: " in warning for warning in rows.warnings)
    assert not said(new(frame.assign(crp=10 * frame["crp"]), dataset), "other_unit")
    assert '"weight"' in said(new(frame.assign(weight=2.2 * frame["weight"]), dataset), "other_unit")


@pytest.mark.parametrize("size", [5, 10, 40])
def test_samples_of_the_same_patients_are_in_the_same_unit(export, said, size):
    dataset = export("units_training.csv")
    for seed in range(8):
        assert not said(new_rows_from_frame(dataset.features.sample(size, random_state=seed), dataset), "other_unit")


def test_a_negative_value_where_none_was_seen_is_flagged(export, exports, said):
    rows = new(pd.read_csv(exports / "units_new_blank_row.csv").head(1).assign(crp=-1), export("units_training.csv"))
    assert 'crp: "-1" is negative' in rows.warnings[0]
    assert [f.remedies for f in rows.findings if f.code == "negative"] == [(Remedy("missing", ("crp",), ("-1",)),)]


def test_each_answer_carries_its_row_in_the_file(export, exports, said):
    rows = new((exports / "units_new_blank_row.csv").read_text(), export("units_training.csv"))
    assert rows.features.index.tolist() == [2, 3, 4, 6, 7, 8, 9]
    assert "row 5" in said(rows, "blank_rows")


def test_scores_in_percent_are_refused_with_an_offer_and_a_blank_one_is_not(prepare, clinic):
    dataset = prepare(clinic[["outcome"]].assign(a=np.linspace(0.01, 0.9, 60), b=np.linspace(0.8, 0.1, 60)))
    with pytest.raises(FusionError, match='"a" is 12 in row 2') as refusal:
        check_scores(new("a,b\n12,8\n0.5,\n", dataset), ["a", "b"])
    assert refusal.value.remedies == (Remedy("percentages", ("a", "b")),)
    for rows in (new("a,b\n12,8\n0.5,\n", dataset, percentages=("a", "b")), new("a,b\n12%,8%\n0.5%,\n", dataset)):
        check_scores(rows, ["a", "b"])
        np.testing.assert_array_equal(rows.features, [[0.12, 0.08], [0.005, np.nan]])
    with pytest.raises(FusionError, match="is -1") as refusal:
        check_scores(new("a,b\n12,-1\n", dataset), ["a", "b"])
    assert not refusal.value.remedies


def test_a_studys_percentages_apply_to_files_and_not_to_its_form(read, clinic):
    dataset = make_dataset(read(clinic, percentages=("age",)))
    assert new(HEADER + "50,1,never,A\n", dataset).features["age"].item() == 0.5
    assert typed(dataset, age="0.5").features["age"].item() == 0.5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("codes_castor.csv", {}),
        ("codes_other.csv", {"missing": ("999", "age=-1", "smoker=7")}),
        ("not_detected.csv", {}),
        ("registry_export.csv", {}),
        ("blood_pressure.csv", {}),
        ("hash_header.txt", {}),
        ("survey_three_headers.csv", {}),
        ("scale_with_end_labels.sav", {}),
        ("genes_in_rows.csv", {"transpose": True}),
        ("series_matrix.txt", {"transpose": True}),
    ],
)
def test_new_patients_are_read_as_the_study_was(export, exports, name, options):
    dataset = export(name, **options)
    rows = read_new_rows((exports / name).read_bytes(), name, dataset)
    pd.testing.assert_frame_equal(rows.features, dataset.features)
    np.testing.assert_array_equal(rows.labels, dataset.labels)


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("codes_castor.csv", "age,marker,hb\n60,5,-9999", np.nan),
        ("not_detected.csv", "age,marker,viral_load\n60,5,undetectable", 0),
        ("registry_export.csv", "marker,size_mm,age\n5,013,85+ years", 85),
        ("blood_pressure.csv", "age,marker,BP\n60,5,120 / 80", 80),
        ("blood_pressure.csv", "age,marker,bp\n60,5,120", np.nan),
        ("scale_with_end_labels.sav", "age,marker,pain,cigarettes\n60,5,3,Non-smoker", 0),
    ],
)
def test_one_new_patient_in_another_spelling(export, name, line, expected):
    features = new(line, export(name)).features
    np.testing.assert_equal(features["age" if "registry" in name else features.columns[-1]].item(), expected)


def test_a_study_that_read_a_word_as_missing_or_a_code_as_a_number_goes_on_doing_so(export):
    table = export("not_detected.csv").table
    then = make_dataset(replace(table, frame=table.frame.replace({"viral_load": 0}, np.nan)))
    assert new("age,marker,viral_load\n60,5,Not detected", then).features["viral_load"].isna().all()
    then = export("codes_castor.csv", missing=("hb=",))
    then = replace(then, table=replace(then.table, options=ReadOptions()))
    assert new("age,marker,hb\n60,5,-99", then).features["hb"].item() == -99


@pytest.mark.parametrize(("questions", "grades", "rows"), [(2, 2, 3000), (12, 4, 400)])
def test_questionnaires_that_agree_by_chance_are_not_called_copies(prepare, questions, grades, rows):
    rng = np.random.default_rng(0)

    def answered(count):
        level = rng.normal(size=(count, 1)) + rng.normal(size=(count, questions))
        frame = pd.DataFrame(np.floor(grades / (1 + np.exp(-1.5 * level)))).add_prefix("question ")
        return frame.assign(age=rng.integers(40, 80, count), outcome=rng.choice(["yes", "no"], count))

    dataset = prepare(own := answered(rows))
    assert not {"seen_rows", "repeated_patients"} & {finding.code for finding in new(answered(1500), dataset).findings}
    assert "seen_rows" in [finding.code for finding in new(own, dataset).findings]

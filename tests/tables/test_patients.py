"""Finding the rows that belong to one patient."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.tables import Choices, inspect, make_dataset

LABELS = {
    "serial": np.arange(1, 41),
    "scattered": np.random.default_rng(2).choice(900, 40, replace=False) + 100,
    "long": np.random.default_rng(2).choice(9 * 10**6, 40, replace=False) + 10**6,
    "padded": np.array([f"{i:03}" for i in range(40)]),
    "text": np.array([f"K-{i}" for i in range(40)]),
}


def visits(name, labels, sizes=3, alike=True):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), sizes)
    values = alike * rng.normal(size=(40, 4))[patient] + rng.normal(0, 0.05, (len(patient), 4))
    frame = pd.DataFrame(values.round(4), columns=list("abcd"))
    frame.insert(2, name, labels[patient])
    return frame.assign(y=rng.integers(0, 2, len(patient)))


def same_sets(numbers, values):
    return np.array_equal(pd.factorize(numbers)[0], pd.factorize(values)[0])


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("sizes", [3, np.arange(40) % 5 + 1], ids=["even", "uneven"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_repeating_identifier_needs_no_helpful_name(prepare, labels, sizes, shuffled):
    frame = visits("v", labels, sizes)
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    dataset = prepare(frame)
    assert list(dataset.features.columns) == list("abcd")
    assert same_sets(dataset.groups, frame["v"])
    assert same_sets(dataset.units, frame["v"])
    assert dataset.ids["v"].tolist() == frame["v"].astype(str).tolist()


@pytest.mark.parametrize("name", ["patient", "Subject No.", "patientID", "ΑΜΚΑ", "Κωδικός ασθενούς", "id"])
def test_a_name_is_enough(prepare, name):
    frame = visits(name, LABELS["scattered"], np.arange(40) % 5 + 1, alike=False).sample(frac=1, random_state=0)
    assert prepare(frame).group_column == name


@pytest.mark.parametrize("name", ["hospital", "hospital_id", "patient_age", "PT", "ID1", "v"])
def test_categories_and_measurements_are_not_patients(prepare, name):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 13, 300) if name.startswith("hospital") else rng.integers(20, 90, 300)
    frame = pd.DataFrame({name: values, "band": values // 5, "x": (values + rng.normal(size=300)).round(2)})
    dataset = prepare(frame.assign(centre=[f"H{i}" for i in rng.integers(0, 25, 300)], y=rng.integers(0, 2, 300)))
    assert dataset.features.shape[1] == 4


def test_of_nested_identifiers_the_patient_is_the_group(prepare):
    frame = visits("patient", LABELS["serial"], 4).assign(
        admission_id=np.arange(160) // 2, age=np.arange(160) // 4 % 30
    )
    dataset = prepare(frame)
    assert dataset.group_column == "patient"
    assert list(dataset.features.columns) == [*"abcd", "age"]


def test_a_shared_stem_becomes_the_group(prepare):
    frame = visits("recording", LABELS["text"])
    stems = frame["recording"].copy()
    frame["recording"] += [f"_{i % 3 + 1}" for i in range(120)]
    assert same_sets(prepare(frame).groups, stems)
    assert same_sets(prepare(frame, roles={"recording": "group"}).groups, stems)


def test_one_common_prefix_is_no_stem(prepare, clinic):
    assert prepare(clinic.assign(v=[f"case_{i}" for i in range(60)])).groups is None


def test_a_row_without_a_patient_stands_alone(prepare):
    frame = visits("patient", LABELS["text"])
    frame.loc[:1, "patient"] = None
    assert len(set(prepare(frame).groups)) == 42


def test_a_few_lettered_numbers_keep_their_rows_together(prepare):
    labels = np.array([*map(str, range(1, 40)), "17b"])
    dataset = prepare(visits("patient", labels))
    assert len(set(dataset.groups)) == 40
    assert dataset.ids["patient"].iloc[-1] == "17b"


@pytest.mark.parametrize("role", ["id", "ignored"])
def test_grouping_can_be_turned_off_but_not_quietly(prepare, role):
    dataset = prepare(visits("patient", LABELS["text"]), roles={"patient": role})
    assert dataset.groups is dataset.units is dataset.group_column is None
    assert [f.code for f in dataset.findings if f.severity == "serious"] == ["grouping_off"]


def test_another_group_can_be_chosen(prepare):
    frame = visits("v", LABELS["serial"]).assign(centre=np.arange(120) // 24)
    dataset = prepare(frame, roles={"Centre": "group"})
    assert same_sets(dataset.groups, frame["centre"])
    assert "v" not in dataset.features


@pytest.mark.parametrize("labels", ["serial", "text"])
def test_a_patient_written_in_the_first_visit_only(prepare, said, labels):
    frame = visits("patient", LABELS[labels], np.arange(40) % 3 + 1)
    dataset = prepare(frame.assign(patient=frame["patient"].mask(frame["patient"].duplicated())))
    assert same_sets(dataset.groups, frame["patient"])
    assert "in which it is blank" in said(dataset, "group")


@pytest.mark.parametrize("spelling", ["C{}.1", "type {:c}"])
def test_many_small_categories_of_unlike_rows_stay_a_feature(prepare, said, spelling):
    frame = visits("v", LABELS["serial"], 2, alike=False)
    frame["v"] = [spelling.format(code) for code in np.random.default_rng(3).integers(97, 122, 80)]
    dataset = prepare(frame)
    assert "v" in dataset.features
    assert "names the patient" in said(dataset, "small_categories")


@pytest.mark.parametrize(
    ("name", "column", "patients"),
    [
        ("patient_hospital_number.csv", "Patient hospital number", 40),
        ("patient_site_dot_number.csv", "patient", 60),
        ("patient_registry_number.csv", "Κωδικός", 60),
        ("patient_beside_first_name.csv", "ΑΜΚΑ", 60),
        ("study_id_few_patients.csv", "study_id", 8),
        ("near_copies.csv", None, 60),
        ("measurement_as_patient.csv", None, None),
    ],
)
def test_patients_are_found_by_their_values(export, unnamed, prepare, name, column, patients):
    frame, names = unnamed(name)
    for dataset, expected in ((export(name), column), (prepare(frame), names.get(column))):
        assert (dataset.group_column, inspect(dataset)["groups"]) == (expected, patients)
        assert dataset.questions.patient.sure
        assert "dates_among_text" not in {finding.code for finding in dataset.findings}


def test_a_measurement_that_repeats_stays_a_feature_and_eight_patients_are_too_few(export, said):
    assert "ast" in export("measurement_as_patient.csv").features
    assert "4 independent cases" in said(export("study_id_few_patients.csv"), "small_class")


def test_copies_that_differ_in_one_of_few_columns_stay_together(prepare):
    rng = np.random.default_rng(1)
    patients = np.repeat(np.arange(90), rng.integers(2, 6, 90))
    frame = pd.DataFrame(rng.normal(size=(90, 4)).round(2)[patients], columns=list("abcd"))
    dataset = prepare(frame.assign(age=rng.integers(20, 90, len(frame)), y=rng.integers(2, size=90)[patients]))
    assert (pd.Series(dataset.groups).groupby(patients).nunique() == 1).all()
    assert inspect(dataset)["groups"] > 80


def test_many_copies_with_gaps_and_another_age_are_found(prepare):
    rng = np.random.default_rng(0)
    patients = rng.integers(100, size=4000)
    frame = pd.DataFrame(rng.lognormal(size=(100, 8)).round(2)[patients]).add_prefix("lab_")
    frame = frame.mask(rng.random(frame.shape) < 0.02).assign(age=rng.integers(20, 90, 4000), y=patients % 2)
    dataset = prepare(frame)
    assert (pd.Series(dataset.groups).groupby(patients).nunique() == 1).all()
    assert (inspect(dataset)["groups"] > 90, dataset.questions.patient.sure) == (True, True)


def test_near_copies_share_every_split_and_no_note_reassures(export, said):
    dataset = export("near_copies.csv")
    assert (len(set(dataset.units)), said(dataset, "duplicate_rows")) == (60, "")
    assert (pd.Series(dataset.labels).groupby(dataset.units).nunique() == 1).all()
    apart = make_dataset(dataset.table, Choices(separate_rows=True))
    assert apart.groups is None
    assert [finding.code for finding in apart.findings if finding.severity == "serious"] == ["grouping_off"]


@pytest.mark.parametrize(
    "code", [lambda i: -1 - i, lambda i: round(np.sin(i) ** 2, 6), lambda i: f"{'IVX'[i % 3]}/{i}", lambda i: 37 * i**2]
)
def test_a_code_in_no_known_form_keeps_unlike_visits_together(prepare, code):
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.repeat(np.arange(80), rng.integers(2, 5, 80)))
    values = rng.normal(size=(80, 4))[patients] + rng.normal(size=(len(patients), 4))
    frame = pd.DataFrame(values.round(2), columns=list("abcd")).assign(age=rng.integers(30, 90, 80)[patients])
    dataset = prepare(frame.assign(k=list(map(code, patients)), y=rng.integers(2, size=80)[patients]))
    assert (dataset.group_column, inspect(dataset)["groups"]) == ("k", 80)


@pytest.mark.parametrize("chosen", [{}, {"image": "group"}])
def test_many_slices_of_one_patient_stay_together_and_a_hospitals_patients_do_not(prepare, chosen):
    rng, stem = np.random.default_rng(0), np.repeat(np.arange(16), 25)
    frame = pd.DataFrame(rng.normal(size=(400, 4)).round(3), columns=list("abcd"))
    frame.insert(0, "image", [f"K{stem[row]:02}_{row % 25}" for row in range(400)])
    assert same_sets(prepare(frame.assign(y=rng.integers(0, 2, 16)[stem]), roles=chosen).groups, stem)
    assert prepare(frame.assign(y=rng.integers(0, 2, 400))).groups is None


def test_a_code_whose_rows_are_only_alike_is_no_sure_patient(prepare):
    rng = np.random.default_rng(0)
    place = rng.choice(60, 600, p=rng.dirichlet(np.full(60, 3)))
    frame = pd.DataFrame(rng.normal(size=(60, 4))[place] + rng.normal(0, 0.3, (600, 4)), columns=list("abcd")).round(2)
    question = prepare(frame.assign(zq=[f"R{code}x" for code in place], y=rng.integers(0, 2, 600))).questions.patient
    assert (question.proposal, question.sure) == (("zq",), False)


def test_visits_too_unlike_to_be_linked_are_asked_about(prepare):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(200), 3)
    frame = pd.DataFrame(rng.normal(size=(200, 6))[patient] + rng.normal(0, 0.38, (600, 6)), columns=list("abcdef"))
    visits = frame.round(3).assign(y=rng.integers(0, 2, 200)[patient])

    def asked(table, **choices):
        dataset = prepare(table, **choices)
        return [f.code for f in dataset.findings if f.severity == "serious"], dataset.questions.patient.sure

    assert asked(visits) == (["hidden_patients"], False)
    assert asked(visits, separate_rows=True) == asked(visits.assign(patient=patient), target="y") == ([], True)
    assert asked(visits.assign(y=1 * (frame.a * frame.b > 0))) == ([], True)

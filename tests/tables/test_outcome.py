"""The outcome, its classes and the positive one."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.tables import inspect, outcome_candidates, outcome_classes


def with_outcome(values):
    return pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(values)).round(4), "y": values})


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("Cardiac", "NonCardiac"),
        ("ckd", "notckd"),
        ("relapse", "no relapse"),
        ("relapse", "relapse-free"),
        ("yes", "no"),
        ("died", "alive"),
        ("ΝΑΙ", "ΟΧΙ"),
        ("HER2+", "HER2-"),
        ("4", "2"),
        ("1", "-1"),
    ],
)
@pytest.mark.parametrize("count", [20, 80])
def test_the_class_that_names_the_event_is_positive(prepare, positive, negative, count):
    dataset = prepare(with_outcome([negative] * (100 - count) + [positive] * count))
    assert list(dataset.counts.items()) == [(positive, count), (negative, 100 - count)]
    assert dataset.positive == positive


def test_otherwise_the_rarer_class_is_positive_and_the_choice_can_be_changed(prepare, said):
    frame = with_outcome(["red"] * 8 + ["blue"] * 2)
    proposed, chosen = prepare(frame), prepare(frame, positive=" RED")
    assert '"blue"' in said(proposed, "positive")
    assert chosen.classes == ("red", "blue")
    np.testing.assert_array_equal(chosen.labels, 1 - proposed.labels)


def test_one_and_one_point_zero_are_one_class_and_a_blank_is_counted(prepare, said):
    dataset = prepare(with_outcome(["0", "1", "1.0", "", "0"]), positive="1.0")
    summary = inspect(dataset)
    assert (summary["classes"], summary["rows"], summary["rows_read"]) == ({"1": 2, "0": 2}, 4, 5)
    assert dataset.features.index.tolist() == [2, 3, 4, 6]
    assert "1 row (row 5)" in said(dataset, "no_outcome")


def test_numbers_and_words_give_the_same_labels(prepare):
    values = np.array([0, 1, 1, 0, 1, 1])
    words = prepare(with_outcome(np.array(["no", "yes"])[values]))
    np.testing.assert_array_equal(prepare(with_outcome(values)).labels, words.labels)


def test_spellings_of_a_class_become_one(prepare, said):
    dataset = prepare(with_outcome(["Relapse", "relapse", "relapse ", "relapse.", "well", "well"]))
    assert dataset.counts == {"relapse": 4, "well": 2}
    assert '"Relapse" as "relapse"' in said(dataset, "spellings")


@pytest.mark.parametrize("classes", [("1", "2", "10"), ("a", "B", "stage 2", "Stage 10")])
def test_natural_order_whatever_the_order_of_rows(prepare, classes):
    frame = with_outcome(classes * 3)
    assert prepare(frame).classes == prepare(frame[::-1]).classes == classes
    chosen = prepare(frame, positive=classes[1])
    assert (chosen.classes, chosen.positive) == (classes, classes[1])


@pytest.mark.parametrize("target", [None, "y"])
def test_a_measurement_is_refused(prepare, target):
    frame = with_outcome(np.linspace(0.01, 9, 150)).assign(x=["f", "m"] * 75)
    with pytest.raises(FusionError, match="a measurement, not a class"):
        prepare(frame, target=target)


def test_merging_and_leaving_out(prepare, read):
    frame = with_outcome(["I", "II", "III", "IV", "X"] * 4)
    dataset = prepare(frame, merge={"i": "early", "II": "Early", "IV": "iii"}, leave_out=("x",), positive="IV")
    assert list(dataset.counts.items()) == [("III", 8), ("early", 8)]
    assert outcome_classes(read(frame), "Y") == dict.fromkeys(["I", "II", "III", "IV", "X"], 4)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "outcom"}, 'Did you mean "outcome"'),
        ({"positive": "relaps"}, 'Did you mean "relapse"'),
        ({"leave_out": ("sick",)}, 'no class "sick"'),
        ({"leave_out": ("well",)}, "only one class"),
        ({"merge": {"well": "relapse", "relapse": "well"}}, "into each other"),
        ({"roles": {"height": "id"}}, 'no column "height"'),
        ({"roles": {"age": "boss"}}, 'no role "boss"'),
        ({"roles": {"age": "group", "site": "group"}}, "Only one column"),
        ({"target": "outcome", "roles": {"outcome": "group"}}, "both the outcome and the patient"),
        ({"kinds": {"site": "numeric"}}, "holds no numbers"),
        ({"orders": {"smoking": ("never", "current")}}, 'leaves out "former"'),
    ],
)
def test_impossible_choices(prepare, clinic, choices, message):
    with pytest.raises(FusionError, match=message):
        prepare(clinic, **choices)


def test_the_outcome_is_proposed_by_name_and_then_by_place(read, clinic):
    assert outcome_candidates(read(clinic.iloc[:, ::-1]))[0] == "outcome"
    assert outcome_candidates(read(clinic.rename(columns={"outcome": "k", "smoking": "NYHA class"})))[0] == "k"
    assert "creatinine" not in outcome_candidates(read(clinic))


@pytest.mark.parametrize(
    ("name", "cells"), [("v", ["moved", "call back", *[None] * 8]), ("Notes", ["ok", "check"] * 5)]
)
def test_remarks_after_the_outcome_are_passed_over(prepare, clinic, name, cells):
    assert prepare(clinic.rename(columns={"outcome": "MACE"}).assign(**{name: cells * 6})).target == "MACE"


def test_greek_and_latin_capitals_that_look_alike_are_one_class(prepare):
    greek, latin = "\u039d\u0391\u0399", "NAI"
    dataset = prepare(with_outcome([greek, greek, latin, "ναι", "ΟΧΙ", "ΟΧΙ"]), positive=latin)
    assert dataset.counts == {greek: 4, "ΟΧΙ": 2}


@pytest.mark.parametrize(
    ("name", "target"), [("target_redcap_complete.csv", "died_30d"), ("target_label_word.csv", "OS_STATUS")]
)
def test_a_forms_status_or_ancestry_is_never_the_outcome_unasked(export, unnamed, prepare, name, target):
    assert export(name).target == target
    frame, names = unnamed(name)
    dataset = prepare(frame)
    asked = any((f.code, f.severity) == ("target", "serious") for f in dataset.findings)
    assert asked != dataset.questions.outcome.sure
    assert asked or dataset.target == names[target]


@pytest.mark.parametrize(
    ("name", "why"), [("outcome_one_class.csv", 'only one class, "no"'), ("outcome_measurement.csv", "a measurement")]
)
def test_sex_does_not_stand_in_for_a_last_column_that_cannot_serve(export, unnamed, prepare, name, why):
    for attempt in (lambda: export(name), lambda: prepare(unnamed(name)[0])):
        with pytest.raises(FusionError, match=f"cannot be the outcome.*{why}") as refusal:
            attempt()
        assert [remedy.action for remedy in refusal.value.remedies] == ["target"]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("outcome_not_available.csv", {"yes": 52, "no": 75}),
        ("outcome_greek_na.xlsx", {"Ναι": 30, "Όχι": 27}),
        ("outcome_latin_lookalikes.xlsx", {"Ναι": 34, "Όχι": 26}),
    ],
)
def test_a_gap_or_another_alphabet_is_no_third_class(export, name, counts):
    assert export(name).counts == counts


@pytest.mark.parametrize("name", ["positive_1_yes_2_no.csv", "positive_greek.xlsx"])
def test_labels_that_do_not_settle_the_event_are_asked_about(export, name):
    dataset = export(name)
    (finding,) = (finding for finding in dataset.findings if finding.code == "positive")
    assert (dataset.questions.positive.sure, finding.severity) == (False, "warning")
    assert {remedy.values[0] for remedy in finding.remedies} == set(dataset.classes)


def test_a_status_with_its_own_time_is_proposed_before_an_unnamed_last_column(prepare, clinic):
    frame = clinic.drop(columns="outcome").assign(pgtime=range(3, 420, 7), pgstat=[0, 1] * 30, ploidy=list("abc") * 20)
    assert (prepare(frame).target, prepare(frame).questions.outcome.sure) == ("pgstat", False)


def test_the_status_of_a_surveys_response_is_bookkeeping(export):
    dataset = export("survey_three_headers.csv")
    assert (dataset.target, dataset.later_columns) == ("Q3", ("Status",))


def test_no_gene_of_a_few_patients_is_guessed_to_be_the_outcome(export):
    with pytest.raises(FusionError, match="No other column looks like an outcome"):
        export("genes_with_calls.csv", transpose=True)


def test_a_refused_table_of_genes_opens_with_the_offer_to_turn_it(export):
    with pytest.raises(FusionError, match=r"^The patients seem to be in the columns") as refusal:
        export("genes_in_rows.csv")
    assert refusal.value.remedies[0].action == "transpose"

"""The list of the strongest columns, the policy behind its proposals, and guesses that must be shown as guesses."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fusion_core.findings import Remedy
from fusion_core.tables import inspect, make_dataset, read_path
from fusion_core.tables.checks.evidence import Check, Sign, Weight
from fusion_core.tables.checks.policy import WIDE, weigh_signs
from fusion_core.tables.review import with_answers

N = 240


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def ward(rng):
    """Three honest measurements, and an event that one of them foretells a little."""
    frame = pd.DataFrame(
        {
            "age": rng.integers(35, 88, N),
            "albumin": rng.normal(38, 4, N).round(1),
            "sodium": rng.normal(138, 3, N).round(),
        }
    )
    return frame, rng.logistic(size=N) > 0.4 + (frame["albumin"].to_numpy() - 38) / 8


@pytest.fixture
def days(ward, rng):
    """Follow-up that ends at the event, or else when the study does."""
    return np.where(ward[1], rng.uniform(10, 1100, N), rng.uniform(700, 2000, N)).round()


@pytest.fixture
def many(prepare, rng):
    """Fourteen markers, each a little weaker than the one before it."""
    ill = np.arange(4000) % 2
    markers = {f"m{at}": (rng.normal(size=4000) + ill * (1.5 - at / 10) + 9).round(2) for at in range(14)}
    return prepare(pd.DataFrame(markers).assign(outcome=ill), beforehand=())


def serious(dataset):
    return [finding.code for finding in dataset.findings if finding.severity == "serious"]


def listed(dataset):
    return [column.name for column in dataset.review.columns]


def answered(dataset, **answers):
    return make_dataset(dataset.table, with_answers(dataset, **answers))


def test_ticking_a_column_moves_the_next_one_up(many):
    assert listed(many) == [f"m{at}" for at in range(10)]
    ticked = answered(many, afterwards=["m2"])
    assert listed(ticked) == [f"m{at}" for at in range(11)]
    assert [column["name"] for column in inspect(ticked)["review"]["columns"] if column["afterwards"]] == ["m2"]
    assert "m2" not in ticked.features


def test_only_a_column_that_is_new_to_the_list_is_asked_about(many):
    confirmed = answered(many, beforehand=listed(many))
    assert (many.review.answered, confirmed.review.answered, confirmed.review.statement) == (False, True, "")
    assert confirmed.fingerprint == many.fingerprint
    assert answered(confirmed, afterwards=["m0"]).review.unanswered == ("m10",)


def test_the_whole_set_answers_the_list(many, prepare):
    assert prepare(many.table.frame, afterwards=()).review.answered
    assert not prepare(many.table.frame).review.answered


def test_dropping_most_columns_after_seeing_the_list_is_called_flattering(many):
    assert answered(many, afterwards=["m0", "m1"]).review.selection_note == ""
    note = answered(many, afterwards=[f"m{at}" for at in range(4, 14)]).review.selection_note
    assert "10 of the 14" in note
    assert "inside the folds" in note


@pytest.mark.parametrize("name", ["days_since_surgery", "days_from_initial_treatment"])
def test_no_word_in_a_name_clears_a_follow_up_time(prepare, ward, days, name):
    frame, event = ward
    assert prepare(frame.assign(**{name: days}, relapse=1 * event)).later_columns == (name,)


def test_a_later_category_heads_the_list_and_is_serious_until_that_column_is_answered(prepare, ward, rng):
    frame, event = ward
    response = np.where(event ^ (rng.random(N) < 0.1), "Incomplete", rng.choice(["Excellent", "Unclear"], N))
    dataset = prepare(frame.assign(Response=response, Recurrence=1 * event), target="Recurrence")
    assert (listed(dataset)[0], serious(dataset), dataset.later_columns) == ("Response", ["afterwards"], ())
    assert "Response" not in [column.name for column in dataset.review.to_confirm]
    assert serious(answered(dataset, beforehand=list(frame))) == ["afterwards"]
    assert serious(answered(dataset, beforehand=["Response"])) == []
    assert list(answered(dataset, afterwards=["Response"]).features) == list(frame)


def test_a_coded_endpoint_heads_the_list(prepare, ward, rng):
    frame, event = ward
    other = rng.random(N) < np.where(event, 0.9, 0.35)
    assert listed(prepare(frame.assign(e1=1 * other, e2=1 * event), target="e2"))[0] == "e1"


def test_a_later_event_goes_with_its_time(prepare, ward, days, rng):
    frame, died = ward
    rejected = rng.random(N) < np.where(died, 0.6, 0.1)
    when = np.where(rejected, rng.integers(1, 90, N), 100_000)
    frame = frame.assign(rejection=np.where(rejected, "yes", "no"), time_to_rejection=when)
    dataset = prepare(frame.assign(survival_days=days, died=1 * died))
    assert dataset.later_columns == ("rejection", "time_to_rejection", "survival_days")


def test_a_record_number_that_follows_the_outcome_heads_the_list(prepare, ward, rng):
    frame, event = ward
    number = rng.permutation(N) * 80 + np.where(event, 41_001, 20_000)
    first = prepare(frame.assign(Prontuario=number, outcome=1 * event)).review.columns[0]
    assert (first.name, first.reason, first.in_doubt) == ("Prontuario", "like an identifier", True)


def test_laboratory_values_that_resemble_times_stay(prepare, ward, rng):
    frame, died = ward
    share = np.where(died, rng.gamma(2, 3, N), rng.normal(25, 9, N)).clip(0.3, 60).round(1)
    protime = rng.normal(11 + died, 1).round(1)
    dataset = prepare(frame.assign(lymphocytes_pct=share, protime=protime, died=1 * died))
    assert list(dataset.features) == [*frame, "lymphocytes_pct", "protime"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("heparin", (0, 1)), ("FILTER_.", ("Selected", "Not selected")), ("diagnosis", ("ALL", "AML", "MDS"))],
)
def test_a_guessed_outcome_is_asked_about_with_its_candidates(prepare, ward, rng, name, values):
    frame, event = ward
    frame = frame.assign(**{"ebv": 1 * event, name: rng.choice(values, N)})
    dataset = prepare(frame[["age", name, "albumin", "ebv"]] if name == "diagnosis" else frame)
    (finding,) = (finding for finding in dataset.findings if finding.code == "target")
    assert (finding.severity, dataset.questions.outcome.sure) == ("serious", False)
    assert {Remedy("target", (name,)), Remedy("target", ("ebv",))} <= set(finding.remedies)


def test_an_outcome_with_one_class_is_not_passed_over_in_silence(prepare, ward, rng, said):
    dataset = prepare(ward[0].assign(grade=rng.integers(1, 4, N), diagnosis="malignant")[["diagnosis", "age", "grade"]])
    assert serious(dataset) == ["target"]
    assert '"diagnosis" cannot be the outcome: it has only one class' in said(dataset, "target")


def test_an_event_taken_from_its_rarity_is_asked_about(prepare, ward):
    frame, event = ward
    assert not prepare(frame.assign(outcome=np.where(event, "FALSCH", "WAHR"))).questions.positive.sure


def test_the_code_under_a_label_names_the_event(ward, tmp_path):
    frame, rare = ward
    labels = {"outcome": {0: "nincs", 1: "van"}}
    pyreadstat.write_sav(frame.assign(outcome=1.0 * ~rare), tmp_path / "ward.sav", variable_value_labels=labels)
    dataset = make_dataset(read_path(tmp_path / "ward.sav"))
    assert (dataset.positive, dataset.questions.positive.sure) == ("van", True)


def test_a_doctor_is_not_the_patient_beside_a_patients_own_number(prepare, ward, rng):
    frame, event = ward
    dataset = prepare(frame.assign(SUBJ_ID=np.arange(N) + 5001, GP_ID=rng.integers(100, 160, N), outcome=1 * event))
    assert dataset.groups is None or len(set(dataset.groups)) == N


def test_independent_rows_are_not_taken_for_oversampling(prepare):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(200, 4)).round(2)).add_prefix("x")
        assert not serious(prepare(frame.assign(outcome=1 * (rng.random(200) < 0.4))))


def test_a_check_that_was_skipped_is_not_passed(prepare, rng, said):
    frame = pd.DataFrame(rng.normal(size=(30, WIDE + 1)).round(2)).add_prefix("g").assign(outcome=[0, 1] * 15)
    assert "were not run" in said(prepare(frame), "checks_not_run")
    assert said(prepare(frame.iloc[:, -WIDE:]), "checks_not_run") == ""


@pytest.mark.parametrize(
    ("signs", "proposed"),
    [
        ([("time", "name", Weight.HINT), ("time", "values", Weight.HINT)], None),
        ([("time", "name", Weight.GOOD)], False),
        ([("time", "values", Weight.GOOD), ("time", "values", Weight.WEAK)], False),
        ([("time", "name", Weight.GOOD), ("outcome", "values", Weight.GOOD)], False),
        ([("time", "name", Weight.WEAK), ("time", "values", Weight.WEAK)], True),
        ([("outcome", "values", Weight.PROOF)], True),
    ],
    ids=["hints", "one sign", "one source", "two that disagree", "two that agree", "proof"],
)
def test_a_column_is_proposed_on_proof_or_on_two_independent_signs_that_agree(signs, proposed):
    found = {Check(str(at), what, reads, print): Sign(weight, "") for at, (what, reads, weight) in enumerate(signs)}
    suspicion = weigh_signs(found)
    assert (suspicion and suspicion.proposed) == proposed

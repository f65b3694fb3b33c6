"""Columns that were known only afterwards, and honest ones that resemble them."""

import numpy as np
import pandas as pd
import pytest

from fusion_core import Recipe, Study, Validation
from fusion_core.findings import Remedy
from fusion_core.study.reliance import rests_on
from fusion_core.tables import Choices, make_dataset, propose_follow_up

LEAKS = {
    "followup_time.csv": ("OS_MONTHS",),
    "sibling_outcome.csv": ("DFS_STATUS",),
    "cause_of_death.csv": ("cause_of_death",),
    "redcap_complete_leak.csv": ("month_12_visit_complete",),
    "radiomics_diagnostics.csv": ("diagnostics_Versions_PyRadiomics", "diagnostics_Image-original_Spacing"),
}
QUICK = Recipe(["lda", "gaussian_nb"], ["average"], validation=Validation(folds=3, repeats=1))
N = 300


def serious(dataset):
    return [finding for finding in dataset.findings if finding.severity == "serious"]


def caught(dataset, name):
    """Left out, or kept with a serious finding that offers to leave it out."""
    offered = {column for finding in serious(dataset) for remedy in finding.remedies for column in remedy.columns}
    return name not in dataset.features or name in offered


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cohort(rng):
    """Patients who die at random and leave the study at random, and their months of follow-up."""
    death, end = rng.exponential(60, N), rng.uniform(6, 96, N)
    frame = pd.DataFrame({"Alter": rng.integers(35, 88, N), "Hb": rng.normal(13, 1.6, N).round(1)})
    return frame.assign(Verstorben=np.where(death < end, "ja", "nein")), death < end, np.minimum(death, end).round(1)


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_left_out_and_put_back_in_one_action(export, name):
    dataset = export(name)
    assert dataset.later_columns == LEAKS[name]
    assert not set(LEAKS[name]) & set(dataset.features)
    (finding,) = (finding for finding in dataset.findings if finding.code == "afterwards")
    assert Remedy("beforehand", LEAKS[name]) in finding.remedies
    for choices in (Choices(afterwards=()), Choices(roles=dict.fromkeys(LEAKS[name], "feature"))):
        back = make_dataset(dataset.table, choices)
        assert set(back.features) == {*dataset.features, *LEAKS[name]}
        assert "kept_afterwards" in {finding.code for finding in back.findings}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_caught_or_heads_the_list_under_a_name_that_says_nothing(export, unnamed, prepare, name):
    frame, names = unnamed(name)
    dataset = prepare(frame, target=names[export(name).target])
    assert all(caught(dataset, names[leak]) or dataset.review.columns[0].name == names[leak] for leak in LEAKS[name])


def test_follow_up_time_comes_with_the_offer_of_a_horizon(export):
    offer = propose_follow_up(export("followup_time.csv"))
    assert (offer.time, offer.events, offer.horizon, offer.unit) == ("OS_MONTHS", ("1:DECEASED",), 36, "month")


def test_a_leak_that_is_kept_is_named_as_what_the_result_rests_on(export):
    honest = export("followup_time.csv")
    study = Study.run(honest, QUICK)
    assert study.results.table["auc"].max() < 0.62
    flattered = rests_on(Study.run(make_dataset(honest.table, Choices(roles={"OS_MONTHS": "feature"})), QUICK))
    assert flattered.alone == "OS_MONTHS"
    assert flattered.auc > 0.85


@pytest.mark.parametrize("name", ["Beobachtungszeit_Monate", "Zeit bis Ereignis", "suivi_mois", "FU_m"])
def test_follow_up_time_in_any_language(prepare, cohort, name):
    frame, _, months = cohort
    assert prepare(frame.assign(**{name: months})).later_columns == (name,)


def test_the_shape_of_follow_up_time_alone_is_a_question(prepare, cohort):
    frame, _, months = cohort
    dataset = prepare(frame.assign(V9=months), target="Verstorben")
    assert (dataset.later_columns, [finding.code for finding in serious(dataset)]) == ((), ["afterwards"])


@pytest.mark.parametrize(
    "column",
    [
        lambda died, luck: np.where(died, 1, luck < 0.4),
        lambda died, luck: died & (luck < 0.5),
        lambda died, luck: np.where(died ^ (luck < 0.1), "unvollständig", "vollständig"),
        lambda died, luck: np.where(died, np.where(luck < 0.5, "Sepsis", "Tumor"), "entfällt"),
        lambda died, luck: np.where(luck < np.where(died, 0.85, 0.1), np.nan, (1e4 * luck).round() % 20),
        lambda died, luck: np.where(died, 2010 + (10 * luck).round(), 9999),
    ],
    ids=["wider", "narrower", "form", "stand-in", "survivors' score", "year of death"],
)
def test_what_follows_the_outcome_is_caught_by_its_values(prepare, cohort, rng, column):
    frame, died, _ = cohort
    assert caught(prepare(frame.assign(q=column(died, rng.random(N))), target="Verstorben"), "q")


def test_beside_a_diagnosis_a_good_test_heads_the_list_and_raises_nothing(prepare, cohort, rng):
    frame, ill, _ = cohort
    frame = frame.rename(columns={"Verstorben": "Befund"}).assign(q=ill ^ (rng.random(N) < 0.1))
    dataset = prepare(frame, target="Befund")
    assert (dataset.review.columns[0].name, serious(dataset)) == ("q", [])


def test_other_endpoints_and_their_times_go_with_the_follow_up(prepare, cohort, rng):
    frame, died, months = cohort
    first = np.minimum(months, rng.exponential(70, N).round(1))
    graft = np.where(rng.random(N) < 0.5, (months * rng.random(N)).round(1), np.nan)
    dataset = prepare(frame.assign(a=months, b=first, c=(first < months) | died, d=graft), target="Verstorben")
    assert list(dataset.features) == ["Alter", "Hb"]


def test_honest_columns_that_resemble_leaks_stay(prepare, cohort, rng):
    frame, died, _ = cohort
    largest, several = rng.gamma(3, 8, N).round(), rng.random(N) < 0.4
    honest = {
        "month": rng.integers(1, 13, N),
        "Symptomdauer_Tage": rng.gamma(2, 4, N).round(),
        "prothrombin_time": rng.normal(12 + died, 1).round(1),
        "family_history_sudden_death": rng.integers(0, 2, N),
        "donor_type": rng.choice(["living", "deceased"], N),
        "resection": rng.choice(["complete", "incomplete"], N),
        "IOP_OS": rng.normal(16, 3, N).round(),
        "CD4": rng.gamma(np.where(died, 1, 4), 120).round(),
        "eGFR": rng.normal(85 - 30 * died, 25).clip(4, 120).round(),
        "Barthel": rng.normal(85 - 45 * died, 25).clip(0, 100).round(),
        "ferritin": rng.lognormal(4 - died, 0.9).round(),
        "stage_4": rng.random(N) < np.where(died, 0.6, 0.15),
        "largest_mm": largest,
        "sum_mm": largest + several * rng.gamma(3, 5, N).round(),
        "multifocal": several,
    }
    dataset = prepare(frame.assign(**honest), target="Verstorben")
    assert (list(dataset.features), dataset.groups) == (["Alter", "Hb", *honest], None)
    # No name clears a column, so the first two are asked about.
    assert set(dataset.suspicions) == {"family_history_sudden_death", "donor_type", "CD4"}


def test_rows_made_up_by_oversampling_are_noticed(export, unnamed, prepare):
    for dataset in (export("oversampled.csv"), prepare(unnamed("oversampled.csv")[0])):
        assert "oversampled" in [finding.code for finding in serious(dataset)]


def test_a_consequence_coded_zero_where_it_does_not_apply_is_asked_about(prepare, cohort, rng):
    frame, died, _ = cohort
    cause = np.where(died & (rng.random(N) < 0.7), rng.integers(1, 5, N), 0)
    assert caught(prepare(frame.assign(c17=cause), target="Verstorben"), "c17")
    assert not serious(prepare(frame.assign(nodes=rng.poisson(0.5 + died).clip(max=6)), target="Verstorben"))


@pytest.mark.parametrize(("death", "relapse"), [("death", "recur"), ("zgon", "nawrot")])
def test_the_offer_of_a_horizon_names_the_time_of_this_outcome(prepare, rng, death, relapse):
    back, end = rng.exponential(40, N), rng.uniform(30, 110, N)
    dies = np.minimum(back + rng.exponential(40, N), rng.exponential(300, N))
    last = np.minimum(dies, end)
    frame = pd.DataFrame({"Hb": rng.normal(13, 1.6, N), "fu time a": np.minimum(back, last), "fu time b": last})
    frame = frame.round(2).assign(**{relapse: 1 * (back < last), death: 1 * (dies < end)})
    assert propose_follow_up(prepare(frame, target=death)).time == "fu time b"
    assert propose_follow_up(prepare(frame, target=relapse)).time == "fu time a"


def test_the_day_of_a_visit_is_not_offered_as_the_follow_up_time(prepare, cohort, rng):
    frame, _, months = cohort
    frame = frame.assign(time=(months * rng.random(N) ** 0.3).round(2), futime=months)
    assert propose_follow_up(prepare(frame, target="Verstorben")).time == "futime"


def test_leaving_out_the_censored_is_serious(prepare, cohort):
    frame, _, months = cohort
    chosen = {"target": "Verstorben", "positive": "ja", "time": "months", "horizon": 24}
    assert not serious(prepare(frame.assign(months=months), **chosen))
    assert [f.code for f in serious(prepare(frame.assign(months=months), leave_out=("nein",), **chosen))] == [
        "no_censored"
    ]


def test_an_event_beside_a_time_puts_the_last_column_in_doubt(prepare, cohort, rng):
    frame, died, months = cohort
    frame = frame[["Alter", "Hb"]].assign(cens=1 * died, days=30 * months, arms=rng.integers(0, 4, N))
    question = prepare(frame).questions.outcome
    assert (question.proposal, question.sure) == (("cens",), False)


def test_markers_that_are_mostly_zero_are_not_taken_for_oversampling(prepare):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        level = 0.9 * rng.normal(size=(900, 1)) + rng.normal(size=(900, 8))
        frame = pd.DataFrame(np.where(level > 0.5, np.exp(level).round(1), 0)).add_prefix("marker ")
        frame["outcome"] = np.where(rng.logistic(size=900) < level[:, 0] + level[:, 1] / 2 - 0.5, "yes", "no")
        assert not serious(prepare(frame.assign(age=rng.integers(30, 80, 900))))

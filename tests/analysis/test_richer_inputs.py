"""The analyses of a study with follow-up time, sources that some patients lack, and centres."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from fusion_core import Choices, FusionError, Recipe, Study, Validation, as_members, load_dataset
from fusion_core.analysis import mistakes, risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.calibration import calibration, calibration_curves, observed_and_expected
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.scores import compare_scores
from fusion_core.analysis.sources import evidence_steps, left_out_table, source_table
from fusion_core.analysis.tested import Tested as Rows
from fusion_core.cohort import Cohort
from fusion_lab.text import answers
from fusion_lab.text.decisions import HeldOutRow
from fusion_lab.text.decisions import tested_rows as rows_of_repeat
from fusion_lab.text.result_tables import decision_table, readable_evidence, readable_sources
from tests.analysis.registry import CHOICES, registry
from tests.made_up import ONCE

TABLE = registry()
LACKS_SCAN = TABLE["scan"].isna().to_numpy()


@pytest.fixture(scope="module")
def study():
    return Study.run(load_dataset(TABLE, CHOICES), Recipe(["logistic"], ["evidence", "dt_euclidean"], validation=ONCE))


def kaplan_meier_risk(table):
    sample = stats.CensoredData.right_censored(table["years"], table["died"] == "no")
    return float(stats.ecdf(sample).cdf.evaluate(5))


def held_out(study, key):
    """Who had the event, the risks and the weights, in the table's order."""
    order = np.argsort(study.results.evaluation.rows)
    risks = study.results.evaluation.held_out(study.results.model(key)).risks[order, 0]
    return study.dataset.labels == 0, risks, study.dataset.cohort.weights


def test_the_censored_are_never_counted_as_healthy(study):
    results, (had, risks, weights) = study.results, held_out(study, "evidence")
    fit, share = calibration(results, "evidence"), kaplan_meier_risk(TABLE)
    assert share > had.mean() + 0.05
    assert [risk.prevalence(results), fit.observed.value] == pytest.approx([share] * 2)
    assert (fit.expected, fit.ratio.value) == pytest.approx((risks.mean(), share / risks.mean()))
    assert fit.brier.value == pytest.approx(metrics.brier_score_loss(had, risks, sample_weight=weights))
    counts = metrics.confusion_matrix(~had, risks < 0.5, sample_weight=weights)
    assert_allclose(mistakes.confusion(results, "evidence"), counts)
    assert_allclose(risk.cut_off_table(results, "evidence", at=np.array([0.5]))[["tp", "fn"]], counts[:1])
    benefit = (counts[0, 0] - counts[1, 0]) / counts.sum()
    assert risk.decision_curves(results, ["evidence"])[0].y[risk.THRESHOLDS == 0.5] == pytest.approx(benefit)
    assert risk.treat_all(results)[risk.THRESHOLDS == 0.5] == pytest.approx(2 * share - 1)
    average = metrics.average_precision_score(had, risks, sample_weight=weights)
    assert risk.precision_recall_curves(results, ["evidence"])[0].summary.value == pytest.approx(average)
    (curve,) = calibration_curves(results, ["evidence"])
    lowest = risks <= np.quantile(risks[weights > 0], 1 / len(curve.y))
    assert curve.y[0] == pytest.approx(np.average(had[lowest], weights=weights[lowest]))
    assert (weights[mistakes.changed_rows(results, "evidence", "early", 0).index] > 0).all()
    assert "estimates" in answers.counting_note(results)


def test_a_censored_row_is_neither_right_nor_wrong(study):
    row = HeldOutRow(study.results, 0, int(study.dataset.follow_up.censored.argmax()))
    table = decision_table([row.decision(study.results.model("evidence"))], study.results.classes, row.truth)
    assert table["result"].item() == "not known"


def test_existing_scores_follow_the_weights(study):
    compared, (had, _, weights) = compare_scores(study.dataset, ["index", "age"]), held_out(study, "evidence")
    assert compared.table["auc"].iloc[0] == pytest.approx(
        metrics.roc_auc_score(had, TABLE["index"], sample_weight=weights)
    )
    assert compared.cut_offs["age"]["precision"].iloc[0] == pytest.approx(kaplan_meier_risk(TABLE))


def test_a_silent_member_is_in_no_count(study):
    results, weights = study.results, study.dataset.cohort.weights
    spoken = weights[~LACKS_SCAN].sum()
    assert Agreement(results).pair(0, 1).sum() == pytest.approx(spoken)
    assert Agreement(results).pair(0, 2).sum() == pytest.approx(weights.sum())
    assert mistakes.confusion(results, "source:imaging").to_numpy().sum() == pytest.approx(spoken)
    assert calibration(results, "source:imaging").expected == pytest.approx(
        held_out(study, "source:imaging")[1][~LACKS_SCAN].mean()
    )
    votes = np.column_stack([held_out(study, member.key)[1] >= 0.5 for member in results.members])
    assert (rows_of_repeat(results, 0)[1] == (votes[:, 0] != votes[:, 2]))[LACKS_SCAN].all()
    shown = HeldOutRow(results, 0, int(LACKS_SCAN.argmax())).decision(results.model("dt_euclidean")).profile
    assert np.isnan(shown[:, 0]).tolist() == [False, True, False]


def test_leaving_a_source_out_is_the_study_without_its_members(study):
    sources, table = source_table(study.results, study.dataset), left_out_table(study.results)
    assert sources["rows"].tolist() == [300, (~LACKS_SCAN).sum(), 300]
    assert sources["auc"].tolist() == study.results.table.loc[table.index, "auc"].tolist()
    others = [member for member in study.recipe.members if member.source != "clinic"]
    fewer = study.with_recipe(Recipe(others, ["evidence"], validation=ONCE)).results
    assert table.loc["source:clinic", "auc_without"] == pytest.approx(fewer.estimate("evidence", "auc").value)
    assert_allclose(table["difference"], table["auc_with"] - table["auc_without"])
    assert (table["low"] > 0).tolist() == [True, True, False]
    assert answers.sources_answer(table).startswith("clinic and imaging were each shown to add")
    assert readable_sources(sources, table)["Columns"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("lacks", [False, True])
def test_the_steps_lead_by_hand_to_the_printed_risk(study, lacks):
    model, row = study.results.model("evidence"), HeldOutRow(study.results, 0, int((lacks == LACKS_SCAN).argmax()))
    steps = evidence_steps(row.decider(model), row.opinions.profiles[0], row.opinions.available[0], [])
    assert steps["step"].tolist() == ["prevalence", "offset", "source", "absent" if lacks else "source", "source"]
    assert steps["risk"].iloc[-1] == pytest.approx(row.decision(model).risks[0])
    heard = steps[steps["step"] == "source"]
    ratios = (heard["said"] / (1 - heard["said"])) / (heard["usual"] / (1 - heard["usual"]))
    assert_allclose(heard["factor"], ratios ** heard["weight"])
    assert_allclose(steps["odds"] / (1 + steps["odds"]), steps["risk"])
    for line in readable_evidence(steps)["Odds"].iloc[1:]:
        before, factor, after = map(float, line.replace("=", "×").split("×"))
        assert before * factor == pytest.approx(after, rel=0.002)


def test_each_centre_has_its_own_kaplan_meier_risk(study):
    table = centre_table(study.results, study.dataset.centres).set_index("name")
    assert table["observed"].to_dict() == pytest.approx(
        {name: kaplan_meier_risk(rows) for name, rows in TABLE.groupby("site")}
    )


def test_a_centre_whose_risk_is_underestimated_is_named():
    random, site = np.random.default_rng(0), np.repeat(["A", "B", "C", "D"], [100, 100, 60, 8])
    x = random.normal(size=len(site))
    ill = (random.random(len(site)) < expit(x - 1 + 2.5 * (site == "C"))) | (site == "D")
    rows = pd.DataFrame({"x": x, "site": site, "ill": np.where(ill, "yes", "no")})
    recipe = Recipe(["logistic"], ["average"], validation=Validation("centres"))
    study = Study.run(load_dataset(rows, Choices("ill", "yes", centre="site")), recipe)
    table = centre_table(study.results, study.dataset.centres)
    assert table["rows"].tolist() == [100, 100, 60, 8]
    assert table["auc"].iloc[2] == pytest.approx(metrics.roc_auc_score(ill[site == "C"], x[site == "C"]))
    assert table["auc"].min() < study.results.estimate("average", "auc").value < table["auc"].max()
    assert table.loc[3, ["auc", "observed"]].tolist() == pytest.approx([np.nan, 1], nan_ok=True)
    assert answers.centres_answer(table[:3]).startswith("In C the predicted risk is about")
    assert "undefined in D" in answers.centres_spread(table)


def test_true_risks_in_many_small_centres_are_seldom_called_off():
    random, named = np.random.default_rng(0), []
    for _ in range(20):
        risks, site = random.uniform(0.05, 0.5, 240), np.repeat(list("ABCDEFGHIJKL"), 20)
        rows = pd.DataFrame({"risk": risks, "site": site, "ill": 1 * (random.random(240) < risks)})
        dataset = load_dataset(rows, Choices("ill", "1", centre="site"))
        study = Study.run(*as_members(dataset, ["risk"], Recipe(rules=["average"], validation=ONCE)))
        table = centre_table(study.results, study.dataset.centres)
        named.append(not answers.centres_answer(table).startswith("In no centre"))
    assert sum(named) <= 2
    observed, expected = table["observed"], table["expected"]
    by_hand = 2 * stats.norm.sf(abs(observed - expected) / np.sqrt(expected * (1 - expected) / 20))
    assert table["p"].to_numpy() == pytest.approx(by_hand)


def test_the_interval_of_observed_over_expected_covers_the_truth():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        risks = random.uniform(0.05, 0.6, 200)
        rows = Rows(Cohort(1 * (random.random(200) >= 1.25 * risks), 2))
        ratio = observed_and_expected(rows, risks, np.ones(200, dtype=bool), 0)[2]
        covered.append(ratio.low < 1.25 < ratio.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_centre_that_nobody_followed_to_the_horizon_does_not_raise_the_risk():
    late = np.arange(len(TABLE)) % 3 == 0
    cut = late & (TABLE["years"] > 3)
    rows = TABLE.assign(site=np.where(late, "late", np.where(np.arange(len(TABLE)) % 3 == 1, "A", "B")))
    rows.loc[cut, ["years", "died"]] = 3, "no"
    study = Study.run(load_dataset(rows, CHOICES), Recipe(["logistic"], ["evidence"], validation=Validation("centres")))
    table, fit = centre_table(study.results, study.dataset.centres), calibration(study.results, "evidence")
    risks = held_out(study, "evidence")[1]
    assert fit.observed.value == pytest.approx(np.mean([kaplan_meier_risk(rows[rows["site"] == s]) for s in "AB"]))
    assert (fit.expected, table["expected"].iloc[2]) == pytest.approx((risks[~late].mean(), risks[late].mean()))
    assert "unfollowed_centre" in [finding.code for finding in study.findings]


def test_groups_that_are_not_of_the_rows_in_use_are_refused(study):
    with pytest.raises(FusionError, match="for each row in use"):
        centre_table(study.results, pd.concat([TABLE["site"]] * 2))

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fusion_core import FusionError, Recipe, Study, Validation, compare_studies, load_dataset
from fusion_core.study.ranks import friedman, same_patients
from fusion_lab.samples import sample_dataset
from tests.made_up import BY_SOURCES, ONCE, QUICK, dataset, sourced


def run(seed, validation=ONCE, members=QUICK):
    return Study.run(dataset(seed=seed), Recipe(members, ["average", "majority"], validation=validation))


@pytest.fixture(scope="module")
def studies():
    return [run(seed) for seed in range(4)]


def codes(ranks):
    return [finding.code for finding in ranks.findings]


@pytest.mark.parametrize(("measure", "sign"), [("auc", -1), ("accuracy", -1), ("brier", 1)])
def test_ranks_counts_and_the_test_follow_from_the_studies(studies, measure, sign):
    ranks = compare_studies(studies, measure)
    values = pd.DataFrame([study.results.table[measure].drop("oracle") for study in studies]).round(10)
    found = ranks.table.loc[values.columns]
    np.testing.assert_allclose(found["mean_rank"], stats.rankdata(sign * values, axis=1).mean(axis=0))
    assert found["wins"].tolist() == (sign * values).lt(sign * values["best_member"], axis=0).sum().tolist()
    assert (found[["wins", "ties", "losses"]].sum(axis=1) == 4).all()
    assert ranks.table["mean_rank"].is_monotonic_increasing
    chi2 = stats.friedmanchisquare(*values.to_numpy().T).statistic
    assert ranks.statistic == pytest.approx(chi2)
    shuffled = stats.permutation_test(
        stats.rankdata(values, axis=1).T,
        lambda *models, axis: sum(one.sum(axis=axis) ** 2 for one in models),
        permutation_type="samples",
        alternative="greater",
        rng=0,
    )
    assert ranks.p == pytest.approx(shuffled.pvalue, abs=0.015)
    assert "few_tables" in codes(ranks)


def test_the_critical_difference_of_demsars_example():
    ranks = stats.rankdata(np.random.default_rng(0).random((14, 4)), axis=1)
    assert friedman(ranks)[2] == pytest.approx(1.25, abs=0.005)


def test_tables_that_agree_or_tie_throughout():
    assert friedman(np.array([[1, 2, 3], [1, 2, 3]]))[:2] == pytest.approx((4, 1 / 6))
    assert friedman(np.full((3, 3), 2.0))[:2] == (0, 1)


def test_the_bars_join_models_closer_than_the_critical_difference(studies):
    ranks = compare_studies(studies)
    table = pd.DataFrame({"mean_rank": [1, 2, 2.5, 3.4, 6]}, index=list("abcde"))
    assert replace(ranks, table=table, p=0.01, critical_difference=1.6).groups == [tuple("abc"), tuple("bcd")]
    assert replace(ranks, table=table, p=0.2, critical_difference=1.6).groups == [tuple("abcde")]


def test_runs_on_one_table_count_once_and_resubstitution_not_at_all(studies):
    plain = compare_studies(studies)
    more = compare_studies([*studies, studies[0], run(1, Validation("resubstitution"))])
    assert (more.statistic, more.p) == pytest.approx((plain.statistic, plain.p))
    assert (more.values.shape[1], more.by_table.shape[1]) == (6, 4)
    assert {"same_table", "resubstitution"} <= set(codes(more))
    alone = compare_studies([studies[0], run(0, Validation("halves", repeats=1))])
    assert np.isnan([alone.statistic, alone.p]).all()
    assert {"mean_rank", "wins", "ties", "losses"} <= set(alone.table)


def test_only_models_of_every_study_are_ranked(studies):
    ranks = compare_studies([*studies, run(5, members=QUICK[:2])])
    assert "tree" not in ranks.table.index
    assert "not_in_every_run" in codes(ranks)
    with pytest.raises(FusionError, match="two studies"):
        compare_studies(studies[:1])


def test_it_says_when_the_first_place_depends_on_the_measure(studies):
    seen = set()
    for some in (studies, *([run(seed, members=["logistic", "knn"])] * 2 for seed in (4, 5, 6))):
        ranks = compare_studies(some)
        differs = not (ranks.by_measure == ranks.by_measure.min()).all(axis=1).any()
        assert ("depends_on_measure" in codes(ranks)) == differs
        seen.add(differs)
    assert seen == {True, False}


def test_crisp_and_soft_templates_are_not_ranked_as_one_model(studies):
    soft, crisp = (
        [one.with_recipe(replace(one.recipe, rules=["average", "dt_euclidean"], crisp=hard)) for one in studies[:2]]
        for hard in (False, True)
    )
    assert "dt_euclidean" in compare_studies(soft).table.index
    assert "dt_euclidean" not in compare_studies([soft[0], crisp[1]]).table.index


def test_no_model_is_called_a_source_when_some_runs_have_none(studies):
    fused = Study.run(load_dataset(sourced(), BY_SOURCES), Recipe(["logistic"], ["average"], validation=ONCE))
    assert "Source" in fused.results.model("best_member").label
    assert compare_studies([fused, studies[0]]).table.at["best_member", "label"] == "Classifier chosen in training"


def test_with_three_tables_and_three_models_few_null_cases_are_significant():
    cases = [friedman(np.array(ranks, float))[1] for ranks in product(permutations((1, 2, 3)), repeat=3)]
    assert np.mean(np.array(cases) < 0.05) == pytest.approx(1 / 36)


def test_the_same_patients_with_another_outcome_are_one_table():
    early, late, others = map(sample_dataset, ("aml_transplant_180_days", "aml_transplant_2_years", "wdbc"))
    assert (same_patients(early, late), same_patients(early, others)) == (True, False)

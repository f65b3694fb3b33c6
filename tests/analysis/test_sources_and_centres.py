"""Members on sources of their own, a score to beat, and validation by centre or period."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score

from fusion_core import Choices, FusionError, Member, Recipe, Study, Validation, load_dataset
from fusion_core.analysis.groups import subgroup_table
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.analysis.verdict import against_score
from fusion_core.fusion.rules import DEFAULT_RULES
from fusion_core.study.run import Planned
from fusion_core.training.workers import IN_PROCESS, no_progress
from fusion_lab.samples import SAMPLES
from fusion_lab.text.answers import verdict_lines
from tests.made_up import BY_SOURCES, ONCE, QUICK, SOURCES, dataset, frame, sourced

TABLE = sourced(400, absent=0.3)


@pytest.fixture(scope="module")
def study():
    return Study.run(load_dataset(TABLE, BY_SOURCES), Recipe(["logistic", "lda"], validation=ONCE))


def scores(study, key):
    """A model's held-out scores in the dataset's order, with one repeat."""
    evaluation = study.results.evaluation
    return evaluation.held_out(study.results.model(key)).scores[np.argsort(evaluation.rows), 0]


def mean_auc(study, key, rows):
    tests = (np.intersect1d(split.layout.test, np.flatnonzero(rows)) for split in study.training.profiles.splits)
    return np.mean([roc_auc_score(study.dataset.labels[test] == 0, scores(study, key)[test]) for test in tests])


def test_the_default_recipe_follows_the_sources_there_and_back():
    with_sources = load_dataset(sourced(), BY_SOURCES)
    recipe = Recipe().for_dataset(with_sources)
    assert recipe.names == tuple(f"{source}:{kind}" for source in SOURCES for kind in ("logistic", "forest"))
    assert (recipe.rules, recipe.headline_rule) == ((*DEFAULT_RULES, "evidence"), "evidence")
    assert recipe.members[1].label == "clinic: Random forest"
    assert recipe.for_dataset(with_sources) == recipe
    assert recipe.for_dataset(dataset()) == Recipe()
    renamed = load_dataset(sourced(), replace(BY_SOURCES, sources={"clinic": ("clinic*",), "tests": ("lab*", "scan*")}))
    assert Recipe(["knn"]).for_dataset(with_sources).for_dataset(renamed).names == ("clinic:knn", "tests:knn")


def test_a_source_is_judged_on_the_patients_who_have_it_and_the_fusion_on_all(study):
    has, table = TABLE["lab_0"].notna().to_numpy(), study.results.table
    assert len(study.dataset.labels) == 400
    assert table.loc["source:lab", "auc"] == pytest.approx(mean_auc(study, "source:lab", has))
    assert table.loc["evidence", "auc"] == pytest.approx(mean_auc(study, "evidence", np.ones(400)))
    assert_allclose(scores(study, "source:lab"), (scores(study, "lab:logistic") + scores(study, "lab:lda")) / 2)
    difference = study.results.comparisons("source:lab").loc["evidence", "difference"]
    assert difference == pytest.approx(mean_auc(study, "evidence", has) - table.loc["source:lab", "auc"])
    assert table.loc["evidence", "brier"] < table.loc["average", "brier"]


def test_a_member_reads_its_own_source_only(study):
    other = TABLE.assign(clinic_0=-(TABLE["clinic_0"] ** 2))
    changed = Study.run(load_dataset(other, BY_SOURCES), study.recipe)
    assert_allclose(scores(changed, "source:lab"), scores(study, "source:lab"))
    assert not np.allclose(scores(changed, "early"), scores(study, "early"))


def test_early_is_the_same_pool_on_all_columns(study):
    plain = Study.run(load_dataset(TABLE, Choices("outcome", "a")), Recipe(["logistic", "lda"], validation=ONCE))
    assert_allclose(scores(study, "early"), scores(plain, "average"))
    assert "one model on all the columns" in verdict_lines(study.results)[1]


def test_the_verdict_names_the_strongest_source(study):
    strongest = study.results.table.query("kind == 'source'")["auc"].idxmax()
    assert (study.verdict.model, study.verdict.strongest.model) == ("evidence", strongest)
    assert f"the top-scoring single source, {strongest.removeprefix('source:')}" in study.verdict.text


def test_a_search_with_silent_members_scores_as_the_table_does(study):
    study = study.with_recipe(replace(study.recipe, members=study.recipe.members[1:4]))
    ranking = search(study.results, SearchSettings(("average", "evidence"))).ranking
    whole = ranking[ranking["size"] == 3].set_index("rule")["value"]
    assert whole.to_dict() == pytest.approx(study.results.table.loc[whole.index, "auc"].to_dict())


def test_a_wide_source_is_reduced_and_a_narrow_one_is_not():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 120))).add_prefix("lab_gene")
    planned = Planned(load_dataset(sourced(60).join(wide), BY_SOURCES), Recipe(["logistic"]))
    assert [planned.problem.scope(member).reduction.select for member in planned.members] == [0, 50, 0, 50]
    assert 'The source "lab" is wide' in planned.findings[0].message


def test_the_score_to_beat_keeps_its_order_and_is_compared_on_those_who_have_it():
    table = frame((80, 120))
    table["today"] = np.exp(3 * (table["x0"] + table["x2"])).mask(np.arange(200) % 4 == 0)
    study = Study.run(load_dataset(table, Choices("outcome", "a", against="today")), Recipe(QUICK, validation=ONCE))
    has = table["today"].notna().to_numpy()
    tests = [np.intersect1d(split.layout.test, np.flatnonzero(has)) for split in study.training.profiles.splits]
    area = np.mean([roc_auc_score(table["outcome"][test] == "a", table["today"][test]) for test in tests])
    assert study.results.table.loc["against", "auc"] == pytest.approx(area)
    assert against_score(study.results).difference == pytest.approx(mean_auc(study, "blend", has) - area)
    assert scores(study, "against")[has].mean() == pytest.approx((table["outcome"][has] == "a").mean(), abs=0.03)
    without = Study.run(dataset(table.drop(columns="today")), study.recipe)
    assert_allclose(scores(study, "blend"), scores(without, "blend"))


def test_centres_are_never_pooled_and_one_with_a_single_class_has_no_auc():
    parts = [frame(counts, seed=seed) for seed, counts in enumerate([(10, 50), (50, 10), (30, 30), (20, 0)])]
    table = pd.concat([part.assign(site=name) for name, part in zip("ABCD", parts, strict=True)], ignore_index=True)
    choices = Choices("outcome", "a", centre="site")
    study = Study.run(load_dataset(table, choices), Recipe(["logistic"], validation=Validation("centres")))
    found, labels = scores(study, "logistic"), study.dataset.labels
    rows = [(table["site"] == name).to_numpy() for name in "ABC"]
    areas = np.array([roc_auc_score(labels[one] == 0, found[one]) for one in rows])
    precision = 1 / (61 / (12 * np.array([500, 500, 900])) + 0.03**2)  # Mann and Whitney's variance, and the spread
    shares = precision / precision.sum()
    error = np.sqrt(((shares * (areas - shares @ areas)) ** 2 / (1 - shares)).sum())
    half = stats.t.ppf(0.975, 1 / (shares @ shares) - 1) * error
    assert study.results.estimate("logistic", "auc")[:2] == pytest.approx([shares @ areas, shares @ areas - half])
    everyone = subgroup_table(study.results, "logistic", pd.Series(["all"] * len(labels)))
    assert everyone.at[0, "auc"] == pytest.approx(shares @ areas)
    assert "site" not in study.dataset.features


def test_a_patient_with_rows_on_both_sides_of_the_period_is_not_trained_on():
    table = frame((60, 60)).assign(year=np.arange(120) // 20 + 2000, patient=[f"P{k % 110}" for k in range(120)])
    table = load_dataset(table, Choices("outcome", "a", {"patient": "group"}, period="year"))
    planned = Planned(table, Recipe(["logistic"], validation=Validation("temporal", until=2003)))
    (layout,) = planned.plan.layouts
    assert (layout.train.tolist(), layout.test.tolist()) == (list(range(10, 80)), list(range(80, 120)))
    assert [finding.code for finding in planned.findings] == ["patients_cross"]
    for until in (None, 1999, 2005):
        with pytest.raises(FusionError, match="from 2000 to 2005"):
            Planned(table, Recipe(validation=Validation("temporal", until=until)))
    with pytest.raises(FusionError, match="names the centre"):
        Planned(table, Recipe(validation=Validation("centres")))


def test_the_first_repeat_comes_early_and_changes_no_number():
    recipe, early = Recipe([*QUICK, Member("knn", tune=True)], validation=Validation(repeats=2)), []
    table, done = dataset(), []
    staged = Planned(table, recipe).run(IN_PROCESS, lambda part, whole: done.append(part / whole), early.append)
    whole, once = (
        Planned(table, recipe).run(IN_PROCESS, no_progress),
        Study.run(table, replace(recipe, validation=ONCE)),
    )
    pd.testing.assert_frame_equal(*(Study(table, recipe, run).results.table for run in (staged, whole)))
    pd.testing.assert_frame_equal(Study(table, recipe, early[0]).results.table, once.results.table)
    assert (done, done[-1]) == (sorted(done), 1)


def test_a_centre_of_two_patients_hardly_moves_the_auc():
    table = pd.read_csv(SAMPLES["heart_four_centres"].path)
    recipe = Recipe(["logistic"], ["average"], validation=Validation("centres"))

    def run(rows):
        return Study.run(load_dataset(rows, Choices("disease", "yes", centre="centre")), recipe)

    before = run(table)
    risks, ill = scores(before, "logistic"), before.dataset.labels == 0
    table.loc[[np.where(ill, risks, 1).argmin(), np.where(ill, 0, risks).argmax()], "centre"] = "tiny"
    then, now = (study.results.estimate("logistic", "auc") for study in (before, run(table)))
    assert now.value == pytest.approx(then.value, abs=0.01)
    assert now.high - now.low > 0.9 * (then.high - then.low)

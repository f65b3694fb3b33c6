"""Set up and Existing scores."""

import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fusion_core.training.pools import POOLS
from tests.made_up import followed, frame, sourced
from tests.ui.test_data import afterwards, choose, ill


def test_the_fusion_on_trial_never_changes_in_silence(visitor):
    assert "judges one of those, Blend," in visitor.upload(frame()).open("setup").text
    assert (
        "Blend is not ticked, so the verdict now judges Majority vote"
        in choose(visitor, "rule_blend", False, "checkbox").text
    )
    assert visitor.app.selectbox("headline").value == "majority"
    assert "not ticked" not in choose(visitor, "headline", "average").text


@pytest.mark.parametrize("key", POOLS)
def test_a_preset_is_marked_until_a_box_changes(visitor, key):
    visitor.upload(frame()).open("setup").app.button_group("preset").set_value(key)
    assert visitor.redraw().space.recipe.members == POOLS[key].members
    assert visitor.app.button_group("preset").value == key
    assert choose(visitor, "member_svm_rbf", False, "checkbox").app.button_group("preset").value is None


def test_each_source_has_its_own_pool_and_keeps_one_classifier(visitor):
    visitor.upload(sourced()).press("use_sources").open("setup")
    members = choose(visitor, "pool_1", ["lda"], "multiselect").space.recipe.members
    assert [one.name for one in members if one.source == "lab"] == ["lab:lda"]
    assert len(members) == 7
    assert '"lab" needs a base classifier' in choose(visitor, "pool_1", [], "multiselect").text
    assert visitor.app.multiselect("pool_1").value == ["lda"]


def test_all_but_these_lives_as_long_as_its_table(visitor):
    afterwards(visitor.upload(ill()), ["x3"]).open("setup")
    choose(
        choose(visitor, "columns_mode_logistic", "all_but", "button_group"),
        "logistic_columns",
        ["x0"],
        "multiselect",
    )
    afterwards(visitor.open("data"), []).open("setup")
    assert visitor.app.multiselect("logistic_columns").value == ["x0"]
    assert (
        "no column to learn from" in choose(visitor, "logistic_columns", ["x0", "x1", "x2", "x3"], "multiselect").text
    )
    assert visitor.upload(frame(seed=1), "next.csv").space.recipe.members[0].columns is None


def test_a_search_winner_is_named_and_removed(visitor):
    visitor.upload(frame()).run(fusions=[("average", ("knn", "tree"))]).open("setup")
    assert "Kept from Search: Average of k nearest neighbours + Decision tree" in visitor.text
    assert "average:knn+tree" not in visitor.press("remove_fusion_0").space.study.results.models


def test_scores_are_proposed_by_their_looks_answered_and_kept(visitor):
    table = ill().assign(risk_index=lambda table: table["x0"] * 3 + table["x2"])
    text = visitor.upload(table).run().open("scores").text
    area = roc_auc_score(table["outcome"] == "yes", table["risk_index"])
    assert f'"risk_index" has an AUC for outcome = "yes" of {area:.3f}' in text
    text = choose(visitor, "scores", ["x1", "x0"], "multiselect").text
    assert '"x0" has the highest AUC' in text
    assert 'is better than "x1"' in text
    assert visitor.space.study.extras.scores == ("x1", "x0")
    assert "No score is chosen" in choose(visitor, "scores", [], "multiselect").text
    assert (visitor.charts, visitor.space.study.extras.scores) == ([], ())


def test_a_column_that_stands_in_for_a_score_says_so_and_is_not_kept(visitor):
    assert 'does best alone is "x0"' in visitor.upload(ill()).run().open("scores").text
    assert visitor.space.study.extras.scores == ()


def test_a_score_is_weighted_for_censoring_and_has_every_cut_off(visitor):
    table = followed().rename(columns={"years": "follow_up_years", "x0": "risk_index"})
    follow_up = visitor.upload(table).press("use_follow_up").space.dataset.follow_up
    area = roc_auc_score(follow_up.by_horizon, table["risk_index"], sample_weight=follow_up.weights())
    text = visitor.open("scores").tab("score_cut_offs", True).text
    assert f'AUC for died = "yes" {visitor.space.dataset.by_horizon} of {area:.3f}' in text
    assert "Every figure is an estimate" in text
    lowest = visitor.app.dataframe[1].value.iloc[0]
    assert (lowest["Sensitivity"], lowest["Precision (PPV)"]) == pytest.approx((1, follow_up.risk))


def test_percentages_are_offered_before_they_are_fused(visitor):
    table = ill().assign(score_a=lambda t: 100 * expit(t["x0"]), score_b=lambda t: 100 * expit(-t["x1"]))
    visitor.upload(table).open("scores")
    assert "fuse_scores" not in {button.key for button in visitor.app.button}
    assert visitor.press("read_percentages_score_a").space.source.options.percentages == ("score_a",)
    features = visitor.press("read_percentages_score_b").press("fuse_scores").finish().space.study.dataset.features
    assert features["score_a"].to_numpy() == pytest.approx(expit(table["x0"]))


def test_a_source_with_two_of_a_kind_says_so(visitor):
    assert "×2" not in visitor.upload(sourced()).press("use_sources").open("setup").text
    assert choose(visitor, "preset", "thesis", "button_group").text.count("k nearest neighbours (×2)") == 3

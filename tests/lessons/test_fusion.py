from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fusion_core.fusion.rules import PROFILE_RULES
from fusion_lab.lessons.by_hand.arithmetic import PRESETS, Worksheet, outcome, read_supports, write_supports
from fusion_lab.lessons.fusion.committee import MEMBERS, Committee
from fusion_lab.lessons.fusion.voting import Jury, pair_table
from fusion_lab.lessons.shared.datasets import toy


def sheet(name, profile=""):
    preset = PRESETS[name]
    return Worksheet(read_supports(profile, preset.profile), read_supports("", preset.templates).reshape(3, 3, 3))


def test_the_average_is_the_soft_vote_of_scikit_learn():
    plane = toy("Moons", 80, 0.9, 1)
    committee = Committee(plane, ["Neighbour", "Logistic"])
    vote = VotingClassifier([("a", KNeighborsClassifier(1)), ("b", LogisticRegression())], voting="soft")
    other = make_pipeline(StandardScaler(), vote).fit(plane.train, plane.train_labels)
    assert committee.fused(committee.fit("average")).test == pytest.approx(other.predict_proba(plane.test), abs=1e-6)
    assert committee.profile(plane.test[0]).mean(axis=0) == pytest.approx(other.predict_proba(plane.test)[0], abs=1e-6)
    first, second = (model.predict(other[0].transform(plane.test)) == plane.test_labels for model in vote.estimators_)
    counts = [sum(a & b) for a in (first, ~first) for b in (second, ~second)]
    assert committee.right_and_wrong(*committee.members.values()).tolist() == counts


def test_no_rule_and_no_choice_sees_the_test_labels():
    plane = toy("Circles", 40, 0.9, 1)
    one, other = (Committee(p, list(MEMBERS)) for p in (plane, replace(plane, test_labels=1 - plane.test_labels)))
    assert one.best == other.best != "Logistic"
    for key in PROFILE_RULES:
        assert (one.fused(one.fit(key)).test == other.fused(other.fit(key)).test).all()


@pytest.mark.parametrize(("voters", "accuracy", "expected"), [(3, 0.7, 0.784), (5, 0.7, 0.83692), (3, 0.4, 0.352)])
def test_the_majority_of_independent_voters(voters, accuracy, expected, redo):
    jury = Jury(voters, accuracy, 0)
    assert jury.majority == pytest.approx(expected)
    assert redo(jury.working()[0].split(" = ")[0]) == pytest.approx(expected)


def test_the_correlation_of_a_jury_is_the_one_asked_for(redo):
    jury, right = Jury(7, 0.65, 0.35), np.arange(8)
    assert jury.chances @ right / 7 == pytest.approx(0.65)
    both_right = jury.chances @ (right * (right - 1)) / (7 * 6)
    assert (both_right - 0.65**2) / (0.65 * 0.35) == pytest.approx(0.35)
    assert jury.by_size().set_index("Base classifiers").loc[7, "Correlated"] == pytest.approx(jury.majority)
    assert redo(jury.working()[1].split(" = ")[0]) == pytest.approx(jury.majority, abs=1e-3)


@pytest.mark.parametrize("accuracy", [0.45, 0.5, 0.7])
def test_a_huge_jury_reaches_the_limit(accuracy):
    assert Jury(3, accuracy, 0.2).limit == pytest.approx(Jury(20_001, accuracy, 0.2).majority)


@pytest.mark.parametrize("counts", [(60, 18, 12, 10), (40, 30, 30, 0), (1, 7, 2, 13)])
def test_every_diversity_measure_can_be_redone_from_its_working(counts, redo):
    table = pair_table(counts)
    assert [redo(working.split(" = ")[1]) for working in table["Working"]] == pytest.approx(table["Value"].tolist())


def test_diversity_of_two_perfect_members_is_undefined_with_the_reason():
    q = pair_table((9, 0, 0, 0)).set_index("Measure").loc["Q statistic"]
    assert np.isnan(q["Value"])
    assert "always right" in q["Working"]


def test_the_rules_disagree():
    case = sheet("The rules disagree")
    assert [outcome(case.supports(key, False)) for key in ("majority", "average", "maximum")] == ["A", "B", "C"]
    assert case.supports("average", False) == pytest.approx([0.35, 0.4, 0.25])
    assert case.supports("average", True) == pytest.approx([2 / 3, 0, 1 / 3])
    assert outcome(case.supports("product", True)) == "tie of A, B, C"


def test_one_zero_vetoes_the_product():
    case = sheet("One zero vetoes")
    assert case.supports("product", False) == pytest.approx([0, 0.0045, 0.001])
    assert outcome(case.supports("average", False)) == "A"
    assert outcome(sheet("One zero vetoes", "90.5.5_80.15.5_1.60.40").supports("product", False)) == "A"


def test_every_member_is_wrong_and_the_templates_are_right():
    case = sheet("All wrong, templates right")
    assert case.profile(True)[:, 0].all()
    assert case.supports("dt_euclidean", False)[1] == pytest.approx(1 - 4 * 0.05**2 / 9)
    assert [outcome(case.supports("dt_euclidean", crisp)) for crisp in (False, True)] == ["B", "A"]


def test_rows_that_do_not_add_up_are_scaled_and_reported():
    typed = "20.20.10_0.0.0_5.35.60"
    case = sheet("The rules disagree", typed)
    assert write_supports(case.typed_profile) == typed
    assert case.profile(False)[:2] == pytest.approx(np.array([[0.4, 0.4, 0.2], [1 / 3] * 3]))
    assert len(case.rescaled()) == 2
    assert np.isfinite(case.table()[["A", "B", "C"]].to_numpy()).all()

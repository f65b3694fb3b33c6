"""Printed arithmetic gives its printed result, to the last digit."""

import re
from decimal import Decimal
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from fusion_core.fusion.rules import PROFILE_RULES
from fusion_core.training.members import Member
from fusion_lab.lessons.by_hand.arithmetic import PRESETS, Worksheet, read_supports
from fusion_lab.lessons.fusion.evidence import agreeing, experiment
from fusion_lab.lessons.fusion.voting import Jury
from fusion_lab.lessons.knn.arithmetic import Neighbours
from fusion_lab.lessons.roc.arithmetic import Screening
from fusion_lab.lessons.shared.datasets import iris, toy
from fusion_lab.lessons.svm.arithmetic import Machine
from fusion_lab.lessons.trees.cuts import Cuts
from fusion_lab.lessons.trees.impurity import CRITERIA, gain_curve
from fusion_lab.lessons.validation.arithmetic import Contest, many_studies


@pytest.fixture
def adds_up(redo):
    def check(line, last=2):
        *steps, result = line.split(" = ")[-last:]
        scale, result = (100, result[:-1]) if result.endswith("%") else (1, result)
        half = 0.5000001 * 10 ** -len(result.partition(".")[2])
        for step in steps:
            assert scale * redo(step) == pytest.approx(redo(result), abs=half), line

    return check


def test_gains(adds_up, redo):
    for children, criterion in product(np.random.default_rng(0).integers(1, 40, (100, 2, 2)), CRITERIA.values()):
        line = criterion.gain_working(children)
        adds_up(line)
        terms, after = re.search(r"\((.*)\) = \S+ − (\S+)", line).groups()
        adds_up(f"{terms} = {after}")


def test_distances_votes_and_margins(adds_up):
    plane = toy("Moons", 40, 0.9, 1)
    models = [Neighbours(plane.stretched(10), 3, True, standardised) for standardised in (False, True)]
    machines = [Machine(plane, Member("svm_linear", {"C": strength})) for strength in (0.03, 1, 100)]
    adds_up(models[0].share_working())
    for machine in machines:
        adds_up(machine.width_working())
        adds_up(machine.cost_working())
    for place in np.random.default_rng(0).integers(0, 100, (20, 2)):
        for model in models:
            near = model.around(model.plane.at(place))
            adds_up(near.distance_working())
            for line in re.findall(r"gets (1/.*? = [\d.]*\d)", near.vote_working(True)):
                adds_up(line)
        for machine in machines:
            adds_up(machine.case_working(plane.at(place)).partition(", so")[0])


def test_bayes_rule_gives_the_counted_predictive_value(adds_up):
    for settings in product((5, 55, 86, 90, 100), (0, 2, 4), (0.01, 0.3, 0.99)):
        test = Screening(*settings)
        curve = test.by_prevalence().iloc[round(100 * test.prevalence) - 1, 1:]
        for key, line, drawn in zip(("precision", "npv"), test.bayes_working(), curve, strict=True):
            top, bottom = test.fraction(key)
            if bottom:
                adds_up(line)
                adds_up(f"{top} / {bottom} = {line.split(' = ')[1]}")
                assert drawn == pytest.approx(top / bottom)
            else:
                assert line.endswith("undefined")
                assert np.isnan(drawn)


def test_luck_bias_and_juries(adds_up):
    for seed in range(40):
        adds_up(Contest.run(300, 30, seed).working()[1])
        adds_up(Jury(2 * (seed % 9) + 1, 0.55 + seed / 100, 0.35).working()[1])
    studies = many_studies(20, 2, 3)
    for _, mean, bias, _ in studies.table().to_numpy():
        adds_up(f"{mean:.3f} − {studies.true_error:.3f} = {bias:.3f}")


def arithmetic_in(line):
    """Each step of a rule's working as its sum and its result, without the words."""
    for step in line.split("; "):
        if " = " in step:
            sums, result = step.split(" = ")[-2:]
            sums = sums.replace("chances of these votes ", "").replace("middle of ", "median")
            sums = re.split("beliefs |then ", sums)[-1]
            if start := re.search(r"(min|max|exp|median)\(|\(*-?\d", sums):
                yield sums[start.start() :].replace("×", "*").replace("−", "-").replace("^", "**"), result


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
@pytest.mark.parametrize("crisp", [False, True])
def test_every_line_of_every_rule_adds_up(preset, crisp):
    sheet = Worksheet(read_supports("", preset.profile), read_supports("", preset.templates).reshape(3, 3, 3))
    functions = {"exp": np.exp, "median": lambda *values: np.median(values)}
    for key in PROFILE_RULES:
        for line in sheet.rule(key, crisp).working(sheet.profile(crisp)):
            steps = list(arithmetic_in(line))
            assert steps or line == "no classifier votes for it = 0"
            for sums, result in steps:
                half = 0.5000001 * 10.0 ** Decimal(result).as_tuple().exponent
                assert eval(sums, functions) == pytest.approx(float(result), abs=half), line


@pytest.mark.parametrize(
    "plane", [toy("Moons", 80, 0.9, 1), toy("XOR", 200, 2.0, 2), iris("Sepal width", "Petal width", 3, 1)]
)
def test_the_slider_offers_every_cut_and_each_has_an_address(plane):
    values, cuts = plane.train[:, 0], Cuts(plane, 0)
    sizes = [int((values <= cut).sum()) for cut in cuts.values]
    assert all(low < high for low, high in pairwise(sizes))
    assert {(values <= cut).sum() for cut in gain_curve(values, plane.train_labels, CRITERIA["gini"])["Cut"]} < set(
        sizes
    )
    assert [cuts.at(float(cuts.place(cut))) for cut in cuts.values] == cuts.values
    for percent in range(101):  # as released links give it
        assert (values <= cuts.at(percent)).sum() == (values <= plane.at([percent, percent])[0]).sum()


@pytest.mark.parametrize("overlap", [0.0, 0.5, 1.0])
def test_evidence_gains_what_theory_says_and_algorithms_gain_nothing(overlap, adds_up):
    result = experiment(overlap, 1)
    one, three = (norm.cdf(np.sqrt(worth / 2)) for worth in (1, 3 / (1 + 2 * overlap)))
    assert result.evidence.alone == pytest.approx([one] * 3, abs=0.02)
    assert [result.evidence.fused, result.early.fused] == pytest.approx([three] * 2, abs=0.02)
    assert result.algorithms.fused == pytest.approx(max(result.algorithms.alone), abs=0.01)
    adds_up(result.evidence.gain_working())


@pytest.mark.parametrize("overlap", [0, 0.2, 0.9])
def test_three_agreeing_tests_give_the_risk_of_bayes_rule(overlap, adds_up):
    results, spread = np.full(3, 0.5 + np.log(4)), overlap + (1 - overlap) * np.eye(3)  # each alone has odds of 4
    sick, healthy = (multivariate_normal(np.full(3, mean), spread).pdf(results) for mean in (1, 0))
    risk, working = agreeing(0.8, overlap)
    assert risk == pytest.approx(sick / (sick + healthy))
    adds_up(working.partition("the risk is ")[2])

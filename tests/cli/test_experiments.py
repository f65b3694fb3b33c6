"""The textbook's experiments, and the outputs of other programs."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from fusion_core import Predictor, Recipe, Study, Validation, open_study, save_study
from fusion_core.analysis.gains import diversity_gains
from fusion_core.study.learning_curve import learning_curve
from tests.made_up import ONCE, dataset, frame, programs

GIVEN = ["--target", "diagnosis", "--given=cnn=cnn_*", "--given=vit=vit_*", "--given=reader=reader", "--repeats", "1"]


def saved(command, *arguments):
    command("evaluate", *arguments, "--save", "s.fusion")
    return open_study("s.fusion")


def test_each_program_keeps_its_own_accuracy_whatever_the_order_of_its_columns(command):
    table = programs()
    table[table.columns[::-1]].to_csv("t.csv", index=False)
    study = saved(command, "t.csv", *GIVEN)
    said = {name: table.filter(like=name).idxmax(axis=1).str.removeprefix(f"{name}_") for name in ("cnn", "vit")}
    by_hand = {
        name: (labels == table["diagnosis"]).mean() for name, labels in (said | {"reader": table["reader"]}).items()
    }
    assert {one.label: study.results.table.at[one.key, "accuracy"] for one in study.results.members} == pytest.approx(
        by_hand
    )
    new = pd.read_csv(io.StringIO(command("predict", "s.fusion", "t.csv", "--model", "average")))
    mean = (table["cnn_nevus"] + table["vit_nevus"] + (table["reader"] == "nevus")) / 3
    assert new["P(nevus)"].tolist() == pytest.approx(mean.tolist(), abs=0.01)


@pytest.mark.parametrize(("spoil", "cause"), [(np.log, "logit"), (lambda p: 100 * p, "percent"), (np.sqrt, "add up")])
def test_outputs_that_are_no_probabilities_get_their_cause(command, spoil, cause):
    table = programs()
    columns = table.filter(like="cnn").columns
    table[columns] = spoil(table[columns])
    table.to_csv("t.csv", index=False)
    assert cause in command("evaluate", "t.csv", *GIVEN, code=2)


@pytest.mark.parametrize(("flags", "severities"), [([], ["warning"]), (["--trained-here", "yes"], ["serious"])])
def test_programs_that_may_have_seen_these_rows_are_flagged(command, flags, severities):
    programs().to_csv("t.csv", index=False)
    findings = command("evaluate", "t.csv", *GIVEN, *flags, "--json")["findings"]
    assert [one["severity"] for one in findings if one["code"] == "trained_here"] == severities


def two_programs(first, second):
    """Two programs' probabilities for classes with these names; the first class is the rarer."""
    random = np.random.default_rng(0)
    truth = random.random(120) < 0.4
    table = pd.DataFrame({"id": [f"p{n}" for n in range(120)], "diagnosis": np.where(truth, first, second)})
    for name, skill in (("cnn", 3), ("vit", 1)):
        risk = expit(skill * (truth - 0.5) + random.normal(size=120)).round(4)
        table[f"{name}_{second}"], table[f"{name}_{first}"] = 1 - risk, risk
    return table


@pytest.mark.parametrize("classes", [("1", "0"), ("-1", "1"), ("class1", "class2"), ("ER+", "ER-")])
def test_classes_that_differ_in_a_digit_or_a_sign_are_matched(command, classes):
    table = two_programs(*classes)
    table.to_csv("t.csv", index=False)
    assert "--given" in command("inspect", "t.csv", "--target", "diagnosis")
    results = saved(command, "t.csv", *GIVEN[:4], "--repeats", "1").results
    right = (table[f"cnn_{classes[0]}"] > 0.5) == (table["diagnosis"] == classes[0])
    wilson = binomtest(int(right.sum()), 120).proportion_ci(method="wilson")
    assert results.estimate(results.members[0].key, "accuracy") == pytest.approx((right.mean(), *wilson))


def test_the_other_classs_probability_alone_is_not_read_as_the_risk(command):
    two_programs("1", "0").to_csv("t.csv", index=False)
    flags = ["--target", "diagnosis", "--given", "cnn=cnn_0", "--given", "vit=vit_1"]
    assert 'none is named after "1"' in command("evaluate", "t.csv", *flags, code=2)


def test_new_files_of_programs_with_the_same_columns_are_told_apart_by_name(command):
    table = two_programs("ill", "well")
    table[["id", "diagnosis"]].to_csv("truth.csv", index=False)
    for name in ("cnn", "vit"):
        own = table.set_index("id").filter(like=name).set_axis(["well", "ill"], axis=1)
        for file in (f"{name}.csv", f"new_{name}.csv", "other.csv"):
            own.to_csv(file)
    given = ["--given", "cnn=ill,well", "--given", "vit=*(vit)", "--repeats", "1"]
    study = saved(command, "truth.csv", "--target", "diagnosis", "--join", "cnn.csv", "--join", "vit.csv", *given)
    predictor, cnn = Predictor.fit(study), study.results.members[0].key
    for first, *others in (["truth.csv", "new_vit.csv", "new_cnn.csv"], ["new_vit.csv", "new_cnn.csv"]):
        risks = predictor.score(predictor.read(first, None, others), cnn).table()["P(ill)"]
        assert risks.tolist() == pytest.approx(table["cnn_ill"].tolist(), abs=1e-4)
    table[["id", "diagnosis"]].merge(pd.read_csv("cnn.csv")).to_csv("cnn.csv", index=False)
    both = Predictor.fit(saved(command, "cnn.csv", "--target", "diagnosis", "--join", "vit.csv", *given))
    pd.read_csv("new_vit.csv").assign(diagnosis=table["diagnosis"]).to_csv("new_vit.csv", index=False)
    assert both.read("new_vit.csv").features.notna().all().to_dict() == {
        "well": False,
        "ill": False,
        "well (vit)": True,
        "ill (vit)": True,
    }
    save_study(study, "s.fusion")
    assert "alike" in command("predict", "s.fusion", "truth.csv", "--join", "other.csv", code=2)


def test_a_program_that_lost_a_column_is_not_dropped_in_silence(command):
    programs().to_csv("t.csv", index=False)
    findings = command("evaluate", "t.csv", *GIVEN, "--exclude", "cnn_nevus", "--json")["findings"]
    assert [one["severity"] for one in findings if one["code"] == "given_left_out"] == ["warning"]


def test_the_advice_names_a_rival_that_beat_the_combination(command):
    frame(counts=(150, 150)).to_csv("t.csv", index=False)
    flags = ["--members", "tree", "--generate", "pairs", "--rivals", "lda", "--measure", "brier", "--repeats", "1"]
    assert "But consider Linear discriminant" in command("evaluate", "t.csv", *flags, "--json")["advice"]["text"]


def test_a_rival_is_compared_and_changes_no_fusion(command):
    flags = ["table.csv", "--members", "lda,knn", "--repeats", "1"]
    alone, beside = saved(command, *flags).results.table, saved(command, *flags, "--rivals", "adaboost").results.table
    assert set(beside.index) - set(alone.index) == {"adaboost"}
    assert beside.loc[alone.index, "auc"].tolist() == pytest.approx(alone["auc"].tolist(), nan_ok=True)


@pytest.mark.parametrize(("how", "count"), [("pairs", 6), ("subspaces:5", 5), ("bootstraps:4", 4)])
def test_generated_members_differ_and_say_how(command, how, count):
    study = saved(command, "table.csv", "--members", "qda", "--generate", how, "--repeats", "1")
    assert len({member.label for member in study.members}) == count
    assert study.results.table.loc[[member.key for member in study.results.members], "brier"].nunique() == count


@pytest.mark.parametrize("measure", ["accuracy", "balanced_accuracy", "brier"])
def test_the_verdict_judges_the_named_measure(command, measure):
    study = saved(command, "table.csv", "--members", "lda,knn", "--repeats", "1", "--measure", measure)
    values = study.results.table[measure]
    assert study.verdict.measure == measure
    assert abs(study.verdict.difference) == pytest.approx(abs(values["blend"] - values["best_member"]))


def test_training_sets_of_a_few_rows_give_a_learning_curve():
    table = dataset(counts=(300, 300))
    studies = [
        Study.run(table, Recipe(["lda", "gaussian_nb"], ["average"], validation=Validation("holdout", train_rows=rows)))
        for rows in (200, 10)
    ]
    assert {(len(one.layout.train), len(one.layout.test)) for one in studies[1].training.profiles.splits} == {(10, 590)}
    few, many = learning_curve(studies).query("key == 'average'").itertuples()
    assert (few.train_rows, many.train_rows) == (10, 200)
    assert few.value < many.value
    assert few.high - few.low > many.high - many.low  # though it tests on more rows


def test_a_subset_s_gain_is_over_its_own_best_member():
    results = Study.run(dataset(), Recipe(["lda", "knn", "tree"], ["average"], validation=ONCE)).results
    areas = results.table["auc"]
    (gain,) = diversity_gains(results, "average", 3)["gain"]
    assert gain == pytest.approx(areas["average"] - areas[["lda", "knn", "tree"]].max())
    assert len(diversity_gains(results, "average", 2)) == 3

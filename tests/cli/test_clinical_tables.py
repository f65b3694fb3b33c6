"""The flags and commands for follow-up, sources, centres, a score to beat, validation and ranks."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare
from sklearn.metrics import roc_auc_score

from fusion_core import FusionError, open_study, save_study
from fusion_lab.cli import main
from fusion_lab.samples import SAMPLES
from tests.made_up import followed, frame, sourced

FAST = ("--members", "logistic,knn", "--repeats", "1", "--jobs", "1")
FIVE_YEARS = ("--target", "recurrence_or_death", "--positive", "1", "--time", "follow_up_days", "--horizon", "1826")


def test_rotterdam_validates_on_the_german_cohort(command):
    german = SAMPLES["breast_german"].path
    follow_up = command("inspect", german, *FIVE_YEARS, "--json")["follow_up"]
    assert (follow_up["time"], follow_up["horizon"], round(follow_up["risk"], 3)) == ("follow_up_days", 1826, 0.508)
    training = (SAMPLES["breast_rotterdam"].path, *FIVE_YEARS, "--period", "year_of_surgery")
    command("evaluate", *training, "--repeats", "1", "--folds", "2", "--jobs", "1", "--save", "s.fusion")
    found = command("validate", "s.fusion", german, "--json", "--save", "both.fusion", "--report", "r.html")
    headline = found["models"][0]
    assert (found["rows"], headline["key"]) == (686, "blend")
    assert 0.69 < headline["auc"] < headline["auc_high"]
    assert headline["observed"] == pytest.approx(follow_up["risk"])
    assert 0.9 < headline["observed"] / headline["expected"] < 1.15
    assert open_study("both.fusion").extras.validations[0].table["auc"].iloc[0] == pytest.approx(headline["auc"])
    assert f"{headline['auc']:.3f}" in Path("r.html").read_text("utf-8")


def test_validation_names_what_the_file_lacks(command):
    followed().to_csv("old.csv", index=False)
    options = ("--target", "died", "--positive", "yes", "--time", "years", "--horizon", "5")
    command("evaluate", "old.csv", *options, *FAST, "--save", "s.fusion")
    new = followed(seed=1)
    new.to_csv("new.csv", index=False)
    assert "within 5 years" in command("validate", "s.fusion", "new.csv")
    for table, words in (
        (new.drop(columns="died"), '"died"'),
        (new.drop(columns="years"), '"years"'),
        (new.assign(years=new["years"] * 365), "unit"),
    ):
        table.to_csv("new.csv", index=False)
        assert words in command("validate", "s.fusion", "new.csv", code=2)


def test_three_shuffled_files_equal_one_table_with_three_sources(command):
    table = sourced(absent=0.3).assign(patient=[f"P{number}" for number in range(150)])
    table.to_csv("whole.csv", index=False)
    table.filter(regex="patient|clinic|outcome").to_csv("clinic.csv", index=False)
    for name in ("lab", "scan"):
        table.filter(regex=f"patient|{name}").dropna().sample(frac=1, random_state=0).to_csv(f"{name}.csv", index=False)
    options, joins = ("--positive", "a", *FAST, "--json"), ("--join", "lab.csv", "--join", "scan.csv")
    named = [word for name in ("clinic", "lab", "scan") for word in ("--source", f"{name}={name}*")]
    whole = command("evaluate", "whole.csv", *named, *options)
    joined = command("evaluate", "clinic.csv", *joins, *options, "--save", "s.fusion")
    assert (joined["models"], joined["sources"]) == (whole["models"], whole["sources"])
    assert [source["rows"] for source in whole["sources"]] == table.filter(like="_0").count().tolist()
    assert (whole["rows"], whole["verdict"]["model"]) == (150, "evidence")
    assert "early" in [model["key"] for model in whole["models"]]
    assert "members disagree" in command("predict", "s.fusion", "whole.csv", "--model", "early", "--details")
    apart, together = command("predict", "s.fusion", "clinic.csv", *joins), command("predict", "s.fusion", "whole.csv")
    assert pd.read_csv(io.StringIO(apart))["P(a)"].tolist() == pd.read_csv(io.StringIO(together))["P(a)"].tolist()


def test_each_centre_is_judged_by_the_others(command):
    options = ("--target", "disease", "--centre", "centre", "--validation", "centres", *FAST, "--json")
    found = command("evaluate", SAMPLES["heart_four_centres"].path, *options)
    centres = pd.DataFrame(found["centres"]).set_index("name")
    assert centres["auc"].mean() < found["models"][0]["auc"] < centres["auc"].max()  # the precise centres do best
    assert centres.at["Switzerland", "observed"] > centres.at["Switzerland", "expected"] + 0.15


def test_a_score_to_beat_is_no_feature_and_is_judged_on_the_later_period(command):
    table = frame((60, 90)).assign(year=np.arange(150) % 5 + 2000)
    table.to_csv("table.csv", index=False)
    options = ("--positive", "a", "--against", "x0", "--period", "year", "--validation", "temporal", "--until", "2002")
    found, later = command("evaluate", "table.csv", *options, *FAST, "--json"), table[table["year"] > 2002]
    assert [column["name"] for column in found["columns"] if column["role"] == "feature"] == ["x1", "x2", "x3"]
    against = found["against"]
    assert against["auc"] == pytest.approx(roc_auc_score(later["outcome"] == "a", later["x0"]))
    assert against["difference"] == pytest.approx(found["models"][0]["auc"] - against["auc"])
    assert against["low"] < against["difference"] < against["high"]


def test_a_reversed_score_is_not_said_to_be_beaten(command):
    options = ("evaluate", "table.csv", "--positive", "a", "--against", "x1", *FAST)
    assert "reversed_score" in [one["code"] for one in command(*options, "--json")["findings"]]
    assert "better than the existing" not in command(*options, "--save", "s.fusion")
    frame(seed=1).to_csv("new.csv", index=False)
    assert "reversed_score" in [one["code"] for one in command("validate", "s.fusion", "new.csv", "--json")["findings"]]
    scored = command(
        "score", "table.csv", "--target", "outcome", "--positive", "a", "--scores", "x0", "--against", "x1", "--json"
    )
    assert [model["key"] for model in scored["models"]] == ["x1", "x0"]


def test_contributions_add_up_to_the_printed_probability(command):
    command("evaluate", "table.csv", "--positive", "a", *FAST, "--save", "s.fusion")
    frame(seed=1).head(3).to_csv("new.csv", index=False)
    table = pd.read_csv(io.StringIO(command("predict", "s.fusion", "new.csv", "--explain")))
    why = table[["baseline", "why(x0)", "why(x1)", "why(x2)", "why(x3)"]]
    assert why.sum(axis=1).tolist() == pytest.approx(table["P(a)"].tolist())


def test_compare_ranks_as_scipy_does(command):
    areas = []
    for seed in range(3):
        frame(seed=seed).to_csv(f"{seed}.csv", index=False)
        found = command("evaluate", f"{seed}.csv", *FAST, "--json", "--save", f"{seed}.fusion")
        areas.append({model["key"]: round(model["auc"], 10) for model in found["models"] if model["auc"]})
    found, table = command("compare", "0.fusion", "1.fusion", "2.fusion", "--json"), pd.DataFrame(areas)
    assert found["friedman"]["statistic"] == pytest.approx(friedmanchisquare(*table.T.to_numpy()).statistic)
    ranks = {model["key"]: model["mean_rank"] for model in found["models"]}
    assert ranks == pytest.approx(table.rank(axis=1, ascending=False).mean().to_dict())
    save_study(replace(open_study("1.fusion"), views={"run_name": "Second try"}), "1.fusion")
    assert command("compare", "0.fusion", "1.fusion", "--json")["studies"] == [found["studies"][0], "Second try"]
    assert "little power" in command("compare", "0.fusion", "1.fusion", "--measure", "brier", "--report", "ranks.tex")
    assert "tabular" in Path("ranks.tex").read_text("utf-8")
    assert '"0.csv": This is not a saved study' in command("compare", "0.fusion", "0.csv", code=2)


def test_a_column_with_a_purpose_cannot_be_included(command):
    assert "Take it off --include" in command("inspect", "table.csv", "--against", "x1", "--include", "x1", code=2)


def test_outputs_are_checked_before_training(command, monkeypatch):
    monkeypatch.setattr("fusion_lab.cli.study_options.Planned.run", None)
    assert "logistic" in command("evaluate", "table.csv", "--members", "knn,tree", "--calculator", "c.html", code=2)


@pytest.mark.parametrize("name", ["evaluate", "search"])
def test_an_output_that_fails_late_costs_neither_the_results_nor_the_others(
    command, name, tmp_path, monkeypatch, capsys
):
    def fail(study):
        raise FusionError("The disk is full.")

    monkeypatch.setattr("fusion_lab.cli.outputs.study_to_bytes", fail)
    assert main([name, "table.csv", *FAST, "--json", "--save", "s.fusion", "--script", "p.py"]) == 2
    out, err = capsys.readouterr()
    assert "findings" in json.loads(out)
    assert "--save was not written. The disk is full." in err
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", "p.py"}

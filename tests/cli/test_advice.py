"""What to use, the model in use, and bands of risk."""

import io
import re

import docx
import numpy as np
import pandas as pd
import pytest

from fusion_core import open_study
from tests.made_up import followed, frame

QUICK = ["--members", "logistic,knn,tree", "--repeats", "2", "--positive", "a", "--json"]


def evaluated(command, table, *flags):
    table.to_csv("t.csv", index=False)
    return command("evaluate", "t.csv", *QUICK, *flags)


def ring():
    table = frame((150, 150), shift=0)
    return table.assign(outcome=np.where(table["x0"] ** 2 + table["x1"] ** 2 + table["x0"] > 1.5, "a", "b"))


@pytest.mark.parametrize(
    ("table", "advised"), [(frame((80, 120)), "logistic"), (ring(), "blend"), (frame((80, 120), shift=0), None)]
)
def test_the_simplest_model_that_was_not_beaten_is_advised(command, table, advised):
    advice = evaluated(command, table, "--save", "s.fusion")["advice"]
    assert advice["model"] == advised
    if advised == "logistic":
        areas = open_study("s.fusion").results.table["auc"]
        assert advice["loss"] == pytest.approx(areas["blend"] - areas["logistic"])
        assert advice["loss_high"] > advice["loss"]


def test_a_scheme_without_a_paired_test_gives_no_advice(command):
    assert evaluated(command, frame(), "--validation", "resubstitution")["advice"]["model"] is None


def test_the_model_in_use_predicts_and_leaves_the_verdict_alone(command):
    plain, picked = evaluated(command, frame()), evaluated(command, frame(), "--use", "tree", "--save", "s.fusion")
    assert picked["verdict"] == plain["verdict"]
    assert "picked_model" in [finding["code"] for finding in picked["findings"]]
    by_default, by_name = (command("predict", "s.fusion", "t.csv", *more) for more in ([], ["--model", "tree"]))
    assert by_default == by_name != command("predict", "s.fusion", "t.csv", "--model", "blend")
    assert "nothing" in command("evaluate", "t.csv", "--use", "nothing", code=2)


def test_bands_add_up_by_hand_from_the_workbook_with_follow_up(command):
    followed(300).to_csv("t.csv", index=False)
    flags = ["--target", "died", "--positive", "yes", "--time", "years", "--horizon", "5", "--members", "logistic,lda"]
    command("evaluate", "t.csv", *flags, "--bands", "0.3,0.7", "--workbook", "w.xlsx", "--save", "s.fusion")
    sheets = pd.read_excel("w.xlsx", sheet_name=None, engine="calamine")
    rows, bands = sheets["Predictions"].dropna(subset="true"), sheets["Bands"]
    rows = rows[rows["model"] == "blend"] if "model" in rows else rows
    band = np.digitize(rows["P(yes)"], [0.3, 0.7])
    weights, cases = (np.bincount(band, rows["weight"] * counted) for counted in (1, rows["true"] == "yes"))
    assert bands["Share"][:3].tolist() == pytest.approx(weights / weights.sum())
    assert bands["Observed"][:3].tolist() == pytest.approx(cases / weights)
    new = pd.read_csv(io.StringIO(command("predict", "s.fusion", "t.csv")))
    assert new["band"].tolist() == bands["Band"][np.digitize(new["P(yes)"], [0.3, 0.7])].tolist()


def test_cuts_that_cross_become_one(command):
    bands = evaluated(command, frame((80, 120), shift=3), "--bands", "sensitivity=0.6,specificity=0.6")["bands"]
    assert len(bands) == 2
    assert sum(band["share"] for band in bands) == pytest.approx(1)


def test_the_main_part_of_the_report_is_as_short_as_a_paper(command):
    followed().to_csv("t.csv", index=False)
    flags = ["--target", "died", "--time", "years", "--horizon", "5", "--repeats", "1", "--bands", "0.3,0.7"]
    command("evaluate", "t.csv", *flags, "--members", "logistic,lda,knn", "--report", "r.docx")
    body = docx.Document("r.docx").element.body
    main = body.xml.partition(">Appendix<")[0]
    assert len(main) < len(body.xml)
    assert len(" ".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", main)).split()) < 2500
    assert max(main.count("<w:tbl>"), main.count("<w:drawing>")) <= 5

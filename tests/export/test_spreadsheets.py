import io
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics

from fusion_core import Recipe, Study, Validation
from fusion_lab.export import workbook
from fusion_lab.export.csv_text import to_csv
from fusion_lab.export.spreadsheet import spreadsheet
from tests.made_up import HOSTILE, HOSTILE_CLASSES, ONCE, QUICK, dataset


def sheets_of(study):
    return pd.read_excel(io.BytesIO(workbook.workbook_bytes(study)), sheet_name=None, engine="openpyxl")


def test_scikit_learn_gets_the_results_from_the_predictions(hostile_study):
    sheets, ill = sheets_of(hostile_study), HOSTILE_CLASSES[0]
    results = sheets["Results"].set_index("key")
    assert set(sheets["Predictions"]["model"]) == set(results.index) - {"oracle"}
    for key, rows in sheets["Predictions"].groupby("model"):
        folds, truth = rows.groupby(["repeat", "fold"]), rows["true"] == ill
        expected = {
            "auc": np.mean([metrics.roc_auc_score(part["true"] == ill, part[f"score({ill})"]) for _, part in folds]),
            "accuracy": metrics.accuracy_score(rows["true"], rows["predicted"]),
            "sensitivity": metrics.recall_score(truth, rows["predicted"] == ill),
            "brier": metrics.brier_score_loss(truth, rows[f"P({ill})"]),
        }
        assert results.loc[key, list(expected)].to_dict() == pytest.approx(expected)
    assert results.loc["oracle", "auc"] == "undefined"


def test_no_cell_of_the_workbook_is_a_formula_or_a_link(hostile_study):
    book = openpyxl.load_workbook(io.BytesIO(workbook.workbook_bytes(hostile_study)))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell.value for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert {*HOSTILE[:-1], *HOSTILE_CLASSES, "=SECRET000"} <= {cell.value for cell in cells}


def test_a_workbook_without_room_for_every_model_says_so(monkeypatch):
    monkeypatch.setattr(workbook, "MOST_PREDICTION_CELLS", 2500)
    sheets = sheets_of(Study.run(dataset(counts=(20, 20, 20)), Recipe(QUICK, validation=Validation(repeats=1))))
    assert sheets["Predictions"]["model"].unique().tolist() == ["blend", "best_member", "logistic"]
    assert sheets["About"]["Fusion Lab"].str.contains("room for 3 of 11 models").any()
    assert set(sheets["Results by class"]["Class"]) == set("abc")


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    table = pd.DataFrame({"=a": ["=1+1", " @x", "-2", "+", "-cmd"], "b": [-1.5, np.nan, 0, 1, 2]})
    assert to_csv(table).splitlines() == ["'=a,b", "'=1+1,-1.5", "' @x,", "-2,0.0", "+,1.0", "'-cmd,2.0"]


def test_a_cell_too_long_for_excel_is_cut_in_the_open_and_costs_no_other():
    cells = ["x" * 40_000, "<r>not markup</r>", "last"]
    with spreadsheet(buffer := io.BytesIO(), "origin") as book:
        book.add("Long", [pd.DataFrame({"text": cells, "number": [np.inf, np.nan, 1.5]})])
    sheets = pd.read_excel(buffer, sheet_name=None, engine="openpyxl")
    first, *others = sheets["Long"]["text"]
    assert (len(first), first.endswith("x [cut to fit the cell]"), others) == (32_767, True, cells[1:])
    assert sheets["Long"]["number"].tolist() == ["infinite", "undefined", 1.5]
    assert sheets["About"]["Fusion Lab"].tolist() == ["Cells of Long that were cut to Excel's 32,767 characters: 1."]


def test_the_workbook_reports_progress_and_leaves_no_file_when_stopped(hostile_study, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shares = []

    def stop_midway(done, total):
        shares.append(done / total)
        if done > total / 2:
            assert list(tmp_path.iterdir())
            raise InterruptedError

    with pytest.raises(InterruptedError):
        workbook.workbook_bytes(hostile_study, stop_midway)
    assert shares == sorted(shares)
    assert len(set(shares)) > 10
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def full(full_study):
    data = workbook.workbook_bytes(full_study, run="My run")
    return pd.read_excel(io.BytesIO(data), sheet_name=None, engine="calamine", keep_default_na=False)


def test_everything_that_was_made_has_a_sheet(full, full_study):
    about, extras = full["About"]["Fusion Lab"].tolist(), full_study.extras
    assert about[0] == 'Table "cohort.csv", run "My run"'
    assert "individual patients' data" in about[1]
    assert full["External validation"]["AUC"].tolist() == pytest.approx(extras.validations[0].table["auc"].tolist())
    assert full["Search winners"].at[0, "Honest score"] == extras.search.best.honest.text()
    sizes = {"Centres": 3, "Subgroups": 2, "Existing scores": 2, "Importance": 4, "Weights": 2, "Equation": 6}
    assert {name: len(full[name]) for name in sizes} == sizes
    assert list(full["Calibration"])[:5] == ["Class", "Model", "Slope", "Intercept", "Brier score"]


def test_with_follow_up_the_weights_give_the_results_and_the_cut_offs(full):
    rows = full["Predictions"].query("model == 'blend'")
    assert ((rows["true"] == "(censored)") == (rows["weight"] == 0)).all()
    known = rows[rows["weight"] > 0]
    ill, risks, weights = known["true"] == "yes", known["P(yes)"].astype(float), known["weight"]
    folds = [at for _, at in known.groupby("fold").groups.items()]
    areas = [metrics.roc_auc_score(ill[at], risks[at], sample_weight=weights[at]) for at in folds]
    assert min(areas) < full["Results"].set_index("key").at["blend", "auc"] < max(areas)
    assert sorted(areas) == pytest.approx(sorted(full["Centres"]["AUC"]))
    cut = full["Cut-offs"].query("Model == 'Blend'").iloc[40]
    called = risks >= cut["Threshold"]
    assert cut["Sensitivity"] == pytest.approx(metrics.recall_score(ill, called, sample_weight=weights))
    assert cut["Specificity"] == pytest.approx(metrics.recall_score(~ill, ~called, sample_weight=weights))


def test_a_row_says_why_its_label_is_odd_or_absent(full):
    rows, score = (full["Predictions"].query(f"model == '{key}'") for key in ("blend", "against"))
    odd = (rows["P(yes)"].astype(float) > 0.5) != (rows["predicted"] == "yes")
    assert odd.any()
    assert (rows["note"].str.contains("follows the threshold") == odd).all()
    assert score.loc[score["predicted"] == "", "note"].str.contains("abstained").tolist() == [True] * 6


def test_each_class_has_its_own_brier_score():
    sheets = sheets_of(Study.run(dataset(counts=(15, 20, 25)), Recipe(["lda"], ["average"], validation=ONCE)))
    rows, fits = sheets["Predictions"].query("model == 'average'"), sheets["Calibration"].query("Model == 'Average'")
    expected = [metrics.brier_score_loss(rows["true"] == name, rows[f"P({name})"]) for name in "abc"]
    assert fits["Brier score"].tolist() == pytest.approx(expected)

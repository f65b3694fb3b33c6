import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from benchmarks.server import dashboard
from tests.made_up import HOSTILE, clinic, frame, hostile, write_workbook


def test_from_an_upload_to_all_four_kinds_of_chart(server, tab, tmp_path):
    assert "A sample study" in tab.visit(server.url).sees("Blend had an AUC").text
    frame().to_csv(path := tmp_path / "mine.csv", index=False, sep=";", decimal=",")
    tab.press("Use my data").upload(path, "In use: mine.csv").press("Run").sees("in 80 rows")
    verdict = tab.verdict
    assert sum("AUC 0." in trace["name"] for trace in tab.chart("roc_curves")) == 6
    assert np.sum(np.array(tab.menu("Mistakes").chart("confusion_matrix_1")[0]["text"], dtype=int)) == 80
    assert np.shape(tab.menu("Diversity").chart("diversity_heatmap")[0]["text"]) == (7, 7)
    template = np.array(tab.menu("Templates").chart("template_1")[0]["text"], dtype=float)
    assert template.sum(axis=1) == pytest.approx(np.ones(7), abs=0.002)

    tab.menu("Risk")
    for name, chart in (("Decision curve", "decision_curve"), ("Precision and recall", "precision_recall")):
        tab.page.get_by_role("tab", name=name).click()
        assert tab.ready().chart(chart)
    tab.page.reload()
    assert tab.ready().chart("precision_recall")
    assert tab.menu("Compare").verdict == verdict
    assert len(pd.read_csv(tab.download("Download CSV", tmp_path))["Model"].unique()) == 6
    for image, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        tab.page.get_by_test_id("stSidebar").get_by_text(image, exact=True).click()
        tab.ready().page.locator(".st-key-roc_curves").hover()
        with tab.page.expect_download() as started:
            tab.page.locator('.st-key-roc_curves [data-title^="Download plot"]').click()
        assert started.value.path().read_bytes().startswith(start)


def test_a_clinicians_workbook_to_a_report_a_saved_study_and_new_patients(server, new_tab, tmp_path):
    tab = new_tab().visit(server.url + "/data")
    tab.upload(write_workbook(clinic(), tmp_path / "Κλινική.xlsx"), "200 rows from 100 patients").press("Run")
    verdict = tab.sees("kept together").verdict
    tab.menu("Export")
    names = ("Download the report", "Download the workbook", "Save the study")
    report, workbook, saved = (tab.download(name, tmp_path) for name in names)

    rows = pd.read_excel(workbook, "Predictions", engine="openpyxl").query("model == 'blend'")
    folds = rows.groupby(["repeat", "fold"])
    auc = np.mean([roc_auc_score(fold["true"] == "ναι", fold["score(ναι)"]) for _, fold in folds])
    assert set(rows.groupby(["repeat", "Αρ. ασθενούς"])["fold"].nunique()) == {1}
    paper = new_tab(offline=True).page
    paper.goto(report.as_uri())
    _, area, accuracy, _ = paper.locator("tr", has_text="Blend").first.locator("td").all_inner_texts()
    assert (area[:5], accuracy[:5]) == (f"{auc:.3f}", f"{accuracy_score(rows['true'], rows['predicted']):.3f}")
    assert paper.locator(".verdict").inner_text() == verdict
    assert paper.locator("figure:has(.main-svg)").count() == paper.locator("figure").count() > 10
    with paper.expect_download() as started:
        paper.get_by_role("button", name="SVG").first.click()
    assert started.value.path().read_bytes().startswith(b"<svg")

    with dashboard() as restarted:
        tab = new_tab().visit(restarted.url + "/data").upload(saved, "In use: Κλινική.xlsx")
        assert tab.menu("Compare").verdict == verdict
        new = write_workbook(clinic(20, seed=1, first=5001), tmp_path / "new.xlsx")
        tab.menu("Predict").upload(new, "40 rows scored").sees("External validation")
        predictions = pd.read_csv(tab.download("Download CSV", tmp_path))
    assert ((predictions["P(ναι)"] >= 0.5) == (predictions["predicted"] == "ναι")).all()
    assert predictions["Αρ. ασθενούς"].tolist() == clinic(20, first=5001)["Αρ. ασθενούς"].tolist()


def test_names_show_as_typed(server, tab, tmp_path):
    hostile().iloc[:, 1:].to_csv(path := tmp_path / "names.csv", index=False)
    tab.visit(server.url + "/data").upload(path, "In use: names.csv")
    tab.page.get_by_test_id("stDataFrame").hover()
    tools = tab.page.get_by_test_id("stElementToolbar").get_by_role("button")
    assert tools.count()
    assert not [tool for tool in tools.all() if "download" in tool.get_attribute("aria-label").lower()]
    tab.press("Run").sees("Blend had an AUC")
    for name in ("Compare", "Mistakes", "Templates"):
        drawn = tab.menu(name).page.locator(".js-plotly-plot:has(.main-svg)").first
        assert "<i>ill</i>" in drawn.text_content()
    tab.menu("Predict").page.get_by_role("tab", name="One patient").click()
    text = tab.sees("Fill in typical values").ready().text
    assert [name for name in HOSTILE[1:-1] if name not in text] == []
    assert not tab.page.get_by_test_id("stMain").locator("img, b, i").count()

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from tests.made_up import HOSTILE, clinic, frame, hostile, write_workbook

QUICKLY = "?sample=wdbc&members=logistic,knn,tree&repeats=2"  # an upload takes these settings over


def test_from_an_upload_to_all_four_kinds_of_chart(server, tab, tmp_path):
    assert "A sample study" in tab.visit(server.url).sees("Combining").text
    frame().to_csv(path := tmp_path / "mine.csv", index=False, sep=";", decimal=",")
    tab.press("Use my data").upload(path, "In use: mine.csv").press("Run").sees("in 80 rows")
    verdict = tab.verdict
    assert sum("AUC 0." in trace["name"] for trace in tab.chart("roc_curves")) in (2, 3)
    counts = np.array(tab.menu("Mistakes").chart("confusion_matrix_1")[0]["text"], dtype=float)  # means over repeats
    assert counts.sum() == pytest.approx(80)
    assert np.shape(tab.menu("Diversity").chart("diversity_heatmap")[0]["text"]) == (6, 6)
    template = np.array(tab.menu("Templates").chart("template_1")[0]["text"], dtype=float)
    assert template.sum(axis=1) == pytest.approx(np.ones(7), abs=0.002)

    tab.menu("Risk")
    for name, chart in (("Decision curve", "decision_curve"), ("Precision and recall", "precision_recall")):
        tab.page.get_by_role("tab", name=name).click()
        assert tab.ready().chart(chart)
    tab.page.reload()
    assert tab.ready().chart("precision_recall")
    assert tab.menu("Compare").verdict == verdict
    assert len(pd.read_csv(tab.download("Download CSV", tmp_path))["Model"].unique()) in (2, 3)
    for image, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        tab.page.get_by_test_id("stSidebar").get_by_text(image, exact=True).click()
        tab.ready().page.locator(".st-key-roc_curves").hover()
        with tab.page.expect_download() as started:
            tab.page.locator('.st-key-roc_curves [data-title^="Download plot"]').click()
        assert started.value.path().read_bytes().startswith(start)


def test_a_clinicians_workbook_to_a_report_a_saved_study_and_new_patients(server, shared_server, new_tab, tmp_path):
    tab = new_tab().visit(server.url + "/data" + QUICKLY)
    tab.upload(write_workbook(clinic(), tmp_path / "Κλινική.xlsx"), "200 rows from 100 patients").press("Run")
    verdict = tab.sees("kept together").verdict
    tab.menu("Export").press("Confirm the list")
    names = ("Download the report", "Download the workbook", "Save the study")
    report, workbook, saved = (tab.download(name, tmp_path) for name in names)

    rows = pd.read_excel(workbook, "Predictions", engine="openpyxl").query("model == 'blend'")
    folds = rows.groupby(["repeat", "fold"])
    auc = np.mean([roc_auc_score(fold["true"] == "ναι", fold["score(ναι)"]) for _, fold in folds])
    assert set(rows.groupby(["repeat", "Αρ. ασθενούς"])["fold"].nunique()) == {1}
    paper = new_tab(offline=True).page
    paper.goto(report.as_uri())
    _, area, sensitivity, *_ = paper.locator("tr", has_text="Blend").first.locator("td").all_inner_texts()
    by_hand = auc, recall_score(rows["true"], rows["predicted"], pos_label="ναι")
    assert (float(area[:5]), float(sensitivity[:5])) == pytest.approx(by_hand, abs=0.000501)
    assert paper.locator(".verdict").inner_text() == f"Results. {verdict}"
    assert paper.locator("figure:has(.main-svg)").count() == paper.locator("figure").count() >= 10
    with paper.expect_download() as started:
        paper.get_by_role("button", name="SVG").first.click()
    assert started.value.path().read_bytes().startswith(b"<svg")

    tab.visit(shared_server.url + "/data").upload(saved, "Κλινική.xlsx")  # another process, which has trained nothing
    assert tab.menu("Compare").verdict == verdict
    new = write_workbook(clinic(20, seed=1, first=5001), tmp_path / "new.xlsx")
    tab.menu("Predict").upload(new, "On 40 rows of new.xlsx")
    with tab.page.expect_download() as started:
        tab.control("download_predictions-csv").get_by_role("button").click()
    predictions = pd.read_csv(started.value.path())
    assert ((predictions["P(ναι)"] >= 0.5) == (predictions["predicted"] == "ναι")).all()
    assert predictions["Αρ. ασθενούς"].tolist() == clinic(20, first=5001)["Αρ. ασθενούς"].tolist()


def test_names_show_as_typed(server, tab, tmp_path):
    hostile().iloc[:, 1:].to_csv(path := tmp_path / "names.csv", index=False)
    tab.visit(server.url + "/data" + QUICKLY).upload(path, "names.csv")
    tab.page.get_by_test_id("stDataFrame").hover()
    tools = tab.page.get_by_test_id("stElementToolbar").get_by_role("button")
    assert tools.count()
    assert not [tool for tool in tools.all() if "download" in tool.get_attribute("aria-label").lower()]
    tab.press("Run").sees("had an AUC")
    for name in ("Compare", "Mistakes", "Templates"):
        drawn = tab.menu(name).page.locator(".js-plotly-plot:has(.main-svg)").first
        assert "<i>ill</i>" in drawn.text_content()
    tab.menu("Predict").page.get_by_role("tab", name="A form").click()
    text = tab.sees("Fill in typical values").ready().text
    assert [name for name in HOSTILE[1:-1] if name not in text] == []
    assert not tab.page.get_by_test_id("stMain").locator("img, b, i").count()


def test_four_samples_by_three_schemes_to_an_exported_table_of_ranks_in_nine_actions(server, new_tab, tmp_path):
    tab = new_tab(viewport={"width": 1366, "height": 657})
    tab.visit(server.url + "/setup?sample=wdbc&members=lda,tree&rules=average,dt_euclidean&repeats=1")
    last = tab.page.get_by_test_id("stSidebarNavLink").last.bounding_box()
    assert last["y"] + last["height"] <= 657
    tab.menu("Runs")
    for name in ("Breast cancer diagnosis", "Breast cancer recurrence", "Leukaemia transplant, 2 years"):
        tab.press(name)
    tab.press("Heart disease").press("Hold-out").press("Swapped halves").press("Run all 12").sees("over 4 tables")
    picture = tab.control("critical_difference").bounding_box()
    assert picture["y"] + picture["height"] <= 657
    book = tab.download("Workbook", tmp_path)
    assert book.name.startswith("ranks_by_auc_12_runs_of_wdbc")
    ranks = pd.read_excel(book, "Ranks", engine="openpyxl")
    assert (len(ranks), ranks["Mean rank"].sum()) == (5, 15)


def test_on_a_phone_the_menu_closes_and_a_charts_icons_leave_its_title_free(server, new_tab):
    tab = new_tab(viewport={"width": 390, "height": 750}, is_mobile=True, has_touch=True)
    tab.visit(server.url + "/setup?sample=aml_transplant_2_years&members=lda,tree&repeats=1")
    tab.page.get_by_test_id("stExpandSidebarButton").click()
    tab.menu("Mistakes").page.locator('[data-testid="stSidebar"][data-collapsed="true"]').wait_for(state="attached")
    icons, title = (tab.control("confusion_matrix_1").locator(one).bounding_box() for one in (".modebar", ".gtitle"))
    assert icons["y"] + icons["height"] <= title["y"]

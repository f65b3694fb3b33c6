"""From a registry's table to a paper: a five-year risk, set against an index, and validated in time and abroad."""

import re

import docx
import pandas as pd

from fusion_lab.samples import SAMPLES

MOST_ACTIONS = 15
COUNT_ACTIONS = """() => {
    window.actions = 0;
    addEventListener("pointerdown", () => window.actions++, true);
    addEventListener("change", (event) => window.actions += event.target.type === "file", true);
}"""


def with_index(sample, path):
    """The table with an index from size, nodes and grade, after the Nottingham Prognostic Index."""
    table = pd.read_csv(SAMPLES[sample].path)
    size = table["tumour_size"].map({"up to 20 mm": 1.5, "21 to 50 mm": 3.5, "over 50 mm": 6})
    nodes = 1 + (table["positive_nodes"] > 0) + (table["positive_nodes"] > 3)
    table.assign(npi=(0.2 * size + nodes + 2 + (table["grade_3"] == "yes")).round(1)).to_csv(path, index=False)
    return path


def in_sight(tab, key):
    box = tab.control(key).bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= tab.page.viewport_size["height"]


def test_the_rotterdam_paper_takes_few_actions(server, new_tab, tmp_path):
    tab = new_tab(viewport={"width": 1366, "height": 657}).visit(server.url + "/data")
    tab.page.evaluate(COUNT_ACTIONS)  # every click, so two for a choice in a menu, and every upload

    tab.upload(with_index("breast_rotterdam", tmp_path / "rotterdam.csv"), "In use: rotterdam.csv")
    assert "within 5 years" in tab.press("Predict the event by a horizon").verdict
    assert in_sight(tab, "kaplan_meier")
    tab.page.get_by_role("tab", name="Time, place and score to beat").click()
    tab.ready().choose("against", "npi").choose("period", "year_of_surgery")
    verdict = tab.press("Run").sees("had an AUC").ready().verdict

    tab.menu("Predict").upload(with_index("breast_german", tmp_path / "german.csv"), "On 686 rows of german.csv")
    outside = tab.verdict
    assert float(re.search(r"an AUC of (\S+)", outside)[1]) > 0.69
    assert 'the existing score "npi"' in tab.text
    assert in_sight(tab, "external_roc")
    assert in_sight(tab, "external_calibration")

    report = docx.Document(tab.menu("Export").press("Confirm the list").download("Download as Word", tmp_path))
    written = " ".join(paragraph.text for paragraph in report.paragraphs)
    assert [said for said in (verdict, outside, "npi", "year_of_surgery") if said not in written] == []
    assert 10 <= tab.page.evaluate("actions") + 1 <= MOST_ACTIONS  # and one, to come to Data from Home

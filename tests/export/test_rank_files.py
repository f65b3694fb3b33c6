import io
import re

import docx
import pandas as pd
import pytest

from fusion_core import Recipe, Study, compare_studies, load_dataset
from fusion_lab.export.ranks import ranks_docx, ranks_html, ranks_latex, ranks_workbook
from fusion_lab.export.report import report_html
from fusion_lab.text.ranks import ranks_answer
from tests.made_up import BY_SOURCES, ONCE, dataset, sourced

NAMES = ["=1+1", r"50% \input{x} & $y_2$", "<b>third</b>"]


@pytest.fixture(scope="module")
def compared():
    studies = [
        Study.run(dataset(seed=seed), Recipe(["lda", "tree"], ["average"], validation=ONCE)) for seed in range(3)
    ]
    return compare_studies(studies, "auc", NAMES), studies


def test_the_workbook_has_the_numbers_and_says_which_runs(compared):
    ranks, studies = compared
    sheets = pd.read_excel(io.BytesIO(ranks_workbook(*compared)), sheet_name=None, engine="openpyxl")
    average = sheets["Ranks"].set_index("Model").loc["Average"]
    assert average[NAMES].tolist() == pytest.approx([one.results.table.at["average", "auc"] for one in studies])
    assert average["Mean rank"] == pytest.approx(ranks.table.at["average", "mean_rank"])
    assert sheets["Runs"]["Study"].tolist() == [one.describe() for one in studies]
    assert ranks_answer(ranks) in sheets["About"]["Fusion Lab"].tolist()


def test_word_has_real_tables_and_the_diagram(compared):
    ranks, word = compared[0], docx.Document(io.BytesIO(ranks_docx(*compared)))
    summary, *_, runs, values = ([[cell.text for cell in row.cells] for row in one.rows] for one in word.tables)
    assert [row[1] for row in summary[1:]] == [f"{rank:.2f}" for rank in ranks.table["mean_rank"]]
    assert [row[1] for row in runs[1:]] == NAMES
    assert values[1][1:] == [f"{value:.3f}" for value in ranks.values.iloc[0]]
    assert len(word.inline_shapes) == 1
    assert NAMES[2] not in ranks_html(*compared)


def test_latex_keeps_names_as_text(compared):
    text = ranks_latex(*compared)
    assert r"50\% \textbackslash{}input\{x\} \& \$y\_2\$" in text
    assert text.isascii()
    for columns, body in re.findall(r"\\begin{tabular}{(.*?)}\n(.*?)\\end{tabular}", text, re.DOTALL):
        assert {line.count(" & ") + 1 for line in body.splitlines() if line.endswith(r"\\")} == {len(columns)}
    assert text.count(r"\begin{table}") == text.count(r"\end{table}") == 4


def test_figures_of_different_patients_say_so(compared):
    table = load_dataset(sourced(absent=0.3), BY_SOURCES)
    studies = [Study.run(table, Recipe(["lda"], ["average"], validation=ONCE, seed=seed)) for seed in (0, 1)]
    assert "different patients" in ranks_latex(compare_studies(studies), studies)
    assert "different patients" not in ranks_latex(*compared)
    report = report_html(studies[0])
    assert "not all the same patients" in report
    assert "the upright line is the source chosen in training" in report
    assert "not all the same patients" not in report_html(compared[1][0])

import html
import io
import re
import subprocess
import sys

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fusion_core.tables.labels import OutcomeWords
from fusion_lab.export import docx_writer
from fusion_lab.export.blocks import PAGE_HEIGHT, WIDTH, Document, TableBlock, drawing, plate, plates
from fusion_lab.export.plotly_to_matplotlib import Painter
from fusion_lab.export.report import report_html
from fusion_lab.export.word import document_docx, report_docx
from fusion_lab.figures.matrices import confusion_figure, profile_figure, template_figures
from fusion_lab.figures.theme import axis, figure, guide, literal
from tests.made_up import HOSTILE


@pytest.fixture(scope="module")
def word(hostile_study):
    return docx.Document(io.BytesIO(report_docx(hostile_study)))


def cells_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def written(*blocks):
    document = Document("Title", "origin", (), ()).extended([("Heading", blocks)])
    return docx.Document(io.BytesIO(document_docx(document)))


def test_word_and_html_hold_the_same_sentences_and_tables(word, hostile_study):
    page = report_html(hostile_study).partition("</head>")[2]

    def texts(tags, within):
        found = re.findall(rf"<({tags})(?: [^>]*)?>(.*?)</\1>", within, re.DOTALL)
        return [html.unescape(re.sub("<[^>]*>", "", text)) for _, text in found]

    sentences = texts("h1|h2|h3|p|caption|figcaption", page.partition("<footer>")[0])
    assert [paragraph.text for paragraph in word.paragraphs if paragraph.text] == sentences
    tables = [texts("th|td", table) for table in re.findall("<table>.*?</table>", page, re.DOTALL)]
    assert [[cell for row in cells_of(table) for cell in row] for table in word.tables] == tables
    assert len(word.inline_shapes) == page.count("<script>draw(") > 10
    assert {*HOSTILE[:-1]} <= {cell for table in tables for cell in table}
    assert "SECRET" not in word.element.xml


def test_figures_have_300_dots_an_inch_and_fit_the_page(word):
    page = word.sections[0]
    for shape in word.inline_shapes:
        part = word.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed]
        image = Image.open(io.BytesIO(part.blob))
        assert image.width / shape.width.inches >= 300
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert shape.width <= page.page_width - page.left_margin - page.right_margin


def test_captions_are_numbered_by_word_itself(word):
    captions = [paragraph for paragraph in word.paragraphs if paragraph.style.name == "Caption"]
    for kind in ("Table", "Figure"):
        numbers = [int(re.match(rf"{kind} (\d+)\. ", c.text)[1]) for c in captions if f"SEQ {kind}" in c._p.xml]
        assert numbers == list(range(1, len(numbers) + 1)) != []


def test_a_long_table_says_that_it_is_cut_and_control_characters_do_no_harm(monkeypatch):
    monkeypatch.setattr(docx_writer, "MOST_ROWS", 2)
    word = written("a\x00b", TableBlock("t", pd.DataFrame({"x\x01": [0.5, np.nan, 3]}), "Caption."))
    assert cells_of(word.tables[0]) == [["x\ufffd"], ["0.500"], ["undefined"]]
    assert "first 2 of 3 rows" in word.paragraphs[-1].text


def test_a_painted_figure_has_the_numbers_and_the_users_words():
    names = ["$x^$", "<b>&lt;"]
    counts = pd.DataFrame([[7, 3], [1, 9]], names, names)
    painter = Painter(
        drawing("m", confusion_figure(counts / 10, counts, "_title", OutcomeWords.of("y", list(counts.index)))).figure
    )
    painter.canvas.draw()
    assert [label.get_text() for label in painter.axes.get_xticklabels()] == names
    assert [(text.get_position(), text.get_text()) for text in painter.axes.texts[:4]] == [
        ((0, 0), "7"), ((1, 0), "3"), ((0, 1), "1"), ((1, 1), "9"),
    ]  # fmt: skip
    assert painter.axes.yaxis_inverted()

    lines = [guide([0, 1], [0.2, 0.9], literal("_first")), guide([0, 1], [0, 0], "second")]
    painter = Painter(drawing("l", figure(lines, axis("x", (0, 2)), axis("y"))).figure)
    assert painter.axes.lines[0].get_xydata().tolist() == [[0, 0.2], [1, 0.9]]
    assert painter.axes.get_xlim() == (0, 2)
    assert [text.get_text() for text in painter.figure.legends[0].get_texts()] == ["_first", "second"]


def test_slanted_names_above_a_matrix_stay_clear_of_it():
    classes = [f"a long name of class {number}" for number in range(6)]
    painter = Painter(drawing("t", profile_figure(np.eye(6)[:2], ["x", "y"], classes, ("Title", ""))).figure)
    painter.canvas.draw()
    assert min(one.get_window_extent().y0 for one in painter.axes.get_xticklabels()) > painter.axes.bbox.y1 - 15


def test_a_character_that_no_font_has_is_owned_up_to():
    rare = figure([guide([0, 1], [0, 1])], axis("\U00013000\U00018b00"), axis("y"), height=100)
    assert "no installed font" in written(plate("rare", rare, "Caption.")).paragraphs[-1].text


def test_the_word_libraries_load_only_for_a_word_file_and_never_pyplot():
    program = (
        "import sys; from fusion_lab.export import blocks, report, word, workbook;"
        "assert not {'docx', 'matplotlib'} & set(sys.modules);"
        "word.document_docx(blocks.Document('a', 'b', (), ()));"
        "assert 'matplotlib' in sys.modules and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(("classes", "members"), [(2, 7), (3, 12), (6, 7)])
def test_no_figure_of_several_drawings_is_taller_than_a_page(classes, members):
    names = list("abcdef"[:classes])
    means, width = np.full((classes, members, classes), 1 / classes), WIDTH // (2 if classes <= 3 else 1)
    figures = template_figures(
        means, [f"Member {n}" for n in range(members)], OutcomeWords.of("y", names), range(classes), most=400
    )
    parts = plates("templates", [drawing("one", one, width) for one in figures], "Templates.")
    assert sum(len(part.drawings) for part in parts) == classes
    for part in parts:
        assert sum(one.figure["layout"]["height"] for one in part.drawings[:: WIDTH // width]) <= PAGE_HEIGHT
    assert parts[-1].caption == ("Templates (3 of 3)." if classes == 6 else "Templates.")


def test_every_line_of_a_figure_stays_with_its_caption(word):
    assert {one.paragraph_format.keep_with_next for one in word.paragraphs if "<w:drawing" in one._p.xml} == {True}

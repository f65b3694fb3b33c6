"""Paragraphs, tables and figures laid out on Word's pages."""

import io
import re
from dataclasses import replace
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Mm, Pt, RGBColor

from fusion_core.training.workers import Progress
from fusion_lab.export.blocks import (
    APPENDIX_HEADING,
    INCHES_A_PIXEL,
    INK,
    LEADS,
    WIDTH,
    Document,
    FigureBlock,
    Paragraph,
    TableBlock,
    around_blanks,
    sentences,
)
from fusion_lab.export.plotly_to_matplotlib import painted

MOST_ROWS = 3000  # of one table: about 60 pages
_PAGE = Mm(210), Mm(297)
_TEXT_WIDTH = WIDTH * INCHES_A_PIXEL
_TALLEST = 8.2  # inches, which leave room for a caption
_SHADES = {"verdict": "EEF5FA", "info": "EEF5FA", "warning": "FCF5E3", "serious": "FBE9ED"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CELL, _NOTE = "Table Text", "Note"
_CELL_POINTS, _MARGIN = 8.5, 0.05  # the margin is in inches, on each side
_NARROW = frozenset(" .,:;()[]/-'\"fijlrtI")
_FIGURES = re.compile(r"(?:[-−+\d.,%()\[\] ]|to){1,32}")


def _element(tag: str, **attributes: object) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def _write(paragraph: Any, text: str, bold: bool | None = None) -> Any:
    for part, blank in around_blanks(_NOT_IN_XML.sub("\ufffd", text)):
        run = paragraph.add_run(part)
        if bold:
            run.bold = True
        if blank:
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
    return paragraph


def _field(paragraph: Any, instruction: str, shown: str, bold: bool | None = None) -> None:
    """A number that Word keeps up to date."""
    for part in (
        _element("fldChar", fldCharType="begin"),
        _element("instrText"),
        _element("fldChar", fldCharType="separate"),
        _element("t"),
        _element("fldChar", fldCharType="end"),
    ):
        part.text = {qn("w:instrText"): instruction, qn("w:t"): shown}.get(part.tag)
        run = paragraph.add_run()
        run.bold = bold
        run._r.append(part)


def _rule(name: str, *sides: str, colour: str = INK, size: int = 6) -> Any:
    borders = _element(name)
    borders.extend(_element(side, val="single", sz=size, color=colour[1:]) for side in sides)
    return borders


class Typesetter:
    def __init__(self, document: Document) -> None:
        self.document, self.file = document, docx.Document()
        about, page = self.file.core_properties, self.file.sections[0]
        about.title, about.author, about.comments = _NOT_IN_XML.sub("", document.title)[:255], "Fusion Lab", ""
        about.created = about.modified = datetime.now(UTC)
        page.page_width, page.page_height = _PAGE
        page.left_margin = page.right_margin = Inches((_PAGE[0].inches - _TEXT_WIDTH) / 2)
        page.top_margin = page.bottom_margin = Mm(22)
        self.set_styles()
        _field(_write(page.footer.paragraphs[0], f"{document.origin} · page "), "PAGE", "1")

    def set_styles(self) -> None:
        styles = self.file.styles
        for name in (_CELL, _NOTE, *map(str.title, _SHADES)):
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        for name, shade in _SHADES.items():
            styles[name.title()].element.get_or_add_pPr().append(_element("shd", val="clear", fill=shade))
        sizes = {  # points: the letters, the space before and the space after
            "Normal": (10.5, 0, 7), "Title": (20, 0, 10), "Heading 1": (14, 18, 6), "Caption": (9.5, 8, 4),
            "Heading 2": (12, 14, 5), "Verdict": (10.5, 0, 7),
            "Footer": (8, 0, 0), _NOTE: (9, 4, 10), _CELL: (_CELL_POINTS, 1.5, 1.5),
        }  # fmt: skip
        for name, (size, before, after) in sizes.items():
            font, spacing = styles[name].font, styles[name].paragraph_format
            for themed in styles[name].element.xpath("w:rPr/w:rFonts"):
                themed.getparent().remove(themed)
            font.name, font.size, font.color.rgb = "Arial", Pt(size), RGBColor.from_string(INK[1:])
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.05
        styles["Caption"].font.bold = False

    def typeset(self, progress: Progress) -> bytes:
        _write(self.file.add_heading(level=0), self.document.title)
        for paragraph in self.document.opening:
            self.paragraph(paragraph)
        for done, section in enumerate(self.document.sections):
            progress(done, len(self.document.sections))
            heading = _write(self.file.add_heading(level=self.document.level_of(section)), section.heading)
            heading.paragraph_format.page_break_before = section.heading == APPENDIX_HEADING
            for block, following in zip_longest(section.blocks, section.blocks[1:]):
                if isinstance(block, Paragraph):
                    leads = isinstance(following, FigureBlock) or (block.style == "strong" and following is not None)
                    self.paragraph(block).paragraph_format.keep_with_next = leads
                elif isinstance(block, TableBlock):
                    self.table(block)
                else:
                    self.plate(block)
        buffer = io.BytesIO()
        self.file.save(buffer)
        return buffer.getvalue()

    def paragraph(self, block: Paragraph) -> Any:
        paragraph = self.file.add_paragraph(style=block.style.title() if block.style in _SHADES else None)
        if block.style in LEADS:
            _write(paragraph, LEADS[block.style] + " ", bold=True)
        return _write(paragraph, block.text, block.style == "strong")

    def caption(self, block: TableBlock | FigureBlock) -> Any:
        kind, number = block.label.split()
        paragraph = _write(self.file.add_paragraph(style="Caption"), f"{kind} ", bold=True)
        _field(paragraph, rf"SEQ {kind} \* ARABIC", number, bold=True)
        return _write(_write(paragraph, ". ", bold=True), block.caption)

    def table(self, block: TableBlock) -> None:
        if len(block.frame) > MOST_ROWS:
            cut = f"These are the first {MOST_ROWS:,} of {len(block.frame):,} rows; the HTML report has them all."
            block = replace(block, frame=block.frame.head(MOST_ROWS), note=sentences(block.note, cut))
        self.caption(block).paragraph_format.keep_with_next = True
        lines = [[str(name) for name in block.frame.columns], *block.cells()]
        table, style = self.file.add_table(0, len(lines[0])), self.file.styles[_CELL].style_id
        table.autofit = False
        borders = _rule("tblBorders", "top", "bottom")
        borders.extend(_rule("tblBorders", "insideH", colour="#E4E6E9", size=4))
        table._tbl.tblPr.insert_element_before(borders, "w:tblLayout")
        margins = _element("tblCellMar")
        margins.extend(_element(side, w=Inches(_MARGIN).twips, type="dxa") for side in ("left", "right"))
        table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
        for column, width in zip(table.columns, _widths(lines), strict=True):
            column.width = Inches(width)
        for number, line in enumerate(lines):
            row = table.add_row()
            row._tr.get_or_add_trPr().extend(map(_element, ["cantSplit", "tblHeader"][: 1 if number else 2]))
            for cell, text in zip(row.cells, line, strict=True):
                paragraph = _write(cell.paragraphs[0], text, not number)
                paragraph._p.style = style
                # A short table stays on one page, and a long one leaves no row alone.
                if len(lines) <= 20 or not 2 <= number < len(lines) - 2:
                    paragraph.paragraph_format.keep_with_next = True
                if not number:
                    cell._tc.get_or_add_tcPr().append(_rule("tcBorders", "bottom"))
        _write(self.file.add_paragraph(style=_NOTE), block.note)

    def plate(self, block: FigureBlock) -> None:
        room, lacking = 0, ""
        for drawing in block.drawings:
            layout = drawing.figure["layout"]
            if layout["width"] > room:
                paragraph, room = self.file.add_paragraph(), WIDTH
                paragraph.alignment, paragraph.paragraph_format.space_after = WD_ALIGN_PARAGRAPH.CENTER, Pt(2)
                paragraph.paragraph_format.keep_with_next = True
            room -= layout["width"]
            image, undrawn = painted(drawing.figure)
            lacking += undrawn
            scale = min(0.99 * INCHES_A_PIXEL, _TALLEST / layout.get("height", 420))
            picture = paragraph.add_run().add_picture(io.BytesIO(image), Inches(layout["width"] * scale))
            picture._inline.attrib.update({"distL": "0", "distR": "0"})
            picture._inline.docPr.set("descr", _NOT_IN_XML.sub("", block.caption))
        self.caption(block).paragraph_format.keep_with_next = bool(block.note)
        boxes = "□ stands for a character that no installed font can draw; the HTML report shows it." if lacking else ""
        if note := sentences(block.note, boxes):
            _write(self.file.add_paragraph(style=_NOTE), note)


def _inches(text: str, bold: bool = False) -> float:
    """About how wide a cell must be for that text in Arial, whose letters are mostly 0.556 of its size."""
    ems = sum(0.3 if letter in _NARROW else 0.8 if letter in "mw%" or letter.isupper() else 0.556 for letter in text)
    return 0.03 + 2 * _MARGIN + ems * (1.1 if bold else 1) * _CELL_POINTS / 72


def _widths(lines: list[list[str]]) -> np.ndarray:
    """Inches for each column. Room goes first to its longest word, then to figures with intervals, then to the rest."""

    def needs(head: str, *cells: str) -> tuple[float, float, float]:
        words = (_inches(word[:22]) for cell in cells for word in cell.split())
        least = max([_inches(""), *words, *(_inches(word[:22], bold=True) for word in head.split())])
        figures = max([least, *(_inches(cell) for cell in cells if _FIGURES.fullmatch(cell))])
        return least, figures, max([figures, *(_inches(cell[:70]) for cell in cells)])

    widths = np.zeros(len(lines[0]))
    for wanted in np.array([needs(*column) for column in zip(*lines[:200], strict=True)]).T:
        if wanted.sum() > _TEXT_WIDTH:
            return widths + (wanted - widths) * (_TEXT_WIDTH - widths.sum()) / (wanted - widths).sum()
        widths = wanted
    return widths * _TEXT_WIDTH / widths.sum()

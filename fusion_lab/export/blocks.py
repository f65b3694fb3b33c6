"""What a document is made of. The HTML and the Word report are both written from one ``Document``."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal, TypeAlias

import pandas as pd
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from fusion_core.metrics.intervals import decimal

WIDTH = 700  # pixels, which fit A4 and Letter
INCHES_A_PIXEL = 6.5 / WIDTH
PAGE_HEIGHT = 860  # the pixels of drawings that leave room for a caption and its note
APPENDIX_HEADING = "Appendix"
INK = "#1B1E23"
_BLANK = re.compile(r"(\[Author: [^\]]*\])")
_ON_PAPER = {"gridcolor": "#E4E6E9", "linecolor": "#85898F"}

Style = Literal["plain", "verdict", "serious", "warning", "info", "strong"]
LEADS = {"serious": "Important:", "warning": "Check:", "info": "Note:"}


@dataclass(frozen=True)
class Paragraph:
    """``name`` marks a paragraph that the reporting checklist can point to."""

    text: str
    style: Style = "plain"
    name: str = ""


@dataclass(frozen=True, eq=False)
class TableBlock:
    """A table, with its caption above it and a note on how to read it below. ``label`` is "Table 3"."""

    name: str
    frame: pd.DataFrame
    caption: str
    note: str = ""
    label: str = ""

    def cells(self) -> Iterator[list[str]]:
        return ([printed_cell(value) for value in row] for row in self.frame.itertuples(index=False, name=None))


@dataclass(frozen=True, eq=False)
class Drawing:
    """A plotly figure as plain values."""

    name: str
    figure: dict[str, Any]


@dataclass(frozen=True, eq=False)
class FigureBlock:
    """One or more drawings under one caption. ``label`` is "Figure 2"."""

    name: str
    drawings: tuple[Drawing, ...]
    caption: str
    note: str = ""
    label: str = ""


Block: TypeAlias = Paragraph | TableBlock | FigureBlock


@dataclass(frozen=True, eq=False)
class Section:
    heading: str
    blocks: tuple[Block, ...]


@dataclass(frozen=True, eq=False)
class Document:
    """``origin`` names the table and run, for the foot of every page. ``opening`` stands under the title."""

    title: str
    origin: str
    opening: tuple[Paragraph, ...]
    sections: tuple[Section, ...]

    def level_of(self, section: Section) -> int:
        """1, or 2 for a section of the appendix."""
        earlier = self.sections[: self.sections.index(section)]
        return 2 if any(one.heading == APPENDIX_HEADING for one in earlier) else 1

    @property
    def places(self) -> dict[str, str]:
        """Where each named block is: the label of a table or a figure, or the heading above a paragraph."""
        return {
            block.name: section.heading if isinstance(block, Paragraph) else block.label
            for section in self.sections
            for block in section.blocks
            if block.name
        }

    def extended(self, sections: Iterable[tuple[str, Iterable[Block | str]]]) -> "Document":
        """With more sections, less any that are empty, and every table and figure numbered."""
        added = (Section(heading, _blocks(items)) for heading, items in sections)
        labels = {TableBlock: map("Table {}".format, count(1)), FigureBlock: map("Figure {}".format, count(1))}

        def numbered(block: Block) -> Block:
            return block if isinstance(block, Paragraph) else replace(block, label=next(labels[type(block)]))

        whole = (section for section in (*self.sections, *added) if section.blocks)
        return replace(self, sections=tuple(Section(s.heading, tuple(map(numbered, s.blocks))) for s in whole))


def _blocks(items: Iterable[Block | str]) -> tuple[Block, ...]:
    blocks = (Paragraph(item) if isinstance(item, str) else item for item in items)
    return tuple(block for block in blocks if not isinstance(block, Paragraph) or block.text.strip())


def printed_cell(value: object) -> str:
    if isinstance(value, float):
        return decimal(value)
    return "" if value is None or value is pd.NA else str(value)


def blank(what: str) -> str:
    """A gap that only the author can fill. Both reports highlight it."""
    return f"[Author: {what}]"


def around_blanks(text: str) -> list[tuple[str, bool]]:
    """
    >>> around_blanks("Seen in " + blank("where"))
    [('Seen in ', False), ('[Author: where]', True)]
    """
    return [(part, bool(at % 2)) for at, part in enumerate(_BLANK.split(text)) if part]


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def drawing(name: str, figure: go.Figure, width: int = WIDTH) -> Drawing:
    """A page's figure, in black on white and at a width that fits the paper."""
    figure.update_layout(width=width, font={"color": INK, "family": "Helvetica, Arial, sans-serif"})
    figure.update_xaxes(_ON_PAPER).update_yaxes(_ON_PAPER)
    # A figure's own to_dict() packs arrays in base64.
    plain = {"data": [trace.to_plotly_json() for trace in figure.data], "layout": figure.layout.to_plotly_json()}
    return Drawing(name, json.loads(to_json_plotly(plain)))


def plate(name: str, figure: go.Figure, caption: str, note: str = "") -> FigureBlock:
    return FigureBlock(name, (drawing(name, figure),), caption, note)


def plates(name: str, drawings: Sequence[Drawing], caption: str, note: str = "") -> list[FigureBlock]:
    """Drawings of one width under one caption, or under one for each page that they need."""
    layouts = [one.figure["layout"] for one in drawings]
    each = WIDTH // layouts[0]["width"] * max(1, PAGE_HEIGHT // max(layout["height"] for layout in layouts))
    parts = [tuple(drawings[start : start + each]) for start in range(0, len(drawings), each)]
    if len(parts) == 1:
        return [FigureBlock(name, parts[0], caption, note)]
    return [
        FigureBlock(
            name + (f"_part_{n}" if n > 1 else ""),
            part,
            f"{caption.rstrip('.')} ({n} of {len(parts)}).",
            note if n == 1 else "",
        )
        for n, part in enumerate(parts, 1)
    ]

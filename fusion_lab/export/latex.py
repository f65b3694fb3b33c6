"""A document's sentences and tables as LaTeX, to ``\\input`` into a thesis. Users' text stays text."""

import re
from collections.abc import Iterator

from fusion_lab.export.blocks import Document, Paragraph, TableBlock

_ESCAPES = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # after a line break they would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "−": "$-$", "–": "--", "χ": r"$\chi$", "²": "$^2$"}
    | {"·": r"$\cdot$", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$", "š": r"\v{s}"}
    | dict.fromkeys(map(chr, range(32)), " ")
)
_LONGEST = 60
_NUMBER = re.compile(r"[−+<]?[\d.,]+|undefined|")


def escaped(text: str) -> str:
    r"""
    >>> print(escaped('"age_<65" & −5%'))
    ``age\_\textless{}65'' \& $-$5\%
    """
    return re.sub(r'(?<![^\s(])"', "``", text).translate(_ESCAPES)


def document_latex(document: Document) -> str:
    """Figures are left out. It needs the packages booktabs and graphicx."""
    lines = [f"% {escaped(document.title)}", r"% In the preamble: \usepackage{booktabs,graphicx}", ""]
    for block in (*document.opening, *(block for section in document.sections for block in section.blocks)):
        if isinstance(block, Paragraph):
            lines += [escaped(block.text), ""]
        elif isinstance(block, TableBlock):
            lines += [*_table(block), ""]
    return "\n".join(lines)


def _alignment(cells: tuple[str, ...]) -> str:
    """Long text wraps, since scaling it down to one line would make it unreadable."""
    if max(map(len, cells)) > _LONGEST:
        return r"p{0.8\linewidth}"
    return "r" if all(map(_NUMBER.fullmatch, cells)) else "l"


def _table(block: TableBlock) -> Iterator[str]:
    rows = list(block.cells())
    align = "".join(map(_alignment, zip(*rows, strict=True)))
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (map(str, block.frame.columns), *rows))
    yield from (r"\begin{table}[htbp]", r"\centering", rf"\caption{{{escaped(block.caption)}}}\smallskip")
    yield from (rf"\label{{tab:{block.name}}}", r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%")
    yield from (rf"\begin{{tabular}}{{{align}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule")
    yield r"\end{tabular}}"
    if block.note:
        yield rf"\par\smallskip{{\footnotesize {escaped(block.note)}\par}}"
    yield r"\end{table}"

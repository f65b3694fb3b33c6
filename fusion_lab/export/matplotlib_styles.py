"""Plotly's colours, lines, markers and text, in matplotlib's terms."""

import html
import json
import os
import re
from typing import Any, TypeAlias

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from fusion_lab.export.blocks import INCHES_A_PIXEL, INK

Spec: TypeAlias = dict[str, Any]

_FAMILY = "DejaVu Sans"  # comes with matplotlib
_NARROWER = 0.9  # that font is wider than the browser's
_DASHES = {"solid": "-", "dash": "--", "longdash": (0, (7, 3)), "dot": ":", "dashdot": "-.", "longdashdot": "-."}
_SYMBOLS = {
    "circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v", "triangle-left": "<",
    "triangle-right": ">", "x": "X", "cross": "P", "pentagon": "p", "hexagon": "h", "star": "*", "line-ns": "|",
}  # fmt: skip


def points(pixels: float) -> float:
    return pixels * 72 * INCHES_A_PIXEL


def colour(css: str | None) -> Any:
    """
    >>> colour("rgba(255, 0, 0, 0.5)"), colour("#0072B2")
    ((1.0, 0.0, 0.0, 0.5), '#0072B2')
    """
    if not (css or "").startswith("rgb"):
        return css or INK
    parts = [float(part) for part in re.findall(r"[\d.]+", str(css))]
    return (*(part / 255 for part in parts[:3]), *parts[3:])


def stroke(line: Spec) -> Spec:
    dashes = _DASHES[line.get("dash", "solid")]
    return {"color": colour(line.get("color")), "linewidth": points(line.get("width", 2)), "linestyle": dashes}


def marker(dots: Spec) -> Spec:
    symbol, shade = dots.get("symbol", "circle"), colour(dots.get("color"))
    shape = _SYMBOLS.get(symbol.removesuffix("-open"), "o")
    return {
        "marker": shape,
        "markersize": points(dots.get("size", 6)) * {"D": 0.8, "*": 1.3}.get(shape, 1),
        "markeredgecolor": shade,
        "markerfacecolor": "white" if symbol.endswith("-open") else shade,
    }


class Lettering:
    """The fonts for one figure: matplotlib's own, then installed ones for any characters that it lacks."""

    def __init__(self, figure: Spec) -> None:
        wanted = {ord(letter) for letter in json.dumps(figure, ensure_ascii=False) if letter.isprintable()}
        wanted -= FT2Font(font_manager.findfont(_FAMILY)).get_charmap().keys()
        self.families = [_FAMILY]
        for entry in font_manager.fontManager.ttflist:
            # The last-resort font has every character, as a box.
            usable = wanted and entry.style == "normal" and entry.weight == 400 and "Last Resort" not in entry.name
            # matplotlib's list of fonts outlives those that are uninstalled.
            if usable and os.path.isfile(entry.fname) and (found := wanted & FT2Font(entry.fname).get_charmap().keys()):
                self.families.append(entry.name)
                wanted -= found
        self.lacking = "".join(map(chr, sorted(wanted)))

    def plain(self, text: object) -> str:
        """Plotly's markup as text. Users' own angle brackets are escaped in it, so every tag is ours."""
        words = html.unescape(re.sub("<[^>]*>", "", str(text).replace("<br>", "\n")))
        drawable = (letter == "\n" or (letter.isprintable() and letter not in self.lacking) for letter in words)
        return "".join(a if ok else " " if a.isspace() else "□" for a, ok in zip(words, drawable, strict=True))

    def font(self, spec: Spec) -> Spec:
        size = _NARROWER * points(spec.get("size", 14))
        return {"fontfamily": self.families, "fontsize": size, "color": colour(spec.get("color")), "parse_math": False}

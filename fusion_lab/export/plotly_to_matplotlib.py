"""A plotly figure repainted by matplotlib, which needs no browser, so that pages and paper share one set of figures.

It reads the part of plotly that ``fusion_lab.figures`` uses: scatter, bar and heatmap traces on one pair of axes, with
shapes and annotations. It never touches pyplot or matplotlib's settings.
"""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator
from matplotlib.transforms import Transform, blended_transform_factory, offset_copy

from fusion_lab.export.blocks import INCHES_A_PIXEL, INK
from fusion_lab.export.matplotlib_styles import Lettering, Spec, colour, marker, points, stroke

DPI = 300
_PADDING = 0.08  # inches
_ACROSS = {"left": "left", "right": "right"}
_DOWN = {"top": "top", "bottom": "bottom"}
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


def painted(figure: Spec) -> tuple[bytes, str]:
    """The figure as a PNG at 300 dpi, and any of its characters that no installed font can draw."""
    painter = Painter(figure)
    painter.figure.draw_without_rendering()  # a square plot's margins settle only in a second pass
    buffer = io.BytesIO()
    painter.canvas.print_png(buffer)
    return buffer.getvalue(), painter.letters.lacking


class Painter:
    def __init__(self, figure: Spec) -> None:
        self.layout, self.letters = figure["layout"], Lettering(figure)
        size = (self.layout["width"] * INCHES_A_PIXEL, self.layout.get("height", 420) * INCHES_A_PIXEL)
        self.figure = Figure(
            size, DPI, facecolor="white", layout=ConstrainedLayoutEngine(w_pad=_PADDING, h_pad=_PADDING)
        )
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes: Any = self.figure.add_subplot()
        self.legend: list[tuple[float, Any, str]] = []
        self.bars = [trace for trace in figure["data"] if trace["type"] == "bar"]
        traces: dict[str, Callable[[Spec], Any]] = {"scatter": self.scatter, "bar": self.bar, "heatmap": self.heatmap}
        for trace in figure["data"]:
            handle = traces[trace["type"]](trace)
            if handle is not None and trace.get("name") and trace.get("showlegend", True):
                self.legend.append((trace.get("legendrank", 1000), handle, trace["name"]))
        for name in "xy":
            self.axis(name, framed=all(trace["type"] != "heatmap" for trace in figure["data"]))
        for shape in self.layout.get("shapes", ()):
            self.shape(shape)
        for note in self.layout.get("annotations", ()):
            self.annotation(note)
        self.headings()

    def scatter(self, trace: Spec) -> Any:
        axes, mode, x, y = self.axes, trace.get("mode", "lines+markers"), _floats(trace["x"]), _floats(trace["y"])
        line, dots = trace.get("line", {}), trace.get("marker", {})
        dots = {"color": line.get("color")} | dots
        shared = {"alpha": trace.get("opacity"), "zorder": 2 + trace.get("zorder", 0) / 1000}
        handle = None
        if trace.get("fill", "none") != "none":
            handle = self.fill(trace, x, y)
        if "lines" in mode and line.get("width") != 0:
            every = max(1, len(x) // dots["maxdisplayed"]) if dots.get("maxdisplayed") else None
            marks = marker(dots) | {"markevery": every} if "markers" in mode else {}
            steps = {"hv": "steps-post", "vh": "steps-pre"}.get(line.get("shape", ""), "default")
            (handle,) = axes.plot(x, y, drawstyle=steps, **stroke(line), **marks, **shared)
        elif "markers" in mode:
            varied = [key for key in ("color", "symbol", "size") if isinstance(dots.get(key), list)]
            looks = [tuple(dots[key][at] for key in varied) for at in range(len(x))]
            for look in dict.fromkeys(looks):
                alike = [other == look for other in looks]
                marks = marker(dots | dict(zip(varied, look, strict=True)))
                (handle,) = axes.plot(x[alike], y[alike], linestyle="", **marks, alpha=dots.get("opacity"), zorder=3)
        for name in "xy":
            if (bars := trace.get(f"error_{name}")) and "array" in bars:
                reach = {f"{name}err": np.abs([_floats(bars.get("arrayminus", bars["array"])), _floats(bars["array"])])}
                pen = {"elinewidth": points(bars.get("thickness", 2)), "capsize": points(bars.get("width", 4))}
                axes.errorbar(x, y, fmt="none", ecolor=colour(bars.get("color", dots.get("color"))), **pen, **reach)
        if "text" in mode:
            places = _each(trace.get("textposition", "middle center"), len(x))
            for at, text, place in zip(zip(x, y, strict=True), _each(trace["text"], len(x)), places, strict=True):
                self.beside(at, text, place, trace.get("textfont", {}))
        return handle

    def fill(self, trace: Spec, x: np.ndarray, y: np.ndarray) -> Any:
        look = {"facecolor": colour(trace.get("fillcolor")), "linewidth": 0, "alpha": trace.get("opacity")}
        if trace["fill"] == "toself":
            return self.axes.fill(x, y, **look)[0]
        below = {"tozeroy": lambda: 0, "tonexty": lambda: self.axes.lines[-1].get_ydata()}[trace["fill"]]()
        return self.axes.fill_between(x, below, y, **look)

    def beside(self, at: tuple[float, float], text: str, place: str, font: Spec) -> None:
        """Text on the side of a point that plotly's ``textposition`` names."""
        down, across = place.split()
        shift = ({"left": -6, "right": 6}.get(across, 0), {"bottom": -5, "top": 5}.get(down, 0))
        moved = offset_copy(self.axes.transData, self.figure, *shift, units="points")
        align = {"ha": _OPPOSITE.get(across, "center"), "va": _OPPOSITE.get(down, "center")}
        if np.isfinite(at).all():
            self.axes.text(*at, self.letters.plain(text), transform=moved, **align, **self.letters.font(font))

    def bar(self, trace: Spec) -> Any:
        flat, look = trace.get("orientation") == "h", trace.get("marker", {})
        places, lengths = (_floats(trace[name]) for name in ("yx" if flat else "xy"))
        width, base = trace.get("width", 0.8), _floats(trace.get("base", 0))
        if self.layout.get("barmode", "group") == "group" and "width" not in trace:
            width /= len(self.bars)
            places = places + width * (self.bars.index(trace) - (len(self.bars) - 1) / 2)
        colours = [colour(one) for one in _each(look.get("color"), len(places))]
        bars = (self.axes.barh if flat else self.axes.bar)(places, lengths, width, base, color=colours, zorder=2)
        if "text" in trace and trace.get("textposition") != "none":
            labels = [self.letters.plain(text) for text in _each(trace["text"], len(places))]
            self.axes.bar_label(bars, labels, padding=3, **self.letters.font(trace.get("textfont", {})))
        return bars

    def heatmap(self, trace: Spec) -> None:
        values = _floats(trace["z"])
        shades = LinearSegmentedColormap.from_list("", [(at, colour(shade)) for at, shade in trace["colorscale"]])
        edges = [np.arange(size + 1) - 0.5 for size in values.shape[::-1]]
        scale = {"cmap": shades, "vmin": trace.get("zmin"), "vmax": trace.get("zmax")}
        mesh = self.axes.pcolormesh(*edges, values, edgecolors="white", linewidth=points(trace.get("xgap", 0)), **scale)
        font = self.letters.font(trace.get("textfont", {}))
        for (row, column), text in np.ndenumerate(np.array(trace.get("text", [[]]), dtype=object)):
            if text and not np.isnan(values[row, column]):
                self.axes.text(column, row, self.letters.plain(text), ha="center", va="center", **font)
        if trace.get("showscale", True):
            legend = self.figure.colorbar(mesh, aspect=30, pad=0.02)
            legend.ax.tick_params(labelsize=points(12), length=0)
            legend.ax.set_frame_on(False)

    def axis(self, name: str, framed: bool) -> None:
        spec, axes = self.layout.get(f"{name}axis", {}), self.axes
        axis, ticks = getattr(axes, f"{name}axis"), self.letters.font(spec.get("tickfont", {}))
        logarithmic = spec.get("type") == "log"
        if logarithmic:
            axes.set(**{f"{name}scale": "log"})
            axis.set_minor_formatter("")
        if spec.get("side") == "top":
            axis.tick_top()
            axis.set_label_position("top")
        axis.set_tick_params(labelsize=ticks["fontsize"], colors=INK, length=0, which="both")
        if "tickvals" in spec:
            labels = [self.letters.plain(text) for text in spec.get("ticktext", spec["tickvals"])]
            angle = -spec.get("tickangle", 0)
            slant = {
                "rotation": angle,
                "rotation_mode": "anchor",
                "ha": "left" if (spec.get("side") == "top") == (angle > 0) else "right",
            }
            axis.set_ticks(spec["tickvals"], labels, **ticks, **(slant if angle else {}))
        else:
            form = spec.get("tickformat", "g").replace("~", "")
            axis.set_major_formatter(FuncFormatter(lambda at, _: format(round(at, 10) + 0, form).replace("-", "−")))
            if not logarithmic:
                step = spec.get("dtick")
                axis.set_major_locator(MultipleLocator(step) if step else MaxNLocator("auto", steps=[1, 2, 5, 10]))
        if spec.get("range"):
            axes.set(**{f"{name}lim": 10 ** _floats(spec["range"]) if logarithmic else spec["range"]})
        elif spec.get("rangemode") == "tozero":
            low, high = axis.get_view_interval()
            axes.set(**{f"{name}lim": (1.06 * min(0, low), 1.06 * max(0, high))})
        if spec.get("autorange") == "reversed":
            axis.set_inverted(True)
        if spec.get("scaleanchor"):
            axes.set_aspect("equal")
            self.figure.set_layout_engine("compressed")
        title = spec.get("title", {})
        axis.set_label_text(self.letters.plain(title.get("text", "")), **self.letters.font(title.get("font", {})))
        if framed and spec.get("showgrid", True):
            axis.grid(color=spec.get("gridcolor"), linewidth=0.6)
        if not spec.get("showticklabels", True):
            axis.set_ticklabels([])
        axis.set_visible(spec.get("visible", True))
        axes.set_axisbelow(True)
        axes.set_frame_on(False)

    def frame_of(self, spec: Spec) -> Transform:
        """Where a shape's or an annotation's numbers are measured: along the axes, or across the plot."""
        across = (spec.get(ref, "").endswith(("paper", "domain")) for ref in ("xref", "yref"))
        return blended_transform_factory(*(self.axes.transAxes if one else self.axes.transData for one in across))

    def shape(self, shape: Spec) -> None:
        x0, x1, y0, y1 = (shape[key] for key in ("x0", "x1", "y0", "y1"))
        look: Spec = stroke(shape.get("line", {})) | {"transform": self.frame_of(shape), "alpha": shape.get("opacity")}
        look["zorder"] = 1 if shape.get("layer") == "below" else 2.5
        if shape["type"] == "line":
            self.axes.plot([x0, x1], [y0, y1], scalex=False, scaley=False, **look)
        else:
            inside = {"edgecolor": look.pop("color"), "facecolor": colour(shape.get("fillcolor", "none"))}
            self.axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, clip_on=False, **inside, **look))

    def annotation(self, note: Spec) -> None:
        font, text = self.letters.font(note.get("font", {})), self.letters.plain(note.get("text", ""))
        frame = self.frame_of(note)
        align = {
            "ha": _ACROSS.get(note.get("xanchor", ""), "center"),
            "va": _DOWN.get(note.get("yanchor", ""), "center"),
        }
        look = font | align | {"multialignment": note.get("align", "center"), "annotation_clip": False}
        start = points(note.get("xshift", 0)), points(note.get("yshift", 0))
        look |= {"xycoords": frame, "textcoords": "offset points", "rotation": -note.get("textangle", 0)}
        if note.get("showarrow", True):
            pen = {"color": colour(note.get("arrowcolor")), "linewidth": points(note.get("arrowwidth", 1.5))}
            look["arrowprops"] = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **pen}
            start = points(note.get("ax", -10)), -points(note.get("ay", -30))
            if note.get("axref") == "x":
                start, look["textcoords"] = (note["ax"], note["ay"]), frame
        self.axes.annotate(text, (note["x"], note["y"]), start, **look)

    def headings(self) -> None:
        if title := self.layout.get("title", {}):
            font = self.letters.font(title.get("font", {}))
            self.figure.suptitle(self.letters.plain(title.get("text", "")), x=0.02, ha="left", **font)
        spec = self.layout.get("legend", {})
        if not self.legend or not self.layout.get("showlegend", len(self.legend) > 1):
            return
        _, handles, names = zip(*sorted(self.legend, key=lambda entry: entry[0]), strict=True)
        font, labels = self.letters.font(spec.get("font", {})), [self.letters.plain(name) for name in names]
        place: Spec = {"loc": "outside right upper", "labelspacing": 0.7}
        if spec.get("orientation") == "h":
            longest = max(len(line) for label in labels for line in label.split("\n"))
            place = {"loc": "outside lower center", "ncols": max(1, self.layout["width"] // (8 * longest + 60))}
        prop = {"family": font["fontfamily"], "size": 0.95 * font["fontsize"]}
        legend = self.figure.legend(handles, labels, frameon=False, prop=prop, handlelength=2.8, **place)
        for text in legend.get_texts():
            text.set(parse_math=False, color=INK)


def _floats(values: Any) -> np.ndarray:
    return np.array(values, dtype=float)


def _each(value: Any, count: int) -> list[Any]:
    """Plotly takes one value for all the points, or one for each."""
    return value if isinstance(value, list) else [value] * count

"""The results pages' pictures, each a function of some results and plain choices, so that it can be kept."""

import numpy as np
import plotly.graph_objects as go

from fusion_core.analysis import risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.calibration import calibration_curves
from fusion_core.analysis.mistakes import confusion
from fusion_core.analysis.models import Model
from fusion_core.analysis.results import Curve, Results
from fusion_core.analysis.search import Search
from fusion_core.analysis.templates import clearest_members, mean_templates, templates_of
from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures.comparison import crowd_the_corner, roc_figure
from fusion_lab.figures.diversity import diversity_figure
from fusion_lab.figures.matrices import confusion_figure, likeness_figures, matrices_across, template_figures
from fusion_lab.figures.risk import calibration_figure, decision_figure, precision_recall_figure
from fusion_lab.figures.search import size_figure
from fusion_lab.figures.styles import model_styles
from fusion_lab.figures.templates import between_templates_figure, separation_figure
from fusion_lab.figures.theme import literal, shortened
from fusion_lab.text.decisions import HeldOutRow
from fusion_lab.ui.widgets.caching import cached_on


def hardest_class(results: Results) -> int:
    """The class that a chart opens on: the positive one of two, or else the one with the lowest AUC."""
    if len(results.classes) == 2:
        return 0
    areas = [results.estimate(results.in_use, "auc", k).value for k in range(len(results.classes))]
    return int(np.nan_to_num(areas, nan=2).argmin())


def roc_curves(results: Results, keys: list[str], of_class: int) -> list[Curve]:
    return cached_on(risk.marked_roc, results, keys, of_class)


def roc_picture(
    results: Results,
    keys: list[str],
    of_class: int,
    height: int,
    corner: bool | None = None,
    brief: bool = False,
) -> go.Figure:
    """The ROC chart. It zooms on the corner if ``corner`` says so, or by default where the curves crowd there."""
    curves, styles = roc_curves(results, keys, of_class), model_styles(results.models.values())
    corner = crowd_the_corner(curves) if corner is None else corner
    drawn = roc_figure(curves, styles, results.words.phrases[of_class], corner, brief)
    if len(results.classes) > 2:
        drawn.update_layout(
            legend_title_font_size=15,
            legend_title_text=literal(f"{shortened(results.words.phrases[of_class], 40)} against the rest", 30),
        )
    # A legend that is taller than the plot would scroll, and lose its last lines in a saved picture.
    lines = sum(1 + one.name.count("<br>") for one in drawn.data if one.name) + 2 * (len(results.classes) > 2)
    return drawn.update_layout(height=max(height, 110 + 22 * lines), margin_t=10)


def confusions(results: Results, keys: list[str], as_counts: bool = True) -> tuple[list[go.Figure], int]:
    """The matrices, and how many stand in a line. Of small ones, four share a line, and up to eight two low lines."""
    counts = {key: confusion(results, key) if as_counts else None for key in keys}
    drawn = [
        confusion_figure(confusion(results, key, True), counts[key], results.model(key).label, results.words)
        for key in keys
    ]
    across, shared = matrices_across(results.classes), 3 < len(keys) <= most_matrices(results)
    for one in drawn:
        if shared:
            one.update_annotations(font_size=12, yshift=-20).update_traces(
                textfont_size=min(22, one.data[0].textfont.size)
            )
        if shared and len(keys) not in (5, 6):
            one.update_yaxes(tickangle=-90)
        if shared and len(keys) > 4:
            one.update_layout(height=255, margin={"t": 34, "b": 0}, title_pad_t=18)
            one.update_xaxes(title_standoff=4, title_font_size=14).update_yaxes(title_font_size=14)
    return drawn, 4 if shared and len(keys) not in (5, 6) else across


def most_matrices(results: Results) -> int:
    """How many confusion matrices a laptop's screen can show whole."""
    across = matrices_across(results.classes)
    return 8 if (len(results.classes), across) == (2, 3) else across


def agreement(results: Results, of_sources: bool) -> Agreement:
    return cached_on(lambda results, of_sources: Agreement(results, of_sources), results, of_sources)


def diversity_picture(results: Results, of_sources: bool, measure: str) -> go.Figure:
    return diversity_figure(agreement(results, of_sources), PAIRWISE[measure])


def _pictured(results: Results, templates: np.ndarray) -> tuple[np.ndarray, list[str]]:
    shown = clearest_members(templates)
    return templates[:, shown], [results.members[at].label for at in shown]


def templates_at_a_glance(results: Results, crisp: bool) -> go.Figure:
    templates, members = _pictured(results, cached_on(mean_templates, results, crisp))
    if len(results.classes) == 2:
        return between_templates_figure(templates, members, results.words)
    return separation_figure(templates, members, results.classes)


def templates_picture(results: Results, crisp: bool, shown: list[int]) -> list[go.Figure]:
    return template_figures(*_pictured(results, cached_on(mean_templates, results, crisp)), results.words, shown, 400)


def profile_and_templates(results: Results, repeat: int, position: int, rule: Model) -> list[go.Figure]:
    """Where one tested row lies between the templates of its split; then what was said of it, and those templates."""
    tested, members = HeldOutRow(results, repeat, position), [member.label for member in results.members]
    decision, templates = tested.decision(rule), templates_of(tested.decider(rule))
    of_class, profile = (
        decision.winner if len(results.classes) > 2 else 0,
        decision.profile[clearest_members(templates)],
    )
    between = between_templates_figure(*_pictured(results, templates), results.words, of_class, profile)
    return [between, *likeness_figures(decision, templates, members, results.words.names)]


def search_picture(found: Search) -> go.Figure:
    """Performance against a subset's size."""
    return size_figure(found.by_size, MEASURES[found.settings.measure].label, found.best.honest.value)


def risk_curves(results: Results, view: str, keys: list[str], of_class: int) -> tuple[go.Figure, list[Curve]]:
    """The figure and the curves of "calibration", "decision_curve" or "precision_recall"."""
    about = model_styles(results.models.values()), results.words.phrases[of_class]
    if view == "calibration":
        curves = calibration_curves(results, keys, of_class)
        drawn = calibration_figure(curves, *about)
    elif view == "decision_curve":
        curves = risk.with_references(results, keys, of_class)
        drawn = decision_figure(curves[:-2], curves[-2].y, *about)
    else:
        curves = risk.precision_recall_curves(results, keys, of_class)
        drawn = precision_recall_figure(curves, risk.prevalence(results, of_class), *about)
    return drawn.update_layout(margin_t=10), curves

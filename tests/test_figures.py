"""The figures and sentences of results, without a page."""

import numpy as np
import pandas as pd
import pytest

from fusion_core import Recipe, Study
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.models import Model
from fusion_core.analysis.results import Curve
from fusion_core.analysis.risk import THRESHOLDS
from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.tables.labels import OutcomeWords
from fusion_lab.figures.diversity import diversity_figure
from fusion_lab.figures.matrices import confusion_figure, template_figures
from fusion_lab.figures.risk import decision_figure
from fusion_lab.figures.styles import model_styles
from fusion_lab.figures.theme import for_phone, told_apart
from fusion_lab.text.answers import how_far_off
from fusion_lab.text.phrases import count_text, percent
from fusion_lab.ui.views import pictures
from tests.made_up import ONCE, dataset

LONG = [f"Invasive ductal carcinoma of the left breast, nodal stage N{stage}" for stage in range(6)]


@pytest.mark.parametrize("size", [2, 3, 6])
def test_long_class_names_stay_apart_and_within_their_columns(size):
    classes = LONG[:size]
    shares = pd.DataFrame(np.eye(size), classes, classes)
    matrix = confusion_figure(shares, None, "Blend", OutcomeWords.of("y", classes)).layout
    template = template_figures(
        np.full((size, 3, size), 1 / size), ["a", "b", "c"], OutcomeWords.of("y", classes), [0, 1]
    )[0].layout
    for axis in (matrix.xaxis, matrix.yaxis, template.xaxis):
        assert len(set(axis.ticktext)) == size
    for axis in (matrix.xaxis, template.xaxis):
        widest = max(len(line) for name in axis.ticktext for line in name.split("<br>"))
        assert axis.tickangle or widest * size <= 40


def test_shortened_names_always_differ():
    random = np.random.default_rng(0)
    for _ in range(200):
        words = (random.choice(["carcinoma", "in", "situ"], random.integers(1, 9)) for _ in range(4))
        names = list(dict.fromkeys(map(" ".join, words)))
        short = told_apart(names, 14)
        assert len(set(short)) == len(names)
        assert max(map(len, short)) <= 14 + len(" (4)")


def test_mistakes_and_right_answers_differ_in_hue():
    shares = pd.DataFrame([[0.9, 0.1], [0.5, 0.5]], ["a", "b"], ["a", "b"])
    assert np.sign(confusion_figure(shares, None, "", OutcomeWords.of("y", "ab")).data[0].z).tolist() == [
        [-1, 1],
        [1, -1],
    ]


def test_the_headline_is_drawn_on_top_and_a_phone_has_the_legend_below():
    results = Study.run(dataset(), Recipe(["lda", "knn"], validation=ONCE)).results
    drawn = pictures.roc_picture(results, results.highlights, 0, 460)
    assert [trace.name.partition("<br>")[0] for trace in drawn.data if trace.zorder and trace.name] == ["Blend"]
    assert (for_phone(drawn).layout.legend.y, drawn.layout.legend.y) == (0, None)


@pytest.mark.parametrize(
    ("predicted", "observed", "words"),
    [
        (0.4, 0.5, "a fifth too low"),
        (0.6, 0.4, "half too high"),
        (0.1, 0.3, "3 times too low"),
        (0.57, 0.5, "14% too high"),
    ],
)
def test_how_far_off_is_a_share_of_what_was_observed(predicted, observed, words):
    assert how_far_off(observed / predicted) == f"about {words}"


@pytest.mark.parametrize(("harm_at", "end"), [(0.05, 0.25), (0.4, 0.5), (0.9, 1)])
def test_a_rare_outcomes_decision_curve_ends_after_the_last_good_or_harm(harm_at, end):
    benefit = np.where(THRESHOLDS < 0.15, 0.02, 0) - 0.01 * np.isclose(THRESHOLDS, harm_at)
    curve = Curve(Model("lda", "LDA", "member", ()), THRESHOLDS, benefit)
    drawn = decision_figure([curve], 0.03 - THRESHOLDS, model_styles([curve.model]), "death")
    assert drawn.layout.xaxis.range == (0, end)


def test_a_few_never_read_as_none_or_all():
    assert [percent(share) for share in (0, 0.0001, 0.004, 0.996, 1)] == ["0%", "under 0.1%", "0.4%", "99.6%", "100%"]
    assert [count_text(count) for count in (0.2, 1200, -1e-12, np.nan)] == ["0.2", "1,200", "0", "undefined"]


def test_the_heatmap_shows_each_pair_once_in_colours_that_span_the_values():
    agreement = Agreement(Study.run(dataset(), Recipe(["lda", "knn", "tree", "logistic"], validation=ONCE)).results)
    cells = for_phone(diversity_figure(agreement, PAIRWISE["disagreement"])).data[0]
    values = np.asarray(cells.z, dtype=float)
    assert sorted(values[np.isfinite(values)]) == pytest.approx(sorted(agreement.pairs["disagreement"]))
    assert (cells.zmin, cells.zmax) == pytest.approx((np.nanmin(values), np.nanmax(values)))

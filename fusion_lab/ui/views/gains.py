"""Does diversity buy accuracy? The part of Search that plots each subset's gain against its diversity."""

import streamlit as st

from fusion_core.analysis.gains import diversity_gains
from fusion_core.analysis.results import Results
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures.search import gains_figure
from fusion_lab.text.answers import gains_answer
from fusion_lab.text.headings import headed
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import number_box, one_of
from fusion_lab.ui.widgets.display import chart, csv_download
from fusion_lab.ui.widgets.text import say


def gains_view(results: Results, rules: dict[str, str], measure: str) -> None:
    answer, (left, right) = st.container(), st.columns([3, 1], gap="medium")
    with right:
        rule = one_of("Fusion rule", "gains_rule", rules, "average" if MEASURES[measure].ranks else "majority")
        size = number_box(
            "Classifiers in a subset", "gains_size", (2, len(results.members)), min(3, len(results.members))
        )
        key = one_of("Diversity", "gains_diversity", {key: one.label for key, one in DIVERSITY.items()}, "disagreement")
        gains, name = cached_on(diversity_gains, results, rule, size, key, measure), MEASURES[measure].label
        own = {"members": "Base classifiers", "diversity": DIVERSITY[key].label, "gain": "Gain"}
        table = headed(gains, value=f"{name} of {RULES[rule].label}", best_member=f"{name} of the best member", **own)
        csv_download(table, "gain_and_diversity")
    with answer:
        say(gains_answer(gains, DIVERSITY[key]), "strong")
    with left:
        if gains["diversity"].notna().any():
            chart(gains_figure(gains, name, DIVERSITY[key]), "diversity_and_performance")
        say(
            "Each point is a subset; of many, a random sample is drawn. Subsets share members, so the correlation "
            "describes this pool and is no test.",
            "caption",
        )

"""Home: the two ways in, and a finished study in brief."""

import streamlit as st

from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Results
from fusion_lab.figures import captions
from fusion_lab.figures.comparison import crowd_the_corner, roc_figure
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import about_headline, show_setting, shown_study, styles_of
from fusion_lab.ui.views.verdict import show_verdict
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import say


def picture(results: Results, rivals: list[str]) -> None:
    """The fusion against what it has to beat, and nothing else."""
    keys = [results.headline, *[AGAINST] * (AGAINST in results.models), *rivals]
    curves, styles = results.roc(keys), styles_of(results)
    figure = roc_figure(curves, styles, results.classes[0], crowd_the_corner(curves), results.by_horizon, brief=True)
    chart(figure.update_layout(height=410, margin_t=10), "roc_curves")


ensure()
space = workspace()
with row("center"):
    if st.button("Use my data", type="primary", icon=":material/upload:"):
        st.switch_page(PAGES["data"].path)
    if st.button("Learn how fusion works", icon=":material/school:"):
        st.switch_page(PAGES["learn_fusion"].path)
    # While the results are another table's, this one's story would be read as theirs.
    if space.source.sample and (space.study is None or space.study.dataset.table is space.dataset.table):
        say(f"A sample study. {SAMPLES[space.source.sample].story}", "strong")

study = shown_study(lambda early: picture(early, [one.key for one in early.singles]))
results, strongest = study.results, study.verdict.strongest
show_verdict(study, brief=True)

left, right = st.columns([3, 1], gap="medium")
with left:
    picture(results, [one.key for one in results.sources] or [strongest.model] if strongest else [])
with right:
    say(captions.ROC, "caption")
    say(about_headline(study), "caption")
    link("compare", "How sure is that?")
    link("mistakes", "Where are the mistakes?")
    link("predict", "Try a new patient")
show_setting(study)

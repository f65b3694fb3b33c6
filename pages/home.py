"""Home: the two ways in, and a finished study."""

import streamlit as st

from fusion_lab.figures import captions
from fusion_lab.figures.comparison import crowd_the_corner, roc_figure
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import about_headline, show_setting, show_verdict, shown_study, styles_of
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import say

ensure()

with st.container(horizontal=True):
    if st.button("Use my data", type="primary", icon=":material/upload:"):
        st.switch_page(PAGES["data"].path)
    if st.button("Learn how fusion works", icon=":material/school:"):
        st.switch_page(PAGES["learn_fusion"].path)

source = workspace().source
say(f"A sample study. {SAMPLES[source.sample].story}" if source.sample else f"Your study of {source.name}", "strong")
study = shown_study()
results = study.results
show_verdict(study)

left, right = st.columns([3, 1], gap="medium")
with left:
    curves = results.roc(results.highlights)
    chart(roc_figure(curves, styles_of(results), results.classes[0], crowd_the_corner(curves)), "roc_curves")
with right:
    say(about_headline(study), "caption")
    say(captions.ROC, "caption")
    for page in ("compare", "mistakes", "diversity", "templates"):
        link(page)
show_setting(study)

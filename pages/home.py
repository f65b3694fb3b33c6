"""Home: the two ways in, and a finished study in brief."""

import streamlit as st

from fusion_core.analysis.verdict import main_models
from fusion_core.study.study import Study
from fusion_lab.samples import SAMPLES
from fusion_lab.text import captions
from fusion_lab.text.answers import how_good
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.study import about_headline, show_setting, shown_study
from fusion_lab.ui.views.verdict import show_verdict
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import say


def picture(study: Study) -> None:
    """The fusion against what it has to beat, and nothing else."""
    results = study.results
    keys, of_class = cached_on(main_models, results), cached_on(pictures.hardest_class, results)
    chart(cached_on(pictures.roc_picture, results, keys, of_class, 370, brief=True), "roc_curves", width=760)


ensure()
space = workspace()
with row("center"):
    if st.button("Use my data", type="primary", icon=":material/upload:"):
        st.switch_page(PAGES["data"].path)
    if st.button("Learn how fusion works", icon=":material/school:"):
        st.switch_page(PAGES["learn_fusion"].path)
    # While the results are another table's, this one's story would be read as theirs.
    if space.source.sample and (space.study is None or space.study.dataset.table is space.dataset.table):
        with st.container(width=620):
            say(f"A sample study. {SAMPLES[space.source.sample].story}", "strong")

study = shown_study(picture)
results = study.results
show_verdict(study, brief=True)
left, right = st.columns([5, 2], gap="medium")
with left:
    picture(study)
with right:
    say(cached_on(how_good, results))
    say(captions.ONE_CLASS if len(results.classes) > 2 else "", "caption")
    say(captions.own_rows(results, cached_on(main_models, results)), "caption")
    say(about_headline(study), "caption")
    with st.container(gap=None):
        link("compare", "What should I use?")
        link("mistakes", "Where are the mistakes?")
        link("predict", f"Try a new {results.words.who}")
say(captions.ROC, "caption")
show_setting(study)

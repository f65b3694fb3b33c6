"""Home: the two ways in, and a finished study in brief."""

import streamlit as st

from fusion_core.analysis.models import AGAINST
from fusion_core.study.study import Study
from fusion_lab.samples import SAMPLES
from fusion_lab.text import captions
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.study import about_headline, show_setting, shown_study
from fusion_lab.ui.views.verdict import early_line, quoted_rival, show_verdict
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import say


def picture(study: Study, rivals: list[str], height: int) -> None:
    """The fusion against what it has to beat, and nothing else."""
    results = study.results
    keys = [results.headline, *([AGAINST] if AGAINST in results.models else []), *rivals]
    of_class = cached_on(pictures.hardest_class, results)
    chart(
        cached_on(pictures.roc_picture, results, keys, of_class, height, brief=True),
        "roc_curves",
        width=720,
    )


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

study = shown_study(lambda early: picture(early, [one.key for one in early.results.singles], 370))
results = study.results
taken = show_verdict(study, brief=True)

left, right = st.columns([5, 2], gap="medium")
with left:
    rivals = list(dict.fromkeys([*(one.key for one in results.sources), quoted_rival(study)]))
    picture(study, rivals, max(290, 490 - taken))
with right:
    say(cached_on(early_line, study.results, True), "caption")
    say(captions.ONE_CLASS if len(results.classes) > 2 else "", "caption")
    say(captions.own_rows(results, filter(results.models.get, [AGAINST, *rivals])), "caption")
    say(about_headline(study), "caption")
    say(captions.ROC, "caption")
    with st.container(gap=None):
        link("compare", "How sure is that?")
        link("mistakes", "Where are the mistakes?")
        link("predict", "Try a new patient")
show_setting(study)

"""A study's result part by part: source by source, and centre by centre."""

import pandas as pd
import streamlit as st

from fusion_core.analysis.results import Results
from fusion_core.analysis.sources import source_table
from fusion_core.study.study import Study
from fusion_lab.answers import centres_answer, centres_spread, sources_answer
from fusion_lab.figures import captions
from fusion_lab.figures.centres import centre_auc_figure, centre_risk_figure
from fusion_lab.figures.sources import left_out_figure
from fusion_lab.figures.styles import class_words
from fusion_lab.readable import readable_centres, readable_sources
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import say


def by_source(study: Study, left_out: pd.DataFrame) -> None:
    st.subheader("What does each source add?", anchor=False)
    say(sources_answer(left_out), "strong")
    left, right = st.columns([3, 1], gap="medium")
    with left:
        chart(left_out_figure(left_out), "sources_left_out")
    with right:
        say(captions.SOURCES, "caption")
    table(readable_sources(source_table(study.results, study.dataset), left_out), "sources")


def by_centre(results: Results, centres: pd.DataFrame) -> None:
    st.subheader("Does it travel between centres?", anchor=False)
    say(f"{centres_answer(centres, results.risk_word)} {centres_spread(centres)}", "strong")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        chart(centre_auc_figure(centres), "centres_auc")
    with right:
        chart(centre_risk_figure(centres, class_words(results.classes[0], results.by_horizon)), "centres_risk")
    say(f"{captions.CENTRES} {seen_in_training(results)}", "caption")
    table(readable_centres(centres), "centres", context={"Positive class": results.classes[0]})


def seen_in_training(results: Results) -> str:
    """The caveat for centres whose own patients also trained the model."""
    layouts, centres = (split.layout for split in results.evaluation.profiles.splits), results.evaluation.cohort.centres
    assert centres is not None
    if not any(set(centres[layout.train]) & set(centres[layout.test]) for layout in layouts):
        return "Each centre was tested by a model that never saw it."
    return "These centres also trained the model; to see how it does in a new one, validate by leaving one centre out."

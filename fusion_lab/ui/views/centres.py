"""A study's result in each centre."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.results import Results
from fusion_core.study.study import Study
from fusion_lab.figures.centres import centre_auc_figure, centre_risk_figure
from fusion_lab.text import captions
from fusion_lab.text.answers import centres_spread
from fusion_lab.text.phrases import with_horizon
from fusion_lab.text.result_tables import readable_centres
from fusion_lab.ui.views.study import in_context
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import say


def _centres(study: Study, key: str, of_class: int) -> pd.DataFrame:
    assert study.dataset.centres is not None
    return centre_table(study.results, study.dataset.centres, key, of_class)


def centres_of(study: Study, key: str | None = None, of_class: int = 0) -> pd.DataFrame | None:
    """The ``centre_table`` of a model, by default the one in use, if the study has centres."""
    return None if study.dataset.centres is None else cached_on(_centres, study, key or study.results.in_use, of_class)


def _forests(study: Study, key: str, of_class: int) -> tuple[go.Figure, go.Figure, pd.DataFrame, str]:
    results, centres = study.results, cached_on(_centres, study, key, of_class)
    risks = centre_risk_figure(centres, results.words.phrases[of_class])
    caption = f"{with_horizon(captions.CENTRES, results.by_horizon)} {seen_in_training(results)}"
    return centre_auc_figure(centres), risks, readable_centres(centres), caption


def by_centre(study: Study) -> None:
    """The AUC and risks of the model in use, in each centre."""
    results = study.results
    areas, risks, shown, caption = cached_on(_forests, study, results.in_use, 0)
    st.subheader("Does it travel between centres?", anchor=False)
    say(centres_spread(cached_on(_centres, study, results.in_use, 0)), "strong")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        chart(areas, "centres_auc")
    with right:
        chart(risks, "centres_risk")
    say(caption, "caption")
    table(shown, "centres", context=in_context(results, 0))


def centre_risks(study: Study, key: str, of_class: int) -> tuple[go.Figure, pd.DataFrame, str]:
    """One model's observed and predicted risks in each centre: the picture, the table and how to read them."""
    return cached_on(_forests, study, key, of_class)[1:]


def seen_in_training(results: Results) -> str:
    """The caveat for centres whose own patients also trained the model."""
    layouts, centres = (split.layout for split in results.evaluation.profiles.splits), results.evaluation.cohort.centres
    assert centres is not None
    if not any(set(centres[layout.train]) & set(centres[layout.test]) for layout in layouts):
        return "Each centre was tested by a model that never saw it."
    return "These centres also trained the model; to see how it does in a new one, validate by leaving one centre out."

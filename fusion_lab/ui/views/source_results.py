"""What each source adds to a study's result."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fusion_core.analysis.sources import left_out_table, source_table
from fusion_core.study.study import Study
from fusion_lab.figures.sources import left_out_figure
from fusion_lab.text import captions
from fusion_lab.text.answers import sources_answer
from fusion_lab.text.result_tables import readable_sources
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import say


def _sources(study: Study) -> tuple[str, go.Figure, pd.DataFrame]:
    left_out = left_out_table(study.results)
    both = readable_sources(source_table(study.results, study.dataset), left_out)
    return sources_answer(left_out), left_out_figure(left_out), both


def by_source(study: Study) -> None:
    answer, figure, both = cached_on(_sources, study)
    st.subheader("What does each source add?", anchor=False)
    say(answer, "strong")
    left, right = st.columns([5, 2], gap="medium")
    with left:
        chart(figure, "sources_left_out")
    with right:
        say(captions.SOURCES, "caption")
    table(both, "sources")

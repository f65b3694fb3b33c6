"""How good the model is, which to use, and the action that makes a model the one in use."""

from functools import partial

import streamlit as st

from fusion_core.study.study import Study
from fusion_lab.text.answers import how_good
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import labels_of
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import bound, button
from fusion_lab.ui.widgets.text import as_label, say

# The menus that start from the model in use.
_FOLLOWING = ("risk_models", "predicting_model", "curves", "matrices")


def use_model(key: str) -> None:
    space = workspace()
    assert space.study is not None
    space.restyle(use=None if key == space.study.results.headline else key)
    space.set_views(dict.fromkeys(_FOLLOWING))


def show_advice(study: Study) -> None:
    results, advised = study.results, study.advice.model
    with st.container(gap=None):
        say("How good is it?", "strong")
        say(cached_on(how_good, results))
    with st.container(gap=None):
        say("What should I use?", "strong")
        say(study.advice.text)
    if advised is not None and advised != results.in_use:
        label = f"Use {as_label(results.model(advised).label)}"
        button(label, "use_advice", partial(use_model, advised), icon=":material/check:")
    elif results.in_use != results.headline:
        say(f"{results.model(results.in_use).label} is in use, on Risk, on Predict and in the report.", "caption")


def model_in_use_menu(study: Study) -> None:
    results = study.results
    usable = study.recipe.usable_keys(study.dataset)
    labels = labels_of(results, [key for key in results.models if key in usable])
    hint = "Risk, Predict, validation and the report are about this model. The verdict stays as it is."
    look = {"options": list(labels), "format_func": labels.get, "help": hint}
    bound(st.selectbox, "Model in use", "use", results.in_use, use_model, **look)

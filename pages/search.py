"""Search: the best subset and rule, beside the honest score of choosing it."""

from functools import partial

import streamlit as st

from fusion_core.analysis.search import MOST_DIVERSE_SIZE, SEARCH_MEASURES, SearchSettings, Winner, is_greedy, search
from fusion_core.findings import FusionError
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_lab.figures.search import diversity_scatter, size_figure
from fusion_lab.readable import readable_ranking
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import shown_study
from fusion_lab.ui.widgets.controls import button, number, one_of, row, some_of
from fusion_lab.ui.widgets.display import chart, csv_download, table
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import note, say

ensure()
study, views = shown_study(), workspace().views
results = study.results
if len(results.members) < 2:
    raise FusionError("A search needs two base classifiers or more. Tick another on Set up, and run.")

with row():
    measure = one_of("Best by", "search_measure", {key: MEASURES[key].label for key in SEARCH_MEASURES}, width=190)
    usual = ["majority", "average", "product", "dt_euclidean"]
    rules = some_of("Fusion rules to try", "search_rules", {key: rule.label for key, rule in RULES.items()}, usual)
    with st.popover("By diversity", icon=":material/tune:"):
        diversity = one_of("Rank subsets by", "search_diversity", {key: one.label for key, one in DIVERSITY.items()})
        size = number("Classifiers in each subset", "search_size", (2, MOST_DIVERSE_SIZE), 3)
settings = SearchSettings(tuple(rules), measure, diversity, size, study.recipe.crisp)
basis, asked = (study.training, study.members, settings), repr(settings)

work = partial(search, results, settings)
found = on_request("search", "Searching", basis, work, "Search", unasked=views.get("searched") == asked)
if found is None:
    say(
        f"The search tries subsets of the {len(results.members)} base classifiers with each rule, and retrains none of "
        "them. The winner of many tries is partly lucky, so the whole choice is also repeated on the training rows of "
        "each split, which gives an honest score."
    )
    if is_greedy(results, settings):
        note("There are too many candidates to try them all, so the search will add the best next classifier in turn.")
    link("learn_validation")
    st.stop()
views["searched"] = asked
name = MEASURES[measure].label
say(found.text, "verdict")
say(f"{results.positive_note} The search judges each rule's own decision, whatever threshold is set.", "caption")


def strategy(title: str, winner: Winner, key: str) -> None:
    with st.container(border=True, height="stretch"):
        say(title, "heading")
        say(winner.description)
        with st.container(horizontal=True):
            st.metric(f"Apparent {name}", decimal(winner.apparent), help="Its own score on the rows that chose it.")
            honest = f"{decimal(winner.honest.value)} :small[{winner.honest.interval()} ]"
            st.metric(
                f"Honest {name}",
                honest,
                help="What choosing in this way scores on rows it never saw, with its 95% interval.",
            )
        fusion, kept = (winner.rule, tuple(winner.members)), tuple(study.recipe.fusions)
        if fusion in kept:
            others = [one for one in kept if one != fusion]
            button("Remove it from the study", key, lambda: workspace().restyle(fusions=others))
        else:
            button(
                "Add it to the study", key, lambda: workspace().restyle(fusions=(*kept, fusion)), icon=":material/add:"
            )


left, right = st.columns(2, gap="medium")
with left:
    strategy("Greedy search" if found.greedy else "Exhaustive search", found.best, "keep_best")
with right:
    strategy(f"By diversity ({DIVERSITY[diversity].label})", found.most_diverse, "keep_diverse")
left, right = st.columns(2, gap="medium")
with left:
    chart(size_figure(found.by_size, name, found.best.honest.value), "performance_by_size")
    csv_download(found.by_size.reset_index(), "performance_by_size")
with right:
    if found.by_subset["diversity"].notna().any():
        chart(diversity_scatter(found.by_subset, name, DIVERSITY[diversity]), "diversity_and_performance")
    say(f"Each point is a subset with its best rule. {found.diversity_text}", "caption")

st.subheader("The ranking", anchor=False)
ranking = workspace().memo("ranking", found, lambda: readable_ranking(results, settings, found.ranking))
table(ranking, "ranking", digits=4)
with st.expander("The most diverse subsets"):
    table(readable_ranking(results, settings, found.diverse), "most_diverse", digits=4)

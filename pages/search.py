"""Search: the best subset and rule, beside the honest score of choosing it."""

import streamlit as st

from fusion_core.analysis.search import (
    MOST_DIVERSE_SIZE,
    SEARCH_MEASURES,
    Search,
    SearchSettings,
    Winner,
    is_greedy,
)
from fusion_core.findings import FusionError, Remedy
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.measures import MEASURES
from fusion_lab.text.answers import search_answer
from fusion_lab.text.result_tables import readable_ranking
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.state.searching import SharedSearch, is_quick, usual_settings
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views.gains import gains_view
from fusion_lab.ui.views.study import shown_study
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import button, number_box, one_of, row, some_of
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import note, say

MOST_NAMED = 3


def adopt(winner: Winner, which: str, key: str) -> None:
    fusion, adopted = (winner.rule, tuple(winner.members)), tuple(study.recipe.fusions)
    whole = len(winner.members) == len(results.members) and winner.rule in study.recipe.rules
    if fusion not in adopted and (whole or (len(winner.members) == 1 and RULES[winner.rule].learn is None)):
        say("The study has that model already.", "caption")
        return
    if fusion in adopted:
        label, fusions = f"Remove {which} from the study", [one for one in adopted if one != fusion]
    else:
        label, fusions = f"Add {which} to the study", [*adopted, fusion]
    button(label, key, lambda: workspace().restyle(fusions=fusions))


ensure()
study, space = shown_study(), workspace()
results = study.results
if len(results.members) < 2:
    raise FusionError("A search needs two base classifiers or more. Add another, and run.", Remedy("members"))

answer = st.container()
left, right = st.columns([3, 1], gap="medium")
with right:
    last = study.extras.search
    usual = last.settings if last else usual_settings(results)
    measure = one_of("Best by", "search_measure", {key: MEASURES[key].label for key in SEARCH_MEASURES}, usual.measure)
    offered = {key: rule.label for key, rule in RULES.items() if not rule.trust or study.recipe.needs_neighbours}
    rules = some_of("Fusion rules to try", "search_rules", offered, usual.rules, wrap=True)
    if results.headline not in rules:
        say(f"{RULES[results.headline].label}, which the verdict judges, is not among them.", "caption")
    with st.popover("By diversity", icon=":material/tune:"):
        measures = {key: one.label for key, one in DIVERSITY.items()}
        diversity = one_of("Rank subsets by", "search_diversity", measures, usual.diversity)
        size = number_box("Classifiers in each subset", "search_size", (2, MOST_DIVERSE_SIZE), usual.size)
settings, name = SearchSettings(tuple(rules), measure, diversity, size, study.recipe.crisp), MEASURES[measure].label

with answer:
    greedy, quick = is_greedy(results, settings), is_quick(results, settings)
    known = last if last and (last.settings, last.settings.twins) == (settings, settings.twins) else None
    work = cached_on(lambda results, settings, _: SharedSearch(results, settings), results, settings, settings.twins)
    basis = (study.training, study.members, settings, settings.twins)
    found: Search = known or on_request("search", "Searching", basis, work, "Search", unasked=quick)
    if found is None:
        say(
            f"The search tries subsets of the {len(results.members)} base classifiers with each rule, and retrains "
            "none. The winner of many tries is partly lucky, so the whole choice is also repeated on the training rows "
            "of each split, which gives an honest score."
        )
        if greedy:
            say("There are too many to try them all, so it adds the best next classifier in turn.")
        st.stop()
    if found is not last:
        space.record(search=found)
    say(search_answer(found, MOST_NAMED), "verdict")
with left:
    chart(cached_on(pictures.search_picture, found), "performance_by_size")
with right:
    adopt(found.best, "the best", "keep_best")
    link("learn_validation")
    csv_download(lambda: found.by_size.reset_index(), "performance_by_size")
say(f"The best is {found.best.description}." if len(found.best.members) > MOST_NAMED else "")
for remark in found.notes:
    note(remark)
honest = "The honest score repeats the whole choice on each split's training rows, and tests it on the others."
ignored = "" if results.threshold.mode == "own" else "The search ignores the threshold."
say(
    'The curves, and the winning ("apparent") score, are optimistic: they come from the rows that chose the winner. '
    f"{honest if found.held_out else ''} "
    f"{results.positive_note} {ignored}",
    "caption",
)

if (gains := folded("Does diversity buy accuracy?", "gains")).open:
    with gains:
        gains_view(results, offered, measure)

with row("center"):
    diverse = found.most_diverse
    honest = f" Honest {name}: {diverse.honest.text()}." if found.held_out else ""
    with st.container(width="stretch"):
        say(f"The most diverse is {diverse.description}.{honest}")
    adopt(diverse, "it", "keep_diverse")

st.subheader("The ranking", anchor=False)
table(space.memo("ranking", found, lambda: readable_ranking(results, settings, found.ranking)), "ranking", digits=4)
if (most_diverse := folded("The most diverse subsets", "diverse_subsets")).open:
    with most_diverse:
        table(readable_ranking(results, settings, found.diverse), "most_diverse", digits=4)

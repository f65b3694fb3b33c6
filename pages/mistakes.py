"""Mistakes: confusion matrices side by side, the threshold, and the rows that a fusion corrected or got wrong."""

import pandas as pd
import streamlit as st

from fusion_core.analysis.mistakes import RATES, changed_rows, confusion_table, rate_table, ties
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY
from fusion_core.analysis.results import Results
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_lab.figures.matrices import matrices_across
from fusion_lab.text import answers, captions
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import count_text, weighted_count
from fusion_lab.text.result_tables import readable
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import pictures
from fusion_lab.ui.views import study as view
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import charts, csv_download, table
from fusion_lab.ui.widgets.text import say

TIES = "Rows on which two classes scored alike at the top. Without a threshold the first, positive, class wins."


def at_first(results: Results) -> list[str]:
    """The fusion with each of its sources, where the screen has room for them all, or else one line of matrices."""
    keys, line = [key for key in results.highlights if key != EARLY], max(matrices_across(results.classes), 2)
    if not results.sources:
        return keys[:line]
    every = list(dict.fromkeys([*keys, *(source.key for source in results.sources)]))
    if len(every) <= pictures.most_matrices(results):
        return every
    return [key for key in (results.headline, AGAINST, BEST_MEMBER, EARLY) if key in results.models][:line]


def picture(study: Study, keys: list[str], as_counts: bool = True) -> None:
    figures, across = cached_on(pictures.confusions, study.results, keys, as_counts)
    charts(figures, "confusion_matrix", across)


def rates(results: Results, keys: list[str]) -> tuple[pd.DataFrame, str]:
    numbers = rate_table(results, keys)
    remarks = [results.positive_note, answers.rates_note(results, numbers), *answers.undefined_reasons(numbers, RATES)]
    tied = [count_text(ties(results, key)) for key in keys]
    return readable(numbers, RATES).drop(columns="Kind").assign(Ties=tied), " ".join(filter(None, remarks))


def changes(study: Study, fusion: str, other: str, repeat: int) -> tuple[pd.DataFrame, str]:
    changed = changed_rows(study.results, fusion, other, repeat)
    tally = ", ".join(f"{count:,} {change}" for change, count in changed["change"].value_counts(sort=False).items())
    alone = f" in repeat {repeat + 1} alone" if len(study.results.evaluation.repeats) > 1 else ""
    listed = pd.concat([study.identify(changed.index.to_numpy()), headed(changed).reset_index(drop=True)], axis=1)
    return listed, f"Below: the {weighted_count(len(changed), 'row')} that either got wrong{alone} ({tally})."


ensure()
study = view.shown_study(lambda early: picture(early, at_first(early.results)))
results = study.results
answer, matrices = st.container(), st.container()
with row():
    keys = view.model_menu(results, "matrices", at_first(results), width=170)
    as_counts = switch("Show", "cells", ["Counts", "Per cent"]) == "Counts"
    view.threshold_controls(study)
with answer:
    say(cached_on(answers.mistakes_answer, results, keys[0]), "verdict")
with matrices:
    picture(study, keys, as_counts)
own_rows = captions.own_rows(results, keys)
chosen = captions.of_singles(captions.BEST_SINGLE, results) if BEST_MEMBER in keys else ""
say(" ".join(filter(None, [answers.counting_note(results), own_rows, captions.CONFUSION, chosen])), "caption")
view.show_threshold(study)
if study.dataset.follow_up:
    with st.expander("How the estimates arise"):
        say(cached_on(answers.weights_note, results))
with row("center"):
    csv_download(lambda: headed(confusion_table(results, keys)), "confusion_matrices")
    link("learn_roc")

shown, remarks = cached_on(rates, results, keys)
hints = {MEASURES[key].label: MEASURES[key].explanation for key in RATES} | {"Ties": TIES}
table(shown, "rates", hints, context=view.in_context(results))
say(remarks, "caption")

st.subheader("Which rows did combining change?", anchor=False)
with row():
    fusions = [key for key, model in results.models.items() if model.kind == "fusion"]
    fusion = one_of("Fusion", "changed_by", view.labels_of(results, fusions))
    rivals = [
        BEST_MEMBER,
        AGAINST,
        EARLY,
        *(model.key for model in (*results.sources, *results.members, *results.rivals)),
    ]
    other = one_of("Compared with", "changed_from", view.labels_of(results, filter(results.models.get, rivals)))
    repeat = view.repeat_menu(results)
say(cached_on(answers.changes_answer, results, fusion, other))
listed, about = cached_on(changes, study, fusion, other, repeat)
if len(listed):
    say(about, "caption")
    table(listed, "changed_rows", context={"Repeat": str(repeat + 1)})

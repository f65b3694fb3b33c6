"""Mistakes: confusion matrices side by side, the threshold, and the rows that a fusion put right or got wrong."""

import pandas as pd
import streamlit as st

from fusion_core.analysis.mistakes import RATES, changed_rows, confusion, confusion_table, rate_table, ties
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY
from fusion_core.analysis.results import Results, undefined_reasons
from fusion_core.analysis.verdict import mended_and_added
from fusion_core.metrics.measures import MEASURES
from fusion_lab import answers
from fusion_lab.figures import captions
from fusion_lab.figures.matrices import confusion_figure
from fusion_lab.headings import headed
from fusion_lab.readable import readable
from fusion_lab.ui.pages import link
from fusion_lab.ui.shell import ensure
from fusion_lab.ui.views import study as view
from fusion_lab.ui.widgets.controls import one_of, row, switch
from fusion_lab.ui.widgets.display import charts, csv_download, table
from fusion_lab.ui.widgets.text import say
from fusion_lab.wording import count_text, counted


def across(results: Results) -> int:
    return 3 if len(results.classes) <= 3 else 2 if len(results.classes) <= 7 else 1


def at_first(results: Results) -> list[str]:
    """One line of matrices, or the fusion with each of its sources."""
    keys = [key for key in results.highlights if key != EARLY]
    return keys if results.sources else keys[: max(across(results), 2)]


def picture(results: Results, keys: list[str], as_counts: bool = True) -> None:
    figures = [
        confusion_figure(confusion(results, key, True), confusion(results, key) if as_counts else None, label)
        for key, label in view.labels_of(results, keys).items()
    ]
    short_names = len(results.classes) == 2 and max(map(len, results.classes)) <= 5
    charts(figures, "confusion_matrix", 4 if len(keys) == 4 and short_names else across(results))


ensure()
study = view.shown_study(lambda early: picture(early, at_first(early)))
results = study.results
answer, matrices = st.container(), st.container()
with row():
    keys = view.model_menu(results, "matrices", at_first(results), width=170)
    as_counts = switch("Show", "cells", ["Counts", "Shares"]) == "Counts"
    view.threshold_controls(study)
with answer:
    say(answers.mistakes_answer(results, keys[0]), "verdict")
with matrices:
    picture(results, keys, as_counts)
partial = any(results.evaluation.judging(results.model(key)) is not results.evaluation for key in keys)
own_rows = "A source, or an existing score, is judged on the patients who have it." * partial
say(" ".join(filter(None, [answers.counting_note(results), own_rows, captions.CONFUSION])), "caption")
view.show_threshold(study)
if study.dataset.follow_up:
    with st.expander("How the estimates arise"):
        say(answers.weights_note(results))
with row("center"):
    csv_download(lambda: headed(confusion_table(results, keys)), "confusion_matrices")
    link("learn_roc")

numbers = rate_table(results, keys)
rates = readable(numbers, RATES).drop(columns="Kind").assign(Ties=[count_text(ties(results, key)) for key in keys])
hints = {MEASURES[key].label: MEASURES[key].explanation for key in RATES}
hints["Ties"] = (
    "Rows on which two classes scored alike at the top. Without a threshold the first, positive, class wins."
)
table(rates, "rates", hints, context=view.in_context(results))
remarks = [results.positive_note, answers.rates_note(results, numbers), *undefined_reasons(numbers, RATES)]
say(" ".join(remarks), "caption")

st.subheader("Which rows did combining change?", anchor=False)
with row():
    fusions = [key for key, model in results.models.items() if model.kind == "fusion"]
    fusion = one_of("Fusion", "changed_by", view.labels_of(results, fusions))
    rivals = [BEST_MEMBER, AGAINST, EARLY, *(model.key for model in (*results.sources, *results.members))]
    others = view.labels_of(results, [key for key in rivals if key in results.models])
    other = one_of("Compared with", "changed_from", others)
    repeat = view.repeat_menu(results)
mended, broke = map(count_text, mended_and_added(results, fusion, other))
say(
    f"{results.model(fusion).label} put right (mended) {mended} of the mistakes of {others[other]}, and got wrong "
    f"(broke) {broke} of its right answers."
)
if len(changed := changed_rows(results, fusion, other, repeat)):
    tally = ", ".join(f"{count:,} {change}" for change, count in changed["change"].value_counts(sort=False).items())
    one_of_many = f" in repeat {repeat + 1} alone" * (len(results.evaluation.repeats) > 1)
    say(f"Below: the {counted(len(changed), 'row')} that either got wrong{one_of_many} ({tally}).", "caption")
    listed = pd.concat([study.identify(changed.index.to_numpy()), headed(changed).reset_index(drop=True)], axis=1)
    table(listed, "changed_rows", context={"Repeat": str(repeat + 1)})

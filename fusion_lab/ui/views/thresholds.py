"""Acting on a model's risks: the threshold, every cut-off, another prevalence, and subgroups.

Each view adds its own to the page's row of ``controls``.
"""

import numpy as np
import pandas as pd
from streamlit.delta_generator import DeltaGenerator

from fusion_core.analysis import risk
from fusion_core.analysis.groups import subgroup_table
from fusion_core.analysis.mistakes import RATES, rate_table
from fusion_core.study.study import Study
from fusion_core.tables import subgroups
from fusion_lab.text import captions
from fusion_lab.text.answers import counting_note, recalibration_note, undefined_reasons
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import outcome_words, with_horizon
from fusion_lab.text.result_tables import readable, readable_subgroups
from fusion_lab.ui.pages import link
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.study import in_context, labels_of, median_cut, show_threshold, threshold_controls
from fusion_lab.ui.widgets.caching import cached_on
from fusion_lab.ui.widgets.controls import number_box, one_of, switch
from fusion_lab.ui.widgets.display import table
from fusion_lab.ui.widgets.text import say

MOST_LEVELS = 50
_STEPS = {"Every 5%": np.arange(1, 20) / 20, "Every 1%": np.arange(1, 100) / 100, "Every risk that occurs": None}


def threshold_and_prevalence(study: Study, keys: list[str], of_class: int, controls: DeltaGenerator) -> None:
    results, context = study.results, in_context(study.results, of_class)
    with controls:
        threshold_controls(study)
    show_threshold(study)
    numbers = cached_on(rate_table, results, keys, of_class)
    rates = readable(numbers, RATES).drop(columns="Kind")
    if results.threshold.mode != "own":
        rates["Median threshold"] = [median_cut(results, key) for key in keys]
    table(rates, "rates", context=context)
    recalibrated = recalibration_note(results, keys) if results.threshold.mode != "own" else ""
    say(" ".join([recalibrated, *undefined_reasons(numbers, RATES)]), "caption")
    here, outcome = risk.prevalence(results, of_class), outcome_words(results, of_class)
    say(f"Here {here:.1%} of the rows have {outcome}. Where that share differs, so do the predictive values.")
    share = number_box("Restate for a prevalence of (%)", "prevalence", (0.01, 99.99), 5.0, step=1.0, width=240)
    restated = headed(risk.restated(results, keys, share / 100, of_class))
    table(restated, "restated", context=context | {"Prevalence": f"{share}%"})
    link("learn_roc")


def every_cut_off(study: Study, keys: list[str], of_class: int, controls: DeltaGenerator) -> None:
    results = study.results
    with controls:
        key = one_of("Model", "cut_off_model", labels_of(results, keys), width=280)
        steps = _STEPS[switch("Thresholds", "cut_off_steps", list(_STEPS))]
    context = {"Model": results.model(key).label} | in_context(results, of_class)
    table(headed(risk.cut_off_table(results, key, of_class, steps)), "cut_offs", context=context)
    undefined = "A predictive value is undefined where no row is called positive, or none negative."
    how = with_horizon(captions.CUT_OFFS, results.by_horizon)
    say(" ".join(filter(None, [how, undefined, counting_note(results), recalibration_note(results, [key])])), "caption")


def _subgroups(study: Study, key: str, column: str, of_class: int) -> pd.DataFrame:
    results = study.results
    found = subgroup_table(results, key, subgroups(study.dataset, column), of_class)
    return readable_subgroups(found, results.words.phrases[of_class])


def by_subgroup(study: Study, keys: list[str], of_class: int, controls: DeltaGenerator) -> None:
    """Whatever is looked at is recorded with the study, so that its report shows every subgroup that was tried."""
    dataset, results = study.dataset, study.results
    columns = [column for column in dataset.columns if column.role in ("feature", "ignored")]
    columns = [column for column in columns if column.reason not in ("time", "time_from", "afterwards")]
    few = [str(dataset.centres.name)] if dataset.centres is not None else []
    few += [column.name for column in columns if 0 < len(column.levels) <= MOST_LEVELS]
    offered = [column.name for column in columns if column.kind == "numeric" or column.name in few]
    if not offered:
        say("No column has few enough categories to make subgroups.")
        return
    with controls:
        labels = {name: dataset.label_of(name) for name in offered}
        hint = "A measurement is cut at its quartiles."
        column = one_of("Subgroups by", "subgroup", labels, next(iter(few), None), help=hint)
        key = one_of("Model", "subgroup_model", labels_of(results, keys))
    table(cached_on(_subgroups, study, key, column, of_class), "subgroups", context=in_context(results, of_class))
    chance = "A measure is undefined where a subgroup lacks a class. Small subgroups differ widely by chance."
    estimated = counting_note(results) if dataset.follow_up is not None else ""  # otherwise these counts are plain rows
    say(f"{chance} Each column that you look at here goes in the report. {estimated}", "caption")
    show_threshold(study)
    if study.extras.subgroups.get(column) != key:
        workspace().record(subgroups={**study.extras.subgroups, column: key})

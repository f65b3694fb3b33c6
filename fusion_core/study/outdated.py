"""What a new run would correct in a study that an earlier release saved."""

from dataclasses import replace
from typing import Any

import numpy as np

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, make_dataset
from fusion_core.tables.spelling import number_text

# The findings that say why today's reading of follow-up differs.
_CAUSES = ("competing", "start_stop", "positive")


def with_corrections(study: Study) -> Study:
    """The study as it was saved, with findings on what is corrected already and on what a new run would correct."""
    found = _read_otherwise(study.dataset)
    if study.results.evaluation.inference.refitted:
        message = "The intervals of rates and calibration now allow for refitting, and may be wider than when saved."
        found.append(Finding("corrected", "info", message))
    training = replace(study.training, findings=(*study.training.findings, *found))
    return replace(study, training=training, views=_with_pair_by_name(study))


def _with_pair_by_name(study: Study) -> dict[str, Any]:
    """The views, with the pair on Diversity by name, where earlier releases kept two positions."""
    labels = dict(enumerate(model.label for model in study.results.singles))
    positions = {key: study.views.get(key) for key in ("first", "second")}
    return {**study.views, **{key: labels[at] for key, at in positions.items() if isinstance(at, int) and at in labels}}


def _read_otherwise(saved: Dataset) -> list[Finding]:
    if saved.follow_up is None and saved.periods is None:
        return []
    try:
        today = make_dataset(saved.table, saved.choices)
    except FusionError as error:
        return [Finding("outdated", "serious", f"These are the saved results. A new run would be refused: {error}")]
    return [*_about_follow_up(saved, today), *_about_periods(saved, today)]


def _about_follow_up(saved: Dataset, today: Dataset) -> list[Finding]:
    if saved.follow_up is None or today.follow_up is None or np.isclose(saved.follow_up.risk, today.follow_up.risk):
        return []
    causes = " ".join(finding.message for finding in today.findings if finding.code in _CAUSES)
    message = (
        f"These are the saved results, with a risk of {saved.follow_up.risk:.1%}. A new run would correct it to "
        f"{today.follow_up.risk:.1%}. {causes}"
    )
    return [
        Finding("outdated", "serious", message, (Remedy("horizon", values=(number_text(saved.follow_up.horizon),)),))
    ]


def _about_periods(saved: Dataset, today: Dataset) -> list[Finding]:
    if saved.periods is None or today.periods is None:
        return []
    if saved.periods.reindex(today.periods.sort_values().index).dropna().is_monotonic_increasing:
        return []
    message = (
        "These are the saved results, in which the periods were not in order of time. A new run would correct that: "
        f"they run {today.cohort.period_span}."
    )
    return [Finding("outdated", "serious", message, (Remedy("period", (str(saved.periods.name),)),))]

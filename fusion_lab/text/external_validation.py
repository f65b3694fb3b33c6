"""An external validation in words and tables, the same on a page, in a terminal and in a report."""

import numpy as np
import pandas as pd

from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.results import estimate_in, heard_rows
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.external import ExternalValidation, RiskGroup
from fusion_lab.text.answers import SLOPE_UNDEFINED, calibration_answer
from fusion_lab.text.headings import headed, heading
from fusion_lab.text.phrases import percent, weighted_count

NEW, OWN = "New patients", "In the study"
COHORTS_NOTE = (
    "A standardised difference is the gap between the two means or shares, in standard deviations. Beyond 0.1 either "
    "way the cohorts differ, which is what makes the validation a test; it also moves the AUC by itself."
)
_MAIN = ("auc", "brier", "observed", "expected", "ratio", "calibration_slope")
_SHARES = {"observed": "Observed risk", "expected": "Expected (mean predicted) risk"}


def validation_answer(validation: ExternalValidation) -> str:
    """How well the model ranked the new patients, and whether its risks held, in one sentence."""
    key, sides = validation.model, (validation.results, validation.own)
    (new, own), label = (side.estimate(key, "auc") for side in sides), validation.own.model(key).label
    area = "no AUC, for lack of a class" if np.isnan(new.value) else f"an AUC of {new.text()}"
    if new.low <= 0.5:
        area += ", not shown to beat guessing"
    where = "in the study" if validation.own.evaluation.inference.intervals else "on its own training rows"
    heard = int(heard_rows(validation.results, key).sum())
    rows = f"{weighted_count(heard, 'row')} of {validation.name}" + (
        " that have what it reads" if heard < validation.rows else ""
    )
    lead = f"On {rows}, {label} had {area}"
    lead += f", against {decimal(own.value)} {where}"
    if len(validation.own.classes) > 2:
        return f"{lead}."
    return f"{lead}; " + calibration_answer(validation.results, key, whose="its")


def validation_lines(validation: ExternalValidation) -> list[str]:
    """The answer, then the comparison with the score to beat, if the new patients have it."""
    return [validation_answer(validation), *([validation.against.text] if validation.against else [])]


def left_out_note(validation: ExternalValidation) -> str:
    """How many of the new rows did not count, and why. It is empty if all did."""
    left_out, why = validation.rows_read - validation.rows, "having no known outcome"
    if any(finding.code == "outside_cohort" for finding in validation.remarks):
        why = f"failing a condition of the study, or for {why}"
    return f"Left out for {why}: {weighted_count(left_out, 'row')}." if left_out else ""


def validation_note(validation: ExternalValidation) -> str:
    """What the two columns of ``measures_table`` are."""
    parts = [
        "One fixed model, fitted on all of the study's rows, scored the new ones. In brackets are 95% intervals.",
        left_out_note(validation),
        "Each cohort is weighted for its own censoring." if validation.cohort.follow_up is not None else "",
        validation.results.positive_note,
    ]
    return " ".join(filter(None, parts))


def _text(key: str, estimate: Estimate) -> str:
    if key not in _SHARES or np.isnan(estimate.value):
        return estimate.text(2 if key in ("ratio", "calibration_slope") else 3)
    return f"{estimate.value:.1%}" + (
        f" ({estimate.low:.1%} to {estimate.high:.1%})" if not np.isnan(estimate.low) else ""
    )


def measures_table(validation: ExternalValidation, every: bool = False, of_class: int = 0) -> pd.DataFrame:
    """The main measures, or ``every`` one, on the new patients beside the study's own. An undefined one says why.

    With more than two classes, those of calibration are of one class against the rest.
    """
    beside, classes = {key: sides for key, *sides in validation.beside.itertuples()}, validation.own.classes
    names = {key: _SHARES.get(key, heading(key)) for key in (*_MAIN, *(beside if every else ()))}
    if len(classes) > 2:
        fits = [calibration(side, validation.model, of_class) for side in (validation.results, validation.own)]
        figures = [(fit.observed, Estimate(fit.expected), fit.ratio, fit.slope) for fit in fits]
        for key, *sides in zip(_MAIN[2:], *figures, strict=True):
            beside[key], names[key] = sides, f'{names[key]}, "{classes[of_class]}"'
    reasons = {key: f"undefined: {one.undefined_when}" for key, one in MEASURES.items() if one.undefined_when}
    reasons["calibration_slope"] = SLOPE_UNDEFINED

    def cell(key: str, estimate: Estimate) -> str:
        return reasons[key] if np.isnan(estimate.value) and key in reasons else _text(key, estimate)

    rows = [(name, *(cell(key, side) for side in beside[key])) for key, name in names.items()]
    return pd.DataFrame(rows, columns=["Measure", NEW, OWN])


def models_table(validation: ExternalValidation) -> pd.DataFrame:
    """Every model on the new patients, the validated one first."""
    table = validation.table
    keys = ("auc", "brier", *(("ratio", "calibration_slope") if len(validation.own.classes) == 2 else ()))
    columns = {heading(key): [_text(key, estimate_in(row, key)) for _, row in table.iterrows()] for key in keys}
    return pd.DataFrame({"Model": table["label"].tolist(), **columns})


def cohorts_table(validation: ExternalValidation) -> pd.DataFrame:
    """The two cohorts' characteristics side by side."""
    table = validation.characteristics[["characteristic", "level", "new", "study", "standardised_difference"]]
    gaps = ["" if np.isnan(gap) else decimal(gap, 2, "+") for gap in table["standardised_difference"]]
    return headed(table.assign(standardised_difference=gaps), new=NEW, study=OWN)


def group_names(groups: list[RiskGroup]) -> list[str]:
    """Such as "Lowest (12% to 30%)"."""
    ranks = {1: ["All"], 2: ["Lower", "Higher"], 3: ["Lowest", "Middle", "Highest"]}
    names = ranks.get(len(groups), ["Lowest", "Second", "Third", "Highest"])
    return [f"{name} ({percent(one.low)} to {percent(one.high)})" for name, one in zip(names, groups, strict=True)]


def risk_groups_table(validation: ExternalValidation, of_class: int = 0) -> pd.DataFrame:
    """Expected and observed risk in groups of about equal size, by predicted risk."""
    groups = validation.risk_groups(of_class)
    follow_up = validation.cohort.follow_up
    observed = "Observed" if follow_up is None else f"Observed ({follow_up.estimator})"
    unreached = "undefined: nobody was followed that long"
    return pd.DataFrame(
        {
            f"Predicted {validation.own.risk_word}": group_names(groups),
            "Rows": [group.rows for group in groups],
            "Expected": [f"{group.expected:.1%}" for group in groups],
            observed: [unreached if np.isnan(group.observed) else f"{group.observed:.1%}" for group in groups],
        }
    )

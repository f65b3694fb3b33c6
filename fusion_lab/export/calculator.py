"""A study's logistic regression as one small page that works offline and holds no patient's row."""

import math
from collections.abc import Callable
from typing import Any

from fusion_core.analysis.bands import band_table
from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.models import BAND_NAMES
from fusion_core.findings import FusionError, Remedy
from fusion_core.study.equation import Equation, Term, equation
from fusion_core.study.recipe import Recipe
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.tables.dataset import UNTICKED
from fusion_core.tables.new_patients.codes import missing_codes
from fusion_core.tables.new_patients.form import MOST_FIELDS
from fusion_core.tables.prepare.own_cohort import made_from
from fusion_core.tables.spelling import number_text
from fusion_core.training.members import CLINICAL_BASELINE, GIVEN
from fusion_lab.export import contents
from fusion_lab.export.blocks import sentences
from fusion_lab.export.report import page_template
from fusion_lab.export.sections.model import SHARING, against_the_fusion, equation_listing
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.phrases import by_severity, percent


def why_impossible(dataset: Dataset, recipe: Recipe) -> tuple[str, tuple[Remedy, ...]]:
    """Why a study of these can have no calculator, and the remedies. It is empty if it can, and needs no training."""
    if len(dataset.classes) > 2:
        return "A calculator needs two classes: merge some, or leave some out.", (Remedy("merge"),)
    if recipe.members[0].entry is GIVEN:
        return "Existing scores were fused here, so there is no equation for a calculator.", ()
    if all(
        one.kind != CLINICAL_BASELINE or one.bootstrap for one in (*recipe.for_dataset(dataset).members, *recipe.rivals)
    ):
        reason = "A calculator needs logistic regression: add it to the base classifiers, and run again."
        return reason, (Remedy("members", values=(CLINICAL_BASELINE,)),)
    return "", ()


def check_possible(dataset: Dataset, recipe: Recipe) -> None:
    """Raise, with what to do instead, if a study of these can have no calculator."""
    reason, remedies = why_impossible(dataset, recipe)
    if reason:
        raise FusionError(f"{reason} {SHARING}", *remedies)


def calculator_html(study: Study, run: str = "") -> str:
    """The page. ``run`` is what to call the run, if not ``Study.name``."""
    check_possible(study.dataset, study.recipe)
    dataset, found = study.dataset, equation(study)
    if len(found.terms) > MOST_FIELDS:
        raise FusionError(
            f"The equation reads {len(found.terms):,} columns, and a calculator has room for {MOST_FIELDS}. Select "
            f"fewer features, and run again. {SHARING}",
            Remedy("reduction"),
        )
    codes = missing_codes(dataset)
    needed = made_from(dataset.features.columns, dataset.choices.derive, dataset.table.frame)
    model = {
        "outcome": dataset.words.phrases[0],
        "bands": _bands(study, found),
        "intercept": found.intercept,
        "decimal": dataset.table.options.decimal or ".",
        "fields": [_field(term, dataset, codes.get(term.column, [])) for term in found.terms],
    }
    assumptions = assumptions_of(dataset.follow_up)
    return page_template("calculator.html").render(
        title=f"Risk calculator: {dataset.words.phrases[0]}",
        disclaimer=contents.DISCLAIMER,
        formulas=[
            *([f"Of several measurements, enter the {dataset.choices.one_row}."] if dataset.choices.one_row else []),
            *(
                f"Work out {dataset.label_of(name)} as {formula}."
                for name, formula in dataset.choices.derive.items()
                if name in needed
            ),
            *(f"It is only for patients where {condition}." for condition in dataset.choices.where),
        ],
        unconfirmed=study.dataset.review.statement,
        serious=[finding.message for finding in by_severity(study.findings) if finding.severity == "serious"],
        which=sentences(against_the_fusion(study, found), *_elsewhere(study, found)),
        model=model,
        equation=equation_listing(study, found),
        setting=sentences(f"{contents.origin(study, run)}.", study.describe(), assumptions, SHARING),
    )


def _bands(study: Study, found: Equation) -> list[dict[str, Any]]:
    """Each band's name with what happened in it, and the risk from which it starts."""
    if found.cuts is None:
        return []
    starts, bands = dict(zip(BAND_NAMES, (0.0, *found.cuts), strict=True)), []
    table = band_table(study.results, found.model.key).set_index("name")
    for name, start in starts.items():
        observed = table["observed"].get(name, math.nan)
        seen = "" if math.isnan(observed) else f" In the study, {percent(observed)} of that band had the outcome."
        bands.append({"start": start, "text": f"Band: {name}.{seen}"})
    return bands


def _elsewhere(study: Study, found: Equation) -> list[str]:
    """How this very model did on outside patients, or that nobody knows."""
    said = []
    for one in study.extras.validations:
        if found.model.key in one.results.models:
            area = one.results.estimate(found.model.key, "auc").text()
            ratio = calibration(one.results, found.model.key).ratio.value
            figures = f"this calculator's AUC was {area}, and observed over expected {ratio:.2f}."
            said.append(one.with_flaws(f"On the {one.rows:,} outside rows of {one.name} {figures}"))
    return said or ["This calculator has not been validated on outside patients."]


def _field(term: Term, dataset: Dataset, codes: list[float]) -> dict[str, Any]:
    """A number that took only two values, such as 0 and 1, is offered as a choice."""
    field: dict[str, Any] = {"name": dataset.label_of(term.column, with_unit=True)}
    values = dataset.features[term.column].dropna()
    levels = dict(term.levels)
    field["missing"] = levels.get(UNTICKED, term.missing)  # in a column of ticks, a blank is an answer
    if term.kind == "numeric" and values.nunique() == 2:
        levels = {number_text(value): value * term.coefficient for value in sorted(values.unique().tolist())}
    if levels:
        return field | {"levels": list(levels), "parts": list(levels.values())}
    low, high = _rounded_outwards(float(values.min()), float(values.max()))
    return field | {"levels": None, "slope": term.coefficient, "low": low, "high": high, "codes": codes}


def _rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """The study's range, without any one patient's value.

    Each end moves by under a tenth of the range, and by under half of itself, so that another unit still stands out.

    >>> _rounded_outwards(49, 178), _rounded_outwards(0.0526, 0.1634), _rounded_outwards(3, 4000)
    ((40.0, 180.0), (0.05, 0.17), (3.0, 4000.0))
    """

    def rounded(end: float, outwards: Callable[[float], int]) -> float:
        reach = min((high - low) / 10, abs(end) / 2)
        step = 10.0 ** math.floor(math.log10(reach)) if reach else 1.0
        return float(f"{outwards(round(end / step, 9)) * step:.12g}")

    return rounded(low, math.floor), rounded(high, math.ceil)

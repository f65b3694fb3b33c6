"""The workbook's tables, as numbers. Each sheet is worked out only when its turn comes."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import pandas as pd

from fusion_core.analysis import risk
from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.bands import band_table
from fusion_core.analysis.calibration import calibration_curves, calibration_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.mistakes import confusion_table
from fusion_core.analysis.scores import compare_scores
from fusion_core.analysis.sources import left_out_table, source_table
from fusion_core.analysis.templates import mean_templates
from fusion_core.study.equation import equation, logistic_members
from fusion_core.study.external import ExternalValidation
from fusion_core.study.study import Study
from fusion_core.tables import characteristics
from fusion_lab.export import contents
from fusion_lab.export.sections.extra_analyses import winners_table
from fusion_lab.export.sections.model import equation_table, weights_table
from fusion_lab.export.sections.settings import outside_rows, subgroup_tables
from fusion_lab.text import external_validation
from fusion_lab.text.headings import headed
from fusion_lab.text.result_tables import (
    curve_table,
    fair_comparisons,
    model_notes,
    readable_comparisons,
    readable_ranking,
    template_table,
)

# A sheet's name, and tables with the same columns to go one under another.
Sheets: TypeAlias = Iterator[tuple[str, Iterable[pd.DataFrame]]]
_CALIBRATION_FIRST = ["label", "slope", "intercept", "brier"]


def sheets(study: Study) -> Sheets:
    for part in (_results, _risks, _provenance, _model, _groups, _inquiries, _external):
        yield from part(study)


def _under(table: pd.DataFrame, **first: object) -> pd.DataFrame:
    """The table after columns that say what it is of."""
    return pd.concat([pd.DataFrame(first, range(len(table))), table.reset_index(drop=True)], axis=1)


def _results(study: Study) -> Sheets:
    results = study.results
    yield "Findings", [contents.findings_table(study)]
    yield "Rows", [contents.row_flow(study)]
    yield "Characteristics", [characteristics(study.dataset, study.dataset.features.shape[1])]
    yield "Results", [results.table.assign(note=model_notes(study, results.table)).reset_index()]
    if len(results.classes) > 2:
        each = enumerate(results.classes)
        yield "Results by class", (_under(results.class_table(k).reset_index(), Class=name) for k, name in each)
    compared = fair_comparisons(study)
    exact = {"p": compared["p"], "p after Holm": compared["p_holm"]}
    yield "Against the best classifier", [readable_comparisons(compared).assign(**exact)]
    yield "Confusion matrices", [headed(confusion_table(results, list(results.models)))]
    if len(results.members) > 1:
        agreement = Agreement(results)
        yield "Diversity of pairs", [headed(agreement.pairs)]
        yield "Diversity of the pool", [headed(agreement.pool)]
    yield "Templates", [headed(template_table(results, mean_templates(results, study.recipe.crisp)))]


def _by_class(study: Study, table_of: Callable[[int], pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """For the positive class of two, or for each of more."""
    classes = study.results.classes
    return (_under(table_of(k), Class=name) for k, name in enumerate(classes[: 1 if len(classes) == 2 else None]))


def _risks(study: Study) -> Sheets:
    results, shown = study.results, study.results.highlights

    def fits(k: int) -> pd.DataFrame:
        table = calibration_table(results, results.scored, k)
        return headed(table[list(dict.fromkeys([*_CALIBRATION_FIRST, *table]))])

    def cut_offs(key: str) -> Iterator[pd.DataFrame]:
        label = results.model(key).label
        return _by_class(study, lambda k: _under(headed(risk.cut_off_table(results, key, k)), Model=label))

    def points(curves_of: Callable, x: str, y: str) -> Iterator[pd.DataFrame]:
        return _by_class(study, lambda k: curve_table(curves_of(results, shown, k), x, y))

    yield "Calibration", _by_class(study, fits)
    yield "ROC curves", points(type(results).roc, "False positive rate", "Sensitivity")
    yield "Calibration curves", points(calibration_curves, "Risk", "Observed")
    yield "Decision curves", points(risk.with_references, "Threshold", "Net benefit")
    if results.bands is not None:
        own = {"name": "Band", "share": "Share", "start": "Risk from", "end": "Risk below"}
        yield "Bands", [_under(headed(band_table(results), **own), Model=results.model(results.in_use).label)]
    yield "Precision and recall", points(risk.precision_recall_curves, "Recall", "Precision")
    yield "Cut-offs", (part for key in shown[:3] for part in cut_offs(key))


def _provenance(study: Study) -> Sheets:
    yield "Chosen in the folds", [headed(study.choices_made())]
    yield "Files", [contents.files_table(study.dataset.table)]
    yield "Questions", [contents.questions_table(study.dataset)]
    yield "Columns", [contents.columns_table(study.dataset)]
    if follow_up := study.dataset.follow_up:
        curve = follow_up.survival()
        steps = {"Time": curve.times, "Still followed": curve.at_risk, f"{follow_up.estimator} risk": 1 - curve.free}
        yield "Follow-up", [pd.DataFrame(steps)]


def _model(study: Study) -> Sheets:
    if len(weights := weights_table(study)):
        yield "Weights", [weights]
    if logistic_members(study):
        found = equation(study)
        yield "Equation", [equation_table(found).astype(object).assign(Model=found.model.label)]


def _groups(study: Study) -> Sheets:
    results, dataset = study.results, study.dataset
    if results.sources:
        table = source_table(results, dataset).merge(left_out_table(results), "left", "name")
        yield "Sources", [headed(table.assign(columns=table["columns"].map(len)), name="Source")]
    if (centres := dataset.centres) is not None:
        own = {"name": "Centre", "p": "p, observed against expected", "p_holm": "The same, after Holm's correction"}
        yield "Centres", _by_class(study, lambda k: headed(centre_table(results, centres, None, k), **own))
    if study.extras.subgroups:
        parts = (
            _under(headed(table), Column=column, Model=results.model(key).label, Class=results.classes[k])
            for column, key, k, table in subgroup_tables(study)
        )
        yield "Subgroups", parts


def _inquiries(study: Study) -> Sheets:
    results, extras = study.results, study.extras
    if extras.scores:
        compared = compare_scores(study.whole, extras.scores)
        yield "Existing scores", [headed(compared.table.drop(columns="kind").assign(rows=compared.rows), label="Score")]
        if len(compared.comparisons):
            pairs = headed(compared.comparisons, p_holm="p after Holm", p_mcnemar="McNemar p (accuracy)")
            yield "Existing scores compared", [pairs]
        yield "Existing scores' cut-offs", (_under(headed(one), Score=name) for name, one in compared.cut_offs.items())
    if extras.importance:
        falls = extras.importance.items()
        yield "Importance", (_under(headed(table), Model=results.model(key).label) for key, table in falls)
    if extras.search or study.searched:
        yield "Search winners", [winners_table(study)]
    if extras.search:
        yield "Search ranking", [readable_ranking(results, extras.search.settings, extras.search.ranking)]


def _external(study: Study) -> Sheets:
    if not (validations := study.extras.validations):
        return

    def said(one: ExternalValidation) -> pd.DataFrame:
        lines = [
            outside_rows(one),
            *external_validation.validation_lines(one),
            *(finding.message for finding in one.findings),
        ]
        return pd.DataFrame({"Finding": lines})

    tables: dict[str, Callable[[ExternalValidation], pd.DataFrame]] = {
        "External validation": lambda one: headed(one.table),
        "External findings": said,
        "External measures": lambda one: external_validation.measures_table(one, every=True),
        "External cohorts": external_validation.cohorts_table,
        "External risk groups": external_validation.risk_groups_table,
    }
    if study.results.bands is not None:
        tables["External bands"] = lambda one: headed(band_table(one.results, one.model), name="Band", share="Share")
    for name, table_of in tables.items():
        yield name, [_under(table_of(one), File=one.name) for one in validations]

"""``fusion-lab evaluate``."""

from argparse import Namespace
from dataclasses import asdict, replace
from typing import Any

from fusion_core.analysis.bands import band_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Results
from fusion_core.analysis.sources import left_out_table, source_table
from fusion_core.analysis.verdict import Comparison, against_baseline
from fusion_core.study.reliance import rests_on
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, inspect
from fusion_lab.cli.outputs import outputs_written
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_review, print_table, say
from fusion_lab.cli.study_options import trained_study
from fusion_lab.cli.table_options import dataset_from
from fusion_lab.text import answers
from fusion_lab.text.answers import verdict_lines
from fusion_lab.text.captions import OPTIMISTIC
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import outcome_words
from fusion_lab.text.result_tables import readable, readable_centres, readable_sources

_SOURCE_KEYS, _CENTRE_KEYS = ["name", "columns", "rows", "auc"], ["name", "rows", "auc", "observed", "expected"]


def study_json(study: Study) -> dict[str, Any]:
    results, dataset, second = study.results, study.dataset, against_baseline(study.results)
    return inspect(study.dataset) | {
        "findings": findings_json(study.findings),
        "validation": asdict(study.training.validation),
        "threshold": asdict(study.recipe.threshold),
        "models": results.table.reset_index().to_dict("records"),
        "verdict": asdict(study.verdict),
        "advice": asdict(study.advice),
        "use": results.in_use,
        "bands": bands_json(results),
        "against_logistic": second and asdict(second),
        "comparisons": results.comparisons().reset_index().to_dict("records"),
        "chosen": study.choices_made().to_dict("records"),
        "sources": source_table(results, dataset)[_SOURCE_KEYS].to_dict("records") if results.sources else [],
        "centres": []
        if dataset.centres is None
        else centre_table(results, dataset.centres)[_CENTRE_KEYS].to_dict("records"),
        "against": against_json(results, dataset),
    }


def bands_json(results: Results, key: str | None = None) -> list[dict[str, Any]]:
    return [] if results.bands is None else band_table(results, key).to_dict("records")


def print_bands(results: Results, key: str | None = None) -> None:
    if results.bands is not None:
        bands = band_table(results, key)
        say(*answers.band_lines(results, bands), answers.bands_note(results, key))
        print_table(answers.readable_bands(results, bands))


def against_json(results: Results, dataset: Dataset) -> dict[str, Any] | None:
    score = results.models.get(AGAINST)
    if score is None or dataset.against is None:
        return None
    column, test = dataset.against.name, Comparison.of(replace(results, measure="auc"), score)
    figures = {"difference": test.difference, "low": test.low, "high": test.high, "p": test.p}
    return {"column": column, "auc": results.evaluation.auc(score).value} | figures


def run(arguments: Namespace) -> None:
    with trained_study(arguments, dataset_from(arguments)) as (study, _), outputs_written(arguments, study):
        if arguments.json:
            print_json(study_json(study))
        else:
            _print(study)


def _print(study: Study) -> None:
    results, dataset = study.results, study.dataset
    measures = ["auc", "accuracy", *(["sensitivity", "specificity"] if len(results.classes) == 2 else ["f1"]), "brier"]
    measures = list(dict.fromkeys([results.measure, *measures]))
    print_findings([finding for finding in study.findings if finding.severity == "serious"])
    say(*verdict_lines(results), study.selection_note, rests_on(study).text)
    say(f"How good is it? {answers.how_good(results)}", f"What should I use? {study.advice.text}")
    print_bands(results)
    print_review(dataset.review)
    assumptions = assumptions_of(dataset.follow_up)
    say(study.describe(), results.threshold_note, answers.calibration_answer(results), assumptions)
    print_table(readable(results.table, measures, top_by=results.measure).drop(columns="Kind"))
    say(
        "In brackets: 95% intervals.",
        OPTIMISTIC,
        answers.recalibration_note(results, results.scored),
        *answers.undefined_reasons(results.table, measures),
    )
    if results.sources:
        left_out = left_out_table(results)
        say(answers.sources_answer(left_out))
        print_table(readable_sources(source_table(results, dataset), left_out))
    if dataset.centres is not None:
        centres = centre_table(results, dataset.centres)
        risk = results.risk_word if len(results.classes) == 2 else f"risk of {outcome_words(results)}"
        say(answers.centres_answer(centres, risk), answers.centres_spread(centres))
        print_table(readable_centres(centres))
    if study.training.chosen:
        print_table(headed(study.choices_made()))
    print_findings([finding for finding in study.findings if finding.severity != "serious"])

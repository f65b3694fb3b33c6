"""``fusion-lab evaluate``."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from fusion_core.analysis.results import OPTIMISTIC, undefined_reasons
from fusion_core.analysis.verdict import against_baseline, verdict_lines
from fusion_core.study.study import Study
from fusion_core.tables import inspect
from fusion_lab.cli.outputs import outputs_written
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say
from fusion_lab.cli.study_options import trained_study
from fusion_lab.cli.table_options import dataset_from
from fusion_lab.readable import readable


def study_json(study: Study) -> dict[str, Any]:
    results, second = study.results, against_baseline(study.results)
    return inspect(study.dataset) | {
        "findings": findings_json(study.findings),
        "validation": asdict(study.training.validation),
        "threshold": asdict(study.recipe.threshold),
        "models": results.table.reset_index().to_dict("records"),
        "verdict": asdict(study.verdict),
        "against_logistic": second and asdict(second),
        "comparisons": results.comparisons().reset_index().to_dict("records"),
        "chosen": study.choices_made().rename(columns=str.lower).to_dict("records"),
    }


def run(arguments: Namespace) -> None:
    with trained_study(arguments, dataset_from(arguments)) as (study, _), outputs_written(arguments, study):
        if arguments.json:
            print_json(study_json(study))
        else:
            _print(study)


def _print(study: Study) -> None:
    results = study.results
    measures = ["auc", "accuracy", *(["sensitivity", "specificity"] if len(results.classes) == 2 else ["f1"]), "brier"]
    print_findings([finding for finding in study.findings if finding.severity == "serious"])
    say(*verdict_lines(results))
    say(study.describe(), results.threshold_note)
    print_table(readable(results.table, measures).drop(columns="Kind"))
    say(
        "In brackets: 95% intervals.", OPTIMISTIC, results.calibration_note, *undefined_reasons(results.table, measures)
    )
    if study.training.chosen:
        print_table(study.choices_made())
    print_findings([finding for finding in study.findings if finding.severity != "serious"])

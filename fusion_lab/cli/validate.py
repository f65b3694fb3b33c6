"""``fusion-lab validate``."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.external import ExternalValidation
from fusion_core.tables import Dataset
from fusion_lab.cli.evaluate import against_json, bands_json, print_bands
from fusion_lab.cli.new_patients import prediction_from
from fusion_lab.cli.outputs import check_outputs, outputs_written
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say
from fusion_lab.cli.table_options import read_options
from fusion_lab.text import external_validation
from fusion_lab.text.follow_up import assumptions_of


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    prediction = prediction_from(arguments, needs_outcomes=True)
    if not prediction.heard.any():
        label = prediction.decider.model.label
        raise FusionError(
            f'No row has anything that "{label}" reads. Join the file that does, or choose another --model.'
        )
    joined = [Path(name).name for name in arguments.join]
    validation = prediction.validate(Path(arguments.file).name, read_options(arguments), joined)
    with outputs_written(arguments, prediction.predictor.study.with_extras(validation=validation)):
        if arguments.json:
            print_json(_as_json(validation, prediction.predictor.study.dataset))
        else:
            _print(validation)


def _as_json(validation: ExternalValidation, dataset: Dataset) -> dict[str, Any]:
    return {
        "rows": validation.rows,
        "models": validation.table.reset_index().to_dict("records"),
        "against": against_json(replace(validation.results, headline=validation.model), dataset),
        "bands": bands_json(validation.results, validation.model),
        "findings": findings_json(validation.findings),
    }


def _print(validation: ExternalValidation) -> None:
    print_findings([finding for finding in validation.findings if finding.severity == "serious"])
    say(*external_validation.validation_lines(validation))
    print_table(external_validation.measures_table(validation))
    say(
        external_validation.validation_note(validation),
        assumptions_of(validation.cohort.follow_up),
    )
    if len(validation.own.classes) == 2:
        print_table(external_validation.risk_groups_table(validation))
    print_bands(validation.results, validation.model)
    print_table(external_validation.models_table(validation))
    print_findings([finding for finding in validation.findings if finding.severity != "serious"])

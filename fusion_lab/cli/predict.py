"""``fusion-lab predict``. The CSV goes to standard output, and every remark to standard error."""

import sys
from argparse import Namespace
from pathlib import Path

from fusion_core.study.prediction import Predictor
from fusion_core.study.storage import open_study
from fusion_core.tables import read_bytes, read_new_rows
from fusion_lab.cli.printing import print_findings, print_table, say
from fusion_lab.cli.study_options import progress_bar, workers_from
from fusion_lab.cli.table_options import read_options
from fusion_lab.export.csv_text import to_csv


def run(arguments: Namespace) -> None:
    study = open_study(arguments.study)
    model = study.results.model(arguments.model or study.results.headline)
    rows = read_new_rows(read_bytes(arguments.file), Path(arguments.file).name, study.dataset, read_options(arguments))
    with workers_from(arguments) as workers, progress_bar("Refitting on all rows") as progress:
        prediction = Predictor.fit(study, workers, progress).score(rows, model.key)
    sys.stdout.write(to_csv(prediction.table(arguments.details)))
    calibrated = " Its probabilities were calibrated on the training rows." * model.calibrated
    say(f"Model: {model.label}.{calibrated} {study.results.threshold_note}", stream=sys.stderr)
    print_findings(prediction.findings, sys.stderr)
    if (external := prediction.external) is not None:
        say(
            f"External validation on {len(external.evaluation.truth):,} rows. {external.positive_note}",
            stream=sys.stderr,
        )
        print_table(prediction.validation_table(), sys.stderr)

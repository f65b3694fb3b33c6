"""``fusion-lab predict``. The CSV goes to standard output, and every remark to standard error."""

import sys
from argparse import Namespace

from fusion_lab.cli.new_patients import prediction_from
from fusion_lab.cli.printing import print_findings, print_table, say
from fusion_lab.cli.study_options import progress_bar
from fusion_lab.export.csv_text import to_csv
from fusion_lab.text import external_validation


def run(arguments: Namespace) -> None:
    prediction = prediction_from(arguments)
    model, results = prediction.decider.model, prediction.predictor.study.results
    with progress_bar("Explaining", arguments.explain) as progress:
        text = to_csv(prediction.table(arguments.details, arguments.explain, progress))
    if sys.platform == "win32" and not text.isascii() and not sys.stdout.isatty():
        sys.stdout.write("\N{BYTE ORDER MARK}")  # without it, Excel garbles the accents
    sys.stdout.write(text)
    calibrated = " Its probabilities were calibrated on the training rows." if model.calibrated else ""
    by_horizon = f" Each probability is of the outcome {results.by_horizon}." if results.by_horizon else ""
    why = f"The baseline and the why() columns add up to P({results.classes[0]}). They are not causes."
    say(
        f"Model: {model.label}.{calibrated}{by_horizon} {results.threshold_note}",
        why if arguments.explain else "",
        stream=sys.stderr,
    )
    print_findings(prediction.findings, sys.stderr)
    if (validation := prediction.validation) is not None:
        say(f"External validation on {validation.rows:,} rows. {results.positive_note}", stream=sys.stderr)
        print_table(external_validation.measures_table(validation, every=True), sys.stderr)

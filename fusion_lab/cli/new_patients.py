"""From a saved study and the files of new patients to their prediction."""

from argparse import Namespace
from pathlib import Path

from fusion_core.study.prediction import Prediction, Predictor
from fusion_core.study.storage import open_study
from fusion_core.tables import read_bytes, read_new_rows
from fusion_lab.cli.study_options import progress_bar, workers_from
from fusion_lab.cli.table_options import check_joining, read_options


def prediction_from(arguments: Namespace, needs_outcomes: bool = False) -> Prediction:
    """The files are read and checked before anything is refitted."""
    check_joining(arguments)
    study = open_study(arguments.study)
    model = study.results.model(arguments.model or study.results.in_use)
    (name, data), *joined = ((Path(path).name, read_bytes(path)) for path in (arguments.file, *arguments.join))
    rows = read_new_rows(data, name, study.dataset, read_options(arguments), joined, arguments.on)
    if needs_outcomes:
        rows.outcomes()
    with workers_from(arguments) as workers, progress_bar("Refitting on all rows") as progress:
        return Predictor.fit(study, workers, progress).score(rows, model.key)

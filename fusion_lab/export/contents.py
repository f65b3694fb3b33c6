"""The tables that the report and the workbook share."""

from collections.abc import Iterator

import pandas as pd

from fusion_core.findings import by_severity
from fusion_core.study.study import Study

DISCLAIMER = "This is research output, not a validated medical device. Do not use it to make decisions about patients."


def row_flow(study: Study) -> pd.DataFrame:
    """From the rows read to the rows used and tested."""
    dataset, evaluation = study.dataset, study.results.evaluation
    blank = int(dataset.table.frame[dataset.target].isna().sum())

    def steps() -> Iterator[tuple[str, int]]:
        yield "Rows read", dataset.rows_read
        yield "Left out: no outcome", blank
        if others := dataset.rows_read - blank - len(dataset.labels):
            yield "Left out: of a class that was excluded (see the findings)", others
        yield "Rows used", len(dataset.labels)
        yield from ((f'Rows used, class "{name}"', count) for name, count in dataset.counts.items())
        if dataset.groups is not None:
            yield "Patients", len(set(dataset.groups))
        yield "Rows tested in each repeat", round(len(evaluation.rows) / len(evaluation.repeats))

    return pd.DataFrame(steps(), columns=["Step", "Count"])


def findings_table(study: Study) -> pd.DataFrame:
    rows = [(finding.severity, finding.message) for finding in by_severity(study.findings)]
    return pd.DataFrame(rows, columns=["Severity", "Finding"])

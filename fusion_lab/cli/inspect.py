"""``fusion-lab inspect``."""

from argparse import Namespace

from fusion_core.tables import column_overview, describe_reading, inspect
from fusion_lab.cli.printing import print_findings, print_json, print_table, say
from fusion_lab.cli.table_options import dataset_from

_MOST_COLUMNS = 60


def run(arguments: Namespace) -> None:
    dataset = dataset_from(arguments)
    summary = inspect(dataset)
    if arguments.json:
        print_json(summary)
        return
    counts = ", ".join(
        f"{name} {count:,}" + " (positive)" * (name == dataset.positive) for name, count in dataset.counts.items()
    )
    patients = (
        f'The rows belong to {summary["groups"]:,} patients, named by "{dataset.group_column}".'
        if summary["groups"]
        else ""
    )
    say(describe_reading(dataset.table), f'The outcome is "{dataset.target}": {counts}.', patients)
    print_table(column_overview(dataset).head(_MOST_COLUMNS))
    if len(dataset.columns) > _MOST_COLUMNS:
        say(f"These are the first {_MOST_COLUMNS} of {len(dataset.columns):,} columns; --json lists them all.")
    print_findings(dataset.findings)

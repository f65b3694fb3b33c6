"""``fusion-lab inspect``."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from fusion_core.tables import Dataset, column_overview, describe_reading, inspect
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_review, print_table, say
from fusion_lab.cli.table_options import dataset_from
from fusion_lab.text.follow_up import by_the_horizon
from fusion_lab.text.headings import headed

_MOST_COLUMNS = 60


def run(arguments: Namespace) -> None:
    dataset = dataset_from(arguments)
    summary = inspect(dataset)
    if arguments.json:
        print_json(summary | {"findings": findings_json(dataset.findings)})
        return
    counts = ", ".join(
        f"{name} {count:,}" + (" (positive)" if name == dataset.positive else "")
        for name, count in dataset.counts.items()
    )
    say(
        describe_reading(dataset.table),
        f"The outcome is {dataset.words.predicted}: {counts}.",
        *_facts(dataset, summary),
    )
    print_table(headed(column_overview(dataset)).head(_MOST_COLUMNS))
    if len(dataset.columns) > _MOST_COLUMNS:
        say(f"These are the first {_MOST_COLUMNS} of {len(dataset.columns):,} columns; --json lists them all.")
    print_review(dataset.review)
    print_findings(dataset.findings)


def _facts(dataset: Dataset, summary: dict[str, Any]) -> Iterator[str]:
    if dataset.follow_up is not None:
        yield f"By the horizon: {by_the_horizon(dataset.follow_up)}"
    if summary["groups"]:
        how = f'named by "{dataset.group_column}"' if dataset.group_column else "presumed from near copies"
        yield f"The rows belong to {summary['groups']:,} patients, {how}."
    if dataset.sources:
        yield "Sources, with their columns: " + ", ".join(
            f"{name} {len(own):,}" for name, own in dataset.sources.items()
        )

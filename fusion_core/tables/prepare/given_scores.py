"""A dataset whose only features are columns of probabilities that the table already holds."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.dataset import Dataset, Role
from fusion_core.tables.prepare.make_dataset import make_dataset
from fusion_core.tables.summaries import score_columns


def are_probabilities(values: pd.Series) -> bool:
    return bool(values.between(0, 1).all())


def of_scores(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """The rows that have every score. It keeps the whole table and the choices, for ``whole_of``."""
    if len(dataset.classes) != 2:
        raise FusionError(f"Scores are fused for two classes, not {len(dataset.classes)}. Merge or leave out some.")
    scores, table = score_columns(dataset, names), dataset.table
    complete = table.frame[scores.columns].notna().all(axis=1)
    for name, values in scores.dropna().items():
        if not are_probabilities(values):
            percentages = are_probabilities(values / 100)
            raise FusionError(
                f'"{name}" goes outside 0 to 1, so it is not a probability and cannot be fused. '
                + ("If it holds percentages, read it as such." if percentages else "Choose another column."),
                *([Remedy("percentages", (name,))] if percentages else []),
            )
    text = (
        "The base classifiers are existing scores, which are taken as they are. If they were fitted on these same "
        f"rows, every result is optimistic. Rows left out for lacking a score: {(~complete).sum():,}."
    )
    roles: dict[str, Role] = {c.name: "ignored" if c.role == "feature" else c.role for c in dataset.columns}
    roles |= dict.fromkeys(scores.columns, "feature")
    settled = dataset.settled_choices
    against = None if settled.against in scores.columns else settled.against
    choices = replace(settled, roles=roles, kinds={}, orders={}, sources={}, against=against)
    fused = make_dataset(replace(table, frame=table.frame[complete], sources={}), choices)
    findings = (
        *(one for one in fused.findings if one.code != "given_scores"),
        Finding("given_scores", "warning", text),
    )
    return replace(fused, table=table, choices=dataset.choices, findings=findings, excluded=dataset.excluded)


def whole_of(dataset: Dataset) -> Dataset:
    """The dataset from which ``of_scores`` made this one, or this one if today's guards refuse that."""
    try:
        return make_dataset(dataset.table, dataset.choices)
    except FusionError:
        return dataset

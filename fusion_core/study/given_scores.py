"""A study whose members are columns of probabilities that the table already holds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fusion_core.analysis.scores import are_probabilities
from fusion_core.findings import Finding, FusionError
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset, Role, make_dataset, score_columns
from fusion_core.training.members import GIVEN, Member
from fusion_core.training.preparation import Reduction


def as_members(dataset: Dataset, names: Sequence[str], recipe: Recipe) -> tuple[Dataset, Recipe]:
    """The rows that have every score, with the scores as the only features, and a recipe that fuses them."""
    scores = score_columns(dataset, names)
    complete = np.isfinite(scores).all(axis=1)
    for name, values in scores[complete].items():
        if not are_probabilities(values):
            raise FusionError(f'"{name}" goes outside 0 to 1, so it is not a probability and cannot be fused.')
    text = (
        "The base classifiers are existing scores, which are taken as they are. If they were fitted on these same "
        f"rows, every result is optimistic. Rows left out for lacking a score: {(~complete).sum()}."
    )
    table = dataset.table
    findings = (*table.findings, Finding("given_scores", "warning", text))
    table = replace(table, frame=table.frame.drop(scores.index[~complete]), findings=findings)
    roles: dict[str, Role] = {c.name: "ignored" if c.role == "feature" else c.role for c in dataset.columns}
    roles |= dict.fromkeys(scores.columns, "feature")
    choices = replace(
        dataset.choices, target=dataset.target, positive=dataset.positive, roles=roles, kinds={}, orders={}
    )
    members = [Member(GIVEN.key, name=f"score:{name}", columns=(name,)) for name in scores.columns]
    return make_dataset(table, choices), replace(recipe, members=members, reduction=Reduction(0, 0), fusions=())

"""A study whose members are columns of probabilities that the table already holds."""

from collections.abc import Sequence
from dataclasses import replace

from fusion_core.analysis.scores import are_probabilities
from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset, Role, make_dataset, score_columns
from fusion_core.training.members import GIVEN, Member
from fusion_core.training.preparation import Reduction


def as_members(dataset: Dataset, names: Sequence[str], recipe: Recipe) -> tuple[Dataset, Recipe]:
    """The rows that have every score, with the scores as the only features, and a recipe that fuses them.

    The dataset keeps its whole table and its choices, from which ``whole_of`` makes the one that was given.
    """
    scores, table = score_columns(dataset, names), dataset.table
    complete = table.frame[scores.columns].notna().all(axis=1)
    for name, values in scores.dropna().items():
        if not are_probabilities(values):
            percentages = are_probabilities(values / 100)
            raise FusionError(
                f'"{name}" goes outside 0 to 1, so it is not a probability and cannot be fused. '
                + ("If it holds percentages, read it as such." if percentages else "Choose another column."),
                *[Remedy("percentages", (name,))] * percentages,
            )
    text = (
        "The base classifiers are existing scores, which are taken as they are. If they were fitted on these same "
        f"rows, every result is optimistic. Rows left out for lacking a score: {(~complete).sum():,}."
    )
    roles: dict[str, Role] = {c.name: "ignored" if c.role == "feature" else c.role for c in dataset.columns}
    roles |= dict.fromkeys(scores.columns, "feature")
    settled = dataset.settled_choices
    purposes = {"against": None} if settled.against in scores.columns else {}
    choices = replace(settled, roles=roles, kinds={}, orders={}, sources={}, **purposes)
    fused = make_dataset(replace(table, frame=table.frame[complete], sources={}), choices)
    findings = (
        *(one for one in fused.findings if one.code != "given_scores"),
        Finding("given_scores", "warning", text),
    )
    members = [Member(GIVEN.key, name=f"score:{name}", columns=(name,)) for name in scores.columns]
    return (
        replace(fused, table=table, choices=dataset.choices, findings=findings),
        replace(recipe, members=members, reduction=Reduction(0, 0), fusions=()),
    )


def whole_of(dataset: Dataset) -> Dataset:
    """The dataset from which ``as_members`` made this one, or this one if today's guards refuse that."""
    try:
        return make_dataset(dataset.table, dataset.choices)
    except FusionError:
        return dataset

"""A study whose members are columns of probabilities that the table already holds."""

from collections.abc import Sequence
from dataclasses import replace

from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset, score_columns
from fusion_core.tables.prepare.given_scores import of_scores
from fusion_core.training.members import GIVEN, Member
from fusion_core.training.preparation import Reduction


def as_members(dataset: Dataset, names: Sequence[str], recipe: Recipe) -> tuple[Dataset, Recipe]:
    """The rows that have every score, with the scores as the only features, and a recipe that fuses them."""
    members = [Member(GIVEN.key, name=f"score:{name}", columns=(name,)) for name in score_columns(dataset, names)]
    return of_scores(dataset, names), replace(recipe, members=members, reduction=Reduction(0, 0), fusions=())

"""Findings about a study's members and rules."""

from collections.abc import Iterator, Sequence

import numpy as np

from fusion_core.analysis.results import Results
from fusion_core.findings import Finding
from fusion_core.fusion.rules import RULES
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Run
from fusion_core.training.members import Member


def about_sampling(members: Sequence[Member], training_rows: int) -> Iterator[Finding]:
    sampled = [
        f"{member.label} ({most:,})" for member in members if (most := member.entry.most_rows) and training_rows > most
    ]
    if sampled:
        yield Finding(
            "rows_sampled",
            "warning",
            f"To finish in reasonable time, these learn from a random sample of the {training_rows:,} training rows, "
            f"and may do worse than they would on all: {', '.join(sampled)}. Every test row is still scored.",
        )


def about_members(run: Run, recipe: Recipe) -> Iterator[Finding]:
    for member in recipe.members:
        if member.name in run.errors:
            text = f"{member.label} failed and was dropped; the others went on. Its error: {run.errors[member.name]}"
            yield Finding("member_failed", "serious", text)
    yield from about_sampling(recipe.members, len(run.profiles.splits[0].layout.train))
    if unfinished := [member.label for member in recipe.members if member.name in run.unconverged]:
        text = f"{', '.join(unfinished)} reached the limit of training steps in some splits, and was used as it stood."
        yield Finding("step_limit", "info", text)


def about_results(results: Results) -> Iterator[Finding]:
    evaluation = results.evaluation
    if evaluation.pooled and not evaluation.inference.pooled:
        text = "A test fold lacks a class, so each AUC pools the folds of a repeat, which tends to lower it a little."
        yield Finding("pooled_auc", "warning", text)
    crisp = [member.label for member in results.members if np.isin(evaluation.held_out(member).scores, (0, 1)).all()]
    if crisp and len(results.members) > 1:
        text = f"{', '.join(crisp)} gives only supports of 0 and 1, and so takes over the minimum, maximum and product."
        yield Finding("crisp_member", "warning", text)
    for model in results.models.values():
        if model.rule and RULES[model.rule].seen:
            parts = zip(evaluation.held_out(model).deciders, evaluation.profiles.splits, strict=True)
            met = [by.seen(split.held_out, split.spoke_held_out) for by, split in parts]
            share = 1 - np.concatenate(met).mean()
            text = (
                f"{model.label} had never seen the votes of {share:.1%} of the test rows, and used the majority there."
            )
            yield Finding("unseen_votes", "info", text)


def about_hindsight(run: Run, recipe: Recipe) -> Iterator[Finding]:
    """Choices made with the results in view flatter, however innocent they were."""
    planned = run.recipe
    if (recipe.headline_rule, set(recipe.names)) != (planned.headline_rule, set(planned.names)) or (
        recipe.crisp != planned.crisp and RULES[recipe.headline_rule].templates
    ):
        yield Finding(
            "chosen_after_run",
            "serious",
            "The fusion on trial was changed after the run. If the results guided that change, the verdict is "
            "optimistic; a search gives an honest score for choosing.",
        )
    if recipe.fusions:
        text = "A model marked (searched) was picked for its score on these rows, so that score is optimistic."
        yield Finding("searched_model", "warning", text)

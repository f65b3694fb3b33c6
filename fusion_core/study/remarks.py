"""Findings about a study's members and rules."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fusion_core.analysis.advice import advice, score_of_picking
from fusion_core.analysis.results import Results
from fusion_core.analysis.search import describe
from fusion_core.analysis.verdict import reversed_score
from fusion_core.findings import Finding, Remedy
from fusion_core.fusion.rules import RECOMMENDED_RULE, RULE_FOR_SOURCES, RULES
from fusion_core.metrics.intervals import decimal
from fusion_core.study.extras import Searched
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Run
from fusion_core.training.members import Member

_SHORT_CENTRES = (  # by the number of classes that count
    ("unfollowed_centre", "Centres in which nobody was followed to the horizon ({}) are in none of the measures."),
    ("one_class_centre", "Centres with only one class ({}) have no AUC, and are not in its mean."),
)


def about_sampling(members: Sequence[Member], training_rows: int) -> Iterator[Finding]:
    sampled = [
        f"{member.label} ({most:,})" for member in members if (most := member.entry.most_rows) and training_rows > most
    ]
    if sampled:
        text = f"To finish in reasonable time, these learn from a random sample of the {training_rows:,} training rows"
        text += f", and may do worse than they would on all: {', '.join(sampled)}. Every test row is still scored."
        yield Finding("rows_sampled", "warning", text)


def about_members(run: Run, recipe: Recipe) -> Iterator[Finding]:
    for member in (*recipe.members, *run.recipe.named_rivals):
        if member.name in run.errors:
            text = f"{member.label} failed and was dropped; the others went on. Its error: {run.errors[member.name]}"
            yield Finding("member_failed", "serious", text)
    yield from about_sampling([*recipe.members, *recipe.rivals], len(run.profiles.splits[0].layout.train))
    if unfinished := [member.label for member in recipe.members if member.name in run.unconverged]:
        text = f"{', '.join(unfinished)} reached the limit of training steps in some splits, and was used as it stood."
        yield Finding("step_limit", "info", text)


def about_results(results: Results) -> Iterator[Finding]:
    evaluation = results.evaluation
    if evaluation.pooled and not evaluation.inference.pooled:
        text = "A test fold lacks a class, so each AUC pools the folds of a repeat, which tends to lower it a little."
        yield Finding("pooled_auc", "warning", text)
    yield from reversed_score(results)
    classes = [int(np.count_nonzero(evaluation.tested.take(fold).totals)) for fold in evaluation.folds]
    for count, (code, text) in enumerate(_SHORT_CENTRES):
        if evaluation.inference.apart and count in classes:
            yield Finding(code, "warning", text.format(f"{classes.count(count)} of {len(classes)}"))
    crisp = [member.label for member in results.members if np.isin(evaluation.held_out(member).scores, (0, 1)).all()]
    if crisp and len(results.members) > 1:
        text = f"{', '.join(crisp)} gives only supports of 0 and 1, and so takes over the minimum, maximum and product."
        yield Finding("crisp_member", "warning", text)
    for model in results.models.values():
        if model.rule and RULES[model.rule].seen:
            parts = zip(evaluation.held_out(model).deciders, evaluation.profiles.splits, strict=True)
            met = [by.seen(split.opinions) for by, split in parts]
            share = f"{1 - np.concatenate(met).mean():.1%}"
            text = f"{model.label} had never seen the votes of {share} of the test rows, and used the majority there."
            yield Finding("unseen_votes", "info", text)


def about_picking(results: Results) -> Iterator[Finding]:
    """A model in use that neither the study nor the advice named was picked with the results in view."""
    if results.in_use == results.headline or results.in_use == advice(results).model:
        return
    own, noun = results.estimate(results.in_use, results.measure), results.judged_by.noun
    text = (
        f"{results.model(results.in_use).label} is neither the combination that was named beforehand nor the advised "
        f"model. If it was picked after seeing the results, its {noun} of {decimal(own.value)} may be optimistic."
    )
    if results.evaluation.inference.intervals:
        honest = score_of_picking(results)
        text += f" Picking the top model on the training rows of every split gave {honest.text()}"
        is_worse = (honest.value < own.value) == results.judged_by.higher_is_better
        text += ", the figure to report." if is_worse else ". That is no worse, so report this model's own figure."
    yield Finding("picked_model", "warning", text)


def _on_trial(recipe: Recipe) -> tuple[str, set[str], str]:
    return recipe.headline_rule, set(recipe.names), recipe.measure


def about_hindsight(run: Run, recipe: Recipe) -> Iterator[Finding]:
    """Choices made with the results in view flatter, however innocent they were."""
    planned = run.recipe
    if _on_trial(recipe) != _on_trial(planned) or (
        recipe.crisp != planned.crisp and RULES[recipe.headline_rule].templates
    ):
        yield Finding(
            "chosen_after_run",
            "serious",
            "The combination to judge, or its measure, was changed after the run. If the results guided that change, "
            "the verdict is optimistic; a search gives an honest score for choosing.",
            (Remedy("search"),),
        )
    if recipe.headline is None and recipe.headline_rule not in (RECOMMENDED_RULE, RULE_FOR_SOURCES):
        text = (
            f"No fusion was named for the verdict and the usual one is not among the rules, so the first of them, "
            f"{RULES[recipe.headline_rule].label}, is judged. Name the fusion to judge before you see the results."
        )
        yield Finding("headline_by_order", "info", text, (Remedy("rules"),))


def about_winners(results: Results, searched: Mapping[str, Searched | None]) -> Iterator[Finding]:
    for key, found in searched.items():
        model = results.model(key)
        picked = f"{model.label} is {describe(results, model.rule or '', model.members)}, picked by a search"
        picked = picked if len(model.members) > 1 else f"{model.label} was picked by a search"
        if found:
            yield Finding("searched_model", "warning", f"{picked} of {found.candidates:,} candidates. {found.text}")
        else:
            text = f"{picked} for its score on these rows, so that score is optimistic. Search again for an honest one."
            yield Finding("searched_model", "warning", text, (Remedy("search"),))

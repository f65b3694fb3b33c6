"""What sets a study apart from one with the default settings, in a few words each."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from fusion_core.fusion.rules import RULES
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Dataset
from fusion_core.tables.wording import counted, listed
from fusion_core.training.members import GIVEN, Member
from fusion_core.training.pools import POOLS, SOURCE_POOL


def non_default_settings(dataset: Dataset, recipe: Recipe) -> tuple[str, ...]:
    """Every setting of the recipe that is not the default for that dataset."""
    usual, recipe = Recipe().for_dataset(dataset), recipe.for_dataset(dataset)
    found = [*_of_training(recipe, usual)]
    if recipe.members[0].entry is not GIVEN:
        named = [one for pool in POOLS.values() if pool.label.lower() in _pool_of(recipe) for one in pool.members]
        others = [one for one in recipe.members if one.moved(None) not in named and not _is_generated(one)]
        found += [f"{one.label}: {', '.join(changes)}" for one in others if (changes := _changes(one))]
    if set(recipe.rules) != set(usual.rules) and recipe.members[0].entry is not GIVEN:
        found.append(counted(len(recipe.rules), "fusion rule"))
    if recipe.headline_rule != usual.headline_rule:
        found.append(f"{RULES[recipe.headline_rule].label} judged")
    if recipe.measure != usual.measure:
        found.append(f"judged by {MEASURES[recipe.measure].noun}")
    if recipe.crisp:
        found.append("crisp templates")
    mode, value = recipe.threshold.mode, recipe.threshold.value
    cuts = {"fixed": f"of {value:g}", "youden": "by Youden's index", "sensitivity": f"for {value:.0%} sensitivity"}
    return (*found, *([f"a threshold {cuts.get(mode)}"] if mode in cuts else []))


def study_name(dataset: Dataset, recipe: Recipe) -> str:
    """The table, and what of the training differs from the defaults. Rules and thresholds never change it."""
    table, recipe = dataset.table, recipe.for_dataset(dataset)
    parts = [PurePath(table.name).stem if table.name.rpartition(".")[2].isalnum() else table.name]
    if len(table.sheets) > 1:
        parts.append(f"sheet {table.options.sheet}")
    if dataset.follow_up is not None:
        parts.append(f"by {dataset.horizon_words}")
    if dataset.sources:
        parts.append(counted(len(dataset.sources), "source"))
    parts += _of_training(recipe, Recipe().for_dataset(dataset))
    changed = sum(bool(_changes(one)) for one in recipe.members if one.entry is not GIVEN and not _is_generated(one))
    if changed and not _pool_of(recipe):
        parts.append(f"{counted(changed, 'classifier')} changed")
    return ", ".join(filter(None, parts))


def _of_training(recipe: Recipe, usual: Recipe) -> Iterator[str]:
    how = recipe.validation
    if any(getattr(how, option) != getattr(usual.validation, option) for option in ("scheme", *how.entry.options)):
        yield how.describe() + (", once" if how.repeats == 1 and "repeats" in how.entry.options else "")
    if recipe.members[0].entry is GIVEN:
        yield f"the outputs of {listed([member.label for member in recipe.members])}"
    else:
        if set(recipe.names) != set(usual.names):
            yield _pool_of(recipe) or counted(len(recipe.members), "base classifier")
        select, components = recipe.reduction.select, recipe.reduction.components
        if select is not None:
            yield f"the best {counted(select, 'feature')}" if select else "no feature selection"
        if components is not None:
            yield counted(components, "principal component") if components else "no principal components"
    if recipe.rivals:
        yield f"{listed([rival.label for rival in recipe.rivals])} to beat"
    if recipe.seed != usual.seed:
        yield f"seed {recipe.seed}"


def _is_generated(member: Member) -> bool:
    return bool(member.title) and (member.bootstrap is not None or member.columns is not None)


def _pool_of(recipe: Recipe) -> str:
    members = [one.moved(None) for one in recipe.members if one.source in (None, *recipe.sources[:1])]
    return next((f"the {pool.label.lower()} pool" for pool in POOLS.values() if list(pool.members) == members), "")


def _changes(member: Member) -> list[str]:
    """What differs from the catalogue, or from the small pool that a source gets."""
    settings = [
        f"{option.label} = {value:g}" if option.limits else f"{option.label} = {value}"
        for option in member.entry.options
        if (value := member.settings[option.key]) != option.default
        and not (member.source and replace(member.moved(None), columns=None, tune=False) in SOURCE_POOL)
    ]
    own = [] if member.columns is None else [f"only {counted(len(member.columns), 'column')}"]
    return settings + (["tuned"] if member.tune else []) + own

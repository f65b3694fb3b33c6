"""A sample with its classifiers, rules and validation, as the parameters of an address."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlencode

from fusion_core.analysis.models import Threshold
from fusion_core.findings import FusionError, unknown
from fusion_core.study.recipe import Recipe
from fusion_core.training.members import KINDS
from fusion_core.training.pools import POOLS
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.state.sample_cache import sample_recipe

_COUNTS = ("folds", "repeats")


def linked_study(parameters: Mapping[str, str]) -> tuple[str, Recipe]:
    """The sample and the recipe that an address names. Whatever it leaves out is the default.

    >>> linked_study({"sample": "wdbc", "members": "knn,tree", "folds": "10"})[1].names
    ('knn', 'tree')
    """
    if (sample := parameters["sample"]) not in SAMPLES:
        raise unknown("sample", sample, SAMPLES)

    def listed(name: str) -> list[str]:
        return [word.strip() for word in parameters.get(name, "").split(",") if word.strip()]

    def whole(name: str) -> int:
        if not (parameters[name].isdecimal() and len(parameters[name]) <= 10):
            raise FusionError(f'"{name}" must be a whole number, not "{parameters[name]}".')
        return int(parameters[name])

    for key in set(listed("members")) - {*KINDS, *POOLS}:
        raise unknown("base classifier", key, [*KINDS, *POOLS])
    members = [one for key in listed("members") for one in (POOLS[key].members if key in POOLS else [key])]
    recipe = sample_recipe(sample, Recipe(members) if members else Recipe())
    if rules := listed("rules"):
        recipe = replace(recipe, rules=rules, headline=recipe.headline if recipe.headline in rules else None)
    scheme = parameters.get("validation", recipe.validation.scheme)
    counts = {name: whole(name) for name in _COUNTS if name in parameters}
    return sample, replace(
        recipe,
        headline=parameters.get("headline", recipe.headline),
        validation=replace(recipe.validation, scheme=scheme, **counts),
        seed=whole("seed") if "seed" in parameters else recipe.seed,
    )


def link_to(sample: str, recipe: Recipe) -> str:
    """The query that gives this study, the threshold aside; or nothing, if the recipe has more than a link can say."""
    usual = linked_study({"sample": sample})[1]

    def said(one: Recipe) -> dict[str, object]:
        pool = tuple(dict.fromkeys(member.moved(None).name for member in one.members))
        presets = (key for key, preset in POOLS.items() if pool == Recipe(preset.members).names)
        kinds = next(presets, ",".join(pool))
        words = {"members": kinds, "rules": ",".join(one.rules), "headline": one.headline, "seed": one.seed}
        return words | {"validation": one.validation.scheme} | {name: getattr(one.validation, name) for name in _COUNTS}

    defaults = said(usual)
    changed = {name: str(value) for name, value in said(recipe).items() if value not in (defaults[name], None)}
    parameters = {"sample": sample, **changed}
    try:
        same = linked_study(parameters)[1] == replace(recipe, threshold=Threshold(), fusions=(), use=None, bands=None)
    except FusionError:
        same = False
    return urlencode(parameters, safe=",") if same else ""

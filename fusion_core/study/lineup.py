"""The models that a study compares."""

from collections.abc import Collection
from dataclasses import replace

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, ORACLE, Model
from fusion_core.analysis.results import Results
from fusion_core.fusion.rules import RULES
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Run
from fusion_core.tables import Dataset
from fusion_core.training.members import CLINICAL_BASELINE, Member


def results_of(dataset: Dataset, recipe: Recipe, run: Run) -> Results:
    """A run's profiles seen through a recipe that they answer."""
    trained = [member for member in recipe.members if member.name not in run.errors]
    members = tuple(Model(member.name, member.label, "member", (member.name,)) for member in trained)
    names, sources = tuple(member.name for member in trained), _sources(trained)
    everyone = Model("", "", "fusion", names, sources=tuple(one.source or one.name for one in trained if sources))

    def is_crisp(rule: str) -> bool:
        return recipe.crisp and RULES[rule].templates

    def label_of(rule: str) -> str:
        return f"{RULES[rule].label}, crisp" if is_crisp(rule) else RULES[rule].label

    def fusion(key: str, rule: str, subset: Collection[str], label: str) -> Model:
        return replace(everyone.among(subset), key=key, label=label, rule=rule, crisp=is_crisp(rule))

    models = [fusion(rule, rule, names, label_of(rule)) for rule in (recipe.headline_rule, *recipe.rules)]
    labels = {member.key: member.label for member in members}
    for number, (rule, subset) in enumerate(recipe.fusions, 1):
        if set(subset) <= set(names):
            what = f"{label_of(rule)} of {len(subset)}" if len(subset) > 1 else f"{labels[subset[0]]} alone"
            searched = f"searched {number}" if number > 1 else "searched"
            models.append(fusion(f"{rule}:{'+'.join(subset)}", rule, subset, f"{what} ({searched})"))
    best = "Best single source" if sources else "Best single classifier"
    models += [
        *sources,
        *members,
        Model(BEST_MEMBER, best, "reference", names, candidates=sources or members),
        *_references(dataset, run),
        Model(ORACLE, "Oracle (needs the answer)", "reference", names, voters=members),
        *_calculators_model(dataset, run),
    ]
    keyed, baseline = {model.key: model for model in models}, _baseline(dataset, trained)
    return Results(
        run.evaluation, dataset.classes, keyed, recipe.headline_rule, recipe.threshold, dataset.words, baseline
    )


def _sources(members: list[Member]) -> tuple[Model, ...]:
    """Each source as the mean of its members, if there are two sources or more."""
    names = list(dict.fromkeys(member.source for member in members if member.source))
    return tuple(
        Model(f"source:{name}", name, "source", tuple(one.name for one in members if one.source == name), "average")
        for name in names
        if len(names) > 1
    )


def _references(dataset: Dataset, run: Run) -> list[Model]:
    trained = [member.name for member in run.recipe.companions(dataset) if member.name not in run.errors]
    early = tuple(name for name in trained if name != AGAINST)
    references = [Model(EARLY, "One model on all columns", "reference", early, "average")] if early else []
    if dataset.against is not None and AGAINST in trained:
        references.append(Model(AGAINST, dataset.label_of(str(dataset.against.name)), "reference", (AGAINST,)))
    return references


def _calculators_model(dataset: Dataset, run: Run) -> list[Model]:
    """With sources, the equation is of the logistic regression on all their columns, so that is a model too."""
    companions = [member for member in run.recipe.companions(dataset) if member.name not in run.errors]
    logistic = [member.name for member in companions if member.kind == CLINICAL_BASELINE]
    if not logistic or len(dataset.classes) > 2:
        return []
    return [Model(logistic[0], "Logistic regression on all columns", "reference", (logistic[0],), listed=False)]


def _baseline(dataset: Dataset, members: list[Member]) -> str | None:
    """The first logistic regression that reads every column, whatever it is called."""
    every = set(dataset.features.columns)
    plain = (one for one in members if one.kind == CLINICAL_BASELINE and one.source is None)
    return next((one.name for one in plain if one.columns is None or set(one.columns) == every), None)

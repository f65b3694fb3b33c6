"""The models that a study compares."""

from collections.abc import Collection
from dataclasses import replace

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, EARLY_LOGISTIC, ORACLE, Model
from fusion_core.analysis.results import Results
from fusion_core.fusion.rules import RULES
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Run
from fusion_core.tables import Dataset
from fusion_core.training.members import CLINICAL_BASELINE, GIVEN, Member


def results_of(dataset: Dataset, recipe: Recipe, run: Run) -> Results:
    """A run's profiles seen through a recipe that they answer."""
    trained = [member for member in recipe.members if member.name not in run.errors]
    members = tuple(Model(one.name, one.label, "member", (one.name,), given=one.entry is GIVEN) for one in trained)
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
    best = "Source chosen in training" if sources else "Classifier chosen in training"
    rivals = _trained_rivals(recipe, run)
    models += [
        *sources,
        *members,
        *(Model(one.name, one.label, "rival", (one.name,)) for one in rivals),
        Model(BEST_MEMBER, best, "reference", names, candidates=sources or members, chosen_by=recipe.measure),
        *_references(dataset, run),
        Model(ORACLE, "Oracle (needs the answer)", "reference", names, voters=members),
        *_logistic_on_all_columns(run, recipe.use),
    ]
    keyed = {model.key: model for model in models}
    return Results(
        run.located_evaluation(dataset) if recipe.needs_neighbours else run.evaluation,
        dataset.classes,
        keyed,
        names[0] if len(names) == 1 else recipe.headline_rule,
        recipe.threshold,
        dataset.words,
        _baseline(dataset, [*trained, *rivals]),
        recipe.measure,
        recipe.use,
        recipe.bands,
    )


def _trained_rivals(recipe: Recipe, run: Run) -> list[Member]:
    """The recipe's rivals that did not fail, under the names that they were trained with."""
    trained = zip(run.recipe.rivals, run.recipe.named_rivals, strict=True)
    return [named for rival, named in trained if rival in recipe.rivals and named.name not in run.errors]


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
    early = tuple(name for name in trained if name.startswith(f"{EARLY}/"))
    references = [Model(EARLY, "One model on all columns", "reference", early, "average")] if early else []
    if dataset.against is not None and AGAINST in trained:
        references.append(Model(AGAINST, dataset.label_of(str(dataset.against.name)), "reference", (AGAINST,)))
    return references


def _logistic_on_all_columns(run: Run, use: str | None) -> list[Model]:
    """With sources, the equation and the advice need this model. It stands in the tables only while it is in use."""
    if EARLY_LOGISTIC not in run.profiles.members:
        return []
    label = "Logistic regression on all columns"
    return [Model(EARLY_LOGISTIC, label, "reference", (EARLY_LOGISTIC,), listed=use == EARLY_LOGISTIC)]


def _baseline(dataset: Dataset, members: list[Member]) -> str | None:
    """The first logistic regression that reads every column, whatever it is called."""
    every = set(dataset.features.columns)
    plain = (one for one in members if one.kind == CLINICAL_BASELINE and not one.source and not one.bootstrap)
    return next((one.name for one in plain if one.columns is None or set(one.columns) == every), None)

"""From the command line's options to a study that has been run, and the files asked for."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from joblib import cpu_count
from tqdm import tqdm

from fusion_core.analysis.models import Bands, Threshold
from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.rules import DEFAULT_RULES, RULES
from fusion_core.study.equation import check_equation
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned
from fusion_core.study.study import Study, check_recipe
from fusion_core.tables import Dataset
from fusion_core.training.members import DEFAULT_MEMBERS, KINDS, Member
from fusion_core.training.pools import POOLS
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation
from fusion_core.training.workers import IN_PROCESS, Progress, Workers
from fusion_lab.cli.outputs import check_outputs
from fusion_lab.cli.table_options import listed, pairs
from fusion_lab.work.cluster import cluster
from fusion_lab.work.processes import process_pool
from fusion_lab.work.timing import estimate

_WORTH_A_POOL = 6  # seconds of work; starting the processes costs about two


def _members(text: str) -> tuple[Member, ...]:
    """One base classifier with its settings, or a named pool."""
    kind, *settings = text.split(":")
    if text in POOLS:
        return POOLS[text].members
    if kind not in KINDS:
        raise unknown("base classifier", kind, [*KINDS, *POOLS])
    return (Member(kind, pairs(settings, "A base classifier's setting")),)


def _threshold(text: str | None) -> Threshold:
    if text is None or text == "youden":
        return Threshold(text or "own")
    mode, _, value = text.rpartition("=")
    try:
        number = float(value)
    except ValueError:
        raise FusionError(
            f'--threshold takes a risk such as 0.2, or youden, or sensitivity=0.9, not "{text}".'
        ) from None
    return Threshold(mode or "fixed", number)


def _bands(text: str | None) -> Bands | None:
    if text is None:
        return None
    parts = listed([text])
    learned = all("=" in part for part in parts)
    try:
        if learned:
            wanted = pairs(parts, "--bands")
            parts = [wanted.pop("sensitivity"), wanted.pop("specificity"), *wanted]
        low, high = map(float, parts)
    except (KeyError, ValueError):
        message = f'--bands takes two risks such as 0.1,0.5, or sensitivity=0.95,specificity=0.9, not "{text}".'
        raise FusionError(message) from None
    return Bands(low, high, learned)


def _keys(text: str | None, every: dict, default: tuple[str, ...]) -> list[str]:
    return (
        list(default)
        if text is None
        else list(every)
        if text.lower() == "all"
        else listed([text.lower().replace(":c=", ":C=")])
    )


def recipe_from(arguments: Namespace, dataset: Dataset | None = None) -> Recipe:
    """With a ``dataset`` that has sources, the base classifiers named are each source's."""
    if arguments.until is not None and arguments.validation != "temporal":
        raise FusionError("--until is the last period to train on, so it goes with --validation temporal.")
    installed = {key: kind for key, kind in KINDS.items() if kind.installed}
    recipe = Recipe(
        [member for text in _keys(arguments.members, installed, DEFAULT_MEMBERS) for member in _members(text)],
        _keys(arguments.rules, RULES, DEFAULT_RULES),
        arguments.headline,
        arguments.crisp,
        Validation(
            arguments.validation,
            arguments.folds,
            arguments.repeats,
            arguments.test_share,
            arguments.until,
            arguments.train_rows,
        ),
        Reduction(arguments.select, arguments.components),
        arguments.seed,
        _threshold(arguments.threshold),
        measure=arguments.verdict_measure,
        rivals=[rival for text in _keys(arguments.rivals, installed, ()) for rival in _members(text)],
        use=arguments.use,
        bands=_bands(arguments.bands),
    )
    if dataset is not None:
        rules, recipe = recipe.rules, recipe.for_dataset(dataset, as_given=arguments.members is not None)
        recipe = recipe if arguments.rules is None else replace(recipe, rules=rules)
    own = {name: tuple(listed([columns])) for name, columns in pairs(arguments.columns, "--columns").items()}
    for name in own.keys() - set(recipe.names):
        raise unknown("base classifier in the pool called", name, recipe.names)
    members = [replace(one, columns=own.get(one.name, one.columns), tune=arguments.tune) for one in recipe.members]
    rivals = [replace(rival, tune=arguments.tune) for rival in recipe.rivals]
    return replace(recipe, members=members, rivals=rivals, generate=arguments.generate)


def workers_from(arguments: Namespace, seconds: float = 0) -> closing[Workers]:
    if arguments.scheduler:
        return closing(cluster(arguments.scheduler))
    jobs = min(arguments.jobs or (cpu_count() if seconds > _WORTH_A_POOL else 1), 2 * cpu_count() + 2)
    return closing(process_pool(jobs) if jobs > 1 else IN_PROCESS)


@contextmanager
def progress_bar(label: str, wanted: bool = True) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal."""
    with tqdm(desc=label, unit="task", leave=False, disable=None if wanted else True, file=sys.stderr) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


@contextmanager
def trained_study(arguments: Namespace, dataset: Dataset) -> Iterator[tuple[Study, Workers]]:
    """Check everything that can be checked, then train. The workers stay up until the block ends."""
    check_outputs(arguments)
    planned = Planned(dataset, recipe_from(arguments, dataset))
    check_recipe(dataset, planned.recipe)
    if getattr(arguments, "calculator", None):
        check_equation(dataset.classes, planned.members)
    with workers_from(arguments, estimate(planned).seconds) as workers:
        with progress_bar(f"Training ({estimate(planned, workers.size).words})") as progress:
            study = Study(dataset, planned.recipe, planned.run(workers, progress))
        yield study, workers

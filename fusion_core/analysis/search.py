"""The search for the best combination, with the honest score that the whole act of choosing deserves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import comb

import numpy as np
import pandas as pd

from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.models import Model, Threshold
from fusion_core.analysis.results import Results
from fusion_core.analysis.subsets import Judge, Part, Trial, best_of, explore, growing_subsets, subsets_of
from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.diversity import DIVERSITY, subset_diversity
from fusion_core.fusion.examples import Examples
from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import RULES, find_rule
from fusion_core.fusion.supports import decide
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES, mean_of_defined
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress

MOST_CANDIDATES = 40_000
MOST_REFITTED = 1_100  # candidates of rules that must be refitted for each subset
MOST_CELLS = 4e9  # candidates × profile rows × classes, over all splits
MOST_GREEDY = 16  # members; a larger pool is searched along one sequence of growing subsets
MOST_DIVERSE_SUBSETS = 5000
MOST_DIVERSE_SIZE = 5
DIVERSE_SHOWN = 20
SEARCH_MEASURES = tuple(key for key, measure in MEASURES.items() if measure.searchable)


@dataclass(frozen=True)
class SearchSettings:
    """What to optimise, with which rules; and for the second strategy, the diversity measure and the subsets' size."""

    rules: tuple[str, ...]
    measure: str = "auc"
    diversity: str = "disagreement"
    size: int = 3
    crisp: bool = False
    # Rules that always give the labels of another, and so are not tried: each with the one that stands in for it.
    twins: tuple[tuple[str, str], ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if self.measure not in SEARCH_MEASURES:
            raise unknown("measure to search by called", self.measure, SEARCH_MEASURES)
        if self.diversity not in DIVERSITY:
            raise unknown("diversity measure", self.diversity, DIVERSITY)
        if not self.rules:
            raise FusionError("Choose at least one fusion rule to search over.")
        if not 2 <= self.size <= MOST_DIVERSE_SIZE:
            raise FusionError(f"The most diverse subset may have from 2 to {MOST_DIVERSE_SIZE} base classifiers.")
        distinct: dict[str, str] = {}
        kept = {key: distinct.setdefault(find_rule(key).same_labels_as or key, key) for key in self.rules}
        object.__setattr__(self, "twins", (*self.twins, *(pair for pair in kept.items() if pair[0] != pair[1])))
        object.__setattr__(self, "rules", tuple(distinct.values()))


@dataclass(frozen=True)
class Winner:
    """A strategy's choice. ``apparent`` is its own held-out score; ``honest`` is that of choosing in every split."""

    rule: str
    members: tuple[str, ...]
    description: str
    apparent: float
    honest: Estimate


@dataclass(frozen=True, eq=False)
class Search:
    """``ranking`` and ``diverse`` hold rule, members, size, value and diversity: by value, and by diversity."""

    settings: SearchSettings
    greedy: bool
    ranking: pd.DataFrame
    diverse: pd.DataFrame
    best: Winner
    most_diverse: Winner
    held_out: bool = True  # False under resubstitution, where no score is honest

    @property
    def candidates(self) -> int:
        return len(self.ranking)

    @property
    def text(self) -> str:
        name = MEASURES[self.settings.measure].label
        text = (
            f"The best of {self.candidates:,} candidates is {self.best.description}. Its apparent score ({name}), "
            f"{decimal(self.best.apparent)}, is optimistic. "
        )
        if not self.held_out:
            text += "It was tested on its own training rows, so there is no figure to report."
        else:
            again = "Choosing again on the training rows of every split"
            text += f"{again} gave {self.best.honest.text()}, which is the figure to report."
        return " ".join([text, *self.notes])

    @property
    def notes(self) -> list[str]:
        """What was not tried, and why."""
        twins = [
            f"{RULES[key].label} was not tried, as it always gives the same labels as {RULES[other].label}."
            for key, other in self.settings.twins
        ]
        return (
            ["There were too many subsets to try them all, so the search was greedy."] if self.greedy else []
        ) + twins

    @cached_property
    def by_subset(self) -> pd.DataFrame:
        """Each subset with its best rule."""
        return self.ranking.drop_duplicates("members")

    @cached_property
    def by_size(self) -> pd.DataFrame:
        """For each size: the best, median and worst subset, and the most diverse one."""
        table = self.by_subset.groupby("size")["value"].agg(best="max", median="median", worst="min")
        lower = DIVERSITY[self.settings.diversity].more_diverse == "lower"
        diverse = self.by_subset.dropna().sort_values(["diversity", "members"], ascending=lower).drop_duplicates("size")
        return table.join(diverse.set_index("size")["value"].rename("most_diverse"))


def _explored(judge: Judge, examples: Examples, greedy: bool) -> tuple[np.ndarray, np.ndarray]:
    members = examples.profiles.shape[1]
    if members <= MOST_GREEDY:
        return explore(judge, members, greedy)
    masks = growing_subsets(examples)
    return masks, judge(masks)


def _by_diversity(settings: SearchSettings, parts: Sequence[Examples]) -> np.ndarray:
    """The subsets of the wanted size, the most diverse first. Of too many, those grown from the most diverse pairs."""
    members = parts[0].profiles.shape[1]
    size, sign = min(settings.size, members), 1 if DIVERSITY[settings.diversity].more_diverse == "lower" else -1

    def in_order(masks: np.ndarray) -> np.ndarray:
        return masks[np.argsort(sign * diversity_of(settings.diversity, parts, masks), kind="stable")]

    if comb(members, size) <= MOST_DIVERSE_SUBSETS:
        return in_order(subsets_of(members, [size]))
    masks = in_order(subsets_of(members, [2]))
    for next_size in range(3, size + 1):
        grown = (masks[:DIVERSE_SHOWN, None] | np.eye(members, dtype=bool)).reshape(-1, members)
        masks = in_order(np.unique(grown[grown.sum(axis=1) == next_size], axis=0))
    return masks


def diversity_of(measure: str, parts: Sequence[Examples], masks: np.ndarray) -> np.ndarray:
    """Each subset's diversity, as the mean over these parts."""
    values = []
    for part in parts:
        heard = None if part.available is None and part.cohort.weights is None else part.heard
        correct = decide(part.profiles) == part.cohort.labels[:, None]
        values.append(subset_diversity(measure, correct, masks, heard))
    return mean_of_defined(np.array(values))


@dataclass(frozen=True, eq=False)
class _Choosing:
    """Both strategies, run on the inner profiles of one split."""

    inner: Examples
    inner_fold: np.ndarray
    settings: SearchSettings
    greedy: bool

    def run(self) -> list[tuple[np.ndarray, int]]:
        masks, values = _explored(self._judge, self.inner, self.greedy)
        subset, rule = best_of(values)
        diverse = _by_diversity(self.settings, [self.inner])[:1]
        return [(masks[subset], rule), (diverse[0], best_of(self._judge(diverse))[1])]

    def _judge(self, masks: np.ndarray) -> np.ndarray:
        settings = self.settings
        trials = (Trial(self._parts(key), key, masks, settings.measure, True, settings.crisp) for key in settings.rules)
        return np.column_stack([trial.run() for trial in trials])

    def _parts(self, key: str) -> list[Part]:
        if RULES[key].seen is None:
            return [Part(self.inner, self.inner)]
        return [Part(others, self.inner.rows(inside)) for others, inside in self.inner.crossed(self.inner_fold)]


def is_greedy(results: Results, settings: SearchSettings) -> bool:
    """Whether there are too many candidates, for this many rows, to try them all."""
    evaluation, subsets = results.evaluation, 2 ** len(results.members) - 1
    # Weights and silent members take the quick ways of scoring many subsets at once away.
    plain = evaluation.weights is None and evaluation.profiles.splits[0].available_inner is None
    refitted = sum(not (plain and isinstance(RULES[key].combine, Pooled)) for key in settings.rules)
    cells = len(evaluation.profiles.splits) * len(evaluation.cohort) * evaluation.classes
    candidates = subsets * len(settings.rules)
    return candidates > MOST_CANDIDATES or subsets * refitted > MOST_REFITTED or candidates * cells > MOST_CELLS


@dataclass(frozen=True, eq=False)
class HeldOutTrials:
    """The study's members alone: each split's ``inner`` profiles, and all the ``tested`` rows' end to end."""

    evaluation: Evaluation
    inner: list[Examples]
    tested: Examples

    @classmethod
    def of(cls, results: Results) -> "HeldOutTrials":
        evaluation, sources = results.evaluation, results.model(results.headline).sources
        splits, kept = evaluation.profiles.splits, evaluation.profiles.positions([one.key for one in results.members])

        def joined(parts: list[np.ndarray | None]) -> np.ndarray | None:
            return None if parts[0] is None else np.concatenate(parts)  # type: ignore[arg-type]

        tested = Examples(
            np.concatenate([split.held_out for split in splits]),
            evaluation.tested,
            joined([split.available_held_out for split in splits]),
            neighbours=joined([split.neighbours_held_out for split in splits]),
        )
        named = np.array(sources, dtype=object) if sources else None
        inner = [replace(examples.members(kept), sources=named) for examples in evaluation.inner]
        return cls(evaluation, inner, tested.members(kept))

    @cached_property
    def by_repeat(self) -> list[Examples]:
        return [self.tested.rows(repeat) for repeat in self.evaluation.repeats]

    def of_rules(self, rules: Sequence[str], masks: np.ndarray, measure: str, crisp: bool) -> list[Trial]:
        """A trial of these subsets for each repeat, and within that for each rule."""
        evaluation, repeats = self.evaluation, dict[int, list[Part]]()
        for split, examples, fold in zip(evaluation.profiles.splits, self.inner, evaluation.folds, strict=True):
            repeats.setdefault(split.layout.repeat, []).append(Part(examples, self.tested.rows(fold)))
        shares = evaluation.auc_shares() if evaluation.by_centre else None
        return [
            Trial(parts, key, masks, measure, evaluation.pooled, crisp, shares)
            for parts in repeats.values()
            for key in rules
        ]


def search(
    results: Results, settings: SearchSettings, workers: Workers = IN_PROCESS, progress: Progress = no_progress
) -> Search:
    """Try subsets of the study's members with each rule. No member is refitted, and labels are the rules' own."""
    if len(results.members) < 2:
        raise FusionError("A search needs two base classifiers or more. Add another, and run.")
    evaluation, greedy = results.evaluation, is_greedy(results, settings)
    names = np.array([member.key for member in results.members], dtype=object)
    splits, held, repeats = evaluation.profiles.splits, HeldOutTrials.of(results), len(evaluation.repeats)
    steps = len(names) if greedy and len(names) <= MOST_GREEDY else 1
    finished, total = 0, len(splits) + repeats * len(settings.rules) * (1 + steps)

    def run(tasks: Sequence[Trial] | Sequence[_Choosing]) -> list:
        nonlocal finished
        outputs = workers.map(type(tasks[0]).run, tasks, len(tasks), lambda done, _: progress(finished + done, total))
        finished += len(tasks)
        return outputs

    def judge(masks: np.ndarray) -> np.ndarray:
        trials = held.of_rules(settings.rules, masks, settings.measure, settings.crisp)
        return np.reshape(run(trials), (repeats, len(settings.rules), -1)).mean(axis=0).T

    folds = (split.layout.inner_fold for split in splits)
    choices = run([_Choosing(*pair, settings, greedy) for pair in zip(held.inner, folds, strict=True)])

    def listed(masks: np.ndarray, values: np.ndarray) -> pd.DataFrame:
        subsets = {"members": [tuple(names[mask]) for mask in masks], "size": masks.sum(axis=1)}
        table = pd.DataFrame(subsets | {"diversity": diversity_of(settings.diversity, held.by_repeat, masks)})
        table = table.loc[table.index.repeat(len(settings.rules))]
        table = table.assign(rule=np.tile(settings.rules, len(masks)), value=values.ravel().round(12))
        return table.sort_values("value", ascending=False, kind="stable")

    def winner(row: pd.Series, strategy: int) -> Winner:
        def fusion(rule: str, members: Sequence[str]) -> Model:
            return replace(results.model(results.headline).among(list(members)), rule=rule, crisp=settings.crisp)

        by_split = tuple(fusion(settings.rules[choice[strategy][1]], names[choice[strategy][0]]) for choice in choices)
        apparent, honest = (
            evaluation.estimates([MEASURES[settings.measure]], model, Threshold())[0]
            for model in (fusion(row["rule"], row["members"]), Model("", "", "fusion", (), by_split=by_split))
        )
        description = describe(results, row["rule"], row["members"])
        return Winner(
            row["rule"], row["members"], description, apparent.value, honest if held_out else Estimate(np.nan)
        )

    held_out = evaluation.inference.intervals
    ranking = listed(*_explored(judge, held.tested, greedy)).reset_index(drop=True)
    masks = _by_diversity(settings, held.by_repeat)[:DIVERSE_SHOWN]
    diverse = listed(masks, judge(masks)).drop_duplicates("members").sort_index()
    return Search(settings, greedy, ranking, diverse, winner(ranking.iloc[0], 0), winner(diverse.iloc[0], 1), held_out)


def describe(results: Results, rule: str, members: Sequence[str]) -> str:
    labels = [results.model(name).label for name in members]
    if len(labels) == 1:
        return f"{labels[0]} alone" + (f", through {RULES[rule].label}" if RULES[rule].learn else "")
    return f"{RULES[rule].label} of {joined_labels(labels)}"


def joined_labels(labels: Sequence[str]) -> str:
    """Members' labels with a plus between them, or with a semicolon where they hold one themselves."""
    return ("; " if any("+" in label for label in labels) else " + ").join(labels)

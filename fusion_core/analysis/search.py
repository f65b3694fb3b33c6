"""The search for the best combination, with the honest score that the whole act of choosing deserves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fusion_core.analysis.agreement import mean_of_defined
from fusion_core.analysis.models import Model, Threshold
from fusion_core.analysis.results import Results
from fusion_core.analysis.subsets import Part, Trial, best_of, explore, subsets_of
from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.diversity import DIVERSITY, subset_diversity
from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import RULES, find_rule
from fusion_core.fusion.supports import decide
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress

MOST_CANDIDATES = 40_000
MOST_REFITTED = 1_100  # candidates of rules that must be refitted for each subset
MOST_CELLS = 4e9  # candidates × profile rows × classes, over all splits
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
        for key in self.rules:
            distinct.setdefault(find_rule(key).same_labels_as or key, key)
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

    @property
    def candidates(self) -> int:
        return len(self.ranking)

    @property
    def text(self) -> str:
        name = MEASURES[self.settings.measure].label
        text = (
            f"The best of {self.candidates:,} candidates is {self.best.description}. Its apparent score ({name}), "
            f"{decimal(self.best.apparent)}, is optimistic. Choosing afresh on the training rows of every split gave "
            f"{self.best.honest.text()}, which is the figure to report."
        )
        return text + " There were too many subsets to try them all, so the search was greedy." * self.greedy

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

    @cached_property
    def diversity_text(self) -> str:
        """Whether more diverse subsets did better here."""
        measure, subsets = DIVERSITY[self.settings.diversity], self.by_subset[["diversity", "value"]].dropna()
        if len(subsets) < 4 or (subsets.nunique() < 2).any():
            return "There are too few different subsets to tell whether diversity predicts performance."
        link = subsets.corr(method="spearman").iloc[0, 1] * (1 if measure.more_diverse == "higher" else -1)
        trend = (
            "did about as well as the others"
            if abs(link) < 0.2
            else f"tended to do {'better' if link > 0 else 'worse'}"
        )
        evidence = f"rank correlation {decimal(link, 2, '+')} over {len(subsets):,} subsets"
        return f"Here more diverse subsets {trend} ({evidence})."


def _by_diversity(settings: SearchSettings, correct: Sequence[np.ndarray]) -> np.ndarray:
    """The subsets of the wanted size, the most diverse first."""
    members = correct[0].shape[1]
    masks = subsets_of(members, [min(settings.size, members)])
    values = _diversity(settings, correct, masks)
    return masks[
        np.argsort(values if DIVERSITY[settings.diversity].more_diverse == "lower" else -values, kind="stable")
    ]


def _diversity(settings: SearchSettings, correct: Sequence[np.ndarray], masks: np.ndarray) -> np.ndarray:
    return mean_of_defined(np.array([subset_diversity(settings.diversity, part, masks) for part in correct]))


@dataclass(frozen=True, eq=False)
class _Choosing:
    """Both strategies, run on the inner profiles of one split."""

    inner: np.ndarray
    labels: np.ndarray
    inner_fold: np.ndarray
    settings: SearchSettings
    greedy: bool

    def run(self) -> list[tuple[np.ndarray, int]]:
        masks, values = explore(self._judge, self.inner.shape[1], self.greedy)
        subset, rule = best_of(values)
        diverse = _by_diversity(self.settings, [decide(self.inner) == self.labels[:, None]])[:1]
        return [(masks[subset], rule), (diverse[0], best_of(self._judge(diverse))[1])]

    def _judge(self, masks: np.ndarray) -> np.ndarray:
        settings = self.settings
        trials = (Trial(self._parts(key), key, masks, settings.measure, True, settings.crisp) for key in settings.rules)
        return np.column_stack([trial.run() for trial in trials])

    def _parts(self, key: str) -> list[Part]:
        inner, labels = self.inner, self.labels
        if RULES[key].seen is None:
            return [Part(inner, labels, inner, labels)]
        folds = (self.inner_fold == fold for fold in np.unique(self.inner_fold))
        return [Part(inner[~inside], labels[~inside], inner[inside], labels[inside]) for inside in folds]


def is_greedy(results: Results, settings: SearchSettings) -> bool:
    """Whether there are too many candidates, for this many rows, to try them all."""
    evaluation, subsets = results.evaluation, 2 ** len(results.members) - 1
    refitted = sum(not isinstance(RULES[key].combine, Pooled) for key in settings.rules)
    cells = len(evaluation.profiles.splits) * len(evaluation.labels) * evaluation.classes
    candidates = subsets * len(settings.rules)
    return candidates > MOST_CANDIDATES or subsets * refitted > MOST_REFITTED or candidates * cells > MOST_CELLS


def search(
    results: Results, settings: SearchSettings, workers: Workers = IN_PROCESS, progress: Progress = no_progress
) -> Search:
    """Try subsets of the study's members with each rule. No member is refitted, and labels are the rules' own."""
    if len(results.members) < 2:
        raise FusionError("A search needs two base classifiers or more. Add another, and run.")
    evaluation, greedy = results.evaluation, is_greedy(results, settings)
    names = np.array([member.key for member in results.members], dtype=object)
    splits, labels = evaluation.profiles.subset(names.tolist()).splits, evaluation.labels
    repeats: dict[int, list[Part]] = {}
    for split in splits:
        layout = split.layout
        repeats.setdefault(layout.repeat, []).append(
            Part(split.inner, labels[layout.train], split.held_out, labels[layout.test])
        )
    trial_count = len(repeats) * len(settings.rules)
    finished, total = 0, len(splits) + trial_count * (1 + (len(names) if greedy else 1))

    def run(tasks: Sequence[Trial] | Sequence[_Choosing]) -> list:
        nonlocal finished
        outputs = workers.map(type(tasks[0]).run, tasks, len(tasks), lambda done, _: progress(finished + done, total))
        finished += len(tasks)
        return outputs

    def judge(masks: np.ndarray) -> np.ndarray:
        trials = [
            Trial(parts, key, masks, settings.measure, evaluation.pooled, settings.crisp)
            for parts in repeats.values()
            for key in settings.rules
        ]
        return np.reshape(run(trials), (len(repeats), len(settings.rules), -1)).mean(axis=0).T

    choices = run([_Choosing(s.inner, labels[s.layout.train], s.layout.inner_fold, settings, greedy) for s in splits])
    right = np.concatenate([decide(split.held_out) for split in splits]) == evaluation.truth[:, None]
    correct = [right[repeat] for repeat in evaluation.repeats]

    def listed(masks: np.ndarray, values: np.ndarray) -> pd.DataFrame:
        subsets = {"members": [tuple(names[mask]) for mask in masks], "size": masks.sum(axis=1)}
        table = pd.DataFrame(subsets | {"diversity": _diversity(settings, correct, masks)})
        table = table.loc[table.index.repeat(len(settings.rules))]
        table = table.assign(rule=np.tile(settings.rules, len(masks)), value=values.ravel().round(12))
        return table.sort_values("value", ascending=False, kind="stable")

    def winner(row: pd.Series, strategy: int) -> Winner:
        def fusion(rule: str, members: Sequence[str]) -> Model:
            return Model("", "", "fusion", tuple(members), rule, settings.crisp)

        by_split = tuple(fusion(settings.rules[choice[strategy][1]], names[choice[strategy][0]]) for choice in choices)
        apparent, honest = (
            evaluation.estimates([MEASURES[settings.measure]], model, Threshold())[0]
            for model in (fusion(row["rule"], row["members"]), Model("", "", "fusion", (), by_split=by_split))
        )
        return Winner(
            row["rule"], row["members"], describe(results, row["rule"], row["members"]), apparent.value, honest
        )

    ranking = listed(*explore(judge, len(names), greedy)).reset_index(drop=True)
    masks = _by_diversity(settings, correct)[:DIVERSE_SHOWN]
    diverse = listed(masks, judge(masks)).drop_duplicates("members").sort_index()
    return Search(settings, greedy, ranking, diverse, winner(ranking.iloc[0], 0), winner(diverse.iloc[0], 1))


def describe(results: Results, rule: str, members: Sequence[str]) -> str:
    return f"{RULES[rule].label} of {' + '.join(results.model(name).label for name in members)}"

"""What the Search page tries at first, and one search for all who look at the same results."""

import threading
from dataclasses import dataclass, field, replace

from fusion_core.analysis.results import Results
from fusion_core.analysis.search import SEARCH_MEASURES, Search, SearchSettings, is_greedy, search
from fusion_core.fusion.rule import Pooled
from fusion_core.fusion.rules import RULES
from fusion_core.training.workers import Progress, Workers

_QUICK_RULES = SearchSettings(("majority", "average", "product", "dt_euclidean"))
_MOST_REFITS = 3200  # subsets × splits: seven classifiers in 25 splits, which take seconds
_AT_ONCE = 3e7  # a search of so many candidates × tested rows takes a second or two, and needs no button


def usual_settings(results: Results) -> SearchSettings:
    """Four quick rules and the verdict's, unless learning that for every subset would take minutes."""
    distinct = SearchSettings((results.headline, *_QUICK_RULES.rules)).rules
    # Of equal scores the first rule's wins, and that should be a plain one.
    settings = SearchSettings(tuple(key for key in (*_QUICK_RULES.rules, results.headline) if key in distinct))
    refits = 2 ** len(results.members) * len(results.evaluation.profiles.splits)
    cheap = isinstance(RULES[results.headline].combine, Pooled) or refits <= _MOST_REFITS
    fits = is_greedy(results, _QUICK_RULES) or (cheap and not is_greedy(results, settings))
    measure = results.measure if results.measure in SEARCH_MEASURES else settings.measure
    return replace(settings if fits else _QUICK_RULES, measure=measure)


def is_quick(results: Results, settings: SearchSettings) -> bool:
    """Whether the search may start unasked. A rule that is learned for each subset counts as five."""
    learned = [not isinstance(RULES[key].combine, Pooled) for key in settings.rules]
    subsets, evaluation = 2 ** len(results.members), results.evaluation
    few = subsets * (len(learned) + 4 * sum(learned)) * len(evaluation.rows) <= _AT_ONCE
    return (
        few
        and subsets * sum(learned) * len(evaluation.profiles.splits) <= _MOST_REFITS
        and not is_greedy(results, settings)
    )


@dataclass(eq=False)
class SharedSearch:
    """A search of a sample that runs once for all visitors. If its visitor cancels, the next takes over."""

    results: Results
    settings: SearchSettings
    found: Search | None = None
    done: tuple[int, int] = (0, 1)
    turn: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, workers: Workers, progress: Progress) -> Search:
        def report(done: int, total: int) -> None:
            self.done = done, total
            progress(done, total)

        while not self.turn.acquire(timeout=0.2):
            progress(*self.done)
        try:
            self.found = self.found or search(self.results, self.settings, workers, report)
            return self.found
        finally:
            self.turn.release()

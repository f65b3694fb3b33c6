"""Many runs at once: each of some tables by each of some validation schemes. Nothing here calls Streamlit."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fusion_core.findings import FusionError
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Planned
from fusion_core.study.study import Study
from fusion_core.training.workers import Progress, Workers
from fusion_lab.ui.server.jobs import CancelledError, unexpected
from fusion_lab.ui.state import runs, sample_cache
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.training import FitCache, fitted_to, for_any_table, train
from fusion_lab.ui.state.work import Work
from fusion_lab.work.timing import Duration, estimate


def _wanted(
    work: Work, sources: Sequence[OpenedTable], schemes: Sequence[str | int]
) -> Iterator[tuple[OpenedTable, Recipe]]:
    general = for_any_table(work.recipe, work.whole)
    for source in sources:
        recipe = work.recipe if source is work.source and not work.fuses_scores else fitted_to(general, source.whole)
        for scheme in schemes:
            if isinstance(scheme, int):
                how = replace(recipe.validation, scheme="holdout", until=None, train_rows=scheme)
            else:
                how = replace(recipe.validation, scheme=scheme, until=None, train_rows=None)
            yield source, replace(recipe, validation=how)


class Batch:
    """Runs with the work's classifiers and rules, made one after another. A number among the schemes is a hold-out
    that trains on so many rows.

    ``finished`` fills as they end, so that cancelling keeps those that are done.
    """

    def __init__(
        self, work: Work, sources: Sequence[OpenedTable], schemes: Sequence[str | int], fits: FitCache
    ) -> None:
        if not sources or not schemes:
            raise FusionError("Tick at least one table and one validation scheme.")
        if len(sources) * len(schemes) > runs.MOST_RUNS:
            raise FusionError(f"At most {runs.MOST_RUNS} runs are kept. Tick fewer tables or schemes.")
        self._wanted, self._fits = list(_wanted(work, sources, schemes)), fits
        self.total, self.made = len(self._wanted), 0
        self.finished: deque[tuple[OpenedTable, Study]] = deque()
        self._failed: list[tuple[str, str, str]] = []

    @property
    def failures(self) -> list[str]:
        """Why runs were not made: one sentence for each table and cause, whatever the number of its schemes."""
        schemes: dict[tuple[str, str], list[str]] = {}
        for title, scheme, cause in self._failed:
            schemes.setdefault((title, cause), []).append(scheme)
        return [
            f"{title}, by {ways[0] if len(ways) == 1 else f'{len(ways)} schemes'}, was not run. {cause}"
            for (title, cause), ways in schemes.items()
        ]

    def duration(self, workers: int) -> Duration:
        parts = []
        for source, recipe in self._wanted:
            fits = sample_cache.SAMPLE_FITS if sample_cache.is_public(source, source.whole) else self._fits
            with suppress(FusionError):  # such a run takes no time, and says why when its turn comes
                parts.append(estimate(Planned(source.whole, recipe, fits), workers))
        return Duration(sum(one.seconds for one in parts), any(one.open_ended for one in parts))

    def __call__(self, workers: Workers, progress: Progress) -> bool:
        def report(before: int, done: int, total: int) -> None:
            progress(1000 * before + 1000 * done // max(total, 1), 1000 * self.total)

        room = runs.MOST_RUN_BYTES
        for before, (source, recipe) in enumerate(self._wanted):
            report(before, 0, 1)
            run = source.title, recipe.validation.describe()
            if room <= 0:
                self._failed.append((*run, f"The runs before it fill all {runs.MOST_RUN_BYTES // 2**20} MB."))
                continue
            try:
                study = self._train(source, recipe, workers, partial(report, before))
            except CancelledError:
                raise
            except FusionError as error:
                if any(remedy.action == "scheduler" for remedy in error.remedies):
                    raise
                self._failed.append((*run, str(error)))
            except Exception as error:
                self._failed.append((*run, str(unexpected("Training", error))))
            else:
                self.finished.append((source, study))
                self.made, room = self.made + 1, room - runs.study_bytes(study)
        return True

    def _train(self, source: OpenedTable, recipe: Recipe, workers: Workers, progress: Progress) -> Study:
        if sample_cache.is_public(source, source.whole):
            return sample_cache.train_sample(source.whole, recipe, workers, progress)
        return train(source.whole, recipe, self._fits, None, workers, progress)

"""The runs that a visitor has finished or opened, within limits on their number and size."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.study import Study
from fusion_lab.text.ranks import SAVED_NAME
from fusion_lab.ui.state.opened import OpenedTable

MOST_RUNS, MOST_RUN_BYTES, LONGEST_NAME = 40, 512 * 2**20, 120


@dataclass(frozen=True)
class KeptRun:
    """A run is known by its ``number`` alone, so that no other run of the same training can take its place.

    ``title`` is the visitor's name for it, if they gave one, and ``compared`` whether the table of ranks has it.
    ``origin`` says what made it: a saved file's digest, or a training. It is None once the visitor has changed the run.
    ``saved`` says whether a file holds it as it now is. ``views`` and ``entries`` are those of its ``Work``.
    """

    number: int
    source: OpenedTable
    study: Study
    origin: object = None
    title: str = ""
    compared: bool = False
    saved: bool = False
    views: Mapping[str, Any] = field(default_factory=dict)
    entries: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Runs:
    """A visitor's finished runs, oldest first. Past a limit the oldest are removed, and ``dropped`` names them.

    ``tables`` are the visitor's uploads that a batch can run, each as it was last set up.
    """

    kept: tuple[KeptRun, ...] = ()
    tables: tuple[OpenedTable, ...] = ()
    dropped: tuple[str, ...] = ()
    last_number: int = 0

    def __iter__(self) -> Iterator[KeptRun]:
        return iter(self.kept)

    def __len__(self) -> int:
        return len(self.kept)

    def get(self, number: int | None) -> KeptRun | None:
        return next((run for run in self if run.number == number), None)

    def made_by(self, origin: object) -> KeptRun | None:
        """The run that this file or training gave, if it is still as it was made."""
        return next((run for run in self if run.origin == origin), None)

    @cached_property
    def names(self) -> dict[int, str]:
        """Each run's name by its number. No two are alike."""
        names, taken = {}, {run.title for run in self}
        first_of_name: dict[str, KeptRun] = {}
        for run in self:
            name = run.study.name
            first = first_of_name.setdefault(name, run)
            if name in taken:
                outcome = "" if _outcome_of(run) == _outcome_of(first) else f": {_outcome_of(run)}"
                name = f"{name} (run {run.number}{outcome})"
            names[run.number] = run.title or name
            taken.add(names[run.number])
        return names

    def name_of(self, study: Study) -> str:
        return next((self.names[run.number] for run in self if run.study is study), None) or study.name

    def adding(self, source: OpenedTable, study: Study, origin: object, in_use: int | None = None) -> "Runs":
        """With one more run, unless ``made_by`` finds it. Neither it nor the run ``in_use`` makes room for others."""
        if self.made_by(origin):
            return self
        number = self.last_number + 1
        added = KeptRun(number, source, study, origin, views=study.views)
        runs = replace(self, kept=(*self.kept, added), last_number=number)
        for oldest in self:
            if len(runs) <= MOST_RUNS and runs.nbytes <= MOST_RUN_BYTES:
                break
            if oldest.number != in_use:
                runs = replace(runs.without(oldest.number), dropped=(*runs.dropped, self.names[oldest.number]))
        return runs

    def changing(self, number: int, **changes: Any) -> "Runs":
        """With these fields of one run replaced."""
        return replace(self, kept=tuple(replace(run, **changes) if run.number == number else run for run in self))

    def renaming(self, number: int, title: str) -> "Runs":
        """Give a run a title. An empty one restores its automatic name."""
        title = " ".join(title.split())
        if len(title) > LONGEST_NAME:
            raise FusionError(f"A run's name may have {LONGEST_NAME} characters at most.")
        if any(name == title for other, name in self.names.items() if other != number):
            raise FusionError(f'Another run is called "{title}". Choose another name.')
        run = self.get(number)
        return self if run is None or run.title == title else self.changing(number, title=title, saved=False)

    def without(self, number: int) -> "Runs":
        return replace(self, kept=tuple(run for run in self if run.number != number))

    def views_to_save(self, study: Study, views: Mapping[str, Any]) -> dict[str, Any]:
        """What a saved study keeps of the pages, with the visitor's name for the run if they gave one."""
        kept = {key: value for key, value in views.items() if key != SAVED_NAME}
        title = next((run.title for run in self if run.study is study), "")
        return kept | {SAVED_NAME: title} if title else kept

    def with_table(self, source: OpenedTable) -> "Runs":
        """With one more table that a batch can run, or with one that it has set up anew."""
        others = tuple(table for table in self.tables if table.identity != source.identity)
        if source.nbytes + sum(table.nbytes for table in others) > MOST_RUN_BYTES // 2:
            raise FusionError("There is no room for another table. Remove some from the list, or run them in turns.")
        return replace(self, tables=(*others, source))

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the runs take, with each table counted once."""
        tables = {id(source.table): source.nbytes for source in (*(run.source for run in self), *self.tables)}
        return sum(tables.values()) + sum(study_bytes(run.study) for run in self)


def _outcome_of(run: KeptRun) -> str:
    dataset = run.study.dataset
    return f"{dataset.target} in {len(dataset.classes)} classes"


def study_bytes(study: Study) -> int:
    """Three times its supports, since its results take twice as much again."""
    return 3 * sum(split.held_out.nbytes + split.inner.nbytes for split in study.training.profiles.splits)

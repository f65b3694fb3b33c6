"""A visitor's finished runs, within a limit. Nothing here calls Streamlit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import ref

from fusion_core.findings import FusionError
from fusion_core.study.study import Study
from fusion_lab.text.ranks import SAVED_NAME, saved_name
from fusion_lab.ui.state.opened import OpenedTable

MOST_RUNS, MOST_RUN_BYTES, LONGEST_NAME = 40, 512 * 2**20, 120


@dataclass(eq=False)
class KeptRun:
    """``title`` is the visitor's name for it, if they gave one, and ``compared`` whether the table of ranks has it."""

    number: int
    source: OpenedTable
    study: Study
    name: str = ""
    title: str = ""
    compared: bool = False
    views: dict[str, Any] = field(default_factory=dict)


def _identity(study: Study) -> tuple:
    """What tells one run from another: its table and training, but not its rules or threshold."""
    recipe = study.recipe
    how = recipe.members, study.training.validation, recipe.reduction, recipe.seed
    return study.dataset.table.name, study.dataset.fingerprint, how


class Runs:
    """A visitor's finished runs, oldest first. Past a limit the oldest are removed, and ``dropped`` names them.

    ``tables`` are uploads that were added to be run, ``ticked`` is what the next batch has, and ``measure`` ranks.
    """

    def __init__(self) -> None:
        self._runs: list[KeptRun] = []
        self._numbers = count(1)
        self._unkept: tuple[Callable[[], Study | None], str] = lambda: None, ""  # every download asks for the name
        self.tables: list[OpenedTable] = []
        self.dropped: list[str] = []
        self.measure = "auc"
        self.ticked: dict[str, list[str]] = {}

    def __iter__(self) -> Iterator[KeptRun]:
        return iter(list(self._runs))

    def __len__(self) -> int:
        return len(self._runs)

    def find(self, study: Study | None) -> KeptRun | None:
        if run := next((run for run in self if run.study is study), None):
            return run
        identity = study and _identity(study)
        return next((run for run in self if _identity(run.study) == identity), None)

    def keep(self, source: OpenedTable, study: Study, in_use: Study | None = None) -> KeptRun:
        """Add a run, or bring the same run up to date. Neither it nor the one ``in_use`` makes room for others."""
        if run := self.find(study):
            run.source, run.study = source, study
        else:
            self._runs.append(run := KeptRun(next(self._numbers), source, study, views=dict(study.views)))
        self._name_apart()
        for oldest in self:
            if len(self) <= MOST_RUNS and self.nbytes <= MOST_RUN_BYTES:
                break
            if oldest not in (run, self.find(in_use)):
                self.dropped.append(oldest.name)
                self.remove(oldest)
        return run

    def update(self, study: Study) -> None:
        if (run := self.find(study)) and run.study is not study:
            run.study = study
            self._name_apart()

    def rename(self, run: KeptRun, title: str) -> None:
        """Give a run a title. An empty one restores its automatic name."""
        title = " ".join(title.split())
        if len(title) > LONGEST_NAME:
            raise FusionError(f"A run's name may have {LONGEST_NAME} characters at most.")
        if any(other.name == title for other in self if other is not run):
            raise FusionError(f'Another run is called "{title}". Choose another name.')
        run.title = title
        self._name_apart()

    def views_to_save(self, study: Study, views: Mapping[str, Any]) -> dict[str, Any]:
        """What a saved study keeps of the pages, with the visitor's name for the run if they gave one."""
        kept = {key: value for key, value in views.items() if key != SAVED_NAME}
        return kept | ({SAVED_NAME: run.title} if (run := self.find(study)) and run.title else {})

    def recall_title(self, run: KeptRun) -> None:
        """Give an unnamed run the name that it was saved under, with its number if another run has that name."""
        if (title := saved_name(run.study)) and not run.title:
            taken = any(other.name == title for other in self if other is not run)
            with suppress(FusionError):
                self.rename(run, f"{title} (run {run.number})" if taken else title)

    def remove(self, run: KeptRun) -> None:
        self._runs = [other for other in self if other is not run]

    def name_of(self, study: Study) -> str:
        if run := self.find(study):
            return run.name
        if self._unkept[0]() is not study:
            self._unkept = ref(study), study.name
        return self._unkept[1]

    def _name_apart(self) -> None:
        taken = {run.title for run in self}
        for run in self:
            name = run.study.name
            run.name = run.title or (f"{name} (run {run.number})" if name in taken else name)
            taken.add(run.name)

    def add_table(self, source: OpenedTable) -> None:
        others = [table for table in self.tables if table.title != source.title]
        if source.nbytes + sum(table.nbytes for table in others) > MOST_RUN_BYTES // 2:
            raise FusionError("There is no room for another table. Remove some from the list, or run them in turns.")
        self.tables = [*others, source]

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the runs take, with each table counted once."""
        tables = {id(source.table): source.nbytes for source in (*(run.source for run in self), *self.tables)}
        return sum(tables.values()) + sum(study_bytes(run.study) for run in self)


def study_bytes(study: Study) -> int:
    """Three times its supports, since its results take twice as much again."""
    return 3 * sum(split.held_out.nbytes + split.inner.nbytes for split in study.training.profiles.splits)

"""The parts of the Data page that say what a table holds, and that change how it is read and its classes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import streamlit as st

from fusion_core.findings import Finding, FusionError
from fusion_core.tables import Dataset, characteristics, outcome_candidates, outcome_classes
from fusion_core.tables.wording import counted, listed, quoted
from fusion_lab.text.follow_up import median_follow_up
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.remedies import READING
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.views.naming_sources import joined_files
from fusion_lab.ui.views.reading import ANOTHER_WAY, reading_overrides
from fusion_lab.ui.widgets.actions import show_message
from fusion_lab.ui.widgets.controls import bound, button, entered, row
from fusion_lab.ui.widgets.display import folded
from fusion_lab.ui.widgets.display import table as show_table
from fusion_lab.ui.widgets.text import say

_NAMES_SHOWN = 90  # letters


def in_use(source: OpenedTable, dataset: Dataset, warnings: int) -> str:
    """The page's answer: which table, what is predicted from what, and whether anything needs a look."""
    rows, count = counted(len(dataset.labels), "row"), dataset.features.shape[1]
    if len(dataset.labels) < dataset.rows_read:
        rows = f"{len(dataset.labels):,} of its {counted(dataset.rows_read, 'row')}"
    if dataset.groups is not None and (patients := int(dataset.groups.max()) + 1) < len(dataset.groups):
        rows += f" from {counted(patients, 'patient')}"
    names = list(dataset.sources)
    shown = [name[:40] for at, name in enumerate(names[:6]) if len("".join(names[: at + 1])) < _NAMES_SHOWN or not at]
    inputs = counted(count, "column") + (f" in {len(names)} sources" if dataset.sources else "")
    inputs += f": {listed(shown, len(names))}" if names else ""
    outcome = dataset.words.predicted
    questions = dataset.questions
    answered = (questions.outcome.sure and questions.positive.sure, questions.patient.sure, questions.competing.sure)
    doubts = sum(column.in_doubt for column in dataset.review.columns)
    wanted = (("answer", answered.count(False) + doubts, "question"), ("read", warnings, "warning"))
    asks = [f"{verb} {counted(number, noun)}" for verb, number, noun in wanted if number]
    closing = f"Before you run, {' and '.join(asks)} below." if asks else ""
    more = f" and {counted(len(source.joined), 'more table')}" if source.joined else ""
    beat = (
        ""
        if dataset.against is None
        else f"; the score to beat is {quoted(dataset.label_of(str(dataset.against.name)))}"
    )
    return f"In use: {source.title}{more}, {rows}, to predict {outcome} from {inputs}{beat}. {closing}".strip()


def needs_the_file(source: OpenedTable, findings: Iterable[Finding]) -> str:
    """Why a saved study's findings lack the buttons that would read its file again. It is empty if none does."""
    rereads = any(remedy.action in READING for finding in findings for remedy in finding.remedies)
    if source.data is not None or source.sample or not rereads:
        return ""
    return f"A saved study holds its table as it was read. To read any value another way, open {source.name} itself."


def read_again(source: OpenedTable, key: str, refused: bool = False) -> None:
    """Controls that read an upload again."""
    if (data := source.data) is not None:
        columns = [] if source.table is None else list(source.table.frame.columns)
        read = partial(workspace().read_again, refused=refused)
        reading_overrides(data, source.options, key, read, columns)


def refused_upload(source: OpenedTable) -> None:
    """Why an upload is not in use, and what might mend that."""
    space = workspace()
    joining = source.first is space.source.first and bool(source.joined)
    lead = "The tables were not joined." if joining else f"{source.title} is not in use."
    show_message(f"{lead} {source.error}", "serious", source.remedies, refused=True)
    if source.joined:
        joined_files(source, "retry_join")
    if (table := source.table) is not None:

        def use(target: str | None) -> None:
            chosen = replace(source.choices, target=target, positive=None, merge={}, leave_out=())
            workspace().choose(replace(chosen, **choices.NO_FOLLOW_UP), refused=True)

        fitting = space.memo("retry_outcomes", table, lambda: outcome_candidates(table))
        names = list(dict.fromkeys([*fitting, *table.frame.columns]))
        look = {"options": names, "index": None, "placeholder": "Choose a column", "width": 360}
        bound(st.selectbox, "What is the outcome?", "retry_target", source.choices.target, use, **look)
        st.dataframe(table.frame.iloc[:4, :50], placeholder="missing")
    if not joining:
        with st.expander(ANOTHER_WAY, expanded=table is None):
            read_again(source, "retry", refused=True)
    with row("center"):
        button("Dismiss", "dismiss", workspace().dismiss_refused)
        say(f"Nothing was lost: {space.source.title} is still in use.", "caption")


def table_one(dataset: Dataset) -> None:
    """The features by outcome, as a paper's first table has them."""
    show_table(workspace().memo("table_one", dataset, lambda: characteristics(dataset)), "table_1")
    if dataset.follow_up is not None:
        say(median_follow_up(dataset), "caption")


def class_fold(dataset: Dataset) -> None:
    """Merge classes, or leave some out. Of two, either would leave only one."""
    names = list(outcome_classes(dataset.table, dataset.target))
    if len(names) > 2 and (fold := folded("Merge or leave out classes", "classes_fold")).open:
        with fold:
            _class_controls(dataset, names)


def _class_controls(dataset: Dataset, names: list[str]) -> None:
    chosen, entries = dataset.choices, workspace().entries

    def leave_out(left: list[str]) -> None:
        merge = {name: into for name, into in chosen.merge.items() if not {name, into} & set(left)}
        positive, events = None if chosen.positive in left else chosen.positive, set(chosen.events) - set(left)
        choices.about_outcome(leave_out=tuple(left), merge=merge, positive=positive, events=tuple(sorted(events)))

    def merge() -> None:
        merged, into = st.session_state["merge_these"], st.session_state["merge_into"]
        if not set(merged) - {into}:
            raise FusionError("Choose the classes to merge, and another class for them to join.")
        earlier = {name: into if old in merged else old for name, old in chosen.merge.items()}
        choices.about_outcome(merge=earlier | {name: into for name in merged if name != into}, positive=None)
        workspace().set_entries({"merge_these": None})

    left = [name for name in chosen.leave_out if name in names]
    bound(st.multiselect, "Leave out the rows of", "leave_out", left, leave_out, options=names, select_all=False)
    if dataset.follow_up is not None:
        say("With follow-up, choose above which values are events, and which compete.", "caption")
        return
    with row():
        classes = list(dataset.classes)
        these = [name for name in entries.get("merge_these", ()) if name in classes]
        into = entries["merge_into"] if entries.get("merge_into") in classes else classes[0]
        entered(st.multiselect, "Count these classes", "merge_these", these, options=classes)
        entered(st.selectbox, "as", "merge_into", into, options=classes)
        button("Merge", "merge", merge)
        if chosen.merge:
            button("Undo merging", "unmerge", lambda: choices.about_outcome(merge={}, positive=None))
    say("; ".join(f"{quoted(name)} counts as {quoted(into)}" for name, into in chosen.merge.items()), "caption")

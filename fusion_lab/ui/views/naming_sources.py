"""Sources on the Data page: naming them by prefix, pattern, range or list, and adding files or sheets as more."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from fusion_core.findings import Finding, FusionError
from fusion_core.tables import Dataset, ReadOptions, matching_columns, propose_sources, sheet_names, source_presence
from fusion_core.tables.wording import counted, listed, named, quoted
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.opened import Joined, OpenedTable
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.widgets.actions import show_findings
from fusion_lab.ui.widgets.controls import bound, button, row, switch, uploader
from fusion_lab.ui.widgets.text import note, say, wrapped_table

Sources = Mapping[str, tuple[str, ...]]
_WAYS = {"pattern": "Pattern", "range": "Range", "list": "List"}
_ENDS = ("First", "Last")
_DRAFT = "source_draft"


def sources_offer(dataset: Dataset) -> None:
    """A button that groups the columns into sources, if their names begin with the sources' names."""
    proposed = {} if dataset.sources else workspace().memo("prefixes", dataset, lambda: propose_sources(dataset))
    if proposed:
        with st.container(gap="xsmall"):
            say(f"The columns' names begin with {named(proposed)}. If these are sources, each can have its own say.")
            button("Fuse them as sources", "use_sources", partial(_set, proposed), icon=":material/merge:")


def source_controls(dataset: Dataset) -> None:
    say(
        "A source is a set of columns from one place, such as the clinic, the laboratory or a scan. Each gets its own "
        "classifiers, and a patient who lacks one stays in the study.",
        "caption",
    )
    if dataset.sources:
        _sources_in_use(dataset)
    left, right = st.columns([3, 2], gap="large")
    with left:
        say("Name a source", "strong")
        _new_source(dataset)
    with right:
        say("Or add files, joined on the patient column", "strong")
        _more_files(workspace().source)


def _set(sources: Sources) -> None:
    choices.choose(sources=dict(sources))


def _sources_in_use(dataset: Dataset) -> None:
    present: pd.Series = workspace().memo("presence", dataset, lambda: source_presence(dataset).sum())
    rows = [
        (name, f"{present[name]:,}", f"{len(columns):,}", listed(columns[:3], len(columns)))
        for name, columns in dataset.sources.items()
    ]
    wrapped_table(["Source", f"Rows of {len(dataset.labels):,}", "Features", "Which"], rows)


def _named(dataset: Dataset) -> Sources:
    """What the user named, or else the files."""
    return dataset.choices.sources or dataset.table.sources


def _keep_in_draft(key: str, value: object) -> None:
    space = workspace()
    space.set_entries({_DRAFT: {**space.entries.get(_DRAFT, {}), key: value}})


def _new_source(dataset: Dataset) -> None:
    draft = workspace().entries.get(_DRAFT, {})
    names = list(dataset.table.frame.columns)

    def field(widget: Any, label: str, key: str, empty: Any, **more: Any) -> Any:
        value = draft.get(key, empty)
        if "options" in more:  # another reading may have renamed the columns
            value = [one for one in value if one in names] if empty == [] else value if value in names else empty
        return bound(widget, label, f"source_{key}", value, partial(_keep_in_draft, key), **more)

    with row():
        name = field(st.text_input, "Name", "name", "", placeholder="such as: genes", max_chars=40)
        way = switch("Columns by", "source_way", _WAYS)
    with row():
        if way == "pattern":
            typed = field(st.text_input, "Names like (* is any text)", "pattern", "", placeholder="ECG*, *_ct")
            wanted = [part.strip() for part in typed.split(",") if part.strip()]
        elif way == "range":
            ends = [field(st.selectbox, f"{end} column", end, None, options=names, index=None) for end in _ENDS]
            wanted = _range(names, *ends) if all(ends) else []
        else:
            wanted = field(st.multiselect, "Columns", "columns", [], options=names)
    try:
        matched = matching_columns(names, wanted)
        say(f"{counted(len(matched), 'column')}: {named(matched)}." if matched else "", "caption")
    except FusionError as error:
        note(str(error), "warning")
        return

    def add() -> None:
        # What was typed last may arrive with this very press.
        title, pattern = (st.session_state.get(f"source_{key}", "").strip() for key in ("name", "pattern"))
        items = [part.strip() for part in pattern.split(",") if part.strip()] if way == "pattern" else wanted
        if not title or not items:
            raise FusionError("Give the source a name and its columns.")
        _set(_with_source(_named(dataset), title, tuple(items), names))
        workspace().set_entries({_DRAFT: None})

    with row():
        again = name.strip() in _named(dataset)
        button("Replace this source" if again else "Add this source", "add_source", add, icon=":material/add:")
        if chosen := dataset.choices.sources:
            look = {"options": list(chosen), "index": None, "label_visibility": "collapsed", "width": 200}

            def remove(gone: str | None) -> None:
                _set({source: items for source, items in chosen.items() if source != gone})

            bound(st.selectbox, "Remove a source", "remove_source", None, remove, placeholder="Remove one", **look)
            button("Remove all", "no_sources", partial(_set, {}), type="tertiary")


def _range(names: list[str], one: str, other: str) -> list[str]:
    """Adjacent columns as "first..last", or one by one if a name itself contains two dots."""
    first, last = sorted(map(names.index, (one, other)))
    return names[first : last + 1] if ".." in f"{one}. {other}" else [f"{names[first]}..{names[last]}"]


def _with_source(sources: Sources, name: str, items: tuple[str, ...], names: list[str]) -> Sources:
    """The sources with one more, which takes its columns from any that had them."""
    taken, kept = set(matching_columns(names, items)), {}
    for source, own in sources.items():
        columns = matching_columns(names, own)
        if left := tuple(column for column in columns if column not in taken):
            kept[source] = own if len(left) == len(columns) else left
    return kept | {name: items}


def _rejoin(change: Callable[[Workspace], object]) -> None:
    """Change the joined files. Where sources were named already, a new file becomes one beside them."""
    space = workspace()
    before = space.whole.table.sources
    change(space)
    if space.refused:
        return
    table, chosen = space.whole.table, space.whole.choices.sources
    if chosen and (added := [one.source for one in table.joined if one.source not in before]):
        for source in added:
            chosen = _with_source(chosen, source, table.sources[source], list(table.frame.columns))
        _set(chosen)


def _add_file(name: str, data: bytes, options: ReadOptions | None = None) -> None:
    _rejoin(lambda space: space.join(name, data, options))


def _join_on(column: str | None) -> None:
    _rejoin(lambda space: space.join_on(column))


def _use_sheet(joined: Joined, sheet: str | None) -> None:
    _rejoin(lambda space: space.join_sheet(joined, sheet))


def _remove_file(joined: Joined) -> None:
    _rejoin(lambda space: space.unjoin(joined))


def _more_files(source: OpenedTable) -> None:
    label = "More files" + (" (they leave your computer)" if is_shared() else "")
    uploader(label, "join", _add_file, several=True, label_visibility="visible" if is_shared() else "collapsed")
    if source.first and (data := source.data):
        used = {source.first.options.sheet, *(one.options.sheet for one in source.joined if one.data is data)}
        if sheets := [sheet for sheet in source.first.sheets if sheet not in used]:

            def add_sheet(sheet: str | None) -> None:
                _add_file(source.name, data, ReadOptions(sheet=sheet))

            look = {"options": sheets, "index": None, "placeholder": "Choose a sheet"}
            bound(st.selectbox, "Or another sheet of this workbook", "join_sheet", None, add_sheet, **look)
    if source.joined and source.table:
        joined_files(source)
        show_findings(finding for finding in source.table.findings if _reports_a_join(finding))


def _reports_a_join(finding: Finding) -> bool:
    """The graver ones stand above Run already."""
    return finding.code.startswith("join") and finding.severity == "info"


def joined_files(source: OpenedTable, key: str = "join") -> None:
    """The column that matches the files, and a button to take each away again."""
    if source.first is not None:
        on = source.on or (source.table.joined_on if source.table else None)
        look = {"options": list(source.first.frame.columns), "index": None, "placeholder": "Work it out", "width": 380}
        bound(st.selectbox, "Joined on", f"{key}_on", on, _join_on, **look)
    for position, one in enumerate(source.joined):
        with st.container(horizontal=True, vertical_alignment="center", width=380):
            say(quoted(one.name) + (f", sheet {quoted(one.options.sheet)}" if one.options.sheet else ""))
            sheets = workspace().memo(f"{key}_sheets_{position}", one.data, partial(sheet_names, one.data))
            if len(sheets) > 1:
                look = {"options": list(sheets), "index": None, "placeholder": "The largest sheet"}
                bound(
                    st.selectbox,
                    "Sheet",
                    f"{key}_sheet_{position}",
                    one.options.sheet,
                    partial(_use_sheet, one),
                    **look,
                )
            button("Remove", f"un{key}_{position}", partial(_remove_file, one), type="tertiary")

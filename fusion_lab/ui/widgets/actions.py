"""Buttons whose refusal appears beside them, and findings and errors with a button for each remedy."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.findings import Finding, FusionError, Remedy, Severity
from fusion_lab.text.phrases import by_severity
from fusion_lab.ui.pages import PAGES, current_page, link
from fusion_lab.ui.state.remedies import button_label, page_of
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.text import as_label, note

Apply = Callable[[Remedy], object]


def attempt(key: str, action: Callable[[], object], typed: bool = False) -> Callable[[], None]:
    """A callback that can be undone, and whose refusal is kept for ``show_refusal`` to put beside the control.

    All that is ``typed`` into one box without another choice between is undone at once.
    """

    def callback() -> None:
        try:
            with workspace().choice(current_page().name, key if typed else None):
                action()
        except FusionError as error:
            st.session_state[f"_refused_{key}"] = str(error)

    return callback


def show_refusal(key: str) -> None:
    if message := st.session_state.pop(f"_refused_{key}", None):
        note(message, "serious")


def button(label: str, key: str, action: Callable[[], object], widget: Any = st.button, **look: Any) -> bool:
    """Whether the button was pressed and its action went through."""
    pressed = widget(label, key=key, on_click=attempt(key, action), **look)
    refused = f"_refused_{key}" in st.session_state
    show_refusal(key)
    return pressed and not refused


def numbered(key: str) -> str:
    """The key, with a number after it if this run has used it already."""
    used: Counter[str] = st.session_state.setdefault("_numbered", Counter())
    used[key] += 1
    return key if used[key] == 1 else f"{key}_{used[key]}"


def show_message(
    message: str,
    severity: Severity,
    remedies: Sequence[Remedy] = (),
    *,
    apply: Apply | None = None,
    refused: bool = False,
    buttons: bool = True,
) -> None:
    """A message with a button for each complete remedy, and a link to the page that has the controls for the rest.

    A button changes the table in use, or the ``refused`` one, and on a results page it runs the study again. With
    ``apply``, the remedy goes to that instead, and there are no links. Without ``buttons`` there is only the message.
    """
    space, page = workspace(), current_page()
    runs = apply is None and page.shows_results

    def act(remedy: Remedy) -> None:
        workspace().apply(remedy, refused)
        if runs and remedy.action != "rerun":
            workspace().run()

    offered = list(dict.fromkeys(remedies)) if buttons else []
    complete = [one for one in offered if (button_label(one) if apply else space.can_apply(one, refused))]
    pages = [page_of(one) for one in offered if one not in complete and apply is None]
    elsewhere = [key for key in dict.fromkeys(pages) if key and key != page.key]
    if not complete and not elsewhere:
        note(message, severity)
        return
    with st.container(gap="xsmall"):
        note(message, severity)
        with st.container(horizontal=True, vertical_alignment="center"):
            for remedy in complete:
                label = f"{button_label(remedy, as_label)}" + (
                    ", and run again" if runs and remedy.action != "rerun" else ""
                )
                button(label, numbered(f"remedy_{remedy.action}"), partial(apply or act, remedy))
            for key in elsewhere:
                link(key, f"Go to {PAGES[key].name}")


def show_error(error: FusionError, lead: str = "", **how: Any) -> None:
    """A refusal with its remedies. ``how`` is as for ``show_message``."""
    show_message(f"{lead} {error}".strip(), "serious", error.remedies, **how)


def show_findings(findings: Iterable[Finding], **how: Any) -> None:
    """Findings in full view, the most serious first. ``how`` is as for ``show_message``."""
    for finding in by_severity(findings):
        show_message(finding.message, finding.severity, finding.remedies, **how)


def fold_findings(findings: Iterable[Finding], label: str = "Notes on the data and the run", **how: Any) -> None:
    """The findings that are not serious, folded. Serious ones belong above the results."""
    if others := [finding for finding in findings if finding.severity != "serious"]:
        warnings = sum(finding.severity == "warning" for finding in others)
        count = f"{len(others)}, with {warnings} to check" if warnings else len(others)
        with st.expander(f"{label} ({count})", icon=":material/warning:" if warnings else ":material/info:"):
            show_findings(others, **how)

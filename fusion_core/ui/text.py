"""Sentences that may hold a user's words.

Streamlit renders Markdown, images included, in alerts, captions, labels, tabs, radio options and ``st.table``. So any
name or value from a table goes through this module, or into a dataframe, a select box or ``theme.literal``.
"""

from collections.abc import Iterable
from html import escape

import streamlit as st

from fusion_core.findings import Finding, Severity

STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-top: 4rem; max-width: 84rem; }
@media (min-width: 48rem) { [data-testid="stMainBlockContainer"] { padding-left: 3rem; padding-right: 3rem; } }
.fl { margin: 0; overflow-wrap: anywhere; white-space: pre-line; }
.fl-caption { font-size: .9rem; opacity: .8; }
.fl-strong { font-weight: 600; }
.fl-verdict { font-size: 1.2rem; line-height: 1.45; }
.fl-verdict, .fl-info, .fl-warning, .fl-serious { padding: .55rem .9rem; border-radius: .4rem; border-left: .3rem solid; }
.fl-verdict, .fl-info { background: #0072B218; border-color: #0072B2; }
.fl-warning { background: #E69F0020; border-color: #B08300; }
.fl-serious { background: #D1345B1C; border-color: #D1345B; }
.fl-table { border-collapse: collapse; width: 100%; }
.fl-table th, .fl-table td { padding: .3rem .6rem; border-bottom: 1px solid #85898F55; text-align: left; vertical-align: top; }
</style>"""


def say(text: str, style: str = "plain") -> None:
    """A paragraph shown exactly as typed. Styles: plain, caption, strong, verdict."""
    st.html(f'<p class="fl fl-{style}">{escape(text)}</p>')


def note(text: str, severity: Severity = "info") -> None:
    """A coloured box shown exactly as typed."""
    role = "alert" if severity == "serious" else "status"
    st.html(f'<p class="fl fl-{severity}" role="{role}">{escape(text)}</p>')


def wrapped_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """A small table whose long cells wrap, shown exactly as typed."""

    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = line("th", header) + "".join(line("td", row) for row in rows)
    st.html(f'<div style="overflow-x: auto"><table class="fl-table">{body}</table></div>')


def show_findings(findings: Iterable[Finding], folded: bool = True) -> None:
    """Serious findings in full view, and the others folded or below them."""
    ordered = sorted(findings, key=lambda finding: ("serious", "warning", "info").index(finding.severity))
    others = [finding for finding in ordered if folded and finding.severity != "serious"]
    for finding in ordered[: len(ordered) - len(others)]:
        note(finding.message, finding.severity)
    if others:
        warnings = sum(finding.severity == "warning" for finding in others)
        label = f"Notes on the data and the run ({len(others)}" + (f", {warnings} to check)" if warnings else ")")
        with st.expander(label, icon=":material/warning:" if warnings else ":material/info:"):
            for finding in others:
                note(finding.message, finding.severity)

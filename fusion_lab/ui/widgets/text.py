"""Sentences that may hold a user's words.

Streamlit renders Markdown, images included, in alerts, captions, labels, tabs, radio options and ``st.table``. So any
name or value from a table goes through this module, or into a dataframe, a select box or ``theme.literal``.
"""

import re
from collections.abc import Iterable
from html import escape
from importlib.resources import files

import streamlit as st

from fusion_core.findings import Severity

STYLE = f"<style>{files(__package__).joinpath('style.css').read_text('utf-8')}</style>"


def say(text: str, style: str = "plain") -> None:
    """A paragraph shown exactly as typed. Styles: plain, caption, strong, heading, verdict, subject."""
    if text.strip():
        st.html(f'<p class="fl fl-{style}">{escape(text.strip())}</p>')


def note(text: str, severity: Severity = "info") -> None:
    """A finding or an error in a coloured box, with any markup shown as typed."""
    role = "alert" if severity == "serious" else "status"
    st.html(f'<p class="fl fl-{severity}" role="{role}">{escape(text)}</p>')


def as_label(text: str) -> str:
    """A user's words as a widget's label: plain words as they are, and anything else as a code span."""
    if re.fullmatch(r"[^\W\d_][^\W_]*([ _][^\W_]+)*|\d+(\.\d+)?", text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def wrapped_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """A small table whose long cells wrap, shown exactly as typed."""

    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = line("th", header) + "".join(line("td", row) for row in rows)
    st.html(f'<div style="overflow-x: auto"><table class="fl-table">{body}</table></div>')

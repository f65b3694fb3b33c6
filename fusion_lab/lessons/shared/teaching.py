"""What every lesson says: its scores, its arithmetic, its idea, an experiment and a question."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from fusion_lab.lessons.shared.address import change, read
from fusion_lab.lessons.shared.notation import decimals, per_cent
from fusion_lab.lessons.shared.plane import Score
from fusion_lab.ui.widgets.display import csv_download
from fusion_lab.ui.widgets.scripts import narrow
from fusion_lab.ui.widgets.text import note, say

_TRAINING = "The share right of the rows that it learned from. This flatters: it has seen the answers."
_TEST = "The share right of rows that it never saw. This is the one that counts."


def opening(sentence: str, widths: Sequence[float] = (1, 1)) -> Sequence[Any]:
    """Two columns: one for the picture, and one that begins with its sentence. On a phone the sentence comes first."""
    if narrow():
        say(sentence, "verdict")
        return st.columns(widths)
    picture, rest = st.columns(widths)
    with rest:
        say(sentence, "verdict")
    return picture, rest


def scores(
    training: Score, test: Score, test_label: str = "Test accuracy", test_hint: str = _TEST, of: str = ""
) -> None:
    with st.container(horizontal=True):
        for label, score, hint in (("Training accuracy", training, _TRAINING), (test_label, test, test_hint)):
            share((of + label).capitalize(), score.right, score.rows, hint)


def share(label: str, top: int, bottom: int, hint: str, undefined: str = "") -> None:
    """A share with the fraction that gives it, or with the reason why it is undefined."""
    value = f"{per_cent(top / bottom)} :small[{top:,} / {bottom:,}]" if bottom else f"undefined :small[{undefined}]"
    st.metric(label, value, help=hint)


def worked(steps: Iterable[tuple[str, str]]) -> None:
    """Lines of arithmetic, each after its heading, shown exactly as typed."""
    lines = (f'<p class="fl" style="margin-bottom: .45rem"><b>{escape(a)}</b> {escape(b)}</p>' for a, b in steps)
    st.html("".join(lines))


def measurements(frame: pd.DataFrame, name: str, hints: Mapping[str, str], **options: Any) -> None:
    """A table whose columns may be in any unit, so each has its own number of decimal places."""
    config = {
        column: st.column_config.NumberColumn(format=f"%.{decimals(values)}f", help=hints.get(str(column)))
        for column, values in frame.select_dtypes("float").items()
    }
    st.dataframe(frame, hide_index=True, column_config=config, row_height=26, **options)
    csv_download(frame, name)


def predicting() -> bool:
    """Whether the link asks for a prediction first, so that the answer must stay out of sight."""
    return read("predict") == "true"


def ask_first(question: str, reminder: str = "") -> None:
    """In the place of an answer, while ``predicting``."""
    say(f"Predict first. {question}", "verdict")
    say(reminder)
    st.button("Reveal", "reveal", type="primary", on_click=lambda: change(predict=None))


def ending(idea: str, experiment: str, question: str, answer: str) -> None:
    """What the picture teaches, an experiment to try, and a question about what is on screen with its answer folded."""
    st.subheader("The idea", anchor=False)
    say(idea)
    note(f"Try this. {experiment}")
    st.subheader("Check yourself", anchor=False)
    say(question)
    with st.expander("Show the answer"):
        say(answer)

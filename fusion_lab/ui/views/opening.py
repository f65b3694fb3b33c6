"""The top of the Data page: opening a table, a saved study or a sample."""

import streamlit as st

from fusion_core.tables import MAX_BYTES
from fusion_lab.samples import FIRST_SAMPLE, SAMPLES
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.visitors import SHARED_CLOSED_MINUTES, SHARED_IDLE_MINUTES, workspace
from fusion_lab.ui.widgets.controls import bound, uploader
from fusion_lab.ui.widgets.downloads import download
from fusion_lab.ui.widgets.text import say, wrapped_table

_EXAMPLE = [["P001", 61, "never", 4.2, "no"], ["P002", 74, "current", "", "yes"], ["P003", 58, "former", 11.9, "no"]]
_FORMATS = "CSV, text, Excel, ods, SPSS, Stata, SAS, ARFF or Orange"


def open_controls() -> None:
    left, middle, right = st.columns([5, 3.3, 4.2], gap="medium")
    with left:
        uploader(f"Open your table (up to {MAX_BYTES // 2**20} MB) or a saved study", "upload", _open_file)
    with middle:
        samples = {"options": list(SAMPLES), "format_func": lambda key: SAMPLES[key].title, "index": None}
        bound(st.selectbox, "Or try a sample", "sample", workspace().source.sample, _open_sample, **samples)
    with right.container(gap=None):
        st.space(28)
        with st.popover("What should my file look like?", type="tertiary", icon=":material/help:"):
            _example()
    if is_shared():
        say(
            "This is a shared server, so an upload leaves your computer. Other visitors cannot reach it, and it is "
            f"removed {SHARED_CLOSED_MINUTES} minutes after you close this tab, when you pause for "
            f"{SHARED_IDLE_MINUTES} minutes, or at once with Remove my data in the menu.",
            "strong",
        )


def _open_file(name: str, data: bytes) -> None:
    workspace().dismiss_refused()  # the last file's error goes, also if this one brings its own
    workspace().open_file(name, data)


def _open_sample(key: str | None) -> None:
    if key:
        workspace().open_sample(key)


def _example() -> None:
    say("One row for each patient or visit, one column for each measurement, and one for the outcome.")
    wrapped_table(["patient", "age", "smoking", "marker", "relapse"], _EXAMPLE)
    say(f"{_FORMATS}. Empty cells, text, a title above the header and decimal commas are all fine.", "caption")
    example = SAMPLES[workspace().source.sample or FIRST_SAMPLE].path
    download("Download a sample file", example.read_bytes, example.name)

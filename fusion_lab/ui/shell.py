"""What surrounds every page: the menu, the title and the sidebar."""

import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from fusion_core.findings import FusionError
from fusion_lab.importing import loading_while_serving
from fusion_lab.ui.pages import FIRST_LESSON, PAGES, Page, link
from fusion_lab.ui.widgets.text import STYLE, say

_loading, _loaded = threading.Lock(), threading.Event()


class _Blank(go.Figure):
    """An empty chart. Unlike a real figure it never looks at NumPy, which another thread may have half loaded."""

    def __init__(self) -> None:
        pass

    def to_dict(self) -> dict[str, Any]:
        return {"data": [], "layout": {}}


def main() -> None:
    st.set_page_config(page_title="Fusion Lab", page_icon="🔀", layout="wide")
    menu: dict[str, list] = {}
    for page in PAGES.values():
        title = "Lessons" if page.key == FIRST_LESSON else page.name
        look: dict[str, Any] = {"title": title, "icon": f":material/{page.icon}:", "default": page.key == "home"}
        if page.group == "Learn" and page.key != FIRST_LESSON:
            look["visibility"] = "hidden"
        menu.setdefault(page.group, []).append(st.Page(page.path, **look))
    current = st.navigation(menu, expanded=True)
    page = PAGES[current.url_path or "home"]
    st.session_state["_page"] = page.key
    st.session_state.pop("_numbered", None)
    st.html(STYLE)
    heading = st.container(horizontal=True, vertical_alignment="center", key="heading")
    heading.title(page.question, anchor=False, width="content")
    if page.group == "Learn":
        with heading:
            _other_lessons(page)
    training, deliveries = st.container(key="training"), st.container(key="deliveries")
    if page.lead:
        st.markdown(page.lead)

    try:
        _surround(page, heading, training, deliveries)
        st.session_state["_via_shell"] = True
        current.run()
    except FusionError as error:
        _explain(error)


def _other_lessons(current: Page) -> None:
    st.space("stretch")
    with st.popover("Other lessons", icon=":material/school:", key=f"lessons_from_{current.key}"):
        for page in PAGES.values():
            if page.group == "Learn" and page != current:
                link(page.key, page.name)


def _explain(error: FusionError) -> None:
    """Why the page ends here, with a way on."""
    from fusion_lab.ui.widgets.actions import show_error

    show_error(error)
    if not error.remedies:
        with st.container(horizontal=True):
            for key in ("data", "setup"):
                link(key, f"Go to {PAGES[key].name}")


def warm_up(workers: bool = False) -> None:
    """Load the libraries and the study that visitors start from, which takes a few seconds the first time."""
    with _loading:  # threads that import the same libraries at once can find them half loaded
        if not _loaded.is_set():
            with loading_while_serving():
                import_module("fusion_lab.ui.widgets.tab")
                import_module("fusion_lab.ui.views.study")
                import_module("fusion_lab.ui.state.sample_cache").starting_point()
            _loaded.set()
    if workers:
        import_module("fusion_lab.ui.server.jobs").workers()


def _surround(page: Page, heading: Any, training: Any, deliveries: Any) -> None:
    """Load the libraries and draw what surrounds every page. A cold server shows the page's title first."""
    ahead = st.container(key="hidden_ahead")
    if not _loaded.is_set():  # meanwhile, an empty chart has the browser load its charting library
        ahead.plotly_chart(_Blank())
    warm_up()
    if page.key in ("data", "setup", "runs"):
        with suppress(FusionError):  # a wrong address of a cluster is for Run to report
            warm_up(workers=True)  # they start while the visitor chooses
    from fusion_lab.ui.state.workspace import TRAINING
    from fusion_lab.ui.widgets import display, downloads, progress, tab

    with st.container():
        space = tab.restore_session(page)
        tab.notices(space)
    if page.shows_results:
        space.run_if_sample()
        if job := space.jobs.get(TRAINING):
            job.wait(0.1)
            space.collect()
    # A bar redraws itself, even just after its page has been left. So it stands in the same place on every page.
    with training:
        if progress.is_training() and (job := space.jobs.get(TRAINING)):
            progress.watch(TRAINING, job)
    with deliveries:
        downloads.deliver()
    with heading:
        if page.shows_results:
            say(space.on_show(), "subject")
            downloads.save_reminder()
        if page.group != "Learn":
            tab.undo_button(space)
    with st.sidebar:
        display.image_format_switch()
        tab.removal_button()


def ensure() -> None:
    """The first call in every page. On a cold server Streamlit runs a page's file directly, without ``app.py``."""
    if not st.session_state.pop("_via_shell", False):
        main()
        st.stop()

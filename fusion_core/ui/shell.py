"""What surrounds every page: the menu, the title and the sidebar."""

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.ui.pages import PAGES
from fusion_core.ui.text import STYLE, note


def main() -> None:
    st.set_page_config(page_title="Fusion Lab", page_icon="🔀", layout="wide", initial_sidebar_state=210)
    menu: dict[str, list] = {}
    for page in PAGES.values():
        entry = st.Page(page.path, title=page.name, icon=f":material/{page.icon}:", default=page.key == "home")
        menu.setdefault(page.group, []).append(entry)
    current = st.navigation(menu, expanded=True)
    page = PAGES[current.url_path or "home"]
    st.html(STYLE)
    st.title(page.question, anchor=False)
    if page.lead:
        st.markdown(page.lead)

    st.session_state["_via_shell"] = True
    try:
        current.run()
    except FusionError as error:
        note(str(error), "serious")


def ensure() -> None:
    """The first call in every page. On a cold server Streamlit runs a page's file directly, without ``app.py``."""
    if not st.session_state.pop("_via_shell", False):
        main()
        st.stop()

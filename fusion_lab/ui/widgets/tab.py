"""The visitor's browser tab: the token that it keeps through a refresh, and the sample study that its address names."""

import secrets
from collections.abc import Callable

import streamlit as st

from fusion_core.findings import FusionError
from fusion_lab.ui.pages import Page, current_page
from fusion_lab.ui.server.serving import note_request
from fusion_lab.ui.state import visitors
from fusion_lab.ui.state.links import link_to, linked_study
from fusion_lab.ui.state.sample_cache import is_public
from fusion_lab.ui.state.visitors import BROWSER, GONE, RELOAD, TOKEN, workspace
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.ui.widgets.actions import button
from fusion_lab.ui.widgets.scripts import TAB, answer_of, narrow, run_script
from fusion_lab.ui.widgets.text import note

_SHORTEST_KEY = 20


def restore_session(page: Page) -> Workspace:
    """The visitor's workspace, brought up to date. While a returning browser is asked for its token, the run ends."""
    note_request(st.context.headers)
    state, cookie = st.session_state, f"fusion_lab_{st.get_option('server.port')}_seen"
    asking = state.setdefault("_asking", secrets.token_hex(4))
    data = {
        "page": page.key,
        "asking": asking,
        "cookie": cookie,
        "token": None,
        "settled": False,
        "narrow": narrow(),
        "query": None,
    }
    held = answer_of(TAB, "held")
    if not state.get("_settled") and isinstance(held, dict) and held.get("answers") == asking:
        state["_settled"] = True
        visitors.resume(str(held.get("token")), bool(held.get("had_work")))
        if isinstance(held.get("browser"), str) and len(held["browser"]) >= _SHORTEST_KEY:
            state[BROWSER] = held["browser"]
        if held.get("gone") in ("expired", "removed"):
            state[GONE] = held["gone"]
        state.pop("_arrived", None)
    returning = st.context.cookies.get(cookie) == "1"
    if returning and TOKEN not in state and GONE not in state and not state.get("_settled"):
        run_script("tab", TAB, data, "held", "narrow")
        st.html('<p class="fl-connecting"></p>')
        st.stop()

    space = workspace()
    space.collect()
    if not state.get("_arrived") and RELOAD not in state:
        state["_arrived"] = True
        if page.group != "Learn" and "sample" in st.query_params:
            _follow_link(space)
    state["_had_work"] = space.has_work
    state["_settled"] = state.get("_settled") or GONE in state
    data |= {
        "token": state[TOKEN],
        "browser": visitors.browser_key(),
        "settled": state["_settled"],
        "had_work": space.has_work,
        "reload": state.get(RELOAD),
    }
    run_script("tab", TAB, data | {"query": None if page.group == "Learn" else _query(space)}, "held", "narrow")
    return space


def _query(space: Workspace) -> str:
    """What makes the address a link to the study on show. Only a shipped sample is ever named."""
    if (sample := space.source.sample) is None or not is_public(space.source, space.dataset):
        return ""
    if space.is_as_it_started:
        return ""
    return space.memo("link", (sample, space.recipe), lambda: link_to(sample, space.recipe))


def _follow_link(space: Workspace) -> None:
    try:
        sample, recipe = linked_study(st.query_params.to_dict())
    except FusionError as error:
        st.session_state["_bad_link"] = str(error), id(space.source)
        return
    on_show = space.source.sample == sample and is_public(space.source, space.dataset)
    if not (on_show and (recipe == space.recipe or link_to(sample, recipe) == _query(space) != "")):
        with space.choice():
            space.follow_link(sample, recipe)


def notices(space: Workspace) -> None:
    """Say so whenever what is on show is not the work that the visitor left."""
    state = st.session_state
    if space.has_work and state.get(GONE) == "removed":
        del state[GONE]
    if GONE in state:
        expired = "Your earlier work is gone: the server was restarted, or removed it while you were away."
        cause = "Your tables and results have been removed from the server." if state[GONE] == "removed" else expired
        again = "" if space.has_work else f" What you see now is {space.source.title}, which everyone starts from."
        _notice(cause + again, "dismiss_gone", lambda: state.pop(GONE, None))
    problem, instead = state.get("_bad_link", ("", None))
    if instead == id(space.source):  # it lapses once the visitor opens another table
        text = f"The link was not followed, so this is not the study that it names. {problem}"
        _notice(text, "dismiss_link", lambda: state.pop("_bad_link", None))
    if not space.has_work and (others := visitors.work_in_other_tabs()):
        token, latest = others.popitem()
        text = f"Your work on {latest.source.title} from another tab is still here."
        _notice(text, "continue_work", lambda: visitors.resume(token, had_work=True), "Continue")
    if space.stopped:
        text = f"The training on {space.stopped} was stopped, as you went on to something else."
        _notice(text, "dismiss_stopped", lambda: workspace().dismiss_stopped())
    if space.set_aside:
        text = f"A link opened {space.source.title}. Your work on {space.set_aside.source.title} is set aside."
        _notice(text, "go_back", lambda: workspace().go_back(), "Back to my work")


def _notice(text: str, key: str, action: Callable[[], object], label: str = "Dismiss") -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width="stretch"):
            note(text, "warning")
        button(label, key, action)


def undo_button(space: Workspace) -> None:
    """Not through ``button``, which would make undoing itself a step to undo."""

    def undo() -> None:
        page = workspace().undo()
        if page not in ("", current_page().name):
            st.toast(f"Your last choice, on {page}, was undone.", icon=":material/undo:")

    if space.can_undo:
        st.button("Undo", key="undo", on_click=undo, icon=":material/undo:", type="tertiary")


def removal_button() -> None:
    hint = "Removes your tables, runs and results from the server at once. Save a study first if you want to keep it."
    st.button(
        "Remove my data", key="remove_my_data", on_click=visitors.remove_my_data, icon=":material/delete:", help=hint
    )

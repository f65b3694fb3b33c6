"""Which workspace belongs to which visitor."""

import streamlit as st

from fusion_core.ui.workspace import Workspace


def workspace() -> Workspace:
    return st.session_state.setdefault("_workspace", Workspace())

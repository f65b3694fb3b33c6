"""How this server was started. The launcher passes its flags through the environment."""

import os
from ipaddress import ip_address

SHARED, SCHEDULER, JOBS = "FUSION_LAB_SHARED", "FUSION_LAB_SCHEDULER", "FUSION_LAB_JOBS"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_shared() -> bool:
    """Whether visitors may be strangers to each other: asked for, or implied by any address but loopback."""
    import streamlit as st

    return os.environ.get(SHARED, "0") not in ("", "0") or not is_loopback(st.get_option("server.address"))

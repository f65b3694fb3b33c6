"""How this server was started. The launcher passes its flags through the environment."""

import os
from ipaddress import ip_address
from pathlib import Path

SHARED, SCHEDULER, JOBS = "FUSION_LAB_SHARED", "FUSION_LAB_SCHEDULER", "FUSION_LAB_JOBS"

STUDY, CACHE = "FUSION_LAB_STUDY", "FUSION_LAB_CACHE"


def cache_folder() -> Path:
    """Where the first sample's study is kept between starts. Nothing of a visitor's is ever written to disk."""
    if folder := os.environ.get(CACHE):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fusion-lab")


def has_cluster() -> bool:
    return bool(os.environ.get(SCHEDULER))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def asked_to_share() -> bool:
    return os.environ.get(SHARED, "0") not in ("", "0")


def is_shared() -> bool:
    """Whether visitors may be strangers to each other: asked for, or implied by any address but loopback."""
    import streamlit as st

    return asked_to_share() or not is_loopback(st.get_option("server.address"))

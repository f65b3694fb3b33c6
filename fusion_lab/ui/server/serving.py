"""How this server was started. The launcher passes its flags through the environment."""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path

from platformdirs import user_cache_path

SHARED, SCHEDULER, JOBS = "FUSION_LAB_SHARED", "FUSION_LAB_SCHEDULER", "FUSION_LAB_JOBS"

STUDY, CACHE = "FUSION_LAB_STUDY", "FUSION_LAB_CACHE"
_FORWARDING = ("forwarded", "via", "x-real-ip")


def cache_folder() -> Path:
    """Where the first sample's study is kept between starts. Nothing of a visitor's is ever written to disk."""
    if folder := os.environ.get(CACHE):
        return Path(folder)
    return user_cache_path("fusion-lab", appauthor=False)


def has_cluster() -> bool:
    return bool(os.environ.get(SCHEDULER))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def asked_to_share() -> bool:
    return os.environ.get(SHARED, "0") not in ("", "0")


def note_request(headers: Mapping[str, str]) -> None:
    """A request that came through a proxy shows that others can reach this server, which is shared from then on."""
    if any(name.lower() in _FORWARDING or name.lower().startswith("x-forwarded-") for name in headers):
        os.environ[SHARED] = "1"


def is_shared() -> bool:
    """Whether visitors may be strangers: asked for, or implied by a proxy, or by any address or host name not local."""
    import streamlit as st

    hosts = [st.get_option("server.address"), *st.get_option("server.allowedHosts")]
    return asked_to_share() or not all(map(is_loopback, hosts))

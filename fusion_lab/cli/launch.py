"""Start the dashboard."""

import gc
import os
import pkgutil
import socket
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from importlib import import_module

from fusion_core.findings import FusionError
from fusion_core.study.limits import MOST_BYTES
from fusion_lab import lessons
from fusion_lab.resources import APP_FOLDER
from fusion_lab.ui import shell, views
from fusion_lab.ui.server import internals, serving

_ALLOWED_HOSTS = "STREAMLIT_SERVER_ALLOWED_HOSTS"


def run(arguments: Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    _check_address(arguments.host, arguments.port or 0)
    flags = [f"--server.address={arguments.host}"]
    if arguments.port:
        flags.append(f"--server.port={arguments.port}")
    hosts = os.environ.get(_ALLOWED_HOSTS, "").split()
    reachable = not all(map(serving.is_loopback, [arguments.host, *hosts]))
    shared = arguments.shared or reachable or serving.asked_to_share()
    if shared:
        os.environ[serving.SHARED] = "1"
        hosts = hosts or ["*"]
        flags += ["--server.headless=true", "--client.showErrorDetails=none"]
        if arguments.host in ("0.0.0.0", "::"):  # else Streamlit asks a web service for an address to print
            flags.append(f"--browser.serverAddress={socket.gethostname()}")
    else:
        hosts += ["localhost", "127.0.0.1", arguments.host]
        flags.append(f"--server.maxUploadSize={MOST_BYTES // 2**20}")  # any study that it can save
        if arguments.no_browser:
            flags.append("--server.headless=true")
    flags += [f"--server.allowedHosts={host}" for host in dict.fromkeys(hosts)]
    if arguments.scheduler:
        os.environ[serving.SCHEDULER] = arguments.scheduler
    if arguments.jobs:
        os.environ[serving.JOBS] = str(arguments.jobs)
    if study_file := arguments.study_file:
        os.environ[serving.STUDY] = os.path.abspath(study_file)
    if shared or arguments.scheduler or os.environ.get(serving.STUDY):
        # A class arrives all at once, and should not queue behind this. A wrong file or address is refused here.
        shell.warm_up(workers=shared or bool(arguments.scheduler))
        _load_views()
        gc.freeze()  # no visitor has come yet, so all that exists is here to stay
    else:
        threading.Thread(target=shell.warm_up, name="Loading", daemon=True).start()  # while the browser opens
    if study_file:
        print(f"Every visitor starts from {study_file}, and can see and download all of its rows.", file=sys.stderr)
    internals.intercept_interrupt(_may_stop())
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags])


def _may_stop() -> Callable[[], bool]:
    """Whether Ctrl-C should end the server. The first one only warns, if there are runs that no file holds."""
    warned = False

    def may_stop() -> bool:
        nonlocal warned
        visitors = sys.modules.get("fusion_lab.ui.state.visitors")
        count = getattr(visitors, "unsaved_run_count", int)()  # nobody has run anything before that is loaded
        if warned or not count:
            return True
        warned = True
        print(
            f"\nRuns that are not saved: {count}. Save them in the browser, or press Ctrl-C again to discard them.",
            file=sys.stderr,
        )
        return False

    return may_stop


def _load_views() -> None:
    for package in (views, lessons):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise FusionError(f"Cannot listen on {host}, port {port} ({error}). Choose another --host or --port.") from None

"""Start the dashboard."""

import os
import socket
from argparse import Namespace

from fusion_core.findings import FusionError
from fusion_lab.resources import APP_FOLDER
from fusion_lab.ui import shell
from fusion_lab.ui.state import serving


def run(arguments: Namespace) -> None:
    from streamlit.web.cli import main as streamlit

    _check_address(arguments.host, arguments.port or 0)
    flags = [f"--server.address={arguments.host}"]
    if arguments.port:
        flags.append(f"--server.port={arguments.port}")
    if arguments.shared or not serving.is_loopback(arguments.host):
        os.environ[serving.SHARED] = "1"
        flags += ["--server.headless=true", "--client.showErrorDetails=none"]
        if arguments.host in ("0.0.0.0", "::"):  # else Streamlit asks a web service for an address to print
            flags.append(f"--browser.serverAddress={socket.gethostname()}")
    else:
        flags += [f"--server.allowedHosts={host}" for host in sorted({"localhost", "127.0.0.1", arguments.host})]
        flags += ["--server.headless=true"] * arguments.no_browser
    if arguments.scheduler:
        os.environ[serving.SCHEDULER] = arguments.scheduler
    if arguments.jobs:
        os.environ[serving.JOBS] = str(arguments.jobs)
    if serving.SHARED in os.environ:
        shell.warm_up()  # a class arrives all at once, and should not queue behind this
    streamlit(["run", str(APP_FOLDER / "app.py"), *flags])


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise FusionError(f"Cannot listen on {host}, port {port} ({error}). Choose another --host or --port.") from None

"""What a double-click on a launcher does: start the dashboard, or open the one that this folder already runs.

With ``--prepare``, which the launchers give while installing, it only trains Home's study for the first start.
"""

import socket
import sys
import time
import webbrowser
import zlib
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fusion_lab import cli
from fusion_lab.resources import APP_FOLDER
from fusion_lab.ui.server.serving import cache_folder

_HOST, _USUAL_PORT, _PATIENCE_SECONDS = "127.0.0.1", 8501, 60


def main() -> int:
    if sys.argv[1:] == ["--prepare"]:
        from fusion_lab.ui.state.sample_cache import prepare_home

        prepare_home()
        return 0
    port_file = cache_folder() / f"running-{zlib.crc32(bytes(APP_FOLDER)):x}.port"
    lock = FileLock(port_file.with_suffix(".lock"))  # the system frees it however this process ends
    port = _free_port()
    try:
        lock.acquire(blocking=False)
        port_file.write_text(str(port))
    except Timeout:
        return _open_running(port_file)
    except OSError:
        print("The cache folder cannot be written, so a second double-click will start a second dashboard.")
    print(f"Fusion Lab is opening in your browser, at http://{_HOST}:{port}")
    print("Leave this window open while you work. To stop, save your study and close this window.", flush=True)
    return cli.main(["--port", str(port)])


def _free_port() -> int:
    with suppress(OSError), socket.create_server((_HOST, _USUAL_PORT)):
        return _USUAL_PORT
    with socket.create_server((_HOST, 0)) as any_port:
        return any_port.getsockname()[1]


def _open_running(port_file: Path) -> int:
    """Open the dashboard in the browser as soon as it listens, since it may still be starting."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError):
            port = int(port_file.read_text())
            socket.create_connection((_HOST, port), timeout=1).close()
            print(f"Fusion Lab is already running, at http://{_HOST}:{port}")
            webbrowser.open(f"http://{_HOST}:{port}")
            return 0
        time.sleep(0.2)
    print("Fusion Lab is running in another window, but does not answer. Close that window, and start again.")
    return 1


if __name__ == "__main__":
    sys.exit(main())

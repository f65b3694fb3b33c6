"""start.sh, with a stand-in for uv that a server on loopback hands out, and that lends the tests' own libraries."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmarks.server import free_port, running
from fusion_lab import start

PROJECT = Path(__file__).parents[1]
INSTALLER = f"""mkdir -p "$UV_UNMANAGED_INSTALL" && cd "$UV_UNMANAGED_INSTALL" && cat > uv <<'END' && chmod +x uv
#!/bin/sh
for last; do :; done
case $1 in
venv) mkdir -p "$last/bin"; printf '#!/bin/sh\\nexec {sys.executable} "$@"' > "$last/bin/python"
      chmod +x "$last/bin/python";;
pip) [ -z "$DISK_FULL" ];;
esac
END
"""


@pytest.fixture
def folder(tmp_path):
    (unpacked := tmp_path / "Fusion Lab é").mkdir()
    for name in ("start.sh", "start.command", "app.py", "constraints.txt"):
        shutil.copy(PROJECT / name, unpacked)
    return unpacked


@pytest.fixture
def installer(tmp_path):
    (tmp_path / "install.sh").write_text(INSTALLER)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/install.sh"
        server.shutdown()


def launch(folder, installer=None, **more):
    settings = {"PATH": "/usr/bin:/bin", "FUSION_LAB_CACHE": str(folder / "cache"), **more}
    settings["FUSION_LAB_UV_INSTALLER"] = installer or f"http://127.0.0.1:{free_port()}/nobody"
    command = [folder / "start.command", "--version"]
    return subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


@pytest.mark.skipif(
    shutil.which("uv", path="/usr/bin:/bin") or not shutil.which("curl"), reason="needs curl, and no uv of the system's"
)
def test_a_failed_first_start_is_mended_by_starting_again_and_the_next_needs_no_network(folder, installer):
    offline = launch(folder)
    assert (offline.returncode, "internet connection" in offline.stderr) == (1, True)
    assert "libraries could not be installed" in launch(folder, installer, DISK_FULL="1").stderr
    first = launch(folder, installer)
    assert (first.returncode, first.stdout.startswith("Fusion Lab 1.")) == (0, True)
    assert len(list((folder / "cache").glob("home-*.fusion"))) == 1
    second = launch(folder)
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_a_launcher_without_its_folder_says_to_unpack(folder):
    (folder / "app.py").unlink()
    assert "Unpack the whole ZIP" in launch(folder).stderr


def test_a_second_double_click_opens_the_dashboard_that_is_running(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSION_LAB_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["start"])
    monkeypatch.setattr(start.webbrowser, "open", (opened := []).append)
    port = free_port()
    first = f"from fusion_lab import start; start._USUAL_PORT = {port}; start.main()"
    with running([sys.executable, "-c", first], tmp_path / "log", port, STREAMLIT_SERVER_HEADLESS="true"):
        assert start.main() == 0
    assert opened == [f"http://127.0.0.1:{port}"]
    assert "To stop" in (tmp_path / "log").read_text()


def test_the_constraints_pin_every_requirement_and_name_no_host():
    lines = (PROJECT / "constraints.txt").read_text().splitlines()
    pins = {pin.name: next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    for line in (PROJECT / "requirements.txt").read_text().splitlines():
        wanted = Requirement(line.partition("#")[0])
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier
    assert os.access(PROJECT / "start.sh", os.X_OK)

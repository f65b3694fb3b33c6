"""The portable folder, on Windows' own Python under Wine. `make test-windows` builds the folder and runs this."""

import json
import os
import shutil
import subprocess

import pytest

from benchmarks.server import chromium, free_port, running
from tests.browser.conftest import Tab
from tests.made_up import frame
from windows.portable import FOLDER, PROJECT, install_for_windows


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy in a folder with a space and an accent, and a Wine of its own."""
    base = tmp_path_factory.mktemp("wine")
    shutil.copytree(FOLDER, copy := base / "Fusion Lab é", copy_function=os.link)
    settings = {"WINEPREFIX": str(base / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (settings | {"WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b"}).items():
            patch.setenv(name, value)
        patch.chdir(copy)
        wine("wineboot", "--init")
        wine("winecfg", "/v", "win10")
        yield copy
        subprocess.run(["wineserver", "--kill"], check=False)  # the one of this prefix


def wine(*command, **options):
    return subprocess.run(["wine", *command], input=b"\n", capture_output=True, timeout=1500, check=False, **options)


def launcher(*arguments):
    done = wine("cmd", "/c", r".\start.bat", *arguments)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def test_evaluate_with_two_workers_writes_every_export_and_predict_keeps_accents(folder):
    table = frame().replace({"a": "décédé"})
    table.to_csv(folder / "table.csv", index=False)
    files = {"save": "s.fusion", "report": "r.docx", "workbook": "w.xlsx", "script": "s.py", "calculator": "c.html"}
    flags = [word for flag, name in files.items() for word in (f"--{flag}", name)]
    found = json.loads(launcher("evaluate", "table.csv", "--jobs", "2", "--json", *flags))
    assert all((folder / name).stat().st_size > 1000 for name in files.values())
    here = subprocess.check_output([PROJECT / ".venv/bin/fusion-lab", "evaluate", "table.csv", "--json"])
    assert found["verdict"]["text"] == json.loads(here)["verdict"]["text"]
    predicted = launcher("predict", "s.fusion", "table.csv")
    assert predicted.startswith(b"\xef\xbb\xbf")
    assert "P(décédé)" in predicted.decode()
    launcher("validate", "s.fusion", "table.csv", "--report", "r.html")
    assert "décédé" in (folder / "r.html").read_text("utf-8")


def test_the_dashboard_goes_from_upload_to_verdict(folder):
    frame().to_csv(folder / "mine.csv", index=False)
    port = free_port()
    # Windows' Python needs pipes for its streams.
    command = ["sh", "-c", rf"sleep 600 | wine cmd /c .\\start.bat --no-browser --port {port} 2>&1 | cat"]
    with running(command, folder / "log", port), chromium() as browser:
        tab = Tab(browser).visit(f"http://127.0.0.1:{port}/data").upload(folder / "mine.csv", "80 rows")
        assert tab.press("Run").sees("Combining").verdict.startswith("Combining")
    assert "Traceback" not in (folder / "log").read_text()


def test_a_launcher_without_its_folder_says_to_unpack(folder, tmp_path):
    shutil.copy(folder / "start.bat", tmp_path)
    done = wine("cmd", "/c", r".\start.bat", cwd=tmp_path)
    assert (done.returncode, b"Extract All" in done.stdout) == (1, True)


def test_a_launcher_that_cannot_fetch_uv_says_what_to_do(folder, tmp_path, monkeypatch):
    for name in ("start.bat", "app.py"):
        shutil.copy(folder / name, tmp_path)
    monkeypatch.setenv("FUSION_LAB_UV_INSTALLER", f"http://127.0.0.1:{free_port()}/install.ps1")
    done = wine("cmd", "/c", r".\start.bat", cwd=tmp_path)
    assert (done.returncode, b"Fetching uv" in done.stdout, b"internet connection" in done.stdout) == (1, True, True)


def test_the_quick_tests(folder):
    """Wine cannot load the Excel reader, so the tests of reading files stay out."""
    install_for_windows(folder / "testing", "pytest")
    for part in ("tests", "benchmarks"):
        shutil.copytree(PROJECT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECT / "pyproject.toml", folder)
    paths = {"PYTHONPATH": windows_path(folder / "testing"), "WINEPATH": windows_path(folder / "python/Library/bin")}
    quick = ["tests/fusion", "tests/metrics", "tests/analysis", "tests/release"]
    done = wine("python/python.exe", "-m", "pytest", "-q", "--tb=short", *quick, env=os.environ | paths)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-6000:]

"""A real dashboard on loopback, and a browser to drive it: for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from fusion_lab.resources import APP_FOLDER


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    log: Path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command: list[str], log: Path, port: int | None = None, **environment: str) -> Iterator[psutil.Process]:
    """Run a command, wait until it listens on ``port``, and afterwards end it with its children."""
    with log.open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=os.environ | environment)
    try:
        deadline = time.monotonic() + 90
        while port is not None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command} did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


@contextmanager
def dashboard(*flags: str, cache: Path | None = None, port: int | None = None, plain: bool = False) -> Iterator[Server]:
    """``fusion-lab`` on a free port, or if ``plain``, ``streamlit run app.py``.

    Without a ``cache`` folder it starts as if for the first time.
    """
    port = port or free_port()
    command = [sys.executable, "-m", "fusion_lab.cli", "--port", str(port), "--no-browser", *flags]
    if plain:
        app = str(APP_FOLDER / "app.py")
        command = [sys.executable, "-m", "streamlit", "run", app, f"--server.port={port}", "--server.headless=true"]
    with TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with running(command, log, port, FUSION_LAB_CACHE=str(cache or folder)) as process:
            yield Server(f"http://127.0.0.1:{port}", process, log)


@contextmanager
def chromium(*more_flags: str) -> Iterator[Browser]:
    """The browser named by CHROMIUM, or one on the PATH, or Playwright's own."""
    names = "chromium-headless-shell", "chromium", "google-chrome"  # the first draws no window, so it is the lightest
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    flags = ["--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"]  # no emulated GPU
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=[*flags, *more_flags])
        yield browser
        browser.close()


# True once the server has answered all that the page sent, its script has ended, and everything is drawn.
# A traceback is returned by the same call, since the page may reload before another.
_AT_REST = """() => {
    if (!window.traffic) {
        const traffic = window.traffic = {asked: false, busyUntil: performance.now() + 250};
        const send = WebSocket.prototype.send;
        const busy = (pause) => traffic.busyUntil = Math.max(traffic.busyUntil, performance.now() + pause);
        const heard = () => { traffic.asked = false; busy(60); };
        WebSocket.prototype.send = function (data) {
            traffic.asked = true;
            this.addEventListener("message", heard);
            this.addEventListener("close", heard);
            send.call(this, data);
        };
        // A slider or a number waits a fifth of a second before it tells the server.
        for (const name of ["keyup", "pointerup", "change"]) addEventListener(name, () => busy(250), true);
    }
    const has = (selector) => document.querySelector(selector);
    if (!has('[data-test-script-state="notRunning"] h1') || has('[data-testid="stSkeleton"], .fl-connecting')) {
        traffic.busyUntil = Math.max(traffic.busyUntil, performance.now() + 60);
    }
    if (traffic.asked || performance.now() <= traffic.busyUntil) return false;
    return has('[data-testid="stException"]')?.innerText || true;
}"""


def settle(page: Page) -> None:
    """Wait until the page is at rest, then fail on any traceback."""
    state = str(page.wait_for_function(_AT_REST, timeout=90_000, polling=25))
    if state.lower() != "true":
        raise AssertionError(state)

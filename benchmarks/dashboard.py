"""What a visitor waits for: a cold start and a run, in Chromium; and each page and control, in server time.

Run as ``python -m benchmarks.dashboard``. The browser shares the machine's cores with the server.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.measuring import report, run_parts
from benchmarks.server import chromium, dashboard, free_port, running, settle
from benchmarks.visitor import Visitor, visiting
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.pages import PAGES

_HEADER, *_ROWS = SAMPLES["wdbc"].path.read_bytes().splitlines()
WDBC = b"\n".join([_HEADER, *reversed(_ROWS)])  # in another order, so that no result of the sample can be reused
RESULTS = [key for key, page in PAGES.items() if page.shows_results]
TRIES = 5
READING = 3.0  # seconds for which a visitor reads Data before pressing Run, while the workers start
WAITS = {
    "from the command to something to read": 3,
    "from the command to Home with results": 4,
    "wdbc, from Run to the first curves": 1.5,
    "wdbc, from Run to the verdict": 8,
}
BARE_PAGE = "import pandas, sklearn.ensemble, streamlit\nstreamlit.plotly_chart({'data': [{'y': [0, 1]}]})"


def bare_start(page: Page, folder: Path) -> float:
    """The baseline: the seconds until Streamlit shows a page that only loads our libraries and draws one line."""
    (script := folder / "bare.py").write_text(BARE_PAGE)
    port, start = free_port(), time.perf_counter()
    flags = [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *flags, "--browser.gatherUsageStats=false"]
    with running(command, folder / "log", port):
        page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
        page.locator(".main-svg").first.wait_for()
        return time.perf_counter() - start


def waits(page: Page, cache: Path) -> list[float]:
    """The seconds of each of ``WAITS``. Curves count as shown once they are drawn."""
    times, curves, verdict = [], page.locator(".st-key-roc_curves .main-svg").first, page.locator(".fl-verdict").first
    page.set_default_timeout(120_000)
    start = time.perf_counter()
    with dashboard(cache=cache) as server:
        page.goto(server.url, wait_until="commit")
        page.get_by_text(PAGES["home"].lead).wait_for()
        times.append(time.perf_counter() - start)
        verdict.wait_for()
        curves.wait_for()
        times.append(time.perf_counter() - start)
        page.get_by_role("button", name="Use my data").click()
        page.locator("input[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": WDBC})
        page.get_by_text("Estimated time").wait_for()
        settle(page)
        time.sleep(READING)
        start = time.perf_counter()
        page.locator(".st-key-run button").click()
        for shown in (curves, page.locator(".fl-verdict", has_text="Combining")):
            shown.wait_for()
            times.append(time.perf_counter() - start)
        return times


def in_the_browser() -> None:
    """The first start trains Home's study, and the later ones find it kept."""
    tries, bare = [], []
    with chromium() as browser, TemporaryDirectory() as cache:
        for _ in range(1 + TRIES):
            with browser.new_page(viewport={"width": 1366, "height": 657}) as page:
                tries.append(waits(page, Path(cache)))
            with browser.new_page() as page:
                bare.append(bare_start(page, Path(cache)))
    print(f"a bare page with the same libraries, median of {min(bare):.1f} to {max(bare):.1f}: {median(bare):.1f} s")
    print(f"the very first start, from the command to Home with results: {tries[0][1]:.1f} s")
    for (work, limit), times in zip(WAITS.items(), zip(*tries[1:], strict=True), strict=True):
        report(f"{work}, median of {min(times):.1f} to {max(times):.1f}", median(times), " s", under=limit)


def page_times(visitor: Visitor) -> dict[str, float]:
    """The server's seconds for the first view of each results page, and for changes that refit nothing."""
    times = {f"opening {key}": visitor.open(key) for key in RESULTS}
    for change, key in {
        "one more rule": "rule_dempster_shafer",
        "stacking": "rule_stacking",
        "one member fewer": "member_tree",
    }.items():
        visitor.open("setup")
        visitor.change("more_rules" if key.startswith("rule") else "member_settings")
        visitor.change(key, key.startswith("rule"))
        times[f"Compare with {change}"] = visitor.open("compare")
    visitor.open("mistakes")
    times["a threshold by hand"] = visitor.change("threshold_value", 0.2)
    times["Youden's threshold"] = visitor.change("threshold_mode", "Youden's index")
    return times


def on_the_server() -> None:
    with dashboard() as server, visiting(server, "data") as visitor:
        visitor.upload("a.csv", WDBC)
        visitor.change("run")
        visitor.await_results()
        for work, seconds in page_times(visitor).items():
            report(work, seconds, " s", under=0.5, digits=2)


if __name__ == "__main__":
    run_parts({"browser": in_the_browser, "server": on_the_server}, __doc__)

"""What a visitor waits for: a cold start and a run, in Chromium; and each page and control, in server time.

Run as ``python -m benchmarks.dashboard``. The browser shares the machine's cores with the server.
"""

import time

from benchmarks.measuring import report
from benchmarks.server import chromium, dashboard, settle
from benchmarks.visitor import Visitor, visiting
from fusion_core.study.samples import SAMPLES
from fusion_core.ui.pages import PAGES

WDBC = SAMPLES["wdbc"].path
RESULTS = [key for key, page in PAGES.items() if page.shows_results]
CHART = ".js-plotly-plot .main-svg"


def in_the_browser() -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        start = time.perf_counter()
        with dashboard() as server:
            page.goto(server.url, wait_until="commit")
            page.get_by_text(PAGES["home"].lead).wait_for()
            report("cold start to something to read", time.perf_counter() - start, " s", under=3)
            page.locator(CHART).first.wait_for(timeout=120_000)
            report("cold start to Home with results", time.perf_counter() - start, " s", under=15)

            page.get_by_role("button", name="Use my data").click()
            page.locator("input[type=file]").set_input_files(WDBC)  # an upload shares no fit with the sample
            page.get_by_text("Estimated time").wait_for()
            settle(page)
            start = time.perf_counter()
            page.locator(".st-key-run button").click()
            page.locator(f".st-key-roc_curves {CHART}").first.wait_for(timeout=120_000)
            report("default study of wdbc, Run to results", time.perf_counter() - start, " s", under=8)


def page_times(visitor: Visitor) -> dict[str, float]:
    """The server's seconds for the first view of each results page, and for changes that refit nothing."""
    times = {f"opening {key}": visitor.open(key) for key in RESULTS}
    for change, key in {
        "one more rule": "rule_dempster_shafer",
        "stacking too": "rule_stacking",
        "one member fewer": "member_tree",
    }.items():
        visitor.open("setup")
        times[f"{change}, then Compare"] = visitor.change(key, key.startswith("rule")) + visitor.open("compare")
    visitor.open("mistakes")
    times["a threshold by hand"] = visitor.change("threshold_value", 0.2)
    times["Youden's threshold"] = visitor.change("threshold_mode", "Youden's index")
    return times


def on_the_server() -> None:
    with dashboard() as server, visiting(server, "data") as visitor:
        visitor.upload(WDBC.name, WDBC.read_bytes())
        visitor.change("run")
        visitor.await_results()
        for work, seconds in page_times(visitor).items():
            report(work, seconds, " s", under=0.5, digits=2)


if __name__ == "__main__":
    in_the_browser()
    on_the_server()

"""Work outlives a closed tab, a busy processor and a first Ctrl-C."""

import signal
import subprocess
import sys
import time

import pytest

from benchmarks.server import dashboard
from tests.made_up import frame


@pytest.fixture
def busy_processor():
    spinning = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    yield
    spinning.kill()
    spinning.wait()


def test_a_new_tab_continues_and_no_other_browser_can(new_tab, tmp_path):
    frame().to_csv(tmp_path / "mine.csv", index=False)
    with dashboard("--jobs", "1") as server:
        tab = new_tab().visit(server.url + "/data?sample=wdbc&members=lda,logistic&repeats=1")
        tab.upload(tmp_path / "mine.csv", "In use: mine.csv").press("Run").sees("Not saved. Save")
        tab.page.close()
        assert "another tab" not in new_tab().visit(server.url + "/data").text

        server.process.send_signal(signal.SIGINT)
        while "not saved: 1" not in server.log.read_text():
            time.sleep(0.1)
        tab.page = tab.context.new_page()
        tab.visit(server.url + "/compare").press("Continue").sees("Your study: mine")
        assert tab.download("Not saved. Save", tmp_path).suffix == ".fusion"
        tab.button("Not saved. Save").wait_for(state="detached")

        tab.page = tab.context.new_page()
        tab.visit(server.url + "/data").sees("from another tab").press("Remove my data").sees("have been removed")
        assert "another tab" not in tab.ready().text


def test_a_long_run_from_set_up_is_cancelled_and_run_again_on_a_busy_machine(server, tab, tmp_path, busy_processor):
    frame(counts=(200, 200)).to_csv(tmp_path / "mine.csv", index=False)
    errors = []
    tab.page.on("pageerror", lambda error: errors.append(error))
    tab.visit(server.url + "/data?sample=wdbc&members=knn,forest&folds=10&repeats=20")
    tab.upload(tmp_path / "mine.csv", "In use: mine.csv").menu("Set up")
    for _ in range(2):
        tab.button("Run").click()
        tab.sees("Did combining help?")
        tab.page.get_by_test_id("stSidebarNav").get_by_text("Set up", exact=True).click()
        tab.control("member_settings").wait_for()
        tab.button("Run").click()
        tab.sees("Did combining help?").button("Cancel").click()
        tab.sees("was cancelled").menu("Set up")
    tab.unfold("member_settings")
    ticked = [
        key
        for key in ("knn", "forest", "tree", "lda")
        if tab.control(f"member_{key}").get_by_role("checkbox").is_checked()
    ]
    assert (ticked, errors) == (["knn", "forest"], [])
    assert "mine.csv" in tab.text

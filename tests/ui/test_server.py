"""What the server shares between visitors, keeps between starts, and lets go of."""

import gc
import inspect
import secrets
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.runtime import AsyncObjects

from fusion_core import Recipe, Validation
from fusion_core.study.study import Study
from fusion_core.tables import Table
from fusion_lab.ui.server import internals, jobs
from fusion_lab.ui.state import sample_cache, visitors
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.work import cluster
from tests.made_up import ONCE, frame


def texts_in_memory(mark):
    """Whether any container holds text or bytes with this mark, however deep in untracked tuples and dictionaries."""
    seen, left, found = set(), gc.get_objects(), 0
    while left:
        left = [one for one in gc.get_referents(*left) if not gc.is_tracked(one) and id(one) not in seen]
        seen.update(map(id, left))
        found += sum(isinstance(one, str) and mark in one and one != mark for one in left)
        found += sum(isinstance(one, bytes) and mark.encode() in one for one in left)
    return found


@pytest.mark.parametrize("by", ["button", "clock"])
def test_nothing_of_a_removed_visitor_stays_in_memory(visitor, monkeypatch, by):
    monkeypatch.setenv("FUSION_LAB_SHARED", "1")
    mark, room = "zq" + secrets.token_hex(4), visitors._visitors()
    table = frame().assign(name=[f"{mark} ann{row}" for row in range(80)], **{f"{mark}_ward": ["a" + mark, "b"] * 40})
    visitor.upload(table.replace({"outcome": {"a": f"{mark} ill"}}), f"{mark}.csv").run().open("mistakes")
    del table
    if by == "clock":
        assert "export" in list(visitor.tour())
        visitor.press("list_confirm")
        for key in [one.key for one in visitor.app.main.button if (one.key or "").startswith("download_")]:
            visitor.press(key).finish()
        assert sum(isinstance(job.result, bytes) for job in visitor.space.jobs.values()) >= 5
        del key
    assert texts_in_memory(mark)
    if by == "clock":
        monkeypatch.setattr(room, "_clock", lambda: time.monotonic() + 61 * visitors.LOCAL_IDLE_MINUTES)
    else:
        assert "have been removed from the server" in visitor.open("data").press("remove_my_data").text
    visitor.app = None  # the test's own copy of the upload
    room.sweep()
    assert texts_in_memory(mark) == 0
    assert not [one for one in gc.get_objects() if isinstance(one, Table) and mark in one.name]


def test_an_expired_visitor_is_told(visitor):
    visitor.upload(frame()).run()
    visitors._visitors().remove(visitor.app.session_state[visitors.TOKEN])
    assert "Your earlier work is gone" in visitor.open("data").text
    assert "Your earlier work is gone" in visitor.open("setup").text
    assert "Your earlier work is gone" not in visitor.press("dismiss_gone").text


def test_visitors_who_arrive_together_share_one_sample(monkeypatch):
    load = sample_cache.sample_dataset.__wrapped__
    monkeypatch.setattr(sample_cache, "sample_dataset", lambda key: time.sleep(0.05) or load(key))
    sample_cache.sample_table.cache.pop(sample_cache.sample_table.cache_key("wpbc_24_months"), None)
    with ThreadPoolExecutor(8) as threads:
        assert len({id(one.dataset) for one in threads.map(sample_cache.sample_table, ["wpbc_24_months"] * 8)}) == 1


def test_homes_study_is_kept_between_starts_for_the_same_code_and_libraries(visitor, fitted, monkeypatch, tmp_path):
    def after_a_start():
        for cache in (
            sample_cache._studies,
            sample_cache._kept_file.cache,
            sample_cache._recall_home.cache,
            sample_cache.SAMPLE_FITS,
        ):
            cache.clear()
        fitted.clear()
        space = Workspace()
        space.run()
        assert all(job.wait(60) for job in space.jobs.values())
        space.collect()
        assert isinstance(space.study, Study)
        return bool(fitted), space.study.results.table

    sample = sample_cache.sample_table(sample_cache.FIRST_SAMPLE).whole
    monkeypatch.setattr(
        sample_cache, "_home", lambda: (sample, sample_cache.fitted_to(Recipe(["lda"], validation=ONCE), sample))
    )
    monkeypatch.setenv("FUSION_LAB_CACHE", str(tmp_path))
    (trained, first), (trained_again, second) = after_a_start(), after_a_start()
    assert (trained, trained_again) == (True, False)
    pd.testing.assert_frame_equal(first, second)
    versions = sample_cache.library_versions()
    monkeypatch.setattr(sample_cache, "library_versions", lambda: versions | {"numpy": "99"})
    assert after_a_start()[0]
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert after_a_start()[0]
    sample_cache._kept_file.cache.clear()


def test_without_its_scheduler_the_server_teaches_says_so_and_keeps_the_work(visitor, monkeypatch):
    monkeypatch.setattr(cluster, "_ANSWER_WITHIN", 0.2)
    (deaf := socket.socket()).bind(("127.0.0.1", 0))  # a port of our own, on which nothing listens
    present, absent = jobs.workers, cluster.cluster(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    monkeypatch.setitem(jobs._pools, "absent", absent)
    monkeypatch.setattr(jobs, "workers", lambda: absent)
    monkeypatch.setattr(cluster, "SCHEDULER_PATIENCE", 600)
    try:
        visitor.upload(frame()).press("run")
        while not absent.trouble:
            time.sleep(0.05)
        assert "does not answer. Waiting" in visitor.open("compare").text
        assert visitor.open("learn_roc").charts
        monkeypatch.setattr(cluster, "SCHEDULER_PATIENCE", 0)
        assert "does not answer. Start it" in visitor.open("compare").finish().text
    finally:
        absent.close()
        deaf.close()
    monkeypatch.setattr(jobs, "workers", present)
    assert visitor.press("run").finish().space.study.dataset.table.name == "mine.csv"


def test_a_run_past_the_size_limit_is_refused_and_not_offered(visitor):
    visitor.upload(frame((20_000, 20_000), columns=2))
    visitor.space.change(members=Recipe().members, validation=Validation(folds=20, repeats=50))
    assert "This cannot be run yet" in visitor.open("setup").text
    assert "run" not in [button.key for button in visitor.app.button]


def test_the_internals_that_free_a_visitors_data_have_not_moved():
    """The dashboard would only log a move, and patients' data would stay in memory."""
    server = Runtime(RuntimeConfig("app.py", MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")))
    try:
        assert internals.is_connected("nobody") is False
        internals._redraw_or_end.__wrapped__("nobody")
        assert callable(server._get_async_objs)
        assert "eventloop" in AsyncObjects._fields
        assert "self._client_state" in inspect.getsource(AppSession)
        assert list(inspect.signature(MemoryUploadedFileManager.remove_file).parameters)[1:] == [
            "session_id",
            "file_id",
        ]
    finally:
        Runtime._instance = None


@pytest.mark.parametrize("call", [internals.is_connected, internals.release])
def test_an_internal_that_has_moved_breaks_nothing(call, monkeypatch):
    monkeypatch.delattr("streamlit.runtime.exists")
    assert call("a connection") is None

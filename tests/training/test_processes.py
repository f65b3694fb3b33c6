"""Tasks in a pool of processes: the same numbers, in fair turns, whatever dies, and nothing left behind."""

import gc
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from operator import call
from pathlib import Path
from time import monotonic, sleep

import psutil
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from fusion_core import FusionError, Member, Recipe, Study
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.training.workers import no_progress
from fusion_lab.work import processes
from fusion_lab.work.processes import process_pool
from tests.made_up import ONCE, dataset, supports_of

RECIPE = Recipe(["logistic", "svm_rbf", "knn", "tree", "lda", Member("forest", {"trees": 30})], validation=ONCE)
PATIENCE = 120  # seconds after which a wait counts as a hang


class Cancelled(Exception):
    pass


@pytest.fixture(scope="module")
def pool():
    """Its workers load no scikit-learn until a task needs it, so that replacing one is quick."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "PRELOADED", "os")
        with closing(process_pool(2)) as workers:
            yield workers


def run(workers, tasks, progress=no_progress):
    return workers.map(call, tasks, len(tasks), progress)


def numbers(count):
    return [partial(int, number) for number in range(count)]


def until(condition):
    deadline = monotonic() + PATIENCE
    while not condition():
        assert monotonic() < deadline
        sleep(0.02)


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def signing(folder, name, ends_on=None):
    """A task that leaves its process's number in a file, and goes on until the file ``ends_on`` exists."""

    def task():
        with (folder / name).open("a") as file:
            print(os.getpid(), file=file)
        while not (ends_on and (folder / ends_on).exists()):
            sleep(0.01)
        return name

    return task


def signed(folder, name):
    return list(map(int, (folder / name).read_text().split())) if (folder / name).exists() else []


def test_two_workers_give_the_numbers_of_one(pool):
    in_process, settings = Study.run(dataset(), RECIPE), SearchSettings(("average", "dt_euclidean"))
    assert_array_equal(supports_of(Study.run(dataset(), RECIPE, pool)), supports_of(in_process))
    shared, alone = search(in_process.results, settings, pool), search(in_process.results, settings)
    assert_frame_equal(shared.ranking, alone.ranking, check_exact=True)
    assert shared.best == alone.best


def test_a_long_job_starves_nobody(pool):
    done, short_ended = [], threading.Event()

    def watch(count, total):
        done.append(count)
        if short_ended.is_set():
            raise Cancelled

    with ThreadPoolExecutor(1) as visitor:
        long = visitor.submit(run, pool, [partial(sleep, 0.05)] * 1000, watch)
        until(lambda: done and done[-1])
        assert run(pool, numbers(3)) == [0, 1, 2]
        short_ended.set()
        assert isinstance(long.exception(PATIENCE), Cancelled)
    assert done[-1] < 500


def test_cancelling_kills_the_running_fit_and_not_another_visitors(pool, tmp_path):
    def cancel(done, total):
        if signed(tmp_path, "cancelled"):
            raise Cancelled

    with ThreadPoolExecutor(1) as visitor:
        other = visitor.submit(run, pool, [signing(tmp_path, "other", ends_on="end")])
        until(lambda: signed(tmp_path, "other"))
        with pytest.raises(Cancelled):
            run(pool, [signing(tmp_path, "cancelled")] * 50, cancel)
        assert run(pool, numbers(10)) == list(range(10))  # on the one worker that the endless task held
        (tmp_path / "end").touch()
        assert other.result(PATIENCE) == ["other"]
    ((cancelled,), (spared,)) = signed(tmp_path, "cancelled"), signed(tmp_path, "other")
    assert is_gone(cancelled)
    assert not is_gone(spared)


def test_a_task_that_raises_prints_or_cannot_be_sent_harms_only_its_job(pool):
    for _ in range(3):
        with pytest.raises(ZeroDivisionError):
            run(pool, [partial(divmod, 1, 0)] * 5)
        with pytest.raises(TypeError, match="pickle"):
            run(pool, [partial(id, threading.Lock())])
        with pytest.raises(TypeError, match="pickle"):
            run(pool, [threading.Lock])
    assert run(pool, [partial(os.write, 1, b"chatter\n"), *numbers(10)]) == [8, *range(10)]


@pytest.fixture
def _memory_traced():
    """Without the garbage collector, which an idle server seldom runs."""
    gc.disable()
    tracemalloc.start()
    yield
    tracemalloc.stop()
    gc.enable()


@pytest.mark.usefixtures("_memory_traced")
def test_killed_workers_lose_nothing_and_leak_nothing(pool, tmp_path):
    def die_once(mark, ballast):
        if not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -1

    def held():
        return own.num_fds(), len(own.children()), sum("worker" in one.name for one in threading.enumerate())

    own, large = psutil.Process(), bytes(10**7)
    run(pool, numbers(4))
    before = held()
    for turn in range(4):
        tasks = [partial(len, large), partial(die_once, tmp_path / str(turn), large), *[partial(len, large)] * 2]
        assert run(pool, tasks) == [10**7, -1, 10**7, 10**7]
        assert (tmp_path / str(turn)).exists()
    assert all(now <= then for now, then in zip(held(), before, strict=True))
    assert tracemalloc.get_traced_memory()[0] < 3.5 * len(large)  # itself, and each feeder's last task


def test_a_task_that_always_kills_its_worker_fails_only_its_own_job(pool):
    with ThreadPoolExecutor(1) as visitor:
        innocent = visitor.submit(run, pool, [partial(sleep, 0.1)] * 8)
        with pytest.raises(FusionError, match="kept dying"):
            run(pool, [partial(os._exit, 1)])
        assert innocent.result(PATIENCE) == [None] * 8
    assert run(pool, numbers(4)) == list(range(4))


@pytest.mark.usefixtures("pool")
def test_closing_ends_the_work_and_tells_its_job(tmp_path):
    with ThreadPoolExecutor(1) as visitor, closing(process_pool(1)) as workers:
        job = visitor.submit(run, workers, [signing(tmp_path, "task")] * 5)
        until(lambda: signed(tmp_path, "task"))
    assert "were stopped" in str(job.exception(PATIENCE))
    assert is_gone(*signed(tmp_path, "task"))


# Like an SVM, it stays in compiled code and heeds no signal.
STUCK = "lambda _: print(os.getpid(), flush=True) or hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"


@contextmanager
def program(code):
    """A running program, and the number of the process that is stuck."""
    prelude = "import hashlib, os, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", prelude + code], cwd=Path(__file__).parents[2], **pipes) as process:
        try:
            stuck = int(process.stdout.readline())
            spent = psutil.Process(stuck).cpu_times().user
            until(lambda: psutil.Process(stuck).cpu_times().user > spent + 0.02)
            yield process, stuck
        finally:
            process.kill()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_workers_die_with_their_parent(how):
    code = "from fusion_lab.work import processes; processes.PRELOADED = 'os'\n"
    with program(code + f"processes.process_pool(1).map({STUCK}, [0], 1, max)") as (parent, worker):
        assert worker != parent.pid
        parent.send_signal(how)
        until(lambda: is_gone(worker))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_does_not_wait_for_compiled_code(how):
    code = f"from fusion_lab.work.stopping import *\nwith tidy_exit(), prompt_interrupt(): ({STUCK})(0)"
    with program(code) as (process, _):
        process.send_signal(how)
        assert process.wait(PATIENCE) == 128 + how
        assert process.stdout.read() == b""

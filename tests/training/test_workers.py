"""Tasks in a shared pool and on a cluster: the same numbers, in fair turns, whatever dies."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from operator import call
from time import sleep

import pytest
from joblib.externals.loky import ProcessPoolExecutor
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from benchmarks.server import free_port, running
from fusion_core import FusionError, Member, Recipe, Study
from fusion_core.analysis.search import SearchSettings, search
from fusion_core.training.workers import SharedWorkers, cluster, no_progress, process_pool
from tests.made_up import ONCE, dataset, supports_of

RECIPE = Recipe(["logistic", "svm_rbf", "knn", "tree", "lda", Member("forest", {"trees": 30})], validation=ONCE)
PATIENCE = 120  # seconds after which a wait counts as a hang


class Cancelled(Exception):
    pass


@pytest.fixture(scope="module")
def in_process():
    return Study.run(dataset(), RECIPE)


@pytest.fixture
def one_thread():
    with closing(SharedWorkers(lambda: ThreadPoolExecutor(1), 1)) as workers:
        yield workers


@pytest.fixture
def two_processes():
    with closing(SharedWorkers(lambda: ProcessPoolExecutor(2), 2)) as workers:
        yield workers


def run(workers, tasks, progress=no_progress):
    return workers.map(call, tasks, len(tasks), progress)


def numbers(count):
    return [partial(int, number) for number in range(count)]


def test_two_workers_give_the_numbers_of_one(in_process):
    settings = SearchSettings(("average", "dt_euclidean"))
    with closing(process_pool(2)) as workers:
        assert_array_equal(supports_of(Study.run(dataset(), RECIPE, workers)), supports_of(in_process))
        shared, alone = search(in_process.results, settings, workers), search(in_process.results, settings)
    assert_frame_equal(shared.ranking, alone.ranking, check_exact=True)
    assert shared.best == alone.best


def test_a_long_job_starves_nobody(one_thread):
    done, long_began, short_began = [], threading.Event(), threading.Event()

    def step(name):
        long_began.set()
        assert short_began.wait(PATIENCE)
        sleep(0.002)
        done.append(name)

    with ThreadPoolExecutor(1) as visitor:
        long = visitor.submit(run, one_thread, [partial(step, "long")] * 300)
        assert long_began.wait(PATIENCE)
        run(one_thread, [partial(step, "short")] * 3, lambda *_: short_began.set())
        assert len(long.result(PATIENCE)) == 300
    assert done[:150].count("short") == 3


def test_a_cancelled_job_stops_and_leaves_the_pool_free(one_thread):
    started = []

    def cancel(done, total):
        if done >= 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        run(one_thread, [partial(started.append, number) for number in range(100)], cancel)
    assert run(one_thread, numbers(10)) == list(range(10))
    assert 3 <= len(started) <= 6


def test_a_task_that_raises_fails_its_job_and_leaves_the_pool_free(one_thread):
    for _ in range(3):
        with pytest.raises(ZeroDivisionError):
            run(one_thread, [partial(divmod, 1, 0)] * 5)
    assert run(one_thread, numbers(10)) == list(range(10))


def test_a_killed_worker_loses_nothing(two_processes, tmp_path):
    def die_once(mark):
        if not mark.exists():
            mark.touch()
            os._exit(1)
        return -1

    tasks = [*numbers(5), partial(die_once, tmp_path / "died"), *numbers(5)]
    assert run(two_processes, tasks) == [*range(5), -1, *range(5)]
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_fails_only_its_own_job(two_processes):
    began = threading.Event()
    with ThreadPoolExecutor(1) as visitor:
        innocent = visitor.submit(run, two_processes, [partial(sleep, 0.3)] * 4, lambda *_: began.set())
        assert began.wait(PATIENCE)
        with pytest.raises(FusionError, match="kept dying"):
            run(two_processes, [partial(os._exit, 1)])
        assert innocent.result(PATIENCE) == [None] * 4
    assert run(two_processes, numbers(4)) == list(range(4))


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(in_process, tmp_path):
    pytest.importorskip("distributed")
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            running([*dask, "scheduler", *local, "--port", str(port)], tmp_path / "log", port)
        )
        processes = []
        for own in (free_port(), free_port()):
            options = ["--no-nanny", "--nthreads", "2", "--worker-port", str(own), "--local-directory", str(tmp_path)]
            command = [*dask, "worker", address, *local, *options]
            processes.append(stack.enter_context(running(command, tmp_path / str(own), own)))
        workers = stack.enter_context(closing(cluster(address)))
        working = set()
        for _ in range(PATIENCE):
            working.update(run(workers, [lambda: sleep(0.1) or os.getpid()] * 8))
            if len(working) == 2:
                break
        assert working == {process.pid for process in processes}

        def kill_midway(victim, done, total):
            if done >= total // 3 and victim.poll() is None:
                victim.kill()
                victim.wait()

        study = Study.run(dataset(), RECIPE, workers, partial(kill_midway, processes[0]))
        assert processes[0].poll() is not None
        assert_array_equal(supports_of(study), supports_of(in_process))
        with pytest.raises(FusionError, match="was lost"):
            run(workers, [partial(sleep, 0.05)] * 60, partial(kill_midway, scheduler))

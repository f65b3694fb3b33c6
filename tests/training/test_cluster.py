"""A real Dask cluster on loopback: the same numbers, or a sentence that says what is wrong."""

import logging
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from operator import call
from pathlib import Path
from time import monotonic, sleep

import pytest
from numpy.testing import assert_array_equal

import fusion_core
from benchmarks.server import free_port, running
from fusion_core import FusionError, Member, Recipe, Study
from fusion_core.findings import Remedy
from fusion_core.training.workers import no_progress
from fusion_lab.work import cluster as clusters
from fusion_lab.work.cluster import cluster
from tests.made_up import ONCE, dataset, supports_of

pytest.importorskip("distributed")

RECIPE = Recipe(["logistic", "svm_rbf", "knn", Member("forest", {"trees": 30})], validation=ONCE)
PATIENCE = 120  # seconds after which a wait counts as a hang
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ROOT = Path(fusion_core.__file__).parents[1]


class Machines(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"

    def _start(self, role, *options, port=None, code=ROOT):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{role}", *LOCAL, *options]
        return self.enter_context(running(command, self.folder / f"{role}.log", port, PYTHONPATH=str(code)))

    def scheduler(self):
        return self._start("scheduler", "--port", str(self.port), port=self.port)

    def worker(self, code=ROOT):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", str(self.folder)]
        return self._start("worker", self.address, *options, code=code)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    """A busy machine is slow to start a process."""
    for name in ("SCHEDULER_PATIENCE", "WORKER_PATIENCE"):
        monkeypatch.setattr(clusters, name, PATIENCE)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    """A scheduler, one good worker, and a connection to them."""
    with Machines(tmp_path_factory.mktemp("cluster")) as machines, closing(cluster(machines.address)) as workers:
        machines.first = machines.scheduler(), machines.worker()
        yield machines, workers


def run(workers, tasks, progress=no_progress):
    return workers.map(call, tasks, len(tasks), progress)


def until(condition):
    deadline = monotonic() + PATIENCE
    while not condition():
        assert monotonic() < deadline
        sleep(0.02)


def refusal(workers, tasks, progress=no_progress):
    with pytest.raises(FusionError) as caught:
        run(workers, tasks, progress)
    assert caught.value.remedies == (Remedy("scheduler"),)
    return str(caught.value)


def test_a_late_worker_with_other_code_is_refused_and_a_killed_one_loses_nothing(lasting, tmp_path):
    machines, workers = lasting
    assert run(workers, [os.getpid]) == [machines.first[1].pid]
    for package in ("fusion_core", "fusion_lab"):
        shutil.copytree(ROOT / package, tmp_path / package)
    with (tmp_path / "fusion_core" / "sigmoid.py").open("a") as file:
        file.write("_LEAST_SLOPE = 1\n")
    late = machines.worker(code=tmp_path)
    until(lambda: workers.size == 2)
    assert "has other code under the name Fusion Lab" in refusal(workers, [partial(sleep, 0.1)] * 2000)
    late.kill()
    assert_array_equal(supports_of(Study.run(dataset(), RECIPE, workers)), supports_of(Study.run(dataset(), RECIPE)))


@pytest.mark.parametrize(("module", "label"), [("fusion_core", "Fusion Lab"), ("sklearn", "scikit-learn")])
def test_another_version_on_a_worker_is_named(lasting, module, label):
    from distributed import Client

    machines, workers = lasting
    ours = sys.modules[module].__version__
    assert run(workers, [int]) == [0]
    with Client(machines.address, set_as_default=False) as client:
        client.run(lambda: setattr(sys.modules[module], "__version__", "0.1"))
        message = refusal(workers, [int])
        client.run(lambda: setattr(sys.modules[module], "__version__", ours))
    assert f"has {label} 0.1 instead of {ours}, so" in message
    assert run(workers, [int]) == [0]


def test_a_task_that_raises_fails_with_its_own_error(lasting):
    with pytest.raises(ZeroDivisionError):
        run(lasting[1], [partial(divmod, 1, 0)] * 5)


def test_an_outage_is_said_in_a_sentence_and_the_work_goes_on_after_it(lasting, caplog, monkeypatch):
    machines, workers = lasting
    scheduler, worker = machines.first
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    monkeypatch.setattr(clusters, "_ANSWER_WITHIN", 2)

    def kill(done, total):
        if done:
            for process in (scheduler, worker):
                if process.poll() is None:
                    process.kill()
                    process.wait()

    with ThreadPoolExecutor(1) as visitor:
        patient = visitor.submit(run, workers, [lambda n=n: sleep(0.05) or n for n in range(10)], kill)
        until(lambda: "does not answer" in workers.trouble and workers._client is None)
        machines.scheduler()
        until(lambda: "has no worker" in workers.trouble)
        machines.worker()
        assert patient.result(PATIENCE) == list(range(10))
    assert workers.trouble == ""
    assert [record for record in caplog.records if record.exc_info or record.levelno > logging.WARNING] == []


def test_a_run_gives_up_on_an_absent_scheduler_or_one_without_workers(tmp_path, monkeypatch):
    for name in ("SCHEDULER_PATIENCE", "WORKER_PATIENCE", "_ANSWER_WITHIN"):
        monkeypatch.setattr(clusters, name, 0.5)
    with Machines(tmp_path) as machines, closing(cluster(machines.address)) as workers:
        assert f"scheduler at {machines.address} does not answer. Start it" in refusal(workers, [int])
        monkeypatch.setattr(clusters, "_ANSWER_WITHIN", 5)
        machines.scheduler()
        until(lambda: "no worker" in workers.trouble)
        assert "has no worker. Start a worker" in refusal(workers, [int])


@pytest.mark.parametrize("address", ["127.0.0.1", "tcp://127.0.0.1:port", "pigeon://127.0.0.1:1"])
def test_a_malformed_address_is_refused_at_once(address):
    with pytest.raises(FusionError, match="tcp://HOST:PORT"):
        cluster(address)

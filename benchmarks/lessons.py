"""Server time of a redraw after a control changes, in every lesson and tab, alone and for a class of thirty.

Run as ``python -m benchmarks.lessons``. It talks to a real server as a browser does, but draws nothing. A redraw is
timed from sending the control's new value to the end of the script. No value is used twice in a row of the table, so
whatever depends on it is computed afresh.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.server import Server, dashboard

STUDENTS = 30
PAUSE = 5.0  # mean seconds between one student's changes

# An address, the key of a control on it, and values for that control.
CASES: list[tuple[str, str, Sequence[Any]]] = [
    ("learn_knn", "k", range(1, 51, 5)),
    ("learn_knn?view=Choose+k", "k", range(2, 51, 5)),
    ("learn_knn?view=Scaling", "k", range(3, 51, 5)),
    ("learn_trees", "cut", range(5, 100, 10)),
    ("learn_trees?view=Grow", "splits", range(1, 21, 2)),
    ("learn_trees?view=Categories", "purity", range(50, 100, 5)),
    ("learn_svm", "seed", range(2, 12)),
    ("learn_svm?data=Moons&kernel=RBF", "seed", range(2, 12)),
    ("learn_svm?data=Moons&kernel=Polynomial&C=100&rows=200", "degree", (1, 3, 4, 5)),
    ("learn_roc", "threshold", range(2, 100, 10)),
    ("learn_roc?view=Prevalence", "prevalence", range(1, 100, 10)),
    ("learn_validation", "draw", range(1, 11)),
    ("learn_validation?view=Bias+and+spread&patients=60", "folds", (2, 3, 4, 6, 7, 8, 9, 10)),
    ("learn_validation?view=Lucky+winner", "draw", range(1, 11)),
    ("learn_fusion", "across", range(5, 100, 10)),
    ("learn_fusion", "seed", range(2, 12)),
    (
        "learn_fusion?members=Forest&members=Tree&members=Neighbour&members=RBF+SVM&members=Polynomial+SVM"
        "&members=Logistic&rule=Stacking",
        "seed",
        range(12, 21),
    ),
    ("learn_fusion?view=Majority", "accuracy", range(35, 85, 6)),
    ("learn_fusion?view=Diversity", "both", range(5, 100, 10)),
    ("learn_by_hand", "profile", [f"{share}.{95 - share}.5_50.40.10_5.35.60" for share in range(1, 95, 10)]),
    ("learn_by_hand?all=true", "profile", [f"{share}.{95 - share}.5_50.40.10_5.35.60" for share in range(2, 95, 10)]),
]


class Student:
    """One visitor's connection, with a lesson open."""

    def __init__(self, socket: ClientConnection, address: str) -> None:
        self._socket = socket
        self._page, _, self._query = address.partition("?")
        self._controls: dict[str, tuple[str, str]] = {}
        self._redraw(BackMsg())

    def change(self, key: str, value: Any) -> float:
        """Set a slider, a number box or a text box, and return the seconds that the redraw took."""
        message = BackMsg()
        kind, identity = self._controls[key]
        state = message.rerun_script.widget_states.widgets.add(id=identity)
        if kind == "slider":
            state.double_array_value.data.append(value)
        elif kind == "number_input":
            state.double_value = value
        else:
            state.string_value = value
        return self._redraw(message)

    def _redraw(self, message: BackMsg) -> float:
        message.rerun_script.page_name, message.rerun_script.query_string = self._page, self._query
        start = time.perf_counter()
        self._socket.send(message.SerializeToString())
        while (reply := ForwardMsg.FromString(self._socket.recv(120, False))).WhichOneof("type") != "script_finished":
            element = reply.delta.new_element
            kind = element.WhichOneof("type")
            if kind == "exception":
                raise RuntimeError(f"{self._page}?{self._query}: {element.exception.message}")
            if kind in ("slider", "number_input", "text_input"):
                identity = getattr(element, kind).id
                self._controls[identity.rpartition("-")[2]] = kind, identity
        return time.perf_counter() - start


@contextmanager
def student(server: Server, address: str) -> Iterator[Student]:
    stream = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(stream, max_size=None, compression=None, proxy=None) as socket:
        yield Student(socket, address)


def alone(server: Server) -> None:
    print("| Lesson | Control | Median ms | Slowest ms | Processor ms |\n|---|---|--:|--:|--:|")
    for address, key, values in CASES:
        with student(server, address) as one:
            before = sum(server.process.cpu_times()[:2])
            times = 1000 * np.array([one.change(key, value) for value in values])
            busy = 1000 * (sum(server.process.cpu_times()[:2]) - before) / len(values)
        print(f"| {address} | {key} | {np.median(times):.0f} | {times.max():.0f} | {busy:.0f} |", flush=True)


def whole_class(server: Server) -> None:
    """The students are spread over the cases, and each pauses at random between changes."""

    def play(number: int, one: Student) -> list[float]:
        _, key, values = CASES[number % len(CASES)]
        times = []
        for value, pause in zip(values[:6], np.random.default_rng(number).uniform(0, 2 * PAUSE, 6), strict=False):
            time.sleep(pause)
            times.append(one.change(key, value))
        return times

    with ExitStack() as stack, ThreadPoolExecutor(STUDENTS) as threads:
        students = [stack.enter_context(student(server, CASES[n % len(CASES)][0])) for n in range(STUDENTS)]
        times = 1000 * np.concatenate(list(threads.map(play, range(STUDENTS), students)))
    print(
        f"\n{STUDENTS} students, a change each every {PAUSE:g} s on average: median {np.median(times):.0f} ms, "
        f"95th centile {np.percentile(times, 95):.0f} ms, slowest {times.max():.0f} ms ({len(times)} redraws)."
    )


def main() -> None:
    for measure in (alone, whole_class):
        with dashboard() as server:
            measure(server)


if __name__ == "__main__":
    main()

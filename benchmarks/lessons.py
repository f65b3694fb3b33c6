"""Server time of a redraw after a control changes, in every lesson and tab.

Run as ``python -m benchmarks.lessons``. It talks to a real server as a browser does, but draws nothing. A redraw is
timed from sending the control's new value to the end of the script. No value is used twice in a row of the table, so
whatever depends on it is computed afresh.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.server import Server, dashboard
from benchmarks.visitor import visiting

# An address, the key of a control on it, and values for that control.
CASES: list[tuple[str, str, Sequence[Any]]] = [
    ("learn_knn", "k", range(1, 51, 5)),
    ("learn_knn?view=Choose+k", "k", range(2, 51, 5)),
    ("learn_knn?view=Scaling", "k", range(3, 51, 5)),
    ("learn_trees", "seed", range(2, 12)),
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
    ("learn_fusion?view=Evidence", "draw", range(2, 12)),
    ("learn_by_hand", "profile", [f"{share}.{95 - share}.5_50.40.10_5.35.60" for share in range(1, 95, 10)]),
    ("learn_by_hand?all=true", "profile", [f"{share}.{95 - share}.5_50.40.10_5.35.60" for share in range(2, 95, 10)]),
]


def alone(server: Server) -> None:
    print("| Lesson | Control | Median ms | Slowest ms | Processor ms |\n|---|---|--:|--:|--:|")
    for address, key, values in CASES:
        with visiting(server, address) as one:
            before = sum(server.process.cpu_times()[:2])
            times = 1000 * np.array([one.change(key, value) for value in values])
            busy = 1000 * (sum(server.process.cpu_times()[:2]) - before) / len(values)
        print(f"| {address} | {key} | {np.median(times):.0f} | {times.max():.0f} | {busy:.0f} |", flush=True)


if __name__ == "__main__":
    with dashboard() as started:
        alone(started)

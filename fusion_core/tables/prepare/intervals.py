"""Start-stop rows: a patient's follow-up cut into intervals, each on a row of its own."""

from collections.abc import Mapping

import numpy as np

from fusion_core.tables.coding import Coded

# At least this share of a patient's later intervals start just where the one before them stopped.
CHAINED = 0.8
FEWEST_LINKS = 3
# A patient has no more rows than this on average.
MOST_ROWS_EACH = 200


def find_intervals(stops: np.ndarray, columns: Mapping[str, Coded]) -> tuple[str, str] | None:
    """The columns of the patient and of the start, if each patient's rows follow on from one another."""
    for start in columns.values():
        if start.numbers is None or start.filled < len(stops) or start.distinct < 2:
            continue
        starts = start.floats()
        if (starts > stops).any() or np.isin(starts[starts < stops], stops).sum() < FEWEST_LINKS:
            continue
        repeating = [
            column
            for column in columns.values()
            if column is not start and len(stops) / MOST_ROWS_EACH <= column.distinct < column.filled == len(stops)
        ]
        # A measurement that is fixed for each patient has as many links as their label, but may join two of them.
        links = {column.name: _links(column.codes, starts, stops) for column in repeating}
        patient = max(repeating, key=lambda column: (links[column.name], column.distinct), default=None)
        if patient is not None and links[patient.name] >= FEWEST_LINKS:
            return patient.name, start.name
    return None


def _links(patients: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> int:
    """How many intervals start where the patient's last one stopped. It is 0 unless nearly all later ones do."""
    order = np.lexsort((stops, starts, patients))
    same_patient = np.diff(patients[order]) == 0
    starts, stops = starts[order], stops[order]
    # Equal rows of no length would seem to follow on from one another.
    follows_on = (starts[1:] == stops[:-1]) & (starts[1:] < stops[1:])
    links = int(follows_on[same_patient].sum())
    return links if links >= CHAINED * same_patient.sum() else 0


def first_and_last(patients: np.ndarray, starts: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's first row, and the row that ends their follow-up: that of the first event, or else the last.

    >>> first_and_last(np.array([7, 7, 7, 3]), np.array([0, 5, 9, 0]), np.array([False, True, False, False]))
    (array([0, 3]), array([1, 3]))
    """
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    for row in np.argsort(starts, kind="stable").tolist():
        patient = patients[row]
        first.setdefault(patient, row)
        if patient not in last or not events[last[patient]]:
            last[patient] = row
    in_file_order = sorted(first, key=first.__getitem__)
    return np.array([first[one] for one in in_file_order]), np.array([last[one] for one in in_file_order])

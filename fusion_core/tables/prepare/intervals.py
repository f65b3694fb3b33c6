"""Start-stop rows: a patient's follow-up cut into intervals, each on a row of its own."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fusion_core.cohort import FollowUp
from fusion_core.findings import Finding
from fusion_core.tables.coding import Coded
from fusion_core.tables.vocabulary import names_identifier
from fusion_core.tables.wording import counted

# At least this share of a patient's later intervals start just where the one before them stopped.
CHAINED = 0.8
FEWEST_LINKS = 3
# The patient and the start are given in at least this share of the rows.
FILLED = 0.9
# A patient has no more rows than this on average.
MOST_ROWS_EACH = 200


def find_intervals(stops: np.ndarray, columns: Mapping[str, Coded]) -> tuple[str, str] | None:
    """The columns of the patient and of the start, if each patient's rows follow on from one another."""
    filled = [column for column in columns.values() if column.filled >= FILLED * len(stops)]
    next_starts = np.append(stops, stops + 1)
    for start in filled:
        if start.numbers is None or start.distinct < 2:
            continue
        starts = start.floats()
        if (starts > stops).any() or np.isin(starts[starts < stops], next_starts).sum() < FEWEST_LINKS:
            continue
        repeating = [
            one for one in filled if one is not start and len(stops) / MOST_ROWS_EACH <= one.distinct < one.filled
        ]
        links = {column.name: _links(column.codes, starts, stops) for column in repeating}
        linked = [column for column in repeating if links[column.name] >= FEWEST_LINKS]
        if linked:
            # A measurement that is fixed for each patient has as many links as their label, but may join two of them.
            patient = max(linked, key=lambda one: (names_identifier(one.name), links[one.name], one.distinct))
            return patient.name, start.name
    return None


def _links(patients: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> int:
    """How many intervals start as the patient's last one stopped, or the day after. It is 0 unless nearly all do."""
    known = np.flatnonzero((patients >= 0) & ~np.isnan(starts))
    order = known[np.lexsort((stops[known], starts[known], patients[known]))]
    same_patient, starts, stops = np.diff(patients[order]) == 0, starts[order], stops[order]
    # Equal rows of no length would seem to follow on from one another.
    follows_on = np.isin(starts[1:] - stops[:-1], (0, 1)) & (starts[1:] < stops[1:])
    links = int(follows_on[same_patient].sum())
    return links if links >= CHAINED * same_patient.sum() else 0


def about_unjoined_intervals(follow_up: FollowUp | None, patients: np.ndarray | None) -> list[Finding]:
    """A serious finding if patients' rows seem to be intervals, though no column of starts was found.

    The sign is that a patient with an event also has a row that ends earlier, and without it.
    """
    if follow_up is None or patients is None:
        return []
    rows = pd.DataFrame({"time": follow_up.times, "event": follow_up.events})
    first_end = rows.groupby([patients, "event"])["time"].min().unstack().reindex(columns=[False, True])
    with_event = first_end[first_end[True].notna() & (rows.groupby(patients).size() > 1)]
    earlier = int((with_event[False] < with_event[True]).sum())
    if earlier < max(FEWEST_LINKS, CHAINED * len(with_event)):
        return []
    message = (
        f"{counted(earlier, 'patient')} with an event also have a row that ends earlier without it, as when follow-up "
        "is cut into intervals. Each row now counts as followed from time 0, so the risks are too low. Give the table "
        "a column with each interval's start, in the unit of the follow-up time, or one row for each patient."
    )
    return [Finding("start_stop", "serious", message)]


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

"""The tested rows worth a closer look."""

import numpy as np

from fusion_core.analysis.results import Results


def tested_rows(results: Results, repeat: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions in the dataset of one repeat's rows, in order, and on which of them the members disagree."""
    at = results.evaluation.repeats[repeat]
    rows = results.evaluation.rows[at]
    votes = np.stack([results.predicted(member.key)[at] for member in results.members])
    order = np.argsort(rows, kind="stable")
    return rows[order], (votes != votes[0]).any(axis=0)[order]

"""The tested rows on which a model spoke, and those on which the members disagree."""

import numpy as np

from fusion_core.analysis.results import Results


def tested_rows(results: Results, repeat: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions in the dataset of one repeat's rows, in order, and on which of them the members disagree."""
    evaluation = results.evaluation
    at = evaluation.repeats[repeat]
    votes = np.stack([results.predicted(member.key)[at] for member in results.members])
    spoke = np.stack([heard_rows(results, member.key)[at] for member in results.members])
    disputed = votes.max(axis=0, where=spoke, initial=0) > votes.min(axis=0, where=spoke, initial=evaluation.classes)
    order = np.argsort(evaluation.rows[at], kind="stable")
    return evaluation.rows[at][order], disputed[order]


def heard_rows(results: Results, key: str) -> np.ndarray:
    """The tested rows on which a model did not abstain, whether or not their outcome is known."""
    model = results.model(key)
    heard = results.evaluation.held_out(model).heard if model.abstains else None
    return np.ones(len(results.evaluation.truth), dtype=bool) if heard is None else heard

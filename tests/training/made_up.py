"""Small seeded tables for the engine's tests."""

import numpy as np
import pandas as pd

from fusion_core import Choices, Validation, load_dataset

QUICK = ("logistic", "knn", "tree")
ONCE = Validation(repeats=1)


def frame(counts=(30, 50), columns=4, shift=1.0, seed=0):
    """Gaussian columns x0, x1, ... and an ``outcome`` of a, b, ... in shuffled rows. Class k moves along column k."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(counts)), counts))
    values = random.normal(size=(len(labels), columns)) + shift * np.eye(len(counts), columns)[labels]
    return pd.DataFrame(values).add_prefix("x").assign(outcome=np.array(list("abcdef"))[labels])


def dataset(table=None, **shape):
    """The table, or a ``frame`` of that shape, with "a" as the positive class if there are two."""
    table = frame(**shape) if table is None else table
    return load_dataset(table, Choices("outcome", "a" if table["outcome"].nunique() == 2 else None))


def visits(patients=40, seed=0):
    """Three near-identical rows for each patient, whose outcome has nothing to do with the columns."""
    random = np.random.default_rng(seed)
    table = frame((patients // 2, patients // 2), shift=0, seed=seed)
    table = table.assign(patient_id=[f"P{number:03}" for number in range(patients)]).loc[table.index.repeat(3)]
    table.iloc[:, :4] += random.normal(scale=0.01, size=(len(table), 4))
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)


def supports_of(study):
    """Every held-out and inner support of a study, end to end."""
    splits = study.training.profiles.splits
    return np.concatenate([part for split in splits for part in (split.held_out, split.inner)])

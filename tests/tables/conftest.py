"""Small tables made on the spot."""

import numpy as np
import pandas as pd
import pytest

from fusion_core.tables import Choices, ReadOptions, make_dataset, read_table


def _bytes(source):
    if isinstance(source, pd.DataFrame):
        source = source.to_csv(index=False)
    return source.encode() if isinstance(source, str) else source


@pytest.fixture
def read():
    """Reads text, bytes or a DataFrame as a file, with ReadOptions as keywords."""
    return lambda source, **options: read_table(_bytes(source), "table.csv", ReadOptions(**options))


@pytest.fixture
def prepare(read):
    """Makes a dataset from the same, with Choices as keywords."""
    return lambda source, **choices: make_dataset(read(source), Choices(**choices))


@pytest.fixture
def said():
    """The messages with a given code, joined."""
    return lambda result, code: " ".join(f.message for f in result.findings if f.code == code)


@pytest.fixture
def clinic():
    """Sixty unremarkable patients."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.integers(30, 80, 60),
            "creatinine": rng.uniform(0.5, 1.5, 60).round(2),
            "smoking": rng.choice(["never", "former", "current"], 60),
            "site": rng.choice(["A", "B"], 60),
            "outcome": rng.permutation(["relapse"] * 20 + ["well"] * 40),
        }
    )

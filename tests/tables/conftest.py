"""Small tables made on the spot."""

from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from fusion_core.tables import Choices, ReadOptions, make_dataset, read_path, read_table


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
def exports():
    """The folder of made-up files in the forms that registries, surveys and statistics packages export."""
    return Path(__file__).parent / "exports"


@pytest.fixture
def export(exports):
    """Makes a dataset from one of those files, with ReadOptions as keywords."""
    return lambda name, **options: make_dataset(read_path(exports / name, ReadOptions(**options)))


@pytest.fixture
def unnamed(exports):
    """The table in one of those files, with its columns called by words that mean nothing; and each one's new name."""

    def rename(name):
        table = read_path(exports / name)
        names = {old: f"zq{letter}" for old, letter in zip(table.frame, ascii_lowercase, strict=False)}
        return table.text(list(names)).rename(columns=names), names

    return rename


@pytest.fixture
def column(read):
    """Reads some cells as the column "x" of a file."""

    def read_column(*cells, **options):
        rows = "".join(f"{cell}\t{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
        return read("x\ty\n" + rows, header_row=1, **options)

    return read_column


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

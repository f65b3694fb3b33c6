"""Refusals past the limits, and mangled files."""

import io
import json
import random
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fusion_core import tables
from fusion_core.findings import FusionError


def test_too_many_bytes(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(FusionError, match="100 MB"):
        tables.read_path(tmp_path / "large.csv")


def test_the_last_row_allowed_and_the_first_too_many(read):
    text = "x,y\n" + "1,a\n" * tables.MAX_ROWS
    assert len(read(text + "\n" * 500).frame) == tables.MAX_ROWS
    for extra in (1, 5000):
        with pytest.raises(FusionError, match="200,000 rows"):
            read(text + "2,b\n" * extra)


def test_too_many_columns(read):
    with pytest.raises(FusionError, match="25,000 columns"):
        read(("1," * tables.MAX_COLUMNS + "1\n") * 2)


def test_one_long_row_cannot_inflate_many_short_ones(read):
    with pytest.raises(FusionError, match="cells"):
        read("1,2\n" * 5000 + "1," * 20_000)


def test_too_many_classes(prepare):
    rows = "".join(f"{i},class {i % (tables.MAX_CLASSES + 1)}\n" for i in range(300))
    with pytest.raises(FusionError, match="limit of 50 classes"):
        prepare("x,y\n" + rows)


def test_a_workbook_that_unpacks_too_large(read):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("content.xml", "w") as part,
    ):
        for _ in range(tables.MAX_UNPACKED_BYTES // 2**20 + 1):
            part.write(bytes(2**20))
    with pytest.raises(FusionError, match="unpacks"):
        read(file.getvalue())


@pytest.mark.parametrize("corner", ["XFD1048576", "B300000"])
def test_a_workbook_with_a_stray_cell_far_away(read, corner):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active[corner] = "x", 1
    book.save(file)
    with pytest.raises(FusionError, match="stray cells"):
        read(file.getvalue())


def test_sixty_rows_of_twenty_thousand_numbers(prepare):
    values = np.random.default_rng(0).integers(0, 9999, (60, 20_000))
    values[:, :50] = 1
    lines = [",".join(f"g{j}" for j in range(20_000)) + ",y"]
    lines += [",".join(map(str, row)) + "," + "ab"[i % 2] for i, row in enumerate(values.tolist())]
    dataset = prepare("\n".join(lines))
    assert dataset.features.shape == (60, 19_950)
    assert len(dataset.findings) < 8
    assert len(tables.column_overview(dataset)) == 20_001


JUNK = [b",", b";", b"\t", b"\n", b"\r", b'"', b"'", b" ", b"\x00", b"\xff", b"1e999", b"<", b"%", b"-", b"1,234", b"?"]


def mangled(data, rng):
    for _ in range(rng.choice([1, 2, 8, 40])):
        at = rng.randrange(len(data) + 1)
        data = rng.choice(
            [
                data[:at] + rng.choice(JUNK) + data[at:],
                data[:at] + rng.choice(JUNK) + data[at + 1 :],
                data[:at] + data[at + rng.randrange(30) :],
                data[:at] + data[at // 2 :][:60] + data[at:],
                data.replace(rng.choice(JUNK), rng.choice(JUNK), rng.choice([1, 5, -1])),
            ]
        )
    return data[: rng.choice([None, None, None, rng.randrange(len(data) + 1)])]


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_file_gives_a_table_or_a_clear_error(read, clinic, seed):
    rng = random.Random(seed)
    small = clinic.head(14).assign(id=[f"P{i // 2}" for i in range(14)])
    arff = "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n" + "1.5,a\n?,b\n{0 2}\n" * 3
    orange = "x\ty\nc\td\n\tclass\n" + "1\ta\n2\tb\n" * 4
    sources = [small.to_csv(), small.to_csv(sep=";", decimal=",", header=False), small.to_string(), arff, orange]
    usable = 0
    for _ in range(60):
        data = mangled(rng.choice(sources).encode(), rng)
        try:
            dataset = tables.make_dataset(read(data))
            new = tables.read_new_rows(mangled(data, rng), "new.csv", dataset)
        except FusionError:
            continue
        usable += 1
        assert all(dtype == "float64" or dtype == "str" for dtype in dataset.table.frame.dtypes)
        assert json.loads(json.dumps(tables.inspect(dataset), allow_nan=False))["rows"] == len(dataset.features)
        pd.testing.assert_series_equal(new.features.dtypes, dataset.features.dtypes)
    assert usable

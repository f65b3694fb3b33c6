"""Time and peak memory of reading a table and guarding it, beside pandas.read_csv, and of refusing one too large.

Run as ``python -m benchmarks.reading``. Each case runs in a fresh process. Memory is the peak of that process and its
children, including the libraries that it imports; time leaves the imports out.
"""

import contextlib
import multiprocessing
import tempfile
import time
import zipfile
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import xlsxwriter

from benchmarks.measuring import megabytes_of
from fusion_core.findings import FusionError
from fusion_core.tables import (
    MAX_BYTES,
    MAX_CLASSES,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_UNPACKED_BYTES,
    make_dataset,
    read_path,
)

SHAPES = [(10_000, 20), (100_000, 20), (200, 2_000), (200, 20_000)]


def write_table(path: Path, rows: int, columns: int) -> None:
    """Measurements with a few gaps, an identifier, a category and an outcome."""
    rng = np.random.default_rng(0)
    values = rng.normal(50, 10, (rows, columns - 3)).round(2)
    frame = pd.DataFrame(np.where(rng.random(values.shape) < 0.01, np.nan, values)).add_prefix("x")
    labels = {
        "id": [f"P{row}" for row in range(rows)],
        "site": rng.choice(["north", "south", "west"], rows),
        "outcome": rng.choice(["no", "yes"], rows),
    }
    pd.concat([frame, pd.DataFrame(labels)], axis=1).to_csv(path, index=False)


def oversized_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """One file past each limit."""
    path = folder / "oversized"
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    yield "too many bytes", path
    path.write_bytes((b"12.5," * 99 + b"1\n") * (MAX_ROWS + 2))
    yield "too many rows, in 95 MB", path
    path.write_bytes((b"12.5," * MAX_COLUMNS + b"1\n") * 800)
    yield "too many columns, in 95 MB", path
    path.write_bytes(b"1,2\n" * 100_000 + b"1," * 20_000)
    yield "too many cells, from one long row", path
    path.write_text("x,outcome\n" + "".join(f"{row},c{row % (MAX_CLASSES + 1)}\n" for row in range(MAX_ROWS)))
    yield f"too many classes, in {MAX_ROWS:,} rows", path
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row in range(MAX_ROWS + 2):
            sheet.write_row(row, 0, [row / 8] * 10)
    yield "a workbook with too many rows of 10 cells", path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/workbook.xml", "w") as part:
        for _ in range(MAX_UNPACKED_BYTES // 2**20 + 1):
            part.write(bytes(2**20))
    yield "a workbook that unpacks too large", path
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "first")
        sheet.write("XFD1048576", "last")
    yield "a workbook with a cell in each far corner", path


def _run(task: str, path: Path, results: Connection) -> None:
    start, refused = time.perf_counter(), False
    try:
        if task == "pandas":
            pd.read_csv(path)
        elif task == "read":
            read_path(path)
        else:
            make_dataset(read_path(path))
    except FusionError:
        refused = True
    results.send((time.perf_counter() - start, refused))


def measure(task: str, path: Path, refusal: bool = False) -> str:
    """Seconds and peak megabytes, as a cell of the printed table."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(task, path, sender))
    process.start()
    sender.close()
    watched, peak = psutil.Process(process.pid), 0.0
    while not receiver.poll(0.01):
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, megabytes_of(watched))
    seconds, refused = receiver.recv()
    process.join()
    if refused != refusal:
        raise RuntimeError(f"{task}: the file was {'refused' if refused else 'accepted'}, which it should not be")
    return f"{seconds:.2f} s, {peak:.0f} MB"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "table.csv"
        print("| table | file | pandas.read_csv | reading | reading and guards |\n|---|---|---|---|---|")
        for rows, columns in SHAPES:
            write_table(path, rows, columns)
            cells = " | ".join(measure(task, path) for task in ("pandas", "read", "guard"))
            print(f"| {rows:,} × {columns:,} | {path.stat().st_size / 2**20:.1f} MB | {cells} |", flush=True)
        print("\n| file | refusal |\n|---|---|")
        for label, oversized in oversized_files(Path(name)):
            print(f"| {label} | {measure('guard', oversized, refusal=True)} |", flush=True)


if __name__ == "__main__":
    main()

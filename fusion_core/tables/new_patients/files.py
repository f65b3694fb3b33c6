"""The files of new patients: where in them each column of the training table is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.keys import match_keys
from fusion_core.tables.read.cells import GAP
from fusion_core.tables.read.formats.opening import open_file
from fusion_core.tables.read.grid import RawTable
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.read.layout.first_rows import SEARCHED_ROWS
from fusion_core.tables.read.layout.locating import find_body
from fusion_core.tables.read.layout.transpose import turn, turned_header
from fusion_core.tables.spelling import Names, find_in_name
from fusion_core.tables.table import ReadOptions, part_names
from fusion_core.tables.vocabulary import names_identifier
from fusion_core.tables.wording import counted, named, quoted

_SEARCHED_COLUMNS = 300


@dataclass(frozen=True, eq=False)
class NewFile:
    """One file's rows. ``options`` are those that the user chose for it, with the separator that it has."""

    title: str
    body: Body
    options: ReadOptions
    is_form: bool = False


def open_files(
    files: Sequence[tuple[str, bytes]], dataset: Dataset, options: ReadOptions, on: str | None
) -> list[NewFile]:
    """Each file with the rows of the first. A study of several sheets finds the same sheets in a new workbook."""
    (name, data), table = files[0], dataset.table
    raw, others = open_file(data, options), []
    sheets = [file.options.sheet for file in table.joined if file.name == table.name and file.options.sheet]
    trained_sheet = Names(raw.sheets).get(table.options.sheet or "")
    if trained_sheet not in (None, raw.options.sheet) and not options.sheet:
        lacking = max(_names_found(raw, dataset)[:, 0]) < min(len(dataset.features.columns), _SEARCHED_COLUMNS) / 2
        if sheets or lacking:
            raw = open_file(data, replace(options, sheet=trained_sheet))
    shared = ReadOptions(missing=options.missing, percentages=options.percentages)
    for sheet in filter(None, map(Names(set(raw.sheets) - {raw.options.sheet}).get, sheets)):
        others.append(new_file(open_file(data, ReadOptions(sheet=sheet)), f"sheet {quoted(sheet)}", dataset, shared))
    others += [new_file(open_file(data, shared), quoted(name), dataset, shared) for name, data in files[1:]]
    first = new_file(raw, quoted(name), dataset, options)
    opened = [first, *(_matched(first, other, dataset, on) for other in others)]
    return _as_joined(opened, dataset) if table.joined else opened


def new_file(raw: RawTable, title: str, dataset: Dataset, options: ReadOptions) -> NewFile:
    """A few rows cannot show their header by its looks, so it is the line that has the most training names."""
    across, down = _names_found(raw, dataset).T
    header_row = options.header_row
    if options.transpose or down[0] > max(1, *across):
        raw = turn(raw)
        header_row = turned_header(raw)
    elif header_row is None and raw.names is None:
        headerless = 0 if dataset.table.options.header_row == 0 else None
        header_row = int(raw.grid.numbers[np.argmax(across)]) if max(across) else headerless
    body = find_body(raw, header_row)
    if body.header_row == 0 and dataset.table.options.header_row == 0:
        body = _by_position(body, dataset, title)
    return NewFile(title, body, replace(options, separator=raw.options.separator))


def _names_found(raw: RawTable, dataset: Dataset) -> np.ndarray:
    """For each of the first rows, how many training names it has, and how many the first column has [rows, 2]."""
    grid, known = raw.grid, Names(_names_in_files(dataset))
    columns, rows = np.arange(min(grid.style.shape[1], _SEARCHED_COLUMNS)), np.arange(len(grid.numbers))
    lines = [raw.names] if raw.names else [grid.text(row, columns).to_pylist() for row in rows[:SEARCHED_ROWS]]
    first_column = grid.text(rows[:_SEARCHED_COLUMNS], 0).to_pylist()
    *across, down = (sum(known.get(cell) is not None for cell in set(line) if cell) for line in [*lines, first_column])
    return np.array([(count, down) for count in across])


def _names_in_files(dataset: Dataset) -> list[str]:
    """The training columns under the names that their files had."""
    own = {new: old for file in dataset.table.joined for new, old in file.renamed.items()}
    return list(dict.fromkeys(pair_name(dataset, c.name) or own.get(c.name, c.name) for c in dataset.columns))


def pair_name(dataset: Dataset, name: str) -> str | None:
    """The column of pairs that a training column is a part of, if it is one."""
    stem = name.rpartition(" (")[0]
    return stem if name in part_names(stem) and all(p in dataset.table.frame for p in part_names(stem)) else None


def _by_position(body: Body, dataset: Dataset, title: str) -> Body:
    """Name the columns of a headerless file, which has the training columns, perhaps without the outcome."""
    every = _names_in_files(dataset)
    # A column that is blank in these few rows still holds its place.
    first = 0 if len(every) >= body.columns[-1] + 1 else int(body.columns[0])
    width = int(body.grid.lengths[body.rows].max()) - first
    if width > len(every):
        width = max(len(every), int(body.columns[-1]) + 1 - first)
    for names in (every, [column for column in every if column != dataset.target]):
        if len(names) == width:
            return replace(body, columns=first + np.arange(width), names=names)
    raise FusionError(
        f"{title} has no column names and {counted(width, 'column')}. It needs the {len(every)} columns of the "
        "training table in their order, with or without the outcome."
    )


def _matched(first: NewFile, other: NewFile, dataset: Dataset, on: str | None) -> NewFile:
    """A further file with a row for each of the first's, and without its key."""
    ours, theirs, body = Names(first.body.names), Names(other.body.names), other.body
    usual = [dataset.table.joined_on or "", *dataset.ids.columns, *filter(names_identifier, first.body.names)]
    in_both = [name for name in usual if theirs.get(name)]
    key = ours[on] if on else next(filter(None, map(ours.get, [usual[0], *in_both, *usual])), None)
    their_key = next(filter(None, map(theirs.get, [key or "", *([] if on else usual)])), None)
    # The key of a turned file, or one that has another name there, is its first column.
    their_key = their_key or next(filter(names_identifier, body.names), body.names[0])
    if key is None or their_key in dataset.features.columns:
        example = f", such as {quoted(usual[0])}" if usual[0] else ""
        raise FusionError(
            f"{first.title} and {other.title} share no column that names the patient"
            f"{example}. The second has {named(body.names)}. Give that column "
            "the same name in every file, or say which it is.",
            Remedy("join_on"),
        )
    keys = _keys(body, their_key)
    copy = keys.duplicated().to_numpy(copy=True) & keys.notna().to_numpy()
    if copy.any():
        copy &= pd.Series([tuple(body.grid.row(row)) for row in body.rows]).duplicated().to_numpy()
    at, findings = match_keys(_keys(first.body, key), keys[~copy], other.title)
    grid = body.grid.take(np.append(body.rows[~copy], -1)[at], first.body.numbers)
    kept = [j for j, name in enumerate(body.names) if name != their_key]
    names = [body.names[j] for j in kept]
    findings += [Finding(f.code, f.severity, f"In {other.title}: {f.message}") for f in body.findings]
    return replace(other, body=Body(grid, np.arange(len(at)), body.columns[kept], names, body.header_row, findings))


def _keys(body: Body, name: str) -> pd.Series:
    j = body.names.index(name)
    cells = pd.Series(body.text(j).to_pylist(), index=body.numbers, name=name, dtype="str")
    return cells.where(body.grid.style[body.rows, body.columns[j]] > GAP)


def _as_joined(files: Sequence[NewFile], dataset: Dataset) -> list[NewFile]:
    """The files with their columns named as the study's join named them."""
    renamed = {file.source: file.renamed for file in dataset.table.joined}
    unmatched, named_files = list(dataset.table.sources), []
    for file in files:
        known, is_first = Names(file.body.names), file is files[0]
        source = _source_of(file, unmatched, dataset, is_first)
        new_name = {known.get(old): name for name, old in renamed.get(source or "", {}).items()}
        if is_first:
            new_name.pop(known.get(dataset.target), None)
        names = [new_name.get(name, name) for name in file.body.names]
        named_files.append(replace(file, body=replace(file.body, names=names)))
        unmatched = [one for one in unmatched if one != source and one in renamed]
    return named_files


def _source_of(file: NewFile, sources: Sequence[str], dataset: Dataset, is_first: bool) -> str | None:
    """The study's file that a new one stands for, or None if its columns need no other names.

    That is the one with which it shares the most features, whatever it is called. Where several have the same columns,
    as programs' outputs do, its name must say which.
    """
    table, known = dataset.table, Names(file.body.names)
    renamed = {joined.source: joined.renamed for joined in table.joined}
    own_name = {new: old for joined in table.joined for new, old in joined.renamed.items()}
    if not own_name.keys().isdisjoint(file.body.names):  # it has the joined names already
        return None
    shared = {}
    for source in sources:
        features = [own_name.get(name, name) for name in table.sources[source] if name in dataset.features]
        shared[source] = sum(known.get(name) is not None for name in features)
    alike = [source for source in sources if shared[source] == max(shared.values()) > 0]
    if len(alike) > 1 and any(renamed.get(source) for source in alike):
        return _source_by_name(file, alike, default=alike[0] if is_first and alike[0] not in renamed else None)
    return None if is_first else next(iter(alike), None)


def _source_by_name(file: NewFile, sources: Sequence[str], default: str | None) -> str:
    found = find_in_name(file.title, {one: at for at, one in enumerate(sources)})
    source = sources[found[0]] if found else default
    if source is None:
        raise FusionError(
            f"The columns of {file.title} fit {named(sources)} alike. Say which it is by putting that in its name."
        )
    return source

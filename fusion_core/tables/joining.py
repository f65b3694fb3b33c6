"""Several files about the same patients as one table, in which each file is a source."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from fusion_core.findings import Finding
from fusion_core.tables.keys import find_key, match_keys, names_patients
from fusion_core.tables.limits import check_shape
from fusion_core.tables.read.columns.missing import unknown_columns
from fusion_core.tables.read.reading import turn_table
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import Declared, JoinedFile, Table
from fusion_core.tables.wording import counted, named, quoted

# Once a file's rows have matched patients, these doubts about it are settled.
_SETTLED = ("turned", "unknown_columns")


def join_tables(first: Table, others: Sequence[Table], on: str | None = None) -> Table:
    """The rows of ``first``, each with the columns that the other tables have for its patient.

    ``on`` is the column that names the patient; by default, the one that the tables share. The result has exactly the
    first table's rows. A patient whom another table lacks has gaps there, and one whom it has twice is refused.
    Findings say who matched and who did not.

    >>> from fusion_core.tables import table_from_frame
    >>> clinic = table_from_frame(pd.DataFrame({"id": ["a", "b"], "age": [61, 47]}), "clinic.csv")
    >>> labs = table_from_frame(pd.DataFrame({"id": ["b", "a"], "crp": [3.5, 12]}), "labs.csv")
    >>> joined = join_tables(clinic, [labs])
    >>> joined.frame["crp"].tolist(), joined.sources
    ([12.0, 3.5], {'clinic': ('age',), 'labs': ('crp',)})
    """
    if not others:
        return first
    tables = [first, *others]
    sources, titles = _source_names(tables), _titles(tables)
    key = None if on is None else Names(first.frame.columns)[on]
    table = replace(first, findings=tuple(f for f in first.findings if f.code not in _SETTLED))
    for other, source, title in zip(others, sources[1:], titles[1:], strict=True):
        table, key = _join(table, first, other, source, title, key)
    own = first.sources or {sources[0]: tuple(name for name in first.frame.columns if name != key)}
    known = [*table.frame.columns, *(name for other in others for name in other.frame.columns)]
    findings = (*table.findings, *unknown_columns(first.options, known))
    return replace(table, sources={**own, **table.sources}, joined_on=key, findings=findings)


def _titles(tables: Sequence[Table]) -> list[str]:
    """What messages call each table."""
    files = Counter(table.name for table in tables)
    return [
        f"sheet {quoted(table.options.sheet)}" if table.options.sheet and files[table.name] > 1 else quoted(table.name)
        for table in tables
    ]


def _source_names(tables: Sequence[Table]) -> list[str]:
    files, names = Counter(table.name for table in tables), list[str]()
    for table in tables:
        name = (files[table.name] > 1 and table.options.sheet) or PurePath(table.name).stem or "table"
        names.append(_free(name, [*names, *tables[0].sources]))
    return names


def _free(name: str, taken: Iterable[str]) -> str:
    """The name, with a number after it if it is taken."""
    used = set(map(fold, taken))
    return next(free for n in range(1, len(used) + 2) if fold(free := f"{name} {n}" if n > 1 else name) not in used)


def _join(table: Table, first: Table, other: Table, source: str, title: str, key: str | None) -> tuple[Table, str]:
    findings, options = [], other.rereading
    if names_patients(first, other, key):
        other = turn_table(other)
        message = f"The columns of {title} are named after patients, so it was turned: each is now a row."
        findings.append(Finding("joined_turned", "info", message))
    key, their_key, about_key = find_key(first, other, key, title)
    rows, about_copies = _without_copies(other, their_key, title)
    at, about_rows = match_keys(first.text([key])[key], other.text([their_key]).loc[rows, their_key], title)
    other = _aligned(other, np.append(rows, -1)[at], table.frame.index)
    names, about_names = _new_names(table, other, their_key, source, title)
    check_shape(len(table.frame), table.frame.shape[1] + len(names))

    def renamed(columns: Iterable[str]) -> tuple[str, ...]:
        return tuple(names[name] for name in columns if name in names)

    findings += [*about_key, *about_rows, *about_copies, *about_names]
    findings += [_from_file(finding, title, names) for finding in other.findings if finding.code not in _SETTLED]
    ours, theirs = table.declared, other.declared
    joined = replace(
        table,
        frame=pd.concat([table.frame, other.frame[list(names)].set_axis(list(names.values()), axis=1)], axis=1),
        findings=(*table.findings, *findings),
        dates=table.dates + renamed(other.dates),
        spellings={**table.spellings, **{names[n]: spelt for n, spelt in other.spellings.items() if n in names}},
        declared=Declared(
            ours.target or names.get(theirs.target or ""),
            ours.categorical + renamed(theirs.categorical),
            ours.ignored + renamed(theirs.ignored),
            {**ours.orders, **{names[n]: order for n, order in theirs.orders.items() if n in names}},
            {**ours.coded_one, **{names[n]: label for n, label in theirs.coded_one.items() if n in names}},
            {**ours.codes, **{names[n]: labels for n, labels in theirs.codes.items() if n in names}},
            {**ours.labels, **{names[n]: label for n, label in theirs.labels.items() if n in names}},
            {**ours.units, **{names[n]: unit for n, unit in theirs.units.items() if n in names}},
        ),
        sources={**table.sources, source: tuple(names.values())},
        joined=(*table.joined, JoinedFile(other.name, source, options, {b: a for a, b in names.items() if a != b})),
    )
    return joined, key


def _without_copies(other: Table, key: str, title: str) -> tuple[np.ndarray, list[Finding]]:
    """The numbers of its rows, but for those that repeat an earlier one in every cell."""
    keys = other.text([key])[key].dropna()
    copies = keys.index[keys.duplicated()]
    if len(copies):
        repeated = other.frame.loc[keys.index[keys.duplicated(keep=False)]]
        copies = copies.intersection(repeated.index[repeated.duplicated()])
    message = f"In {title}, {counted(len(copies), 'row')} that repeated another in every cell counted once."
    return other.frame.index.difference(copies).to_numpy(), [Finding("join_copies", "info", message)][: len(copies)]


def _aligned(other: Table, rows: np.ndarray, index: pd.Index) -> Table:
    """The table with its ``rows``, or a blank one for each -1, under the numbers of ``index``."""
    pairs = list(zip(index.tolist(), rows.tolist(), strict=True))
    spellings = {
        name: {ours: spelt[theirs] for ours, theirs in pairs if theirs in spelt}
        for name, spelt in other.spellings.items()
    }
    return replace(other, frame=other.frame.reindex(rows).set_axis(index), spellings=spellings)


def _new_names(table: Table, other: Table, key: str, source: str, title: str) -> tuple[dict[str, str], list[Finding]]:
    """The name that each of its columns takes. Those that the table already has, value for value, get none."""
    ours, names, same, different = Names(table.frame.columns), {}, [], []
    for name in other.frame.columns.drop(key):
        twin = ours.get(name)
        if twin is None or (fold(twin) != fold(name) and twin in other.frame.columns):
            names[name] = name
        elif _adds_nothing(table, twin, other, name):
            same.append(name)
        else:
            new = f"{name} ({source})"
            taken = new in table.frame.columns or new in other.frame.columns
            names[name] = _free(new, [*table.frame.columns, *other.frame.columns]) if taken else new
            different.append(name)
    findings = []
    if same:
        message = f"Already in the table with the same values, and not taken again from {title}: {named(same)}."
        findings.append(Finding("join_same_columns", "info", message))
    if different:
        message = (
            f"The table already has {named(different)}, and {title} has other values under the same name. These "
            f"were kept as {named(names[name] for name in different)}. If they should agree, check that the right rows "
            "were matched."
        )
        findings.append(Finding("join_clash", "warning", message))
    return names, findings


def _adds_nothing(table: Table, twin: str, other: Table, name: str) -> bool:
    """Whether the other table's column equals ours wherever it is filled."""
    ours, theirs = table.frame[twin], other.frame[name]
    if ours.dtype.kind != "f" or theirs.dtype.kind != "f":
        ours, theirs = (t.text([n])[n].map(fold, na_action="ignore") for t, n in ((table, twin), (other, name)))
    return bool((theirs.isna() | (ours.astype(object) == theirs.astype(object))).all())


def _from_file(finding: Finding, title: str, names: dict[str, str]) -> Finding:
    """A joined file's finding. Remedies that name no column would change how the first file is read, so they go."""
    remedies = (remedy for remedy in finding.remedies if remedy.columns and set(remedy.columns) <= set(names))
    kept = tuple(
        r if r.action == "missing" else replace(r, columns=tuple(names[c] for c in r.columns)) for r in remedies
    )
    return replace(finding, message=f"{title[0].upper()}{title[1:]}: {finding.message}", remedies=kept)

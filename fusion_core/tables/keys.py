"""Which column names the patient in two files, and which of their rows are the same patient."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy, Severity
from fusion_core.tables.read.formats.sheet_export import cell_text
from fusion_core.tables.spelling import Names, as_seen, fold, words
from fusion_core.tables.table import Table
from fusion_core.tables.vocabulary import names_identifier, names_person
from fusion_core.tables.wording import counted, listed, named, quoted, rows_named

_MOST_TRIED = 20


def _bare(key: str) -> str:
    """A key without what people and spreadsheets leave out: letter case, spaces, and the zeros in front of a number."""
    folded = fold(as_seen(key))
    return (folded.lstrip("0") or "0") if folded.isdigit() else folded.replace(" ", "")


def _pair_off(ours: Iterable[str], theirs: Iterable[str]) -> dict[str, str]:
    """Our keys with their partners. A looser spelling counts only among the keys still free, if it is one's alone."""
    free, spare, pairs = dict.fromkeys(ours), dict.fromkeys(theirs), dict[str, str]()
    spellings: tuple[Callable[[str], str], ...] = (str, fold, _bare)
    for spelling in spellings:
        index: dict[str, str | None] = {}
        for key in spare:
            index[spelling(key)] = None if spelling(key) in index else key
        found = {key: partner for key in free if (partner := index.get(spelling(key))) is not None}
        taken = pd.Series(list(found.values()), dtype=object).duplicated(keep=False).tolist()
        for (key, partner), twice in zip(found.items(), taken, strict=True):
            if not twice:
                pairs[key] = partner
                del free[key], spare[partner]
    return pairs


def match_keys(ours: pd.Series, theirs: pd.Series, title: str) -> tuple[np.ndarray, list[Finding]]:
    """For each of our rows, the position of theirs for the same patient or -1; and who matched and who did not.

    Both hold text, are named after their columns and indexed by row in the file. ``title`` is their file, for messages.
    """
    key, known = quoted(str(ours.name)), theirs.dropna()
    _refuse_repeats(known, title)
    folded = ours.map(fold, na_action="ignore")
    # Spellings that differ only in letter case are one patient, as everywhere, unless the other file tells them apart.
    usual = ours.where(ours.isin(known), ours.groupby(folded).transform("first"))
    pairs = _pair_off(usual.dropna(), known)
    if not pairs:
        raise FusionError(
            f"No patient of {title} is in the first table. There {key} holds {named(ours.dropna().unique()[:3])}, "
            f"and here {named(known.unique()[:3]) if len(known) else 'nothing'}. Spell the keys alike, or join on "
            "another column.",
            Remedy("join_on"),
        )
    position = {value: at for at, value in enumerate(theirs.tolist())}
    at = np.array([position[pairs[value]] if value in pairs else -1 for value in usual.tolist()], dtype=np.int64)
    lacking, unused = ours[at < 0], theirs[~np.isin(np.arange(len(theirs)), at)]

    def account(with_keys: bool) -> str:
        message = f"Joined on {key}: {title} has {(at >= 0).sum():,} of the {counted(len(ours), 'row')}."
        if len(lacking):
            message += f" It lacks {_who(lacking, with_keys)}; they stay, without its columns."
        if len(unused):
            message += f" Not in the first table, and not used: {_who(unused, with_keys)}."
        return message

    severity: Severity = "warning" if len(lacking) or len(unused) else "info"
    findings = [Finding("joined", severity, account(with_keys=True), without_keys=account(with_keys=False))]
    if respelt := [f"{quoted(a)} with {quoted(b)}" for a, b in pairs.items() if a != b]:
        message = f"Keys are spelt another way in {title}. These were matched"
        findings.append(Finding("join_spellings", "warning", f"{message}: {listed(respelt)}.", (), f"{message}."))
    if again := int(pd.Series(at[at >= 0]).duplicated().sum()):
        message = (
            f"The first table has {counted(again, 'further row')} for the same patients. Each of a patient's rows got "
            f"that patient's values from {title}."
        )
        findings.append(Finding("join_repeats", "info", message))
    return at, findings


def _who(keys: pd.Series, with_keys: bool) -> str:
    names, blank = keys.dropna().unique(), keys.index[keys.isna()].tolist()
    examples = f" ({named(names)})" if with_keys else ""
    parts = [counted(len(names), "patient") + examples] if len(names) else []
    return ", and ".join(parts + ([f"{rows_named(blank)}, without a key"] if blank else []))


def _refuse_repeats(keys: pd.Series, title: str) -> None:
    repeated = keys[keys.duplicated(keep=False)]
    if len(repeated):
        rows = rows_named(repeated.index[repeated == repeated.iloc[0]].tolist())
        raise FusionError(
            f"In {title}, {counted(repeated.nunique(), 'value')} of {quoted(str(keys.name))} "
            f"{'is' if repeated.nunique() == 1 else 'are'} repeated in rows that differ, as {quoted(repeated.iloc[0])} "
            f"is in {rows}. Joining it would multiply the patients. Keep one row for each patient, put the file with "
            "several rows first, or join on another column.",
            Remedy("join_on"),
        )


def _standing(name: str) -> int:
    """How plainly a column's name says that it names the patient."""
    return 3 if names_person(name) else 2 if "id" in words(name) else 1 if names_identifier(name) else 0


def _keys(table: Table, name: str) -> pd.Series:
    return table.text([name])[name]


def _candidates(table: Table) -> list[str]:
    """The columns that are named as identifiers, and the first."""
    names = table.frame.columns
    return list(dict.fromkeys([*filter(names_identifier, names[: 10 * _MOST_TRIED]), names[0]]))[:_MOST_TRIED]


def _could_label(table: Table, name: str) -> bool:
    column = table.frame[name].dropna()
    whole = column.dtype.kind != "f" or name == table.frame.columns[0] or not (column % 1).any()
    return whole and name not in table.dates and column.nunique() > 0.9 * len(column)


def _share_matched(ours: Iterable[str], theirs: Iterable[str]) -> float:
    """The keys in both, as a share of the shorter list's."""
    first, second = set(map(_bare, ours)), set(map(_bare, theirs))
    return len(first & second) / max(2, min(len(first), len(second)))


def names_patients(first: Table, other: Table, key: str | None) -> bool:
    """Whether the other table has a column for each patient of the first."""
    names = list(other.frame.columns)
    if other.options.header_row == 0:
        # Names that are numbers in no order pass for a row of data.
        names = [cell_text(cell) for cell in other.frame.iloc[0].dropna()]
    ours = [_keys(first, name).dropna() for name in ([key] if key else _candidates(first))]
    if max(_share_matched(keys, names) for keys in ours) <= 0.5:
        return False
    # Measurements may be called 1, 2 and 3, as patients are.
    columns = [_keys(other, name).dropna() for name in _candidates(other)]
    return all(_share_matched(keys, column) <= 0.5 for keys in ours for column in columns)


def find_key(first: Table, other: Table, key: str | None, title: str) -> tuple[str, str, list[Finding]]:
    """The column that names the patient in each of two tables. ``key`` is the first's, if that is known."""
    theirs = Names(other.frame.columns)
    shared = {name: twin for name in ([key] if key else first.frame.columns) if (twin := theirs.get(name))}
    if key and shared:
        return key, shared[key], []
    standing = {name: _standing(name) for name in list(shared)[: 10 * _MOST_TRIED]}
    # A key that repeats is chosen only by its name, so that the repeats are what the user hears of.
    ranks = {
        name: (unique, rank)
        for name, rank in standing.items()
        if (unique := _could_label(other, shared[name])) or rank > 1
    }
    if ranks:
        best = [name for name, rank in ranks.items() if rank == max(ranks.values())][:_MOST_TRIED]
        _refuse_rivals(first, other, {name: shared[name] for name in best}, title)
        plain = standing[best[0]] > 1 or first.frame[best[0]].dtype.kind != "f"
        message = (
            f"The rows of {title} were matched by {quoted(best[0])}. If that only numbers the rows, or is a "
            "measurement, the wrong patients were joined: name the column that identifies them."
        )
        return (
            best[0],
            shared[best[0]],
            [] if plain else [Finding("join_key", "warning", message, (Remedy("join_on"),))],
        )
    return _by_values(first, other, key, title)


def _refuse_rivals(first: Table, other: Table, shared: dict[str, str], title: str) -> None:
    """Several columns may serve only if they pair the rows in the same way."""
    pairings = set()
    for name, twin in shared.items() if len(shared) > 1 else ():
        rows = {_bare(value): row for row, value in _keys(other, twin).dropna().items()}
        pairings.add(tuple(rows.get(_bare(value)) for value in _keys(first, name).fillna("")))
    if len(pairings) > 1:
        raise FusionError(
            f"The rows of {title} could be matched by {named(shared)}, and these do not agree. Name the column that "
            "identifies the patient.",
            *(Remedy("join_on", (name,)) for name in list(shared)[:3]),
        )


def _by_values(first: Table, other: Table, key: str | None, title: str) -> tuple[str, str, list[Finding]]:
    """Columns of different names that hold the same keys."""
    ours = {name: _keys(first, name).dropna() for name in ([key] if key else _candidates(first))}
    theirs = {name: _keys(other, name).dropna() for name in _candidates(other) if _could_label(other, name)}
    shares = {(a, b): _share_matched(ours[a], theirs[b]) for a in ours for b in theirs}
    if max(shares.values(), default=0) <= 0.5:
        lacks = (
            f"has no column {quoted(key)}" if key else "shares no column that names the patient with the first table"
        )
        raise FusionError(
            f"{title[0].upper()}{title[1:]} {lacks}. Its columns are {named(other.frame.columns)}. Give the patient's "
            "column the same name in every file, or say which it is.",
            Remedy("join_on"),
        )
    name, twin = max(
        shares, key=lambda pair: (shares[pair] > 0.5, _standing(pair[0]) + _standing(pair[1]), shares[pair])
    )
    if other.options.transpose and twin == other.frame.columns[0]:
        return name, twin, []
    message = (
        f"There is no column {quoted(name)} in {title}, so its {quoted(twin)}, which holds the same keys, was used. "
        "Check that it names the same patients."
    )
    return name, twin, [Finding("join_key", "warning", message, (Remedy("join_on"),))]

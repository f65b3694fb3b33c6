"""Sources: sets of columns that come from one place, such as the clinic or a scan, and that a patient may lack."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.checks.giveaways import association
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.outcome import Outcome
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, named, quoted

MAX_SOURCES = 20
REST = "other"
_PREFIXES = (re.compile(r"([^:|/*?]+?)\s*(?:[:|/]|__| - )"), re.compile(r"([^\W\d_]{2,})[_. -]"))


def matching_columns(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The names meant by some names, patterns with ``*`` or ``?``, and ranges ``first..last``, in the table's order.

    >>> matching_columns(["age", "sex", "ECG: rate", "ECG: axis", "echo"], ["ecg*", "age..sex"])
    ['age', 'sex', 'ECG: rate', 'ECG: axis']
    """
    known = Names(names)
    found = {name for item in wanted for name in _meant(names, known, str(item))}
    return [name for name in names if name in found]


def _meant(names: Sequence[str], known: Names, item: str) -> Sequence[str]:
    if (name := known.get(item)) is not None:
        return [name]
    if "*" in item or "?" in item:
        # Each part is taken at its first place and for good, so that no pattern makes the search slow.
        head, *rest = (re.escape(part).replace(r"\?", ".") for part in item.strip().split("*"))
        tail = "".join(f"(?>.*?{part})" for part in rest[:-1]) + (f".*{rest[-1]}" if rest else "")
        if found := list(filter(re.compile(head + tail, re.IGNORECASE | re.DOTALL).fullmatch, names)):
            return found
        raise FusionError(f"No column's name matches {quoted(item)}. The columns are {named(names)}.", Remedy("source"))
    if ".." in item:
        first, last = sorted(names.index(known[end.strip()]) for end in item.split("..", 1))
        return names[first : last + 1]
    return [known[item]]


def source_of_columns(table: Table, chosen: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The source of every column, source by source. It is empty if none is named and no files were joined."""
    names, wanted = list(table.frame.columns), chosen or table.sources
    if len(wanted) > MAX_SOURCES:
        raise FusionError(f"There are {len(wanted):,} sources, more than the limit of {MAX_SOURCES}. Join some.")
    known, source_of = Names(names), dict[str, str]()
    for source, items in wanted.items():
        items = [items] if isinstance(items, str) else items
        if not source.strip() or not items:
            raise FusionError("A source needs a name and at least one column.", Remedy("source"))
        for name in (name for item in items for name in _meant(names, known, str(item))):
            if source_of.setdefault(name, source) != source:
                raise FusionError(
                    f"{quoted(name)} is in two sources, {named([source_of[name], source])}. Keep it in one.",
                    Remedy("source"),
                )
    rest = next((n for n in (REST, PurePath(table.name).stem) if fold(n) not in map(fold, wanted)), "the rest")
    return source_of | {name: rest for name in names if wanted and name not in source_of}


def grouped_by_source(
    source_of: Mapping[str, str], features: Sequence[str]
) -> tuple[dict[str, tuple[str, ...]], list[Finding]]:
    """Each source's features. A source with none is dropped, and one source alone is no more than the table."""
    sources = {source: tuple(n for n in features if source_of[n] == source) for source in set(source_of.values())}
    sources = {source: sources[source] for source in dict.fromkeys(source_of.values())}
    kept, findings = {source: names for source, names in sources.items() if names}, []
    if empty := [source for source in sources if source not in kept and source != REST]:
        message = f"No column of {named(empty)} is a feature, so it is not among the sources."
        findings.append(Finding("empty_source", "warning", message, (Remedy("include"),)))
    if len(kept) == 1:
        message = f"Every feature is in {named(kept)}, so there are no sources to fuse. Name at least two."
        return {}, [*findings, Finding("one_source", "warning", message, (Remedy("source"),))]
    return kept, findings


def source_presence(dataset: Dataset) -> pd.DataFrame:
    """Whether each row in use has each source, that is a value in any of its features ``[rows, sources]``."""
    filled = dataset.features.notna()
    has = {source: filled[list(names)].any(axis=1) for source, names in dataset.sources.items()}
    return pd.DataFrame(has, index=filled.index)


def with_absences(dataset: Dataset, outcome: Outcome) -> Dataset:
    """The dataset with findings on who lacks each source, and on whether lacking it tells the outcome."""
    if not dataset.sources:
        return dataset
    findings, classes, presence = [], len(outcome.classes), source_presence(dataset)
    for source, column in presence.loc[:, ~presence.all()].items():
        has = column.to_numpy()
        said = f"{quoted(source)} is absent for {(~has).sum():,} of {counted(len(has), 'row')}"
        counts = np.stack(
            [np.bincount(outcome.labels[side & outcome.known], minlength=classes) for side in (has, ~has)]
        )
        absent = counts[1] / counts.sum(axis=0)
        if association(counts, 0.005) > 0.1:
            most, least = (
                f"{absent[k]:.0%} of {quoted(outcome.classes[k])}" for k in (absent.argmax(), absent.argmin())
            )
            message = (
                f"{said}, and its absence alone predicts the outcome: it is absent for {most} but {least}. If it was "
                "ordered because of the outcome or a suspicion of it, its results will not hold for other patients."
            )
            findings.append(Finding("telling_absence", "serious" if np.ptp(absent) > 0.6 else "warning", message))
        else:
            findings.append(Finding("absent_source", "info", f"{said}. They stay, and the other sources answer."))
    if nobody := int((~presence.any(axis=1)).sum()):
        message = f"No source at all has a value in {counted(nobody, 'row')}. The answer there is the class shares."
        findings.append(Finding("no_source", "warning", message))
    return replace(dataset, findings=(*dataset.findings, *findings))


def propose_sources(dataset: Dataset) -> dict[str, tuple[str, ...]]:
    """Sources by the prefixes of the features' names, as ``Choices.sources`` takes them. Empty if they have none."""
    names = list(dataset.features.columns)
    for prefix in _PREFIXES:
        starts: dict[str, list[str]] = {}
        for found in filter(None, map(prefix.match, names)):
            starts.setdefault(found[1].strip().casefold(), []).append(found[0])
        shared = [each for each in starts.values() if len(each) > 1]
        covered = sum(map(len, shared))
        # One prefix is enough beside other columns, as with a panel of genes beside age and stage.
        enough = len(shared) > 1 or (covered >= 20 and len(names) - covered >= 2)
        if enough and len(shared) <= MAX_SOURCES // 2 and covered >= 0.75 * len(names):
            patterns = [tuple(dict.fromkeys(f"{start}*" for start in each)) for each in shared]
            return {each[0].rstrip("*:|/_. -"): each for each in patterns}
    return {}

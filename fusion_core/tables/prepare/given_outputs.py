"""Other programs' outputs: a probability for each class, or a predicted label. Columns meet classes by name."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import Coded
from fusion_core.tables.dataset import Choices, Dataset
from fusion_core.tables.prepare.outcome import Outcome
from fusion_core.tables.prepare.sources import matching_columns
from fusion_core.tables.spelling import Names, find_in_name, short_number, words
from fusion_core.tables.table import Table
from fusion_core.tables.wording import named, quoted, rows_named

# What rounding each probability to two decimals can add to a row's sum.
_ROUNDING = 0.00501
MOST_SPELLINGS = 200
_FILLERS = {"p", "prob", "proba", "probability", "pred", "predicted", "score", "class"}


def given_columns(table: Table, choices: Choices) -> dict[str, list[str]]:
    """Each program's columns, in the table's order."""
    names, found = list(table.frame.columns), {}
    for program, wanted in choices.given.items():
        found[program] = matching_columns(names, [wanted] if isinstance(wanted, str) else wanted)
        if not program.strip() or not found[program]:
            raise FusionError("A program's output needs a name and at least one column.")
    every = pd.Index([name for columns in found.values() for name in columns])
    if every.has_duplicates or choices.target in every:
        twice = every[every.duplicated() | (every == choices.target)]
        raise FusionError(f"{named(twice)} cannot be a program's output and another's, or the outcome, as well.")
    return found


def votes_of(column: Coded, outcome: Outcome) -> Coded | None:
    """A column of predicted labels with the outcome's classes as its levels, or None if it holds anything else."""
    known = Names(outcome.class_of)
    positions = [outcome.class_of.get(known.get(label) or "", -1) for label in column.labels[:MOST_SPELLINGS]]
    if not 0 < column.distinct == len(positions) or min(positions) < 0:
        return None
    codes = np.array([*positions, -1], np.int32)[column.codes]
    return Coded(
        column.name, codes, np.bincount(codes + 1, minlength=len(outcome.classes) + 1)[1:], levels=outcome.classes
    )


def in_class_order(program: str, columns: Sequence[Coded], outcome: Outcome) -> tuple[str, ...]:
    """A program's columns: one for each class, or one of labels, or of two classes the positive one's alone."""
    classes = outcome.classes
    if len(columns) == 1 and votes_of(columns[0], outcome) is not None:
        return (columns[0].name,)
    for column in columns:
        if column.numbers is None:
            raise FusionError(
                f"{quoted(column.name)} holds {named(column.labels)}, which are neither probabilities nor all classes "
                f"of the outcome ({named(classes)}). Write the labels as the outcome has them."
            )
    found = {column.name: find_in_name(column.name, outcome.class_of) for column in columns}
    by_class = {match[0]: name for name, match in found.items() if match is not None}
    if len(columns) == 1 and len(classes) == 2 and 1 not in by_class:
        return (columns[0].name,)
    if set(by_class) == set(range(len(classes))):
        if len(columns) == len(classes):
            return tuple(by_class[position] for position in range(len(classes)))
        raise FusionError(
            f"{quoted(program)} has {len(columns)} columns for {len(classes)} classes. Give one for each class. If you "
            "merged classes, add up their columns; if you left one out, drop its column and divide each row by its sum."
        )
    lacking = [label for position, label in enumerate(classes) if position not in by_class]
    spare = [name for name in found if name not in (by_class.get(k) for k in range(len(classes)))]
    faults = [f"none is named after {named(lacking)}"]
    if spare:
        faults.append(f"no class is left for {named(spare)}")
    raise FusionError(
        f"{quoted(program)} needs one column for each class, but {' and '.join(faults)}. Columns are matched by name, "
        f"never by position: name each after its class, such as {quoted(f'{program}_{classes[0]}')}."
    )


def check_probabilities(program: str, outputs: pd.DataFrame) -> None:
    """Refuse one program's outputs unless each row is empty, or holds probabilities that add up to 1."""
    filled = outputs.dropna(how="all")
    if len(partly := filled.index[filled.isna().any(axis=1)]):
        raise FusionError(
            f"{quoted(program)} has probabilities for only some classes in {rows_named(partly.tolist())}. Fill them "
            "in, or empty them all, and the other programs will answer there."
        )
    several = outputs.shape[1] > 1
    outside = ((filled < 0) | (filled > 1)).any(axis=1)
    if outside.any():
        could_be = ((filled >= 0) & (filled <= 100)).all(axis=None)
        if could_be and (not several or _adds_up(filled, 100).all()):
            message = (
                f"The outputs of {quoted(program)} go up to {short_number(filled.max(axis=None))}, as percentages do."
            )
            raise FusionError(f"{message} If they are, read them so.", Remedy("percentages", tuple(outputs.columns)))
        raise FusionError(
            f"The outputs of {quoted(program)} go outside 0 to 1, as in row {outside.idxmax()}, so they look like "
            "logits or margins. Have the program write probabilities, by a softmax."
        )
    if several and len(filled) and _adds_up(filled, 0.01).all():
        raise FusionError(
            f"The outputs of {quoted(program)} are read as percentages, but each row adds up to 1. Write them as "
            "percentages, as the study's table had them."
        )
    if several and (off := ~_adds_up(filled, 1)).any():
        raise FusionError(
            f"The probabilities of {quoted(program)} do not add up to 1 in {rows_named(off.index[off].tolist())}: the "
            f"first gives {short_number(filled[off].iloc[0].sum(), 3)}. A class's column may be missing, or each "
            "class was scored on its own. Give every class's column, or divide each row by its sum."
        )


def about_training(choices: Choices) -> list[Finding]:
    """Whether the programs learned from these very rows, which only the user knows."""
    if choices.trained_here is None:
        message = (
            "Were any of these rows used to train those programs? If so, every result here is optimistic. Say which."
        )
        remedies = (Remedy("trained_here", values=("no",)), Remedy("trained_here", values=("yes",)))
        return [Finding("trained_here", "warning", message, remedies)]
    if choices.trained_here:
        message = (
            "These rows were used to train the programs that are fused, so every result is optimistic, and the program "
            "that memorised most looks best. Use their outputs for rows that they never saw."
        )
        return [Finding("trained_here", "serious", message)]
    return []


def propose_given(dataset: Dataset) -> dict[str, tuple[str, ...]]:
    """The programs whose outputs the table seems to hold, as ``Choices.given`` takes them. Empty unless two or more.

    Percentages and logits are proposed too, so that the user learns their cause.
    """
    frame, sets = dataset.table.frame, dict[tuple[str, tuple[str, ...]], dict[int, str]]()
    source_of = {name: source for source, names in dataset.table.sources.items() for name in names}
    own_name = {new: old for file in dataset.table.joined for new, old in file.renamed.items()}
    candidates = [c.name for c in dataset.columns if c.role == "feature" or c.reason in ("afterwards", "outcome_copy")]
    for name in candidates:
        match = find_in_name(own_name.get(name, name), dataset.class_of)
        if match is not None and frame[name].dtype.kind == "f":
            sets.setdefault((source_of.get(name, ""), match[1]), {})[match[0]] = name
    # Any columns may be numbered as the classes are, so there the values must show it too.
    programs, named_by_words = {}, all(map(words, dataset.classes))
    for (source, rest), by_class in sets.items():
        outputs = frame[list(by_class.values())].dropna()
        if set(by_class) != set(range(len(dataset.classes))) or not len(outputs) or (outputs.nunique() <= 2).any():
            continue
        if named_by_words or _adds_up(outputs, 1).all() or _adds_up(outputs, 100).all():
            title = "_".join(word for word in rest if word not in _FILLERS) or source or "_".join(rest) or "program"
            programs[f"{source} {title}" if title in programs else title] = tuple(by_class.values())
    if programs or len(dataset.classes) > 2:
        known = Names(dataset.class_of)
        for name in (name for name in candidates if frame[name].dtype.kind != "f"):
            labels = frame[name].dropna().unique()
            if 1 < len(labels) <= 2 * len(dataset.class_of) and all(map(known.get, labels)):
                programs[name] = (name,)
    return programs if len(programs) > 1 else {}


def _adds_up(outputs: pd.DataFrame, whole: float) -> pd.Series:
    """Whether each row adds up to ``whole``, but for rounding."""
    return (outputs.sum(axis=1) / whole - 1).abs() <= _ROUNDING * outputs.shape[1]


def offer(dataset: Dataset) -> list[Finding]:
    """A warning where programs' outputs seem to be in use as ordinary features."""
    programs = {} if dataset.given else propose_given(dataset)
    if not programs:
        return []
    message = (
        f"The table seems to hold the outputs of {named(programs)}. As it stands, new classifiers are trained on those "
        "columns. To judge the programs themselves, fuse their outputs untouched."
    )
    flags = tuple(f"{program}={','.join(columns)}" for program, columns in programs.items())
    return [Finding("given_offer", "warning", message, (Remedy("given", values=flags),))]


def matched(
    table: Table, programs: Mapping[str, Sequence[str]], columns: dict[str, Coded], outcome: Outcome
) -> dict[str, tuple[str, ...]]:
    """Each program's columns in the order of the classes, checked. A column of labels is recoded in ``columns``."""
    found = {}
    for program, names in programs.items():
        found[program] = in_class_order(program, [columns[name] for name in names], outcome)
        votes = votes_of(columns[names[0]], outcome) if len(names) == 1 else None
        if votes is None:
            check_probabilities(program, table.frame.loc[outcome.used, list(found[program])])
        else:
            columns[names[0]] = votes
    return found

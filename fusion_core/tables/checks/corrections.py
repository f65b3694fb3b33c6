"""Where a dataset differs from what version 1.0 made of the same table and choices, and how to get that back."""

from collections.abc import Iterator

from fusion_core.findings import Finding
from fusion_core.tables.checks.patients import named_as_label
from fusion_core.tables.coding import code_columns
from fusion_core.tables.dataset import Dataset
from fusion_core.tables.prepare.roles import has_too_many_levels
from fusion_core.tables.spelling import as_seen, fold
from fusion_core.tables.wording import named, quoted

# The findings which say that cells were read otherwise than version 1.0 read them.
_MISREADINGS = {
    *("coded_missing", "not_available", "not_detected", "above_range", "open_ended"),
    *("padded", "pairs", "labelled_scale", "second_header"),
}


def corrections(dataset: Dataset, first_look: str | None) -> list[str]:
    """One message for each correction. ``first_look`` is the patient's column by its name and layout alone.

    Choices that say what was known afterwards were made with today's guards in view, and get none.
    """
    if dataset.choices.afterwards is not None:
        return []
    misread = (finding for finding in dataset.table.findings if finding.code in _MISREADINGS)
    return [*map(_of_reading, misread), *_of_outcome(dataset), *_of_leaks(dataset), *_of_patients(dataset, first_look)]


def _of_reading(finding: Finding) -> str:
    undo = "change those cells in the file"
    for remedy in finding.remedies[:1]:
        if remedy.action == "missing":
            codes = tuple(f"{name}={value}" for name in remedy.columns for value in remedy.values)
            undo = f"use ReadOptions(missing={codes!r})"
        elif remedy.action == "categorical":
            undo = f"use Choices(kinds={dict.fromkeys(remedy.columns, 'categorical')!r})"
        elif remedy.action == "exclude":
            undo = f"use Choices(roles={dict.fromkeys(remedy.columns, 'ignored')!r})"
    return f"{finding.message} Version 1.0 may have read that otherwise. To undo it, {undo}."


def _of_outcome(dataset: Dataset) -> Iterator[str]:
    target = dataset.target
    if any(finding.code == "outcome_not_known" for finding in dataset.findings):
        yield (
            f"Rows in which {quoted(target)} says that the outcome is not known are left out. To restore them as a "
            f"class, use Choices(kinds={{{target!r}: 'categorical'}})."
        )
    for rare, usual in code_columns(dataset.table, [target])[target].respelt:
        if fold(rare) != fold(usual) and as_seen(rare) != as_seen(usual):
            yield (
                f"In {quoted(target)}, {quoted(rare)} is taken as {quoted(usual)} typed in another alphabet. To keep "
                "them apart, rename one in the file."
            )


def _of_leaks(dataset: Dataset) -> Iterator[str]:
    if leaks := dataset.questions.afterwards.proposal:
        yield (
            f"Left out as known only after the outcome: {named(leaks)}. Confirm that with "
            f"Choices(afterwards={leaks!r}). To restore the features, use Choices(afterwards=())."
        )


def _of_patients(dataset: Dataset, first_look: str | None) -> Iterator[str]:
    choices, group = dataset.choices, dataset.group_column
    if any(finding.code == "near_copies" for finding in dataset.findings):
        yield "Near copies are kept together as patients. To split them, use Choices(separate_rows=True)."
    if group == first_look or choices.separate_rows or "group" in choices.roles.values() or first_look in choices.roles:
        return
    roles = {} if first_look is None else {first_look: "group"}
    if group is not None:
        column = code_columns(dataset.table, [group])[group]
        unusable = column.numbers is None and has_too_many_levels(column)
        roles[group] = "ignored" if unusable or group in dataset.table.dates or named_as_label(column) else "feature"
    now = f"{quoted(group)} names the patient" if group else f"{quoted(first_look or '')} does not name the patient"
    yield f"By its values, {now}. To undo that, use Choices(roles={roles!r}, separate_rows=True)."

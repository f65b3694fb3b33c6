"""What must be known of a column that is kept as a feature."""

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.coding import Coded
from fusion_core.tables.read.codes import doubt_about_codes
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.spelling import is_number
from fusion_core.tables.table import Table
from fusion_core.tables.wording import named, quoted

MAX_LEVELS = 500


def cautions(table: Table, column: Coded, levels: bool, copy: bool) -> list[Finding]:
    """The findings on a feature, which is taken as ``levels`` or as numbers, and may be a ``copy`` of the outcome."""
    name, findings, exclude = quoted(column.name), [], Remedy("exclude", (column.name,))
    if levels and column.distinct > MAX_LEVELS:
        raise FusionError(
            f"{name} has {column.distinct:,} categories, more than the limit of {MAX_LEVELS} for a feature. "
            "Make it numeric, or leave it out.",
            Remedy("numeric", (column.name,)),
            exclude,
        )
    if copy:
        message = f"{name} is a copy of the outcome and was kept as you chose, so the results will mean nothing."
        findings.append(Finding("outcome_copy", "serious", f"{message} To mend that, leave it out.", (exclude,)))
    if 2 * column.filled < len(column.codes):
        message = (
            f"{name} is mostly empty ({1 - column.filled / len(column.codes):.0%}). It was kept; you can leave it out."
        )
        findings.append(Finding("mostly_empty", "warning", message, (exclude,)))
    if column.numbers is None:
        doubt = _doubt_about_categories(column)
    else:
        doubt = None if levels else doubt_about_codes(table, column.name, column.numbers, column.counts)
    return findings + ([doubt] if doubt else [])


def _doubt_about_categories(column: Coded) -> Finding | None:
    if column.distinct <= FEW_VALUES:
        return None
    name, words = quoted(column.name), [level for level in column.levels if not is_number(level)]
    numbers = column.distinct - len(words)
    if words and numbers > FEW_VALUES:
        message = (
            f"{name} mixes {numbers:,} different numbers with text ({named(words)}), and each was taken as a "
            "category. If it is a measurement, make it numeric, or write the text as numbers in the file."
        )
        return Finding("numbers_among_text", "warning", message, (Remedy("numeric", (column.name,)),))
    if column.distinct >= 2 * FEW_VALUES and column.filled <= 8 * column.distinct:
        message = (
            f"{name} has {column.distinct:,} categories with few rows each, and was kept as a feature. If it names the "
            "patient, say so."
        )
        return Finding("small_categories", "warning", message, (Remedy("group", (column.name,)),))
    return None

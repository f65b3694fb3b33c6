"""From a body's cells to typed columns."""

import fnmatch
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.read.cells import TEXT, matches
from fusion_core.tables.read.columns.clean_numbers import mend_numbers
from fusion_core.tables.read.columns.decimals import lost_to_the_mark, settle_decimals
from fusion_core.tables.read.columns.missing import ChosenCodes
from fusion_core.tables.read.columns.number_columns import find_number_columns
from fusion_core.tables.read.columns.pairs import pair_columns, split_pairs
from fusion_core.tables.read.columns.text_columns import date_columns, text_column
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.spelling import Names
from fusion_core.tables.table import ReadOptions, assemble, part_names
from fusion_core.tables.vocabulary import names_identifier
from fusion_core.tables.wording import Remarks, named, quoted

_KEYS_SEARCHED = 200


@dataclass(frozen=True, eq=False)
class Typed:
    """The parts of a Table that come from its cells."""

    frame: pd.DataFrame
    decimal: str
    dates: tuple[str, ...]
    spellings: dict[str, dict[int, str]]
    findings: list[Finding]


def type_columns(body: Body, options: ReadOptions) -> Typed:
    """Make each column float or text. ``options`` holds what the user chose, and the file's separator."""
    # The steps below change these three arrays in place.
    value, style, marks = body.arrays()
    chosen, remarks = ChosenCodes(body, options.missing), Remarks()

    chosen.blank_words(value, style, marks)
    numeric = find_number_columns(body, value, style, marks)
    numeric &= ~_dotted_keys(body, numeric)
    decimal, findings = settle_decimals(body, value, style, numeric, options.decimal, options.separator)
    if options.decimal:
        # Numbers with the other mark have become text, which can tip a column.
        tipped = numeric & ~find_number_columns(body, value, style, marks)
        findings += lost_to_the_mark(body, style, tipped, decimal)
        numeric &= ~tipped
    chosen.blank_numbers(value, style)

    spellings = mend_numbers(body, value, style, marks, numeric, chosen.exhaustive, remarks)
    value[:, numeric & percentage_columns(body.names, options.percentages)] /= 100

    texts = {j: text_column(body, j, style[:, j], remarks) for j in np.flatnonzero(~numeric).tolist()}
    dates = date_columns(body, style, ~numeric, remarks)

    frame = assemble(body.names, body.numbers, value, texts)
    typed = Typed(frame, decimal, dates, spellings, findings + chosen.findings() + remarks.findings())
    for j in pair_columns(body, style, ~numeric):
        typed = _with_pair_split(typed, body, j, style[:, j], options)
    return typed


def percentage_columns(names: list[str], chosen: tuple[str, ...]) -> np.ndarray:
    """Which of the names are among the chosen ones, in any spelling or by a pattern such as ``cnn_*``."""
    known = Names(names)
    meant = [known.get(one) for one in chosen]
    meant += [name for one in chosen if known.get(one) is None for name in fnmatch.filter(names, one)]
    return pd.Index(names).isin(meant)


def _dotted_keys(body: Body, numeric: np.ndarray) -> np.ndarray:
    """Which columns name patients as 1.9 and 1.10 do. As a number, the second would be patient 1.1."""
    dotted = np.zeros(len(numeric), bool)
    for j in np.flatnonzero(numeric[:_KEYS_SEARCHED]).tolist():
        if names_identifier(body.names[j]):
            dotted[j] = matches(body.text(j, slice(None)), r"^\d+[.,]\d*[1-9]0+$").any()
    return dotted


def _with_pair_split(typed: Typed, body: Body, j: int, style: np.ndarray, options: ReadOptions) -> Typed:
    """With two columns in the place of a column of pairs, unless their names are taken."""
    name = body.names[j]
    if set(part_names(name)) & set(body.names):
        return typed
    parts = type_columns(split_pairs(body, j, style), replace(options, decimal=None))
    example = body.examples(j, style == TEXT, most=1)
    at = typed.frame.columns.get_loc(name)
    frame = pd.concat([typed.frame.iloc[:, :at], parts.frame, typed.frame.iloc[:, at + 1 :]], axis=1)
    message = f"{quoted(name)} has two numbers in each cell, as {example}. They became {named(parts.frame.columns)}."
    undo = Remedy("exclude", tuple(parts.frame.columns))
    findings = [*typed.findings, Finding("pairs", "info", message, (undo,)), *parts.findings]
    return replace(typed, frame=frame, spellings=typed.spellings | parts.spellings, findings=findings)

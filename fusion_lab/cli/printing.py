"""Printing for people and for programs."""

import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import Any, TextIO

import pandas as pd

from fusion_core.findings import Finding
from fusion_core.metrics.intervals import decimal
from fusion_core.tables.review import Review
from fusion_lab.text.phrases import by_severity
from fusion_lab.text.remedy_flags import as_list, with_flags

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # a table's text must not steer the terminal


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_defined(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def findings_json(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    """Findings whose messages name the flags that would mend them."""
    return [one.as_json() | {"message": with_flags(one.message, one.remedies)} for one in findings]


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(_defined(document), indent=1, allow_nan=False))


def say(*paragraphs: str, stream: TextIO | None = None) -> None:
    """Paragraphs, wrapped if they go to a terminal, then a blank line."""
    stream = stream or sys.stdout
    shown = [_CONTROL.sub(" ", text) for text in paragraphs if text]
    width = min(shutil.get_terminal_size().columns, 110)
    if shown:
        print(*(textwrap.fill(text, width) if stream.isatty() else text for text in shown), "", sep="\n", file=stream)


def print_findings(findings: Iterable[Finding], stream: TextIO | None = None) -> None:
    leads = {"serious": "IMPORTANT", "warning": "Check", "info": "Note"}
    say(
        *(f"{leads[one.severity]}: {with_flags(one.message, one.remedies)}" for one in by_severity(findings)),
        stream=stream,
    )


def print_table(table: pd.DataFrame, stream: TextIO | None = None) -> None:
    """Text to the left, numbers to the right."""
    widths = {
        name: max(len(name), *map(len, column.dropna()))
        for name, column in table.items()
        if len(column) and column.dtype == "str"
    }
    left = {name: f"{{:<{width}}}".format for name, width in widths.items()}
    header = [left[name](name) if name in left else name for name in table.columns]
    text = table.to_string(index=False, header=header, formatters=left, float_format=decimal, na_rep="undefined")
    print(_CONTROL.sub(" ", text), end="\n\n", file=stream)


def print_review(review: Review) -> None:
    """The strongest columns, and how to answer for them."""
    say("Would you know these at the moment of predicting?")
    rows = [(one.name, one.strength, "yes" if one.afterwards else "", one.reason) for one in review.columns]
    print_table(pd.DataFrame(rows, columns=["Column", "Strength alone", "Left out as later", "What the checks saw"]))
    if not review.answered:
        later = [column.name for column in review.columns if column.afterwards]
        say(
            review.statement,
            f"To confirm the list as it stands, give --afterwards {as_list(later or ['none'])}. To change it, name "
            "there all the columns that are known only afterwards.",
        )

"""How the product speaks to its user: errors that say what to do, and findings that say what was done."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

Severity = Literal["info", "warning", "serious"]
_FLAGS = r"--[a-z-]+(?:(?:,| or| and) --[a-z-]+)*"


class FusionError(ValueError):
    """A mistake that the user can mend. The message names the column or value, and the remedy."""


@dataclass(frozen=True)
class Finding:
    """One remark in plain text. Serious findings are shown before any result."""

    code: str
    severity: Severity
    message: str


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    """The most serious first."""
    return sorted(findings, key=lambda finding: ("serious", "warning", "info").index(finding.severity))


def without_flags(message: str) -> str:
    """A message for a reader who is not at the command line.

    >>> without_flags("Leave it out on the Data page or with --exclude.")
    'Leave it out on the Data page.'
    """
    return re.sub(rf",? or (?:with|use|by) {_FLAGS}| \({_FLAGS}\)", "", message)


def unknown(what: str, name: str, known: Iterable[str]) -> FusionError:
    """The error for a name that is not among the known ones, with the nearest match."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    shown = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return FusionError(f'There is no {what} "{name}".{hint} Choose from: {shown}.')

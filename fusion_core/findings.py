"""How the product speaks to its user: errors that say what to do, and findings that say what was done."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any, Literal

Severity = Literal["info", "warning", "serious"]
Action = Literal[
    # How a file is read.
    "separator", "decimal", "header_row", "sheet", "encoding", "transpose", "missing", "join_on", "percentages",
    # What its columns and classes are.
    "target", "positive", "merge", "leave_out", "group", "include", "exclude", "afterwards", "beforehand",
    "categorical", "numeric", "time", "time_from", "horizon", "competing", "source", "centre", "period", "against",
    "where", "one_row", "unit", "given", "trained_here",
    # What is trained.
    "members", "rules", "reduction", "validation", "repeats", "until", "search", "rerun", "scheduler",
]  # fmt: skip


@dataclass(frozen=True)
class Remedy:
    """A setting that would mend something, with the columns and values to give it as far as they are known.

    A message says the remedy in plain words, and never where it is set: that is for whatever shows it.

    >>> Remedy("missing", columns=("glucose",), values=("0",)).action
    'missing'
    """

    action: Action
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


class FusionError(ValueError):
    """A mistake that the user can mend. The message names the column or value, and the remedy."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies


@dataclass(frozen=True)
class Finding:
    """One remark in plain text. Serious findings are shown before any result.

    Where the message quotes patients' keys, ``without_keys`` says the same for a report that others will read.
    """

    code: str
    severity: Severity
    message: str
    remedies: tuple[Remedy, ...] = ()
    without_keys: str = ""

    def as_json(self) -> dict[str, Any]:
        remedies = tuple(asdict(remedy) for remedy in self.remedies)
        return {"code": self.code, "severity": self.severity, "message": self.message, "remedies": remedies}


def as_plain_integers(settings: object, *names: str) -> None:
    """Make these fields of a frozen dataclass Python's own integers, which can be saved, or refuse a fraction."""
    for name in names:
        if (value := getattr(settings, name)) is not None:
            if value != int(value):
                raise FusionError(f'The setting "{name}" must be a whole number, not {value}.')
            object.__setattr__(settings, name, int(value))


def unknown(what: str, name: str, known: Iterable[str], *remedies: Remedy) -> FusionError:
    """The error for a name that is not among the known ones, with the nearest match."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    shown = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return FusionError(f'There is no {what} "{name}".{hint} Choose from: {shown}.', *remedies)

"""What a reader calls the outcome and its classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_YES = frozenset(("1", "yes", "y", "true", "positive", "pos", "present", "ja", "oui", "si", "sí", "sì", "sim", "ναι"))
_OTHER_ANSWERS = frozenset((
    "no", "n", "false", "negative", "neg", "absent", "high", "low", "nein", "nee", "non", "não", "όχι",
))  # fmt: skip


def is_bare(name: str) -> bool:
    """Whether a class says nothing without its column, as "yes", "1", "2 or 3" and "M" do."""
    return bool(re.fullmatch(r"[A-Z]|[-+\d.,]+( or [-+\d.,]+)*", name)) or name.casefold() in _YES | _OTHER_ANSWERS


@dataclass(frozen=True)
class OutcomeWords:
    """``column`` is the outcome's label. Each class has one of ``names`` for an axis, and of ``phrases`` for a text.

    ``by_horizon`` is such as "within 5 years", and empty without follow-up. ``who`` is what a row is called.

    >>> OutcomeWords.of("Died", ("yes", "no")).phrases
    ('Died = "yes"', 'Died = "no"')
    >>> OutcomeWords.of("status", ("death", "0 or 1"), "within 5 years").phrases
    ('death within 5 years', 'no death within 5 years')
    """

    column: str
    names: tuple[str, ...]
    phrases: tuple[str, ...]
    by_horizon: str = ""
    who: str = "row"

    @classmethod
    def of(cls, column: str, classes: Sequence[str], by_horizon: str = "", named: bool = False) -> "OutcomeWords":
        """``named`` says that the user gave the column its label, which then stands for a bare event."""
        event = classes[0]
        if len(classes) == 2 and named and is_bare(event) and (by_horizon or event.casefold() in _YES):
            event = column
        elif not by_horizon:
            phrases = tuple(f'{column} = "{name}"' if is_bare(name) else f'"{name}"' for name in classes)
            return cls(column, tuple(classes), phrases)
        if is_bare(event):
            phrases = (f'{column} = "{event}" {by_horizon}', f'no {column} = "{event}" {by_horizon}')
            return cls(column, ("event", "no event"), phrases, by_horizon)
        names = (event, f"no {event}")
        return cls(column, names, tuple(f"{name} {by_horizon}".strip() for name in names), by_horizon)

    @property
    def predicted(self) -> str:
        """What the study predicts: the event by the horizon, or else the column."""
        return self.phrases[0] if self.by_horizon else f'"{self.column}"'

"""Columns that a form or a program keeps about itself: a form's status, versions, settings and paths."""

import re

from fusion_core.tables.coding import Coded
from fusion_core.tables.spelling import words

_FORM_STATES = {"incomplete", "unverified", "complete"}
_RESPONSE_TYPES = {"ip address", "survey preview", "survey test", "spam", "imported", "offline"}
_PROGRAMS = re.compile(r"(?i)redcap_|diagnostics[_.](versions|configuration|image|mask)")
_MACHINE_TEXT = re.compile(r"v\d+(\.\d+)+\S*|[(\[](-?[\d.e]+, ){2,}-?[\d.e]+[)\]]|\{.+:.+\}|([A-Z]:\\|/)\S+[/\\].+")


def is_bookkeeping(column: Coded) -> bool:
    """A form's status, or what a program notes of its own run: versions, settings and paths."""
    if _PROGRAMS.match(column.name):
        return True
    if column.numbers is not None:
        coded = column.distinct <= 3 and 2 in column.numbers and set(column.numbers) <= {0, 1, 2}
        return coded and words(column.name)[-1:] == ["complete"]
    if not column.levels or column.distinct > 3:
        return bool(column.levels) and all(map(_MACHINE_TEXT.fullmatch, column.levels[:50]))
    states = {level.casefold() for level in column.levels}
    if states <= _RESPONSE_TYPES and states & {"ip address", "survey preview"}:
        return True
    # A resection is complete or incomplete too.
    of_form = "unverified" in states or words(column.name)[-1:] == ["complete"]
    return (states <= _FORM_STATES and of_form) or all(map(_MACHINE_TEXT.fullmatch, column.levels))

"""The user's choices, checked, and with every column under the name that the table has for it."""

from dataclasses import replace
from functools import cache
from typing import Any, get_args

from fusion_core.findings import FusionError, unknown
from fusion_core.tables.dataset import PURPOSES, Choices, ColumnKind, Role
from fusion_core.tables.spelling import Names
from fusion_core.tables.table import Table
from fusion_core.tables.wording import named, quoted


def with_exact_names(table: Table, choices: Choices) -> Choices:
    """The same choices, however their names were spelt, with the orders, labels and units of the file."""
    names, pairs = (
        Names(table.frame.columns),
        cache(lambda name: () if names.get(str(name)) else table.parts(str(name))),
    )
    for what, given, known in (("role", choices.roles, get_args(Role)), ("kind", choices.kinds, get_args(ColumnKind))):
        for value in given.values():
            if value not in known:
                raise unknown(what, str(value), known)
    roles = {part: role for name, role in choices.roles.items() for part in pairs(name) or [names[name]]}
    marked = [name for name, role in roles.items() if role == "target"]
    targets = list(dict.fromkeys(marked if choices.target is None else [names[choices.target], *marked]))
    if len(targets) > 1:
        raise FusionError(f"Only one column can be the outcome, but {named(targets)} all are. Keep one.")
    orders = {names[name]: order for name, order in choices.orders.items()}
    kinds: dict[str, ColumnKind] = {names[name]: kind for name, kind in choices.kinds.items() if not pairs(name)}
    orders = {name: order for name, order in table.declared.orders.items() if name not in kinds} | orders
    kinds |= dict.fromkeys(orders, "categorical")
    purposes: dict[str, Any] = {p: names[name] for p in PURPOSES if (name := getattr(choices, p)) is not None}
    answers: dict[str, Any] = {
        answer: tuple(part for name in given for part in pairs(name) or [names[name]])
        for answer in ("afterwards", "beforehand")
        if (given := getattr(choices, answer)) is not None
    }
    labels = {**table.declared.labels, **{names[name]: text.strip() for name, text in choices.labels.items()}}
    units = {**table.declared.units, **{names[name]: text.strip() for name, text in choices.units.items()}}
    choices = replace(choices, **answers, **purposes, labels=labels, units=units)
    return replace(choices, target=next(iter(targets), None), roles=roles, kinds=kinds, orders=orders)


def purposes_of(choices: Choices) -> dict[str, str]:
    """The columns that describe the study, each with what it is for. A starting date may be the period as well."""
    purposes = {choices.target: "target"} | {name: "group" for name, role in choices.roles.items() if role == "group"}
    for purpose in PURPOSES:
        name = getattr(choices, purpose)
        earlier = purposes.setdefault(name, purpose)
        if name is not None and earlier != purpose and (earlier, purpose) != ("time_from", "period"):
            both = {"target": "the outcome", "group": "the patient"} | PURPOSES
            raise FusionError(
                f"{quoted(name)} cannot be both {both[earlier]} and {both[purpose]}. Choose another column for one."
            )
    return {name: purpose for name, purpose in purposes.items() if name is not None and purpose in PURPOSES}

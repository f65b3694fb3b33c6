"""What a remedy changes in the reading options, the choices or the recipe, and what its button says."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fusion_core.findings import Remedy
from fusion_core.study.recipe import Recipe
from fusion_core.tables import Choices, Dataset, ReadOptions
from fusion_core.tables.read.columns.decimals import MARKS

READING = ("separator", "decimal", "header_row", "sheet", "encoding", "transpose", "missing", "percentages")
TRAINING = ("members", "rules", "reduction", "validation", "repeats", "until")

# An action's button, and how many columns and values it needs. {c} stands for the columns and {v} for the values.
_BUTTONS = {
    "separator": ("Split at {v}", 0, 1),
    "decimal": ("Read {v} as the decimal mark", 0, 1),
    "header_row": ("Take the column names from row {v}", 0, 1),
    "sheet": ("Read the sheet {v}", 0, 1),
    "encoding": ("Read it as {v}", 0, 1),
    "transpose": ("Turn the table", 0, 0),
    "missing": ("Treat {v} as missing", 0, 1),
    "percentages": ("Read {c} as percentages", 1, 0),
    "join_on": ("Join on {c}", 1, 0),
    "target": ("Predict {c}", 1, 0),
    "positive": ("Make {v} the event", 0, 1),
    "merge": ("Count {first} as {last}", 0, 2),
    "leave_out": ("Leave out the rows of {v}", 0, 1),
    "group": ("{c} names the patient", 1, 0),
    "include": ("Use {c}", 1, 0),
    "exclude": ("Leave out {c}", 1, 0),
    "afterwards": ("Mark {c} as known afterwards", 1, 0),
    "beforehand": ("I would know {c} beforehand", 1, 0),
    "categorical": ("Read {c} as categories", 1, 0),
    "numeric": ("Read {c} as numbers", 1, 0),
    "time": ("Predict the event by {v}, with {c} as follow-up", 1, 1),
    "horizon": ("Set the horizon to {v}", 0, 1),
    "competing": ("Yes, {v} competes", 0, 1),
    "centre": ("{c} is the centre", 1, 0),
    "period": ("{c} is the period", 1, 0),
    "against": ("Compare with {c}", 1, 0),
    "where": ("Keep the rows where {v}", 0, 1),
    "one_row": ("Make one row for each patient, from the {v} values", 0, 1),
    "rules": ("Add the rule {v}", 0, 1),
    "validation": ("Validate by {v}", 0, 1),
    "repeats": ("Repeat {v} times", 0, 1),
    "until": ("Train up to {v}", 0, 1),
    "rerun": ("Run again", 0, 0),
}


def button_label(remedy: Remedy, quoted: Callable[[str], str] = str) -> str | None:
    """What pressing would do, or None if the remedy leaves something for the visitor to choose."""
    if remedy.action == "group" and remedy.values:
        return "Every row is another patient"
    if remedy.action == "trained_here":
        return "They were trained on these rows" if remedy.values == ("yes",) else "They never saw these rows"
    if remedy.action == "competing" and remedy.values == ("none",):
        return "Nothing competes"
    if remedy.action == "missing" and remedy.values == ("",):
        return "They are real values: keep them"
    if remedy.action == "decimal" and remedy.values in ((".",), (",",)):
        return f"Read the {MARKS[remedy.values[0]]} as the decimal mark"
    words, columns, values = _BUTTONS.get(remedy.action, ("", 0, 0))
    if not words or len(remedy.columns) < columns or len(remedy.values) < values:
        return None

    def listed(names: tuple[str, ...], many: str) -> str:
        return " and ".join(map(quoted, names)) if len(names) <= 2 else f"these {len(names):,} {many}"

    first, last = (quoted(remedy.values[at]) if remedy.values else "" for at in (0, -1))
    return words.format(c=listed(remedy.columns, "columns"), v=listed(remedy.values, "values"), first=first, last=last)


def page_of(remedy: Remedy) -> str | None:
    """The page that has the control, if one has."""
    if remedy.action in TRAINING:
        return "setup"
    return {"search": "search", "scheduler": None}.get(remedy.action, "data")


def mended_options(options: ReadOptions, remedy: Remedy) -> ReadOptions:
    value: Any
    if remedy.action == "transpose":
        value = not options.transpose
    elif remedy.action == "percentages":
        value = tuple(dict.fromkeys((*options.percentages, *remedy.columns)))
    elif remedy.action == "missing":
        codes = [f"{column}={code}" for column in remedy.columns for code in remedy.values] or remedy.values
        value = tuple(dict.fromkeys((*options.missing, *codes)))
    else:
        value = int(remedy.values[0]) if remedy.action == "header_row" else remedy.values[0]
    return replace(options, **{str(remedy.action): value})


def mended_choices(choices: Choices, dataset: Dataset | None, remedy: Remedy) -> Choices:
    """``dataset`` is what the choices give now, if they give one."""
    action, columns, values = remedy.action, remedy.columns, remedy.values
    roles = {name: role for name, role in choices.roles.items() if name not in columns}
    changes: dict[str, Any]
    match action:
        case "target":
            changes = {"target": columns[0], "roles": roles}
            if dataset is None or dataset.target != columns[0]:
                changes |= {"positive": None, "merge": {}, "leave_out": ()}
                changes |= {"time": None, "time_from": None, "horizon": None, "events": (), "competing": None}
        case "positive":
            changes = {"positive": values[0], "competing": None}
        case "merge":
            earlier = {name: values[1] if into == values[0] else into for name, into in choices.merge.items()}
            positive = None if choices.positive == values[0] else choices.positive
            changes = {"merge": earlier | {values[0]: values[1]}, "positive": positive}
        case "leave_out":
            positive = None if choices.positive in values else choices.positive
            changes = {"leave_out": tuple(dict.fromkeys((*choices.leave_out, *values))), "positive": positive}
        case "group" if values:
            changes = {"roles": {name: role for name, role in roles.items() if role != "group"}, "separate_rows": True}
        case "group":
            others = {name: role for name, role in roles.items() if role != "group"}
            changes = {"roles": others | {columns[0]: "group"}, "separate_rows": False}
        case "include" | "exclude":
            changes = {"roles": roles | dict.fromkeys(columns, "feature" if action == "include" else "ignored")}
        case "afterwards":
            changes = {"afterwards": tuple(dict.fromkeys((*(choices.afterwards or ()), *columns))), "roles": roles}
        case "categorical" | "numeric":
            orders = {name: order for name, order in choices.orders.items() if name not in columns}
            changes = {"kinds": {**choices.kinds, **dict.fromkeys(columns, action)}, "orders": orders}
        case "time":
            start = columns[1] if len(columns) > 1 else None
            changes = {"time": columns[0], "time_from": start, "horizon": float(values[0]), "roles": roles}
        case "competing":
            changes = {"competing": () if values == ("none",) else values}
        case "where":
            changes = {"where": tuple(dict.fromkeys((*choices.where, *values)))}
        case "trained_here":
            changes = {"trained_here": values == ("yes",)}
        case "one_row":
            changes = {"one_row": values[0]}
        case "horizon":
            changes = {"horizon": float(values[0])}
        case _:
            changes = {action: columns[0], "roles": roles}
    return replace(choices, **changes)


def mended_settings(recipe: Recipe, remedy: Remedy) -> dict[str, Any]:
    """The fields of the recipe that a remedy changes."""
    if remedy.action == "rules":
        return {"rules": (*recipe.rules, *remedy.values)}
    name, kind = {"validation": ("scheme", str), "repeats": ("repeats", int), "until": ("until", str)}[remedy.action]
    return {"validation": replace(recipe.validation, **{name: kind(remedy.values[0])})}

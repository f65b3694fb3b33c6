"""From the command line's options to a dataset."""

import csv
from argparse import Namespace
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from fusion_core.findings import FusionError
from fusion_core.tables import (
    Choices,
    ColumnKind,
    Dataset,
    ReadOptions,
    Role,
    Table,
    make_dataset,
    read_path,
)
from fusion_core.tables.joining import join_tables
from fusion_core.tables.spelling import is_number

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def listed(texts: Iterable[str], whole: Collection[str] = ()) -> list[str]:
    """Comma-separated names. One that holds a comma may be given alone, if it is in ``whole``, or in double quotes."""
    rows = ([text] if text in whole else next(csv.reader([text], skipinitialspace=True), []) for text in texts)
    return [name.strip() for row in rows for name in row if name.strip()]


def pairs(texts: Iterable[str], flag: str) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise FusionError(f'{flag} takes two parts with "=" between them, not "{text}".')
    return {left.strip(): right.strip() for left, right in (text.split("=", 1) for text in texts)}


def read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        _SEPARATORS.get(arguments.separator, arguments.separator),
        arguments.decimal,
        arguments.header_row,
        arguments.sheet,
        arguments.encoding,
        tuple(listed(arguments.missing)),
        arguments.transpose,
        tuple(listed(arguments.percentages)),
    )


def check_joining(arguments: Namespace) -> None:
    if arguments.on and not (arguments.join or getattr(arguments, "join_sheet", ())):
        raise FusionError("--on names the column by which files are joined, so it goes with --join.")
    paths = [Path(name).resolve() for name in (arguments.file, *arguments.join)]
    for name, path in zip(arguments.join, paths[1:], strict=True):
        if paths.count(path) > 1:
            raise FusionError(f'"{name}" is given twice. --join takes each further file once.')


def _table_from(arguments: Namespace) -> Table:
    options = read_options(arguments)
    check_joining(arguments)
    table, common = (
        read_path(arguments.file, options),
        ReadOptions(missing=options.missing, percentages=options.percentages),
    )
    others = [read_path(name, common) for name in arguments.join]
    others += [read_path(arguments.file, replace(common, sheet=sheet)) for sheet in arguments.join_sheet]
    return join_tables(table, others, arguments.on) if others else table


def _named_sets(flag: str, texts: Iterable[str], columns: Collection[str]) -> dict[str, tuple[str, ...]]:
    sources: dict[str, tuple[str, ...]] = {}
    for text in texts:
        ((name, wanted),) = pairs([text], flag).items()
        sources[name] = (*sources.get(name, ()), *listed([wanted], columns))
    return sources


def _answer(texts: Iterable[str], columns: Collection[str]) -> tuple[str, ...] | None:
    """The user's answer, or None if they gave none."""
    names = listed(texts, columns)
    if names == ["none"] and "none" not in columns:
        return ()
    return tuple(names) or None


def _horizon(text: str | None) -> float | str | None:
    return float(text) if text is not None and is_number(text) else text


def dataset_from(arguments: Namespace) -> Dataset:
    table = _table_from(arguments)
    derive = pairs(arguments.derive, "--derive")
    columns = {*table.frame.columns, *derive}
    roles: dict[str, Role] = dict.fromkeys(listed(arguments.exclude, columns), "ignored")
    roles |= dict.fromkeys(listed(arguments.include, columns), "feature")
    for purpose in ("time", "time_from", "centre", "period", "against"):
        if roles.get(name := getattr(arguments, purpose)) == "feature":
            flag = f"--{purpose.replace('_', '-')}"
            raise FusionError(f'"{name}" is given to {flag}, so it cannot be a feature. Take it off --include.')
    separate = arguments.group == "none" and "none" not in columns
    if arguments.group and not separate:
        roles[arguments.group] = "group"
    kinds: dict[str, ColumnKind] = dict.fromkeys(listed(arguments.categorical, columns), "categorical")
    kinds |= dict.fromkeys(listed(arguments.numeric, columns), "numeric")
    events = listed([arguments.positive]) if arguments.time and arguments.positive else []
    choices = Choices(
        arguments.target,
        events[0] if len(events) == 1 else None if events else arguments.positive,
        roles,
        kinds,
        {name: tuple(listed([order])) for name, order in pairs(arguments.order, "--order").items()},
        pairs(arguments.merge, "--merge"),
        tuple(arguments.leave_out),
        time=arguments.time,
        time_from=arguments.time_from,
        horizon=_horizon(arguments.horizon),
        events=tuple(events) if len(events) > 1 else (),
        sources=_named_sets("--source", arguments.source, columns),
        centre=arguments.centre,
        period=arguments.period,
        against=arguments.against,
        afterwards=_answer(arguments.afterwards, columns),
        competing=_answer(arguments.competing, ()),
        separate_rows=separate,
        where=tuple(arguments.where),
        derive=derive,
        one_row=arguments.one_row,
        labels=pairs(arguments.label, "--label"),
        units=pairs(arguments.unit, "--unit"),
        given=_named_sets("--given", arguments.given, columns),
        trained_here=None if arguments.trained_here is None else arguments.trained_here == "yes",
    )
    if choices.given and (getattr(arguments, "members", None) or getattr(arguments, "rivals", None)):
        features = make_dataset(table, replace(choices, given={})).features.columns
        included: dict[str, Role] = dict.fromkeys(features, "feature")
        choices = replace(choices, roles=included | roles)
    return make_dataset(table, choices)

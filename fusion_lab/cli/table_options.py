"""From the command line's options to a dataset."""

import csv
from argparse import Namespace
from collections.abc import Collection, Iterable

from fusion_core.findings import FusionError
from fusion_core.tables import Choices, Dataset, ReadOptions, Role, make_dataset, read_path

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
    separator = _SEPARATORS.get(arguments.separator, arguments.separator)
    return ReadOptions(separator, arguments.decimal, arguments.header_row, arguments.sheet, arguments.encoding)


def dataset_from(arguments: Namespace) -> Dataset:
    table = read_path(arguments.file, read_options(arguments))
    columns = set(table.frame.columns)
    roles: dict[str, Role] = dict.fromkeys(listed(arguments.exclude, columns), "ignored")
    roles |= dict.fromkeys(listed(arguments.include, columns), "feature")
    if arguments.group:
        roles[arguments.group] = "group"
    choices = Choices(
        arguments.target,
        arguments.positive,
        roles,
        dict.fromkeys(listed(arguments.categorical, columns), "categorical"),
        {name: tuple(listed([order])) for name, order in pairs(arguments.order, "--order").items()},
        pairs(arguments.merge, "--merge"),
        tuple(arguments.leave_out),
    )
    return make_dataset(table, choices)

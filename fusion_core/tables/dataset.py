"""A table made ready to learn from: an outcome, features, and the rows that belong together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from fusion_core.findings import Finding
from fusion_core.tables.table import Table

Role = Literal["feature", "target", "id", "group", "ignored"]
Kind = Literal["numeric", "categorical"]


@dataclass(frozen=True)
class Choices:
    """What the user decided about a table. Whatever is left open gets a proposal."""

    target: str | None = None
    positive: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    merge: Mapping[str, str] = field(default_factory=dict)
    leave_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class Column:
    """One column of the file, as the study treats it."""

    name: str
    role: Role
    kind: Kind
    missing: int
    mean: float | None
    levels: tuple[str, ...] = ()
    ordered: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows in use. ``features``, ``labels``, ``groups`` and ``units`` share one row order.

    ``features`` holds float64 and category columns, indexed by row number in the file. ``labels`` index
    ``classes``, whose first is the positive one when there are two. ``groups`` numbers the patients. ``units``
    numbers what a split must keep together (patients and copied rows), and is None when every row stands alone.
    """

    table: Table
    choices: Choices
    columns: tuple[Column, ...]
    target: str
    classes: tuple[str, ...]
    features: pd.DataFrame
    labels: np.ndarray
    groups: np.ndarray | None
    units: np.ndarray | None
    findings: tuple[Finding, ...]

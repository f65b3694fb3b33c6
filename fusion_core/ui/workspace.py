"""One visitor's table, settings and results."""

from dataclasses import dataclass

from fusion_core.tables import Dataset


@dataclass
class Workspace:
    dataset: Dataset | None = None

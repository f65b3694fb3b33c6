"""From a Table and the user's choices to a Dataset."""

import numpy as np
import pandas as pd

from fusion_core.tables.dataset import Choices, Column, Dataset, Role
from fusion_core.tables.table import Table


def make_dataset(table: Table, choices: Choices = Choices()) -> Dataset:
    target = choices.target or table.frame.columns[-1]
    frame = table.frame.dropna(subset=[target])
    outcome = frame[target].map(lambda value: value if isinstance(value, str) else f"{value:g}")
    classes = sorted(set(outcome))
    positive = choices.positive
    if len(classes) == 2:
        positive = positive or classes[-1]
        classes.sort(key=lambda label: label != positive)
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    group = next((name for name in text if 20 < frame[name].nunique() < len(frame)), None)
    roles: dict[str | None, Role] = {group: "group", **choices.roles, target: "target"}
    features = frame[[name for name in frame if roles.get(name, "feature") == "feature"]]
    features = features.astype({name: "category" for name in text if name in features})
    columns = tuple(
        Column(
            name, roles.get(name, "feature"), "categorical", int(v.isna().sum()), None, tuple(sorted(set(v.dropna())))
        )
        if name in text
        else Column(name, roles.get(name, "feature"), "numeric", int(v.isna().sum()), float(v.mean()))
        for name, v in frame.items()
    )
    groups = None if group is None else pd.factorize(frame[group])[0]
    labels = np.array([classes.index(label) for label in outcome])
    return Dataset(
        table, choices, columns, target, tuple(classes), features, labels, groups, groups, (), positive, group
    )

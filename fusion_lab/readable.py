"""Tables of results as a reader sees them, the same on a page, in a terminal and in a report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fusion_core.analysis.results import Results, estimate_in, top_model
from fusion_core.analysis.search import SearchSettings
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import p_text
from fusion_core.metrics.measures import MEASURES


def readable(table: pd.DataFrame, measures: Sequence[str], intervals_apart: bool = False) -> pd.DataFrame:
    """A table of results under the reader's headings, with the top AUC marked.

    With ``intervals_apart`` values stay numbers, which sort, and each interval has a column of its own.
    """
    top = top_model(table)
    kinds = {"member": "base classifier", "source": "source", "fusion": "fusion", "reference": "reference"}
    columns: dict[str, object] = {
        "Model": [label + " (top, optimistic)" * (key == top) for key, label in table["label"].items()],
        "Kind": table["kind"].map(kinds).tolist(),
    }
    for key in measures:
        label, found = MEASURES[key].label, [estimate_in(row, key) for _, row in table.iterrows()]
        columns[label] = [estimate.value if intervals_apart else estimate.text() for estimate in found]
        if intervals_apart and not all(np.isnan(estimate.low) for estimate in found):
            columns[f"{label} 95%"] = [estimate.interval().replace(" to ", "–") for estimate in found]
    return pd.DataFrame(columns)


def readable_comparisons(table: pd.DataFrame) -> pd.DataFrame:
    """``Results.comparisons`` under the reader's headings."""
    headings = {"label": "Model", "difference": "Difference in AUC", "low": "95% from", "high": "95% to"}
    tests = {name: table[name].map(p_text) for name in table.columns if name == "p" or name.startswith("p_")}
    return table.assign(**tests).rename(
        columns=headings | {"p_holm": "p after Holm", "p_mcnemar": "McNemar p (accuracy)"}
    )


def readable_pairs(comparisons: pd.DataFrame) -> pd.DataFrame:
    return readable_comparisons(comparisons).rename(columns={"first": "First", "second": "Second"})


def readable_ranking(results: Results, settings: SearchSettings, table: pd.DataFrame) -> pd.DataFrame:
    """``Search.ranking`` or ``Search.diverse`` under the reader's headings."""
    labels = {member.key: member.label for member in results.members}
    return pd.DataFrame(
        {
            f"{MEASURES[settings.measure].label} (apparent)": table["value"],
            DIVERSITY[settings.diversity].label: table["diversity"],
            "Fusion rule": table["rule"].map({key: RULES[key].label for key in settings.rules}),
            "Base classifiers": [" + ".join(labels[name] for name in members) for members in table["members"]],
        }
    )

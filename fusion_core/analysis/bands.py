"""Rule out, refer, rule in: three bands of risk, each with its share of the patients and what happened in it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fusion_core.analysis.calibration import observed_among
from fusion_core.analysis.models import BAND_NAMES, band_of
from fusion_core.analysis.results import Results
from fusion_core.cohort import Survival
from fusion_core.findings import FusionError


class RiskGroup(NamedTuple):
    """The rows whose predicted risk lies from ``low`` to ``high``. ``observed`` allows for censoring."""

    low: float
    high: float
    rows: int
    expected: float
    observed: float
    survival: Survival | None


def band_cuts(results: Results, key: str | None = None) -> np.ndarray:
    """The two cuts that a model, by default the one in use, had in each split ``[splits, 2]``."""
    if results.bands is None:
        raise FusionError("The study has no bands. Give two risks, such as 0.1 and 0.5.")
    deciders = results.evaluation.held_out(results.model(key or results.in_use)).deciders
    return np.array([decider.band_cuts(results.bands) for decider in deciders])


def held_out_bands(results: Results, key: str | None = None) -> np.ndarray:
    """Each tested row's position in ``BAND_NAMES``."""
    evaluation = results.evaluation
    risks = evaluation.held_out(results.model(key or results.in_use)).risks[:, 0]
    return band_of(risks, *band_cuts(results, key)[evaluation.split_of].T)


def band_table(results: Results, key: str | None = None) -> pd.DataFrame:
    """One row a band, lowest first: ``name``, ``share``, ``observed`` with ``low`` and ``high``, ``rows``, ``cases``.

    ``start`` and ``end`` are its risks, as medians over the splits. Counts are weighted, and means over the repeats.
    Where the two cuts are one, there is no middle band.
    """
    rows = results.evaluation.judging(results.model(key or results.in_use))
    bands, cuts = held_out_bands(results, key), band_cuts(results, key)
    edges, each = [0.0, *np.median(cuts, axis=0), 1.0], rows.tested.each / len(rows.repeats)
    lines = []
    for band, name in enumerate(BAND_NAMES):
        if band == 1 and (cuts[:, 0] == cuts[:, 1]).all():
            continue
        inside = bands == band
        counts = each @ inside, each @ (inside & (rows.truth == 0))
        lines.append((name, counts[0] / each.sum(), *observed_among(rows, inside), *counts, *edges[band : band + 2]))
    return pd.DataFrame(lines, columns=["name", "share", "observed", "low", "high", "rows", "cases", "start", "end"])


def band_groups(results: Results, key: str | None = None) -> dict[str, RiskGroup]:
    """With follow-up: each band that has rows, with its curve. Those at risk are means over the repeats."""
    evaluation, model = results.evaluation, results.model(key or results.in_use)
    follow_up, held_out = evaluation.tested.follow_up, evaluation.held_out(model)
    assert follow_up is not None
    bands, groups, repeats = held_out_bands(results, key), {}, len(evaluation.repeats)
    if held_out.heard is not None:
        bands = np.where(held_out.heard, bands, -1)
    for line in band_table(results, key).itertuples():
        inside = bands == BAND_NAMES.index(line.name)
        if inside.any():
            curve = follow_up.take(inside).survival()
            curve = curve._replace(at_risk=curve.at_risk / repeats)
            expected = float(held_out.risks[inside, 0].mean())
            groups[line.name] = RiskGroup(
                line.start, line.end, round(inside.sum() / repeats), expected, line.observed, curve
            )
    return groups

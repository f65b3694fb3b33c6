"""How good the model in use is, in rows of a hundred, and what its bands of risk mean."""

import numpy as np
import pandas as pd

from fusion_core.analysis.bands import band_cuts
from fusion_core.analysis.results import Results
from fusion_core.metrics.intervals import Estimate
from fusion_lab.text.phrases import count_text, percent

AUC_IN_BRIEF = "An AUC of 0.5 is guessing, and 1 is perfect."


_FEW_FOUND = 0.2


def how_good(results: Results) -> str:
    """What the model in use does to a hundred rows, at the threshold in force."""
    key = results.in_use
    subject = results.model(key).label
    if key == results.headline and results.model(key).kind == "fusion":
        subject = "the combined model"
    if not results.evaluation.inference.intervals:
        subject += ", on its own training rows,"
    if len(results.classes) > 2:
        right, commonest = results.estimate(key, "accuracy").value, results.evaluation.tested.shares.max()
        return (
            f"Of 100, {subject} gives the right class to {100 * right:.0f}, where always naming the commonest class "
            f"would be right for {100 * commonest:.0f}."
        )
    found, flagged = (results.estimate(key, one).value for one in ("sensitivity", "false_positive_rate"))
    if np.isnan(found + flagged):
        return f"What {subject} finds is undefined, as the rows that it judged lack a class."
    text = (
        f"Of 100 with {results.words.phrases[0]}, {subject} finds {100 * found:.0f}, and it wrongly flags "
        f"{100 * flagged:.0f} of 100 without."
    )
    if found < _FEW_FOUND and results.threshold.mode == "own":
        text += " That is with no threshold set: a rare outcome is seldom the likelier class, and needs a lower one."
    return text


def _risk(share: float) -> str:
    return f"{100 * min(share, 1):.3g}%"


def band_range(start: float, end: float, name: str) -> str:
    """The risks of a band in words.

    >>> band_range(0, 0.2, "rule out"), band_range(0.2, 0.655, "refer")
    ('Under 20%', '20% to 65.5%')
    """
    ranges = {"rule out": f"Under {_risk(end)}", "rule in": f"From {_risk(start)}"}
    return ranges.get(name, f"{_risk(start)} to {_risk(end)}")


def band_lines(results: Results, bands: pd.DataFrame) -> list[str]:
    """A sentence for each row of a ``band_table``."""
    lines = []
    for band in bands.itertuples():
        lead = f"{band_range(band.start, band.end, band.name)} ({band.name})"
        if np.isnan(band.observed):
            lines.append(f"{lead}: nobody whose outcome is known.")
        else:
            had = f"{percent(band.observed)} had {results.words.phrases[0]}"
            lines.append(f"{lead}: {percent(band.share)} of {results.words.who}s, of whom {had}.")
    return lines


def bands_note(results: Results, key: str | None = None) -> str:
    """Where the cuts came from."""
    bands = results.bands
    assert bands is not None
    if not bands.learned:
        return "The cuts were set by hand. If they were chosen with these results in view, the bands are optimistic."
    cuts = band_cuts(results, key)
    aim = f"for a sensitivity of {bands.low:.0%} in ruling out and a specificity of {bands.high:.0%} in ruling in"
    if len(cuts) == 1:
        return f"The cuts were learned on the training rows, {aim}."
    text = f"The cuts were learned on the training rows of each split, {aim}. Their medians are shown."
    crossed = int((cuts[:, 0] == cuts[:, 1]).sum())
    if crossed:
        text += f" In {crossed} of {len(cuts)} splits one cut met both, so nobody was referred."
    return text


def readable_bands(results: Results, bands: pd.DataFrame) -> pd.DataFrame:
    """A ``band_table`` under the reader's headings."""

    def observed(risk: Estimate) -> str:
        if np.isnan(risk.value):
            return "undefined: nobody"
        return f"{risk.value:.1%}" + ("" if np.isnan(risk.low) else f" ({risk.low:.1%} to {risk.high:.1%})")

    lines = [
        (
            band.name.capitalize(),
            band_range(band.start, band.end, band.name),
            f"{band.share:.1%}",
            count_text(band.rows),
            count_text(band.cases),
            observed(Estimate(band.observed, band.low, band.high)),
        )
        for band in bands.itertuples()
    ]
    headings = ["Band", "Predicted risk", "Share", "Rows", f"With {results.words.names[0]}", "Observed risk (95%)"]
    return pd.DataFrame(lines, columns=headings)

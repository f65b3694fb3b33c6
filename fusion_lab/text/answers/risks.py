"""Whether the risks hold, overall and in each centre, and whether there were enough patients."""

import numpy as np
import pandas as pd

from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.results import Results
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.study.sample_size import SampleSize
from fusion_lab.text.phrases import and_list, outcome_words, percent, weighted_count

_FRACTIONS = {0.1: "a tenth", 0.2: "a fifth", 0.25: "a quarter", 1 / 3: "a third", 0.5: "half"}


def calibration_answer(results: Results, key: str | None = None, of_class: int = 0, whose: str = "") -> str:
    """Whether the risks of a model, by default the one in use, are too high, too low, too extreme or too cautious."""
    key = key or results.in_use
    fit, subject = calibration(results, key, of_class), f"risks of {outcome_words(results, of_class)}"
    where = "" if whose else f" in these {results.words.who}s"
    whose = whose or f"{results.model(key).label}'s"
    subject = f"{whose} {subject}"
    shares = f"{percent(fit.expected)} predicted, {percent(fit.observed.value)} observed"
    if not results.evaluation.inference.intervals:
        return f"{subject} were tested on its own training rows, which cannot show whether they hold."
    if np.isnan(fit.ratio.low):
        return f"{subject} cannot be judged on these rows ({shares})."
    level = f"{how_far_off(fit.ratio.value)} on average" if _excludes_one(fit.ratio) else ""
    shape = ""
    if _excludes_one(fit.slope):
        how = "too extreme" if fit.slope.value < 1 else "too cautious"
        shape = f"{how}: the high ones are too {'high' if fit.slope.value < 1 else 'low'}, and the low ones too "
        shape += "low" if fit.slope.value < 1 else "high"
    if level:
        return f"{subject} are {level} ({shares}){f', and {how}' if shape else ''}."
    if shape:
        return f"{subject} are {shape}."
    return f"{subject} were not shown to be too high or too low{where} ({shares})."


def calibration_figures(results: Results, key: str, of_class: int = 0) -> str:
    """The three figures behind ``calibration_answer``, one a line, with their intervals."""
    fit = calibration(results, key, of_class)
    figures = {"Observed / expected": fit.ratio.text(2), "Slope": fit.slope.text(2), "Brier score": fit.brier.text()}
    return "\n".join(f"{name} {figure}" for name, figure in figures.items())


def risk_answer(results: Results, key: str, of_class: int, centres: pd.DataFrame | None) -> str:
    """Where risks are off in some centre, that is the answer, since a mean over the centres hides it."""
    if centres is not None and shown_off(centres).any():
        return centres_answer(centres, results.risk_word)
    return calibration_answer(results, key, of_class)


def _looks_off(centres: pd.DataFrame) -> pd.Series:
    return (centres["ratio_low"] > 1) | (centres["ratio_high"] < 1)


def shown_off(centres: pd.DataFrame) -> pd.Series:
    """Where observed and expected differ beyond chance, allowing for the number of centres."""
    return _looks_off(centres) & (centres["p_holm"] < 0.05)


def _excludes_one(estimate: Estimate) -> bool:
    return estimate.low > 1 or estimate.high < 1


def how_far_off(ratio: float) -> str:
    """How far risks are from what was observed, from observed over expected.

    >>> how_far_off(1.25), how_far_off(0.5)
    ('about a fifth too low', 'about 2 times too high')
    """
    if ratio == 0:
        return "too high"
    if not 0.001 < ratio < 1000:
        return f"far too {'low' if ratio > 1 else 'high'}"
    off, side = abs(1 / ratio - 1), "low" if ratio > 1 else "high"
    if ratio <= 0.55 or ratio >= 2.3:
        return f"about {float(f'{max(ratio, 1 / ratio):.2g}'):,g} times too {side}"
    nearest = min(_FRACTIONS, key=lambda fraction: abs(fraction - off))
    return f"about {_FRACTIONS[nearest] if abs(nearest / off - 1) < 0.12 else percent(off)} too {side}"


def centres_answer(centres: pd.DataFrame, risk: str = "risk") -> str:
    """Where the risks were shown to be off, the worst first, from a ``centre_table``."""
    if (off := centres[shown_off(centres)]).empty:
        text = f"In no centre was the predicted {risk} shown to be too high or too low"
        return f"{text}, allowing for the number of centres." if _looks_off(centres).any() else f"{text}."
    worst = off.loc[(off["observed"] - off["expected"]).abs().idxmax()]
    others = [str(name) for name in off["name"] if name != worst["name"]]
    also = and_list(others) if len(others) <= 3 else f"{len(others)} other centres"
    elsewhere = f", and it is also off in {also}" if others else ""
    return (
        f"In {worst['name']} the predicted {risk} is {how_far_off(worst['ratio'])} "
        f"({percent(worst['expected'])} predicted, "
        f"{percent(worst['observed'])} observed){elsewhere}."
    )


def centres_spread(centres: pd.DataFrame) -> str:
    """The centres' AUCs: their range and standard deviation."""
    deviation, least, most = map(decimal, centres["auc"].agg(["std", "min", "max"]))
    lacking = [str(name) for name in centres["name"][centres["auc"].isna()]]
    cause = "a class" + (" or of follow-up to the horizon" if centres["observed"].isna().any() else "")
    undefined = f" It is undefined in {and_list(lacking)}, for lack of {cause}." if lacking else ""
    if (count := centres["auc"].count()) < 2:
        return f"Too few centres have an AUC to show a spread.{undefined}"
    return f"Over {count} centres the AUC runs from {least} to {most}, with an SD of {deviation}.{undefined}"


def sample_size_answer(size: SampleSize, who: str) -> str:
    strength = "a modest signal" if size.auc is None else f"an AUC of {size.auc:.2f}"
    given = f"{weighted_count(size.parameters, 'parameter')}, an outcome in {size.prevalence:.0%} and {strength}"
    has = "which is enough" if size.enough else "so its risks may shift with more data, and fewer columns would help"
    return (
        f"For {given}, Riley's criteria (2019) ask for {size.needed:,} {who}s. This study has {size.patients:,} "
        f"with a known outcome, {has}. The criteria were derived for regression; other models tend to need more."
    )

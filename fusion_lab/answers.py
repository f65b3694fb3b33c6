"""Each question's answer in one plain sentence, and the notes that go with it. Pages and exports share them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.calibration import calibration
from fusion_core.analysis.groups import spread
from fusion_core.analysis.mistakes import RATES, confusion
from fusion_core.analysis.models import AGAINST, ORACLE, Model
from fusion_core.analysis.results import Results
from fusion_core.analysis.search import Search
from fusion_core.analysis.verdict import against_baseline, against_early, against_score, mended_and_added, verdict
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.sample_size import SampleSize
from fusion_lab.decisions import Decision
from fusion_lab.wording import count_text, counted, listed, outcome_words, percent

_FRACTIONS = {0.1: "a tenth", 0.2: "a fifth", 0.25: "a quarter", 1 / 3: "a third", 0.5: "half"}
_FEWEST_SUBSETS = 10  # four classifiers give eleven, and three only four
SLOPE_UNDEFINED = "The slope is undefined where the risks are all equal, or separate the classes perfectly."
FOLLOW_UP_ASSUMPTIONS = (
    "This assumes that leaving follow-up early (censoring) is unrelated to the risk, and it ignores competing events."
)


def counting_note(results: Results) -> str:
    """What the counts are. It is empty where they are plain numbers of rows."""
    repeats, follow_up = len(results.evaluation.repeats), results.evaluation.tested.follow_up
    mean = f"Counts are means over the {repeats} repeats, not rounded to whole rows." * (repeats > 1)
    weighted = "Counts are estimates: rows whose outcome is known stand in for those censored earlier."
    return " ".join(filter(None, [weighted * (follow_up is not None), mean]))


def weights_note(results: Results) -> str:
    """How weighted counts arose, from the rows of a study with follow-up."""
    evaluation = results.evaluation
    first = evaluation.tested.take(np.unique(evaluation.rows, return_index=True)[1])
    assert first.follow_up is not None
    events, censored = first.follow_up.by_horizon.sum(), first.follow_up.censored.sum()
    weights, (cases, others) = first.each[first.known], first.totals
    return (
        f"Of {counted(len(first), 'tested row')}, {events:,} had the event {results.by_horizon}, "
        f"{len(first) - events - censored:,} were followed that long without it, and {censored:,} left follow-up "
        "earlier (were censored). Those count for nothing. Every other row counts for one over its chance of having "
        f"stayed in follow-up for as long as its outcome took, here from {weights.min():.2f} to {weights.max():.2f}. "
        f"That makes an estimated {count_text(cases)} with the event and {count_text(others)} without: a share of "
        f"{first.shares[0]:.1%}, {_against_curve(first.shares[0], first.follow_up.risk)}."
    )


def _against_curve(share: float, risk: float) -> str:
    """The two differ where each centre has its own weights, or only some rows were tested."""
    if f"{share:.1%}" == f"{risk:.1%}":
        return "which is Kaplan and Meier's"
    return f"where one Kaplan-Meier curve of just these rows, with weights of its own, gives {risk:.1%}"


def rates_note(results: Results, rates: pd.DataFrame) -> str:
    """That the rates of a ``rate_table`` follow from the counts, if they differ from those of ``Results.table``."""
    theirs = results.table.loc[rates.index, list(RATES)].map(decimal)
    if theirs.equals(rates[list(RATES)].map(decimal)):
        return ""
    return "These follow from the counts. The table of every model averages each repeat's own, so it differs slightly."


def recalibration_note(results: Results, keys: Iterable[str]) -> str:
    """Which of these models' risks are not their rule's own numbers. It is empty if all are."""
    names = [model.label for model in map(results.model, keys) if is_recalibrated(model)]
    if not names:
        return ""
    names = names if len(names) <= 6 else [*names[:5], f"{len(names) - 5} more"]
    return f"The scores of {listed(names)} were turned into risks (calibrated) on the training rows."


def is_recalibrated(model: Model) -> bool:
    """Whether its risks were fitted to its scores: a rule's that are no probabilities, or the score to beat."""
    return model.calibrated or model.key == AGAINST


def without_differences(text: str) -> str:
    """A verdict, or a line that goes with it, without the bracketed differences and their intervals."""
    return re.sub(r" \(difference [^)]*\)", "", text)


def templates_answer(
    templates: np.ndarray, members: Sequence[str], classes: Sequence[str], k: int = 0, digits: int = 3
) -> str:
    """The cell in which class ``k`` differs most from the rest, in the templates ``[true class, members, classes]``."""
    own, others = templates[k, :, k], np.delete(templates[:, :, k], k, axis=0).mean(axis=0)
    member = int((own - others).argmax())
    return (
        f"A patient gets the class whose typical pattern is nearest; the clearest sign is {members[member]}, which "
        f'gives "{classes[k]}" a mean of {own[member]:.{digits}f} when that is true and '
        f"{others[member]:.{digits}f} when not."
    )


def mistakes_answer(results: Results, key: str) -> str:
    """The mistakes of one model, in the counts of its confusion matrix."""
    counts, label = confusion(results, key).to_numpy(), results.model(key).label
    if not (wrong := counts - np.diag(counts.diagonal())).any():
        return f"{label} made no mistake on {counted(counts.sum(), 'row')}."
    if len(counts) > 2:
        true, said = (results.classes[k] for k in np.unravel_index(wrong.argmax(), wrong.shape))
        return (
            f"{label} was wrong on {count_text(wrong.sum())} of {counted(counts.sum(), 'row')}, most often by taking "
            f'"{true}" for "{said}" ({count_text(wrong.max())} of them).'
        )
    errors, totals = wrong.sum(axis=1), counts.sum(axis=1)
    if results.evaluation.tested.follow_up is not None:
        missed, alarms = map(percent, errors / np.where(totals > 0, totals, np.nan))
        return (
            f"{label} missed an estimated {missed} of the rows that are {outcome_words(results)}, and raised a false "
            f"alarm on {alarms} of the others."
        )
    (missed, alarms), (cases, others) = (count_text(one) if one else "none" for one in errors), map(count_text, totals)
    return (
        f"{label} missed {missed} of the {cases} rows that are {outcome_words(results)}, and raised a false alarm on "
        f"{alarms} of the other {others}."
    )


def changes_answer(results: Results, key: str, reference: str) -> str:
    """What a fusion put right and got wrong, in the counts of the confusion matrices."""
    mended, broke = map(count_text, mended_and_added(results, key, reference))
    estimated = "an estimated " * (results.evaluation.tested.follow_up is not None)
    mean = f", on average over the {repeats} repeats" if (repeats := len(results.evaluation.repeats)) > 1 else ""
    return (
        f"{results.model(key).label} put right (mended) {estimated}{mended} of the mistakes of "
        f"{results.model(reference).label}, and got wrong (broke) {broke} of its right answers{mean}."
    )


def diversity_answer(agreement: Agreement, noun: str = "classifier") -> str:
    """Whether the members share their mistakes, set against what independent ones would share."""
    shared, by_chance = agreement.shared_mistakes
    if np.isnan(shared):
        return f"No {noun} made a mistake on a row that another also judged, so there is nothing to compare."
    beyond = (shared - by_chance) / ((1 - by_chance) or np.inf)
    lead = "Yes, mostly" if beyond < 0.4 else "Partly" if beyond <= 0.75 else "Hardly"
    return (
        f"{lead}: when one {noun} is wrong, another is wrong too {percent(shared)} of the time, where independent "
        f"{noun}s would give {percent(by_chance)} and copies 100%."
    )


def calibration_answer(results: Results, key: str | None = None, of_class: int = 0) -> str:
    """Whether a model's risks, by default the headline's, are too high, too low, too extreme or too cautious."""
    key = key or results.headline
    fit, subject = calibration(results, key, of_class), f"risks of {outcome_words(results, of_class)}"
    subject = f"{results.model(key).label}'s {subject}"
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
    return f"{subject} were not shown to be too high or too low ({shares})."


def calibration_figures(results: Results, key: str, of_class: int = 0) -> str:
    """The three figures behind ``calibration_answer``, one a line, with their intervals."""
    fit = calibration(results, key, of_class)
    figures = {"Observed / expected": fit.ratio.text(2), "Slope": fit.slope.text(2), "Brier score": fit.brier.text()}
    return "\n".join(f"{name} {figure}" for name, figure in figures.items())


def risk_answer(results: Results, key: str, of_class: int, centres: pd.DataFrame | None) -> str:
    """Where risks are off in some centre, that is the answer, since a mean over the centres hides it."""
    if centres is not None and len(_off(centres)):
        return centres_answer(centres, results.risk_word)
    return calibration_answer(results, key, of_class)


def _off(centres: pd.DataFrame) -> pd.DataFrame:
    return centres[(centres["ratio_low"] > 1) | (centres["ratio_high"] < 1)]


def _excludes_one(estimate: Estimate) -> bool:
    return estimate.low > 1 or estimate.high < 1


def how_far_off(ratio: float) -> str:
    """How far risks are from what was observed, from observed over expected.

    >>> how_far_off(1.25), how_far_off(0.5)
    ('about a fifth too low', 'about 2 times too high')
    """
    if ratio == 0:
        return "too high"
    off, side = abs(1 / ratio - 1), "low" if ratio > 1 else "high"
    if ratio <= 0.55 or ratio >= 2.3:
        return f"about {float(f'{max(ratio, 1 / ratio):.2g}'):,g} times too {side}"
    nearest = min(_FRACTIONS, key=lambda fraction: abs(fraction - off))
    return f"about {_FRACTIONS[nearest] if abs(nearest / off - 1) < 0.12 else percent(off)} too {side}"


def centres_answer(centres: pd.DataFrame, risk: str = "risk") -> str:
    """Where the risks were shown to be off, the worst first, from a ``centre_table``."""
    if (off := _off(centres)).empty:
        return f"In no centre was the predicted {risk} shown to be too high or too low."
    worst = off.loc[(off["observed"] - off["expected"]).abs().idxmax()]
    others = [str(name) for name in off["name"] if name != worst["name"]]
    also = listed(others) if len(others) <= 3 else f"{len(others)} other centres"
    return (
        f"In {worst['name']} the predicted {risk} is {how_far_off(worst['ratio'])} "
        f"({percent(worst['expected'])} predicted, "
        f"{percent(worst['observed'])} observed){f', and it is also off in {also}' * bool(others)}."
    )


def centres_spread(centres: pd.DataFrame) -> str:
    """The centres' AUCs: their mean, range and standard deviation."""
    mean, deviation, least, most = map(decimal, spread(centres)["auc"])
    lacking = [str(name) for name in centres["name"][centres["auc"].isna()]]
    undefined = f" It is undefined in {listed(lacking)}, for lack of a class." * bool(lacking)
    if (count := centres["auc"].count()) < 2:
        return f"Too few centres have an AUC to show a spread.{undefined}"
    return f"Over {count} centres the AUC runs from {least} to {most}: mean {mean}, SD {deviation}.{undefined}"


def sources_answer(left_out: pd.DataFrame) -> str:
    """Which sources were shown to add to the others, from a ``left_out_table``."""
    if left_out["difference"].isna().all():
        return "What each source adds is undefined on these rows."
    top = left_out.loc[left_out["difference"].idxmax()]
    most = f"{top['name']} adds most, {decimal(top['difference'], sign='+')} in AUC"
    if left_out["low"].isna().all():
        return f"{most}; no test was run."
    if not (shown := left_out["name"][left_out["low"] > 0].tolist()):
        return f"No one source was shown to add to all the others; {most}."
    rest = "; the rest were not" * (len(shown) < len(left_out))
    return f"{listed(shown)} {'was' if len(shown) == 1 else 'were each'} shown to add to the other sources{rest}."


def search_answer(found: Search, most_named: int | None = None) -> str:
    """The winner and its honest score. More members than ``most_named`` are only counted."""
    name, best = MEASURES[found.settings.measure].label, found.best
    many = most_named is not None and len(best.members) > most_named
    winner = f"{RULES[best.rule].label} of {len(best.members)} classifiers" if many else best.description
    lead = f"The best of {found.candidates:,} tries is {winner}"
    if not found.held_out:
        return f"{lead}; it was tested on its own training rows, so there is no figure to report."
    own = f", not its own {decimal(best.apparent)}" * (decimal(best.apparent) != decimal(best.honest.value))
    return f"{lead}; allowing for luck, the {name} to report is {best.honest.text()}{own}."


def label_note(decision: Decision, classes: tuple[str, ...], risk: str = "risk") -> str:
    """Why a label is not the class with the highest probability. It is empty where it is."""
    likeliest, said = int(decision.risks.argmax()), classes[decision.label]
    if decision.risks[decision.label] >= decision.risks[likeliest] - 1e-12:
        return ""
    lead = f'The label is "{said}" although "{classes[likeliest]}" is likelier ({decision.risks[likeliest]:.3f})'
    if decision.cut is not None:
        return f'{lead}, because a row is called "{classes[0]}" from a {risk} of {decision.cut:.3g}.'
    how = "the nearest template" if RULES[decision.model.rule or "average"].templates else "the rule's own arithmetic"
    return f"{lead}: the label follows {how}, and the probability how often such rows were of each class in training."


def undefined_reasons(table: pd.DataFrame, measures: Iterable[str]) -> list[str]:
    """Why each of ``measures`` is undefined wherever it is."""
    reasons, unscored = [], []
    for measure in (MEASURES[key] for key in measures):
        undefined = table.loc[table[measure.key].isna(), "label"]
        if measure.of_scores and ORACLE in undefined.index:
            undefined = undefined.drop(ORACLE)
            unscored.append(measure.label)
        if len(undefined):
            reasons.append(f"{measure.label} is undefined for {', '.join(undefined)}: {measure.undefined_when}.")
    return reasons + [f"The oracle gives labels only, so it has no {' or '.join(unscored)}."] * bool(unscored)


def diversity_link(found: Search) -> str:
    """Whether more diverse subsets did better in a search."""
    measure, subsets = DIVERSITY[found.settings.diversity], found.by_subset[["diversity", "value"]].dropna()
    if len(subsets) < _FEWEST_SUBSETS or (subsets.nunique() < 2).any():
        return "There are too few different subsets to tell whether diversity predicts performance."
    link = subsets.corr(method="spearman").iloc[0, 1] * (1 if measure.more_diverse == "higher" else -1)
    trend = (
        "did about as well as the others" if abs(link) < 0.2 else f"tended to do {'better' if link > 0 else 'worse'}"
    )
    evidence = f"rank correlation {decimal(link, 2, '+')} over {len(subsets):,} subsets"
    return f"Here more diverse subsets {trend} ({evidence})."


def sample_size_answer(size: SampleSize) -> str:
    strength = "a modest signal" if size.auc is None else f"an AUC of {size.auc:.2f}"
    given = f"{counted(size.parameters, 'parameter')}, an outcome in {size.prevalence:.0%} and {strength}"
    has = "which is enough" if size.enough else "so its risks may shift with more data, and fewer columns would help"
    return (
        f"For {given}, Riley's criteria (2019) ask for {size.needed:,} patients. This study has {size.patients:,} "
        f"with a known outcome, {has}. The criteria were derived for regression; other models tend to need more."
    )


def verdict_lines(results: Results) -> list[str]:
    """The verdict, the other comparisons that apply, and a warning if nothing beat chance."""
    others = (compare(results) for compare in (against_score, against_early, against_baseline))
    lines = [one.text for one in (verdict(results), *others) if one]
    area, label = results.estimate(results.headline, "auc"), results.model(results.headline).label
    if area.low <= 0.5:
        where = "lies below 0.5" if area.high < 0.5 else "includes 0.5"
        lines.append(f"{label} was not shown to beat guessing: the interval of its AUC, {area.text()}, {where}.")
    return lines

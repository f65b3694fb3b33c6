"""Whether combining helped, what each source adds, and what a search found."""

import pandas as pd

from fusion_core.analysis.results import Results
from fusion_core.analysis.search import Search
from fusion_core.analysis.verdict import against_baseline, against_early, against_rivals, against_score, verdict
from fusion_core.fusion.diversity import DIVERSITY, Diversity
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_lab.text.phrases import and_list

_FEWEST_SUBSETS = 10  # four classifiers give eleven, and three only four


def verdict_lines(results: Results) -> list[str]:
    """The verdict, the other comparisons that apply, and a warning if nothing beat chance."""
    return [verdict(results).text, *other_comparisons(results), *below_chance(results)]


def other_comparisons(results: Results) -> list[str]:
    """The fusion against the score to beat, one model on all columns, logistic regression and each rival."""
    subject = results.model(results.headline).label
    others = [compare(results, subject) for compare in (against_score, against_early, against_baseline)]
    rivals = [one for one in against_rivals(results, subject) if one.reference != results.baseline_key]
    return [one.text for one in (*others, *rivals) if one]


def below_chance(results: Results) -> list[str]:
    """The warning for a fusion that was not shown to beat guessing, if it was not."""
    area, label = results.estimate(results.headline, "auc"), results.model(results.headline).label
    if not area.low <= 0.5:
        return []
    where = "lies below 0.5" if area.high < 0.5 else "includes 0.5"
    return [f"{label} was not shown to beat guessing: the interval of its AUC, {area.text()}, {where}."]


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
    rest = "; the rest were not" if len(shown) < len(left_out) else ""
    return f"{and_list(shown)} {'was' if len(shown) == 1 else 'were each'} shown to add to the other sources{rest}."


def search_answer(found: Search, most_named: int | None = None) -> str:
    """The winner and its honest score. More members than ``most_named`` are only counted."""
    name, best = MEASURES[found.settings.measure].label, found.best
    many = most_named is not None and len(best.members) > most_named
    winner = f"{RULES[best.rule].label} of {len(best.members)} classifiers" if many else best.description
    lead = f"The best of {found.candidates:,} tries is {winner}"
    if not found.held_out:
        return f"{lead}; it was tested on its own training rows, so there is no figure to report."
    own = f", not its own {decimal(best.apparent)}" if decimal(best.apparent) != decimal(best.honest.value) else ""
    return f"{lead}. If you use it, the {name} to report, allowing for luck, is {best.honest.text()}{own}."


def diversity_link(found: Search) -> str:
    """Whether more diverse subsets did better in a search."""
    return _link(found.by_subset[["diversity", "value"]], DIVERSITY[found.settings.diversity])


def gains_answer(gains: pd.DataFrame, measure: Diversity) -> str:
    """How many subsets beat their best member, and whether the more diverse did better, from ``diversity_gains``."""
    ahead = f"Subsets that beat their own best member: {(gains['gain'] > 0).sum():,} of {len(gains):,}."
    return f"{ahead} {_link(gains[['diversity', 'gain']], measure)}"


def _link(subsets: pd.DataFrame, measure: Diversity) -> str:
    subsets = subsets.dropna()
    if len(subsets) < _FEWEST_SUBSETS or (subsets.nunique() < 2).any():
        return "There are too few different subsets to tell whether diversity predicts performance."
    correlation = subsets.corr(method="spearman").iloc[0, 1]
    link = correlation if measure.more_diverse == "higher" else -correlation
    if abs(link) < 0.2:
        trend = "did about as well as the others"
    else:
        trend = "tended to do better" if link > 0 else "tended to do worse"
    evidence = f"rank correlation with {measure.label} {decimal(correlation, 2, '+')}, over {len(subsets):,} subsets"
    return f"Here more diverse subsets {trend} ({evidence})."

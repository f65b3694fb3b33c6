"""Where the labels were wrong, whether the members fail alike, and how templates decide."""

from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.mistakes import confusion
from fusion_core.analysis.results import Results
from fusion_core.analysis.templates import separations
from fusion_core.analysis.verdict import mended_and_added
from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.metrics.intervals import decimal
from fusion_lab.text.phrases import count_text, outcome_words, pair_digits, percent, weighted_count


def mistakes_answer(results: Results, key: str) -> str:
    """The mistakes of one model, in the counts of its confusion matrix."""
    counts, label = confusion(results, key).to_numpy(), results.model(key).label
    if not (wrong := counts - np.diag(counts.diagonal())).any():
        return f"{label} made no mistake on {weighted_count(counts.sum(), 'row')}."
    repeats = len(results.evaluation.repeats)
    mean = f", on average over {repeats} repeats" if repeats > 1 else ""
    if len(counts) > 2:
        true, said = (results.classes[k] for k in np.unravel_index(wrong.argmax(), wrong.shape))
        return (
            f"{label} was wrong on {count_text(wrong.sum())} of {weighted_count(counts.sum(), 'row')}{mean}, "
            f'most often by taking "{true}" for "{said}" ({count_text(wrong.max())} of them).'
        )
    errors, totals = wrong.sum(axis=1), counts.sum(axis=1)
    if results.evaluation.tested.follow_up is not None:
        missed, alarms = map(percent, errors / np.where(totals > 0, totals, np.nan))
        return (
            f"{label} missed an estimated {missed} of the rows with {outcome_words(results)}, and raised a false "
            f"alarm on {alarms} of the others."
        )
    (missed, alarms), (cases, others) = (count_text(one) if one else "none" for one in errors), map(count_text, totals)
    return (
        f"{label} missed {missed} of the {cases} rows with {outcome_words(results)}, and raised a false alarm on "
        f"{alarms} of the other {others}{mean}."
    )


def changes_answer(results: Results, key: str, reference: str) -> str:
    """What a fusion put right and got wrong, in the counts of the confusion matrices."""
    mended, broke = map(count_text, mended_and_added(results, key, reference))
    estimated = "an estimated " if results.evaluation.tested.follow_up is not None else ""
    repeats = len(results.evaluation.repeats)
    mean = f", on average over the {repeats} repeats" if repeats > 1 else ""
    return (
        f"{results.model(key).label} corrected {estimated}{mended} of the mistakes of "
        f"{results.model(reference).label}, and made {broke} new ones{mean}."
    )


def diversity_answer(agreement: Agreement, noun: str = "classifier") -> str:
    """Whether the members share their mistakes, set against what independent ones would share."""
    shared, by_chance = agreement.shared_mistakes
    if np.isnan(shared):
        return f"No {noun} made a mistake on a row that another also judged, so there is nothing to compare."
    beyond = (shared - by_chance) / ((1 - by_chance) or np.inf)
    lead = "Yes, mostly" if beyond < 0.4 else "Partly" if beyond <= 0.75 else "Hardly"
    return (
        f"Do the {noun}s fail differently? {lead}: when one is wrong, another is wrong too {percent(shared)} of the "
        f"time. For independent ones that would be {percent(by_chance)}, and for identical ones 100%."
    )


def pairs_answer(agreement: Agreement, key: str) -> str:
    """The most different pair and any near copies, with their values as the heatmap prints them."""
    widest, name = agreement.most_different(key), PAIRWISE[key].label
    if widest is None:
        return f"{name} is undefined for every pair."
    digits = pair_digits(len(agreement.labels))
    text = f"{widest['first']} and {widest['second']} differ most ({name} {decimal(widest[key], digits)})."
    copies = agreement.near_copies
    if copies.empty:
        return f"{text} No two are near copies."
    closest = copies.iloc[0]
    text += f" {closest['first']} and {closest['second']} are near copies ({decimal(closest[key], digits)})"
    return text + (f", as are {weighted_count(len(copies) - 1, 'more pair')}." if len(copies) > 1 else ".")


def templates_answer(templates: np.ndarray, members: Sequence[str], classes: Sequence[str]) -> str:
    """Which member separates the classes most, in the templates ``[true class, members, classes]``."""
    gaps, lead = separations(templates), "A row gets the class whose typical pattern is nearest."
    member = int(gaps.mean(axis=1).argmax())
    if len(classes) > 2:
        hardest = int(gaps.mean(axis=0).argmin())
        best_at_it = int(gaps[:, hardest].argmax())
        return (
            f"{lead} {members[member]} separates the classes most. The hardest to tell is {classes[hardest]}, where "
            f"the widest gap is {gaps[best_at_it, hardest]:.2f}, by {members[best_at_it]}."
        )
    when_true, when_not = templates[:, member, 0]
    return (
        f"{lead} {members[member]} separates them most: it gives {classes[0]} a mean probability of {when_true:.3f} "
        f"when that is true and {when_not:.3f} when not."
    )

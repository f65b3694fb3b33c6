"""Sentences on follow-up: what became of the rows, and what a risk by a horizon assumes."""

from fusion_core.cohort import FollowUp
from fusion_core.tables import Dataset
from fusion_core.tables.wording import counted


def by_the_horizon(follow_up: FollowUp) -> str:
    """How many rows had each kind of outcome by the horizon, and the risk."""
    parts = [f"{counted(follow_up.by_horizon.sum(), 'row')} had the event"]
    if follow_up.competing is not None:
        parts.append(f"{follow_up.competing_by_horizon.sum():,} had a competing event")
    parts.append(f"{follow_up.followed_to_horizon.sum():,} were free of it")
    parts.append(f"and {follow_up.censored.sum():,} were censored (last seen earlier, without it)")
    return f"{', '.join(parts)}. The {follow_up.estimator} risk is {follow_up.risk:.1%}."


def assumptions_of(follow_up: FollowUp | None) -> str:
    """What the weights take for granted. It is empty without follow-up."""
    if follow_up is None:
        return ""
    unrelated = "This assumes that leaving follow-up early (censoring) is unrelated to the risk"
    if follow_up.competing is None:
        return f"{unrelated}, and that nothing competes with the event."
    return f"{unrelated}. A patient with a competing event counts as known to be free of the event."


def median_follow_up(dataset: Dataset) -> str:
    """The time by which half would have left follow-up if none had an event (Schemper and Smith, 1996)."""
    assert dataset.follow_up is not None
    curve = dataset.follow_up.censoring()
    reached = curve.times[curve.free <= 0.5]
    if not len(reached):
        return "The median follow-up is undefined, as fewer than half would have been censored."
    unit = (
        f"{dataset.time_unit}s"
        if dataset.time_unit
        else f'in the unit of "{dataset.label_of(dataset.time_column or "")}"'
    )
    return f"The median follow-up, by the reversed Kaplan-Meier curve, is {reached[0]:,.4g} {unit}."

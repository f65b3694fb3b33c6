"""The catalogue of checks for columns that were known only after the outcome.

Each check looks at the evidence alone, never at another check's answer. ``policy.py`` decides what follows.
"""

import re

import numpy as np
from scipy.special import bdtrc

from fusion_core.tables import vocabulary
from fusion_core.tables.checks import times
from fusion_core.tables.checks.bookkeeping import is_bookkeeping
from fusion_core.tables.checks.evidence import MOST_STATES, Check, ColumnEvidence, Sign, Weight
from fusion_core.tables.checks.giveaways import association, gives_away
from fusion_core.tables.wording import quoted

# Degrees of association with the outcome, on the scale of Youden's index.
RELATED = 0.15
CLOSE = 0.4
VERY_CLOSE = 0.65
# The correlation of one quantity in two units, with some rounding.
SAME = 0.98
# The share that counts as all, which allows for a few slips in typing.
NEARLY_ALL = 0.97
# A class with fewer rows can have one value throughout by chance.
FEWEST_ROWS = 15
# Among so many rows, a measurement in whole numbers takes some value twice.
FEWEST_RECORDS = 50
RECORD_DIGITS = 4
# The AUC of a record number that follows the outcome, less two standard errors.
IN_ORDER = 0.55
# The same for the follow-up times of those who have an event.
ENDS_EARLY = 0.75


def _named_as_time(evidence: ColumnEvidence) -> Sign | None:
    column, table = evidence.column, evidence.table
    if times.named_as_follow_up(column):
        return _by_name(evidence, "follow-up time, by its name")
    if not evidence.may_be_time or not evidence.words & times.TIMING:
        return None
    about = times.subject_of(evidence.words)
    if about and about >= times.subject_of(table.outcome_words) > set():
        return _by_name(evidence, f"a time named after {quoted(table.outcome.name)}")
    beside_event = table.is_prognosis or table.outcome_words & vocabulary.STATUS
    if not about and beside_event and not times.is_calendar(column):
        return _by_name(evidence, f"a time beside {quoted(table.outcome.name)}")
    return Sign(Weight.HINT, "named as a time")


def _by_name(evidence: ColumnEvidence, reason: str) -> Sign:
    """A word such as "prior" makes a name less telling, but it clears nothing."""
    return Sign(Weight.WEAK if evidence.words & vocabulary.EARLIER else Weight.GOOD, reason)


def _shaped_as_time(evidence: ColumnEvidence) -> Sign | None:
    if not evidence.may_be_time:
        return None
    if evidence.table.shaped_as_time(evidence.column):
        return Sign(Weight.GOOD, "shaped like follow-up time")
    return Sign(Weight.HINT, "its values could be times")


def _ends_with_a_time(evidence: ColumnEvidence) -> Sign | None:
    name, paired = evidence.column.name, evidence.table.paired
    if name not in paired.partners:
        return None
    partner = paired.partners[name]
    explained = {name, partner} & set(paired.time_of_status.values())
    return Sign(Weight.PROOF if explained else Weight.GOOD, f"a time that often ends with {quoted(partner)}")


def _same_as_follow_up(evidence: ColumnEvidence) -> Sign | None:
    column, time = evidence.column, evidence.table.time
    if time is None or time.numbers is None or column.numbers is None or column.filled < FEWEST_RECORDS:
        return None
    values, ends = column.floats(), time.floats()
    both = ~np.isnan(values + ends)
    if not (values[both].std() > 0 and ends[both].std() > 0) or np.corrcoef(values[both], ends[both])[0, 1] < SAME:
        return None
    return Sign(Weight.PROOF, f"nearly {quoted(time.name)} itself")


def _inside_follow_up(evidence: ColumnEvidence) -> Sign | None:
    time = evidence.table.follow_up_around(evidence.column)
    return Sign(Weight.GOOD, f"a time that never passes {quoted(time.name)}") if time else None


def _named_as_outcome(evidence: ColumnEvidence) -> Sign | None:
    column, words = evidence.column, evidence.words
    of_few_states = column.distinct <= MOST_STATES
    # Dead space is a measurement, and so is vital capacity.
    if words & vocabulary.DEATH and (of_few_states or column.numbers is None or words & {"age", "year"}):
        return _by_name(evidence, "another outcome, by its name")
    if words & {"follow", "followup"}:
        return _by_name(evidence, "recorded at follow-up, by its name")
    if not of_few_states:
        return None
    if words & vocabulary.EVENT or (
        words & {*vocabulary.ENDPOINT, "vital"} and words <= times.ENDINGS | {"vital", "status"}
    ):
        return _by_name(evidence, "another outcome, by its name")
    if times.subject_of(words) == times.subject_of(evidence.table.outcome_words) > set():
        return Sign(Weight.WEAK, "named like the outcome") if evidence.association > CLOSE else None
    return None


def _labelled_as_outcome(evidence: ColumnEvidence) -> Sign | None:
    if not vocabulary.tells_fate(evidence.column):
        return None
    return Sign(Weight.WEAK, f"another outcome, by values such as {quoted(evidence.column.levels[-1])}")


def _status_of_a_time(evidence: ColumnEvidence) -> Sign | None:
    column, table = evidence.column, evidence.table
    if column.distinct != 2:
        return None
    if column.name in table.paired.time_of_status:
        return Sign(Weight.PROOF, f"another outcome, whose time is {quoted(table.paired.time_of_status[column.name])}")
    about = times.subject_of(evidence.words)
    for time in table.later_times:
        if (
            times.go_together(time.name, column.name)
            or times.subject_of(vocabulary.meanings(time.name)) == about > set()
        ):
            return Sign(Weight.GOOD, f"another outcome, whose time is {quoted(time.name)}")
    return None


def _ends_follow_up(evidence: ColumnEvidence) -> Sign | None:
    """No risk factor tells who is followed briefly as well as the event that ends follow-up does."""
    column, table = evidence.column, evidence.table
    if column.distinct != 2:
        return None
    paired = [table.columns[name] for name in table.paired.partners if name in table.columns]
    for time in (*table.named_times, *paired):
        if max(times.shortness(time, column.codes == state) for state in (0, 1)) >= ENDS_EARLY:
            return Sign(Weight.WEAK, f"like an event that ends {quoted(time.name)}")
    return None


def _follows_the_outcome(evidence: ColumnEvidence) -> Sign | None:
    """A sign can all but settle a diagnosis, so less is asked of a prognosis."""
    if evidence.association < RELATED:
        return None
    counts = evidence.counts
    # Whoever had one event had the other, as with death from the disease and any death.
    nested = counts.shape == (2, 2) and (counts / counts.sum(axis=0)).min() <= 1 - NEARLY_ALL
    if nested and evidence.association >= (CLOSE if evidence.table.is_prognosis else VERY_CLOSE):
        return Sign(Weight.WEAK, "goes with one class")
    if evidence.table.is_prognosis and evidence.association >= VERY_CLOSE:
        return Sign(Weight.WEAK, "follows the outcome closely")
    return Sign(Weight.HINT, "it goes with the outcome")


def _gives_the_outcome_away(evidence: ColumnEvidence) -> Sign | None:
    column, table = evidence.column, evidence.table
    how = gives_away(column, table.outcome.codes, column.name in table.categorical, column.name not in table.sourced)
    return Sign(Weight.WEAK, how) if how else None


def _filled_in_one_class(evidence: ColumnEvidence) -> Sign | None:
    column, outcome = evidence.column, evidence.table.outcome
    if column.filled == len(column.codes):
        return None
    filled = outcome.counts - evidence.gaps
    most = int(filled.argmax())
    if filled[most] < NEARLY_ALL * column.filled:
        return None
    by_chance = bdtrc(filled[most] - 1, column.filled, outcome.counts[most] / len(column.codes))
    if by_chance > evidence.table.level / 10:
        return None
    only = "only" if filled[most] == column.filled else "almost only"
    return Sign(Weight.PROOF, f"filled in {only} where the outcome is {quoted(outcome.levels[most])}")


def _gaps_follow_the_outcome(evidence: ColumnEvidence) -> Sign | None:
    table, gaps = evidence.table, evidence.gaps
    if not gaps.any() or evidence.column.name in table.sourced or table.outcome.distinct > 2:
        return None
    if (
        association(np.stack([gaps, table.outcome.counts - gaps]), table.level)
        < VERY_CLOSE - RELATED * table.is_prognosis
    ):
        return None
    return Sign(Weight.WEAK, "whether it is filled in follows the outcome")


def _constant_in_one_class(evidence: ColumnEvidence) -> Sign | None:
    """One stand-in, such as 0 or "none", for all of one class, and varied values in the others."""
    column, outcome = evidence.column, evidence.table.outcome
    if column.distinct <= 2 or outcome.distinct > 2 or 2 * column.counts.max() < outcome.counts.min():
        return None
    # A few numbers may as well be a count of signs, which a diagnosis follows.
    if column.numbers is not None and column.distinct <= MOST_STATES and not evidence.table.is_prognosis:
        return None
    sizes, usual = evidence.counts.sum(axis=0), column.counts.argmax()
    if sizes.min() < FEWEST_ROWS:
        return None
    shares = evidence.counts[usual] / sizes
    if shares.max() < 0.99 or shares.min() > 0.5:
        return None
    where = quoted(outcome.levels[shares.argmax()])
    return Sign(Weight.WEAK, f"it is {quoted(column.labels[usual])} wherever the outcome is {where}")


def _kept_by_a_program(evidence: ColumnEvidence) -> Sign | None:
    return Sign(Weight.PROOF, "a form's or a program's own record") if is_bookkeeping(evidence.column) else None


def _numbered_like_records(evidence: ColumnEvidence) -> Sign | None:
    column = evidence.column
    if column.numbers is None or column.distinct < max(FEWEST_RECORDS, column.filled) or not column.whole:
        return None
    if not re.fullmatch(rf"\d{{{RECORD_DIGITS},}}", column.labels[0]) or len(column.labels[0]) < len(column.labels[-1]):
        return None
    if max(times.shortness(column, rows) for rows in evidence.table.classes) < IN_ORDER:
        return None
    return Sign(Weight.WEAK, "like an identifier")


GIVES_AWAY = Check("gives the outcome away", "outcome", "values", _gives_the_outcome_away)
# Of signs that weigh the same, the first gives the reason.
CHECKS = (
    Check("kept by a program", "record", "labels", _kept_by_a_program),
    Check("numbered like records", "record", "values", _numbered_like_records, for_wide_tables=False),
    Check("named as a time", "time", "name", _named_as_time),
    Check("shaped like follow-up time", "time", "values", _shaped_as_time, for_wide_tables=False),
    Check("ends with another time", "time", "other columns", _ends_with_a_time, for_wide_tables=False),
    Check("same as the follow-up time", "time", "other columns", _same_as_follow_up),
    Check("inside follow-up", "time", "other columns", _inside_follow_up, for_wide_tables=False),
    Check("named as an outcome", "outcome", "name", _named_as_outcome),
    Check("labelled as an outcome", "outcome", "labels", _labelled_as_outcome),
    Check("status of a time", "outcome", "other columns", _status_of_a_time),
    Check("ends follow-up", "outcome", "other columns", _ends_follow_up, for_wide_tables=False),
    GIVES_AWAY,
    Check("follows the outcome", "outcome", "values", _follows_the_outcome),
    Check("filled in one class", "outcome", "values", _filled_in_one_class),
    Check("gaps follow the outcome", "outcome", "values", _gaps_follow_the_outcome),
    Check("constant in one class", "outcome", "values", _constant_in_one_class, for_wide_tables=False),
)

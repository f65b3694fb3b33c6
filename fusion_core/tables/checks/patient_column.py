"""Finding the column that says which rows belong to one patient.

A first look goes by names and by how the values are laid out. The values then have the last word: the rows of one
patient are alike in other columns, or share their outcome, and those of one first name, visit or reading do not.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from fusion_core.tables import vocabulary
from fusion_core.tables.checks.identifiers import holds_readings
from fusion_core.tables.checks.likeness import WithinGroupSimilarity
from fusion_core.tables.checks.patients import (
    SMALL_SET,
    comes_in_runs,
    determines,
    has_one_pattern,
    is_code,
    is_even,
    is_serial,
    named_as_label,
    shares_stems,
    spread_of_sizes,
    stems_of,
    written_once,
)
from fusion_core.tables.coding import Coded
from fusion_core.tables.read.columns.number_columns import FEW_VALUES

_SUSPECTS = 60


@dataclass(frozen=True)
class PatientColumn:
    """The proposal, if any, with its evidence. ``first_look`` is what names and layout alone would have proposed.

    A ``plain`` column holds numbers that might as well be a measurement taken once for each patient. With
    ``long_series``, the patient is the label without its counter, though each has more rows than visits usually give.
    """

    name: str | None = None
    evidence: str = ""
    sure: bool = True
    plain: bool = False
    first_look: str | None = None
    long_series: bool = False


def find_patient_column(
    columns: dict[str, Coded], dates: dict[str, Coded], identifiers: Collection[str], first: str, labels: np.ndarray
) -> PatientColumn:
    """The column that best stands for the patient. ``first`` is the table's first column."""
    witnesses = WithinGroupSimilarity(columns, identifiers, labels)
    proposal = _likeliest(columns, dates, identifiers, first, witnesses)
    if proposal.name is None or (proposal.name in identifiers and columns[proposal.name].counts.max() == 1):
        return proposal
    # Where a column names a different patient in every row, what repeats is their doctor or their family.
    one_row_each = any(vocabulary.names_patient(name) and columns[name].distinct == len(labels) for name in identifiers)
    repeating = (columns | dates)[proposal.name]
    if one_row_each and not vocabulary.names_person(repeating.name) and not witnesses.is_pure(repeating):
        return PatientColumn(first_look=repeating.name)
    return proposal


def _likeliest(
    columns: dict[str, Coded],
    dates: dict[str, Coded],
    identifiers: Collection[str],
    first: str,
    witnesses: WithinGroupSimilarity,
) -> PatientColumn:
    look = _first_look(columns, identifiers, first, witnesses)
    if look is not None and (shares_stems(columns[look]) or written_once(columns[look].codes)):
        return PatientColumn(look, "its labels repeat in part", first_look=look)
    if look is not None and named_as_label(columns[look]) and vocabulary.names_patient(look):
        return PatientColumn(look, "its name says so, and it repeats", first_look=look)
    suspects = _few([c for c in (columns | dates).values() if c.name not in identifiers and _comes_in_sets(c)])
    plain_numbers = [c for c in suspects if c.numbers is not None and not is_code(c) and c.name not in dates]
    suspects = [column for column in suspects if column.numbers is None or is_code(column)]
    signs = {c.name: _signs(c, witnesses) for c in [*suspects, *([columns[look]] if look else [])]}
    shown = [c for c in suspects if signs[c.name].shown(c) and (c.name not in dates or signs[c.name].alike > 2)]
    if shown:
        best = _of_nested(shown, signs, witnesses)
        place = vocabulary.mentions(best.name, vocabulary.CATEGORY) and not vocabulary.mentions(
            best.name, vocabulary.PERSON
        )
        coded = is_code(best) and best.name not in dates and not place
        # People from one place are alike too, but they differ in outcome, and some places have far more than others.
        planned = signs[best.name].pure or is_even(best) or comes_in_runs(best)
        sure = vocabulary.names_identifier(best.name) or (coded and planned and signs[best.name].alike >= 2)
        return PatientColumn(best.name, signs[best.name].evidence, sure, first_look=look)
    if series := _of_long_series([columns[name] for name in identifiers], witnesses):
        return replace(series, first_look=look)
    if look is None:
        return _of_plain_numbers(plain_numbers, witnesses)
    column, sign = columns[look], signs[look]
    # The levels of a score go with other scores.
    borne_out = (sign.alike or sign.pure) and (column.distinct >= 20 or column.numbers is None or is_even(column))
    if not (borne_out or look in identifiers or _stands_unshown(column)):
        return replace(_of_plain_numbers(plain_numbers, witnesses), first_look=look)
    sure = look in identifiers or (named_as_label(column) and not vocabulary.is_personal_name(look))
    plain = not sure and column.numbers is not None and not is_serial(column)
    return PatientColumn(look, sign.evidence, sure or (sign.alike >= 2 and sign.pure), plain, look)


@dataclass(frozen=True)
class _Signs:
    alike: int
    pure: bool

    def shown(self, column: Coded) -> bool:
        """Whether the values alone show patients. A hospital's rows are a little alike too, and a diagnosis is pure."""
        small = column.filled <= SMALL_SET * column.distinct
        if vocabulary.mentions(column.name, vocabulary.CATEGORY) and not vocabulary.names_identifier(column.name):
            return self.alike >= 2 and self.pure and (small or is_code(column))
        if not small and column.distinct < 20:
            return self.alike >= 2 and self.pure
        if is_code(column):
            return self.alike >= 2 or (self.pure and (small or self.alike > 0 or column.numbers is not None))
        return self.alike >= 2 and (self.pure or small) and column.distinct >= FEW_VALUES

    @property
    def evidence(self) -> str:
        signs = [f"are alike in {self.alike} other column{'s' if self.alike > 1 else ''}"] if self.alike > 0 else []
        if self.pure:
            signs.append("share their outcome")
        return f"rows with one value {' and '.join(signs)}" if signs else "it repeats as a label does"


def _signs(column: Coded, witnesses: WithinGroupSimilarity) -> _Signs:
    return _Signs(witnesses.are_alike(column), witnesses.is_pure(column))


def _of_long_series(identifiers: list[Coded], witnesses: WithinGroupSimilarity) -> PatientColumn | None:
    """P07_slice31 is written as a hospital's code and a patient's number are, but a patient has one outcome."""
    for column in identifiers:
        if shares_stems(column, usual_size=np.inf) and (signs := _signs(stems_of(column), witnesses)).pure:
            return PatientColumn(column.name, signs.evidence, sure=False, long_series=True)
    return None


def _of_plain_numbers(columns: list[Coded], witnesses: WithinGroupSimilarity) -> PatientColumn:
    """Numbers in no known form name patients too, if their rows share the outcome and are alike besides."""
    for column in sorted(columns, key=lambda column: -column.distinct):
        small = column.distinct >= 30 and column.filled <= SMALL_SET * column.distinct
        if witnesses.is_pure(column) and ((signs := _signs(column, witnesses)).alike >= 2 - small):
            return PatientColumn(column.name, signs.evidence, sure=False, plain=True)
    return PatientColumn()


def _few(suspects: list[Coded]) -> list[Coded]:
    """Among thousands of counts, some would pass any test by chance."""
    if len(suspects) <= _SUSPECTS:
        return suspects
    return [*[column for column in suspects if column.numbers is None][:_SUSPECTS], *suspects[:3], *suspects[-3:]]


def _comes_in_sets(column: Coded) -> bool:
    """Whether the values repeat in many sets, none of them dominant."""
    if column.distinct < 5 or column.filled - column.distinct < 8 or 2 * column.filled < len(column.codes):
        return False
    if column.counts.max() > min(column.filled / 3, max(8 * column.filled / column.distinct, 0.02 * column.filled)):
        return False
    return column.distinct >= 8 or vocabulary.names_identifier(column.name)


def _of_nested(shown: list[Coded], signs: dict[str, _Signs], witnesses: WithinGroupSimilarity) -> Coded:
    """The finest convincing label, or a coarser one whose rows are still alike, as a patient's admissions are."""
    most = max(signs[column.name].alike for column in shown)
    convincing = [column for column in shown if 2 * signs[column.name].alike >= most]
    best = max(convincing, key=lambda c: (is_code(c), c.distinct, vocabulary.names_identifier(c.name)))
    for coarse in sorted(filter(is_code, shown), key=lambda column: -column.distinct):
        near = 6 * coarse.distinct >= best.distinct and determines(best, coarse)
        if near and witnesses.are_alike(coarse, one_of_each=best) >= 2:
            best = coarse
    return best


def _stands_unshown(column: Coded) -> bool:
    """Whether a label is one by its name or form alone, though its rows have nothing in common."""
    if vocabulary.is_personal_name(column.name) and column.numbers is None and not has_one_pattern(column):
        return (
            comes_in_runs(column) or sum(" " in level or "," in level for level in column.levels) > column.distinct / 2
        )
    if named_as_label(column) or comes_in_runs(column):
        return True
    return column.distinct >= 20 and (column.numbers is None or is_code(column) or is_even(column))


def _first_look(
    columns: dict[str, Coded], identifiers: Collection[str], first: str, witnesses: WithinGroupSimilarity
) -> str | None:
    repeating = _repeating_label(columns, identifiers, first, witnesses)
    if repeating is not None and repeating not in identifiers:
        return repeating
    stemmed = (name for name in identifiers if shares_stems(columns[name]))
    heading = (n for n in identifiers if vocabulary.names_person(n) or (n == first and vocabulary.names_identifier(n)))
    return next(stemmed, None) or next((name for name in heading if written_once(columns[name].codes)), repeating)


def _repeating_label(
    columns: dict[str, Coded], identifiers: Collection[str], first: str, witnesses: WithinGroupSimilarity
) -> str | None:
    repeating = [column for column in columns.values() if 2 < column.distinct < column.filled]
    by_name = [column for column in repeating if named_as_label(column)]
    if by_name:
        # Of nested identifiers, such as patient and admission, the coarser keeps more together.
        return min(by_name, key=lambda c: (not vocabulary.names_person(c.name), -c.filled + c.distinct)).name
    suspects = _few([column for column in repeating if column.name not in identifiers and _could_be_label(column)])
    scores = {c.name: (_evidence(c, witnesses, c.name == first), c.numbers is None, c.distinct) for c in suspects}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and scores[best][0] >= 3:
        # A patient's age behaves like a label too, but the true label determines it.
        finer = [c for c in suspects if scores[c.name][0] >= 1.5 and determines(c, columns[best])]
        plain_number = columns[best].numbers is not None and not is_serial(columns[best])
        return max(finer, key=lambda c: c.distinct).name if finer and plain_number else best
    return next((column.name for column in repeating if column.name in identifiers), None)


def _could_be_label(column: Coded) -> bool:
    if column.distinct < FEW_VALUES or 2 * column.filled < len(column.codes):
        return False
    if column.numbers is not None and (not column.whole or column.numbers[0] < 0):
        return False
    size = column.filled / column.distinct
    if column.counts.max() > max(8 * size, 0.02 * column.filled) or size > 4 * column.distinct:
        return False
    if vocabulary.mentions(column.name, vocabulary.MEASUREMENT):
        return False
    # In some countries a "hospital number" is the patient's.
    numbered = vocabulary.mentions(column.name, vocabulary.NUMBER) and column.distinct > 30 and size < 5
    return numbered or not vocabulary.mentions(column.name, vocabulary.CATEGORY)


def _evidence(column: Coded, witnesses: WithinGroupSimilarity, first: bool) -> float:
    """Points for behaving like a patient's label. Three are enough."""
    size, alike = column.filled / column.distinct, witnesses.seem_alike(column)
    if size > SMALL_SET:
        return 3 + alike if alike >= 2 and (column.numbers is None or is_serial(column)) else 0
    in_runs, even, spread = comes_in_runs(column), is_even(column), spread_of_sizes(column)
    points = min(2 * alike, 4) + alike / 100 + in_runs + 1.5 * even + 0.5 * first
    points += vocabulary.names_number(column.name) or vocabulary.names_identifier(column.name)
    if column.numbers is None:
        if holds_readings(column):
            return 0
        many = column.distinct >= 20 and size <= 8
        # Diagnoses and drugs come in many small sets too, so that alone is not enough.
        return points + (1.5 + many if has_one_pattern(column) else 1 + (many and size <= 4))
    numbers = column.numbers
    if column.distinct < 30 and numbers[-1] < 100 and not (alike or in_runs):
        return 0
    span = (numbers[-1] - numbers[0]) / np.gcd.reduce(np.diff(numbers).astype(np.int64), initial=0).clip(1) + 1
    if is_serial(column):
        # Values drawn at random would leave gaps in the series.
        gapless = span == column.distinct and (
            span * np.exp(-size) > 5 or (span >= 30 and size <= 6 and spread < 2.5 * span)
        )
        return points + 1.5 + gapless + 0.5 * (gapless and span * np.exp(-size) > 5)
    if numbers[0] >= 1e4 and span > 20 * column.filled and size > 1.3 and (numbers % 10 == 0).mean() < 0.5:
        return points + 3
    sparse = span > 3 * column.filled and size > 1.5
    return points + 1.5 * sparse - (not even and not in_runs)

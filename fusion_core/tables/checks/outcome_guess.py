"""What is the outcome? The likeliest column, its evidence, and whether that is sure."""

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables import vocabulary
from fusion_core.tables.checks.bookkeeping import is_bookkeeping
from fusion_core.tables.checks.identifiers import is_free_text
from fusion_core.tables.checks.times import TIMING, go_together, may_be_time
from fusion_core.tables.coding import Coded, code_columns
from fusion_core.tables.dataset import Question
from fusion_core.tables.limits import MAX_CLASSES
from fusion_core.tables.prepare.outcome import is_measurement
from fusion_core.tables.read.columns.number_columns import FEW_VALUES
from fusion_core.tables.spelling import fold, words
from fusion_core.tables.table import Table
from fusion_core.tables.wording import named, quoted

# The points of a column that is called the outcome, of one called like an outcome, and of the last column.
_SURE, _LIKELY, _LAST = 5.0, 3.0, 2.5
# So many candidates are put to the user beside a guess.
OFFERED = 3


def outcome_candidates(table: Table) -> list[str]:
    """The columns that could be an outcome, with the proposal first."""
    return _ranked(table, code_columns(table, list(table.frame.columns)))


def propose_target(table: Table, columns: dict[str, Coded]) -> tuple[Question, Finding]:
    """The likeliest outcome among the columns. It is sure only if its name marks it, and no other column's does."""
    ranked, last = _ranked(table, columns), _last(table, columns)
    scores = {name: _name_score(table, column) for name, column in columns.items() if name not in table.dates}
    unfit = [name for name in scores if name not in ranked and scores[name] >= _LIKELY and fold(name) != "y"]
    if not ranked or scores[ranked[0]] < _LIKELY:
        # A column that is called the outcome and cannot be one is refused with its reason, not passed over.
        for name in scores:
            if name not in ranked and scores[name] >= (_LIKELY if name == last else _SURE) and name in (last, *unfit):
                return _settled(name, "Its name marks it as the outcome.")
    passed_over = [*unfit, *([last] if last is not None and last not in ranked else [])]
    cannot = _why_not(columns[passed_over[0]]) if passed_over else ""
    ranked = [name for name in ranked if name == last or scores[name] >= _LIKELY or not _is_trait(columns[name])]
    if not ranked:
        raise _refusal(table, cannot)

    target = ranked[0]
    if scores[target] < _LIKELY:
        timed = _with_a_time(columns, ranked)
        if timed and target not in timed:
            return _guess(timed[0], ranked, "It has a follow-up time beside it.")
        position = "It is the last column." if target == last else "No column is named as an outcome."
        return _guess(target, ranked, cannot or position)
    if rivals := [name for name in ranked[1:] if scores[name] >= max(_LIKELY, scores[target] - 1)]:
        return _guess(target, rivals, f"It looks like an outcome, but so does {named(rivals)}.")
    if scores[target] < _SURE and target != last and len(ranked) > 1:
        return _guess(target, ranked, "It looks like an outcome, but it is neither last nor called the outcome.")
    return _settled(target, "Its name or values mark it as the outcome.")


def _with_a_time(columns: dict[str, Coded], ranked: list[str]) -> list[str]:
    """The candidates that another column's name marks as an endpoint, as pgtime does pgstat, and days does cens."""
    timed = [n for n, column in columns.items() if vocabulary.meanings(n) & TIMING and may_be_time(column)]
    bare = any(vocabulary.meanings(time) <= TIMING for time in timed)
    events = [n for n in ranked if bare and columns[n].distinct == 2 and fold(n) in vocabulary.EVENT]
    return [name for name in ranked if any(go_together(time, name, plainly=True) for time in timed[:20])] or events


def _settled(name: str, evidence: str) -> tuple[Question, Finding]:
    finding = Finding("target", "info", f"{quoted(name)} was taken as the outcome.", (Remedy("target"),))
    return Question((name,), evidence), finding


def _guess(name: str, ranked: list[str], evidence: str) -> tuple[Question, Finding]:
    """A remedy names each candidate, with the guess first."""
    candidates = list(dict.fromkeys([name, *ranked]))[:OFFERED]
    others = f", such as {' or '.join(map(quoted, candidates[1:]))}" if candidates[1:] else ""
    message = (
        f"{quoted(name)} was taken as the outcome, which is only a guess. {evidence} "
        f"Confirm it, or choose another{others}."
    )
    remedies = tuple(Remedy("target", (candidate,)) for candidate in candidates)
    return Question((name,), evidence, sure=False), Finding("target", "serious", message, remedies)


def _why_not(column: Coded) -> str:
    if column.distinct == 1:
        why = f"it has only one class, {quoted(column.labels[0])}"
    elif is_measurement(column):
        why = f"it is a measurement, with {column.distinct:,} different numbers"
    else:
        why = f"it has {column.distinct:,} different values"
    return f"{quoted(column.name)} cannot be the outcome: {why}."


def _refusal(table: Table, cannot: str) -> FusionError:
    if len(table.frame.columns) == 1:
        return FusionError(
            "The table has one column only. If the file has more, set the separator.", Remedy("separator")
        )
    return FusionError(
        f"{cannot} No other column looks like an outcome, which needs 2 to {MAX_CLASSES} classes with several rows "
        "each. Choose the outcome. If it is a measurement, add a column that sorts it into classes, such as high and "
        "low.".strip(),
        Remedy("target"),
    )


def _name_score(table: Table, column: Coded) -> float:
    name, parts = column.name, words(column.name)
    if name == table.declared.target:
        return 2 * _SURE
    if len(parts) == 1 and not any(character.isdigit() for character in name):
        if parts[0] in vocabulary.OUTCOME | vocabulary.OUTCOME_LIKE and not is_bookkeeping(column):
            return _SURE if parts[0] in vocabulary.OUTCOME else _LIKELY
        return _LIKELY * vocabulary.tells_fate(column)
    # NYHA class and smoking status are seldom the outcome, and neither is a previous relapse or a cause of death.
    telling = set(parts) - {"class", "status", "y", "diagnosis", "disease", "result"}
    if telling & vocabulary.TRAIT or (telling & vocabulary.EARLIER and not telling & vocabulary.OUTCOME):
        return 0
    filled = 2 * column.filled > len(column.codes)
    if telling & vocabulary.OUTCOME or (
        filled and (vocabulary.tells_fate(column) or (column.distinct == 2 and telling & vocabulary.DEATH))
    ):
        return _LIKELY
    return 1.5 if telling & vocabulary.OUTCOME_LIKE else 0


def _last(table: Table, columns: dict[str, Coded]) -> str | None:
    """The outcome is usually last but for dates, remarks and bookkeeping; of joined files, last in the first."""
    names = [name for name in next(iter(table.sources.values()), columns) if name in columns]
    return next((name for name in reversed(names) if name not in table.dates and not _is_aside(columns[name])), None)


def _ranked(table: Table, columns: dict[str, Coded]) -> list[str]:
    dates, scores, last = set(table.dates), {}, _last(table, columns)
    # Or else it comes first, after the identifier.
    first = [name for name in table.frame.columns[:2] if name in columns]
    if first and columns[first[0]].distinct <= FEW_VALUES:
        first = first[:1]
    for position, (name, column) in enumerate(columns.items()):
        if not 2 <= column.distinct <= MAX_CLASSES or name in dates or is_measurement(column):
            continue
        score = _name_score(table, column)
        # In a handful of rows, a measurement has few values too, and two of them may be equal by chance.
        measured = column.numbers is not None and not column.whole and 2 * column.distinct > column.filled + 2
        if (column.distinct == column.filled > 2 or measured) and score < _SURE:
            continue
        likely = 2 * column.distinct <= column.filled + 2 and 2 * column.filled >= len(column.codes)
        likely &= column.distinct <= FEW_VALUES and (column.numbers is None or column.whole) and not _is_trait(column)
        place = _LAST if name == last else 1 if name in first else 0
        scores[name] = (score + place - (0 if likely else 2.4), column.distinct == 2, position)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _is_aside(column: Coded) -> bool:
    sparse = 2 * column.filled < len(column.codes)
    return (
        sparse or is_free_text(column) or vocabulary.mentions(column.name, vocabulary.REMARK) or is_bookkeeping(column)
    )


def _is_trait(column: Coded) -> bool:
    """Sex, ancestry, a site or a form's status."""
    sexes = column.distinct == 2 and {fold(level) for level in column.levels} in vocabulary.SEXES
    return sexes or vocabulary.mentions(column.name, vocabulary.TRAIT) or is_bookkeeping(column)

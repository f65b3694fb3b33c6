"""Which columns were known only afterwards? The answer in force, and what is said about it."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.checks import times, vocabulary
from fusion_core.tables.checks.afterwards import Leak
from fusion_core.tables.coding import Coded
from fusion_core.tables.dataset import Choices, Question
from fusion_core.tables.prepare.follow_up import durations, usual_horizon
from fusion_core.tables.table import Table
from fusion_core.tables.wording import horizon_text, named, quoted, time_unit

_KINDS = {
    "time": "follow-up time",
    "endpoint": "another outcome",
    "one_class": "filled in one class only",
    "bookkeeping": "a form's or a program's bookkeeping",
    "lookalike": "they follow the outcome very closely",
}


def left_out(leaks: Mapping[str, Leak], choices: Choices) -> tuple[str, ...]:
    """The columns that are no features for being known afterwards. A role given to a column comes first."""
    proposed = (name for name, leak in leaks.items() if leak.kind != "lookalike")
    names = proposed if choices.afterwards is None else choices.afterwards
    return tuple(name for name in names if name not in choices.roles)


def about_leaks(leaks: Mapping[str, Leak], out: tuple[str, ...], choices: Choices) -> tuple[Question, list[Finding]]:
    """The question, and the findings on what was left out, is in doubt, or was kept against the proposal."""
    findings, answered = [], choices.afterwards is not None
    open_ = {name: leak for name, leak in leaks.items() if not answered and name not in choices.roles}
    doubted = tuple(name for name in open_ if name not in out)
    if out and answered:
        message = f"Left out as known only afterwards, as you chose: {named(out)}."
        findings.append(Finding("afterwards", "info", message, (Remedy("include", out),)))
    elif out:
        sure, it = all(leaks[name].sure for name in out), "it" if len(out) == 1 else "them"
        message = (
            f"Left out as known only after the outcome, which would flatter every result: {_why(out, leaks)}. "
            f"{'' if sure else 'Confirm that. '}If known when the prediction is made, put {it} back."
        )
        remedies = (Remedy("afterwards", out),) * (not sure) + (Remedy("include", out),)
        findings.append(Finding("afterwards", "warning" if sure else "serious", message, remedies))
    if doubted:
        message = (
            f"Perhaps known only after the outcome: {_why(doubted, leaks)}. A real marker can do that too, so it was "
            "kept. Say whether it is known only afterwards, or is a feature."
        )
        findings.append(
            Finding("afterwards", "serious", message, (Remedy("afterwards", doubted), Remedy("include", doubted)))
        )
    features = (name for name in leaks if name not in out and choices.roles.get(name, "feature") == "feature")
    if kept := tuple(name for name in features if leaks[name].kind != "lookalike"):
        message = (
            f"Kept as you chose, though it seems to be known only after the outcome: {_why(kept, leaks)}. If so, "
            "every result is flattered; leave it out."
        )
        findings.append(Finding("kept_afterwards", "warning", message, (Remedy("afterwards", kept),)))
    if answered or not open_:
        nothing = f"No {'other ' * bool(choices.time)}column looks like follow-up, an outcome or bookkeeping."
        evidence = "As you chose." if answered or leaks else nothing
    else:
        said = {"Left out": out, "Kept, but in doubt": doubted}
        lines = [f"{lead}: {_why(names, leaks)}" for lead, names in said.items() if names]
        evidence = ". ".join(lines) + "."
    return Question(out, evidence, all(leak.sure for leak in open_.values())), findings


def _why(names: tuple[str, ...], leaks: Mapping[str, Leak]) -> str:
    if len(reasons := {leaks[name].reason for name in names}) == 1:
        return f"{named(names)} ({reasons.pop()})"
    if len(names) <= 2:
        return " and ".join(f"{quoted(name)} ({leaks[name].reason})" for name in names)
    by_kind = {text: [name for name in names if leaks[name].kind == kind] for kind, text in _KINDS.items()}
    return "; ".join(f"{named(some)} ({text})" for text, some in by_kind.items() if some)


def horizon_offer(
    table: Table, columns: Mapping[str, Coded], leaks: Mapping[str, Leak], outcome: Coded, used: np.ndarray
) -> list[Finding]:
    """Offer the likeliest follow-up time of this outcome, or two dates that give one, with a horizon."""
    events = outcome.codes == 0
    whole = [name for name, leak in leaks.items() if leak.kind == "time" and columns[name].filled > 0.8 * len(events)]
    names: tuple[str, ...]
    if whole:
        name = _time_of(outcome, [columns[name] for name in whole], [columns[name] for name in leaks])
        names, values, unit = (name,), columns[name].floats(), time_unit(name)
        looks = f"{quoted(name)} looks like follow-up time"
    elif dated := _two_dates(table, used):
        (names, values), unit = dated, "day"
        looks = f"The days from {quoted(names[1])} to {quoted(names[0])} look like follow-up time"
    else:
        return []
    horizon = usual_horizon(values, events, unit) if outcome.distinct == 2 and not (values < 0).any() else None
    such_as = "" if horizon is None else f", such as {horizon_text(horizon, unit, 'time')}"
    message = (
        f"{looks}. As it stands, a patient seen briefly counts as free of the event for good. To allow for that, "
        f"predict the event by a horizon{such_as}."
    )
    remedy = Remedy("time", names, () if horizon is None else (f"{horizon:g}",))
    return [Finding("follow_up_time", "warning" if whole else "info", message, (remedy,))]


def _time_of(outcome: Coded, candidates: list[Coded], suspects: list[Coded]) -> str:
    """The outcome's own time. That to a relapse is shorter in those who died too, and would give a wrong risk."""
    events, of_outcome = outcome.codes == 0, vocabulary.meanings(outcome.name) - {"status"}
    others = times.of_other_things(candidates, [column for column in suspects if column.distinct == 2], outcome)

    def fit(time: Coded) -> tuple[int, bool, float]:
        return len(vocabulary.meanings(time.name) & of_outcome), time.name not in others, times.shortness(time, events)

    return max(candidates, key=fit).name


def _two_dates(table: Table, used: np.ndarray) -> tuple[tuple[str, ...], np.ndarray] | None:
    """A date named as the end of follow-up, and the latest date that always comes before it."""
    ending = vocabulary.FOLLOW_UP | vocabulary.DEATH | vocabulary.EVENT | {"last", "end", "letzter", "letzte"}
    found = []
    for end, start in permutations(table.dates[:8], 2):
        if vocabulary.meanings(end) & ending and not vocabulary.meanings(start) & ending:
            try:
                days = durations(table.frame.loc[used, end], table.frame.loc[used, start])
            except FusionError:
                continue
            if np.isnan(days).mean() < 0.2 and 0 < np.nanmedian(days) < 20 * 365:
                found.append(((end, start), days))
    return min(found, key=lambda pair: np.nanmedian(pair[1]), default=None)

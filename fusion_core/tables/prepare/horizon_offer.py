"""The offer to predict an event by a horizon, where a table seems to hold follow-up times that are not in use."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables import vocabulary
from fusion_core.tables.checks import times
from fusion_core.tables.checks.policy import Suspicion
from fusion_core.tables.coding import Coded
from fusion_core.tables.prepare.follow_up import durations, usual_horizon
from fusion_core.tables.table import Table
from fusion_core.tables.wording import horizon_text, quoted, time_unit


def horizon_offer(
    table: Table, columns: Mapping[str, Coded], suspicions: Mapping[str, Suspicion], outcome: Coded, used: np.ndarray
) -> list[Finding]:
    """Offer the likeliest follow-up time of this outcome, or two dates that give one, with a horizon."""
    events = outcome.codes == 0
    like_times = [
        name for name, suspicion in suspicions.items() if suspicion.check and suspicion.check.suggests == "time"
    ]
    whole = [name for name in like_times if columns[name].filled > 0.8 * len(events)]
    whole = [name for name in whole if suspicions[name].proposed] or whole
    names: tuple[str, ...]
    if whole:
        name = _time_of(outcome, [columns[name] for name in whole], [columns[name] for name in suspicions])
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

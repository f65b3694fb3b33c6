"""What each answer on the Data page changes. A column has one purpose, so giving it a new one ends the old."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fusion_core.findings import FusionError
from fusion_core.tables import Choices, Role, outcome_classes, propose_follow_up
from fusion_core.tables.dataset import PURPOSES
from fusion_core.tables.prepare.follow_up import durations
from fusion_core.tables.review import known_beforehand
from fusion_core.tables.spelling import fold
from fusion_core.tables.wording import quoted
from fusion_lab.ui.state.visitors import workspace

NO_FOLLOW_UP: dict[str, Any] = {"time": None, "time_from": None, "horizon": None, "events": (), "competing": None}


def choose(choices: Choices | None = None, **changes: Any) -> None:
    """Change some of the choices. A sure outcome stays, should they lead to another; an unsure one stays open."""
    dataset = workspace().whole
    wanted = replace(choices or dataset.choices, **changes)
    if wanted.target is None and dataset.questions.outcome.sure:
        with suppress(FusionError):
            workspace().choose(wanted)
            if workspace().whole.target == dataset.target:
                return
        wanted = replace(wanted, target=dataset.target)
    workspace().choose(wanted)


def about_outcome(**changes: Any) -> None:
    """Choose something about the outcome on show, which also confirms it."""
    choose(target=workspace().whole.target, **changes)


def _freed(names: Collection[str]) -> Choices:
    """The choices without whatever they say that these columns are for."""
    dataset = workspace().whole
    choices = dataset.choices
    if {choices.time, choices.time_from} & set(names):
        choices = replace(choices, **NO_FOLLOW_UP)
    ended: dict[str, Any] = {purpose: None for purpose in PURPOSES if getattr(choices, purpose) in names}
    return replace(
        choices,
        roles={name: role for name, role in choices.roles.items() if name not in names},
        afterwards=choices.afterwards and tuple(name for name in choices.afterwards if name not in names),
        **ended,
    )


def set_outcome(name: str) -> None:
    if name == workspace().whole.target:
        about_outcome()
    else:
        choose(_freed([name]), target=name, positive=None, merge={}, leave_out=(), given={}, **NO_FOLLOW_UP)


def name_class(value: str, name: str) -> None:
    """Say what a value of the outcome is called. The event stays the event."""
    dataset = workspace().whole
    merge = {old: new for old, new in dataset.choices.merge.items() if old != value}
    if name.strip():
        merge[value] = name.strip()
    values = outcome_classes(dataset.table, dataset.target)
    other_classes = (one for one in values if dataset.class_of.get(one) != dataset.class_of.get(value))
    if fold(merge.get(value, value)) in (fold(merge.get(one, one)) for one in other_classes):
        raise FusionError(f"Another class is called {quoted(merge.get(value, value))}. Give each a name of its own.")
    events = tuple(one for one in values if dataset.class_of.get(one) == 0)
    if dataset.positive is None or len(dataset.classes) > 2:
        about_outcome(merge=merge, positive=None)
    elif dataset.follow_up is not None and len(events) > 1:
        about_outcome(merge=merge, positive=None, events=events)
    else:
        about_outcome(merge=merge, positive=events[0], events=())


def set_role(name: str, role: Role) -> None:
    if role == "group":
        set_patient(name)
    else:
        choices = _freed([name])
        choose(choices, roles={**choices.roles, name: role})


def set_patient(name: str | None, separate_rows: bool = False) -> None:
    """The column that names the patient. With none, every row is another patient, or else we propose again."""
    choices = _freed([name] if name else [])
    roles: dict[str, Role] = {other: role for other, role in choices.roles.items() if role != "group"}
    choose(choices, roles=roles | ({name: "group"} if name else {}), separate_rows=separate_rows)


def set_afterwards(name: str) -> None:
    """Mark a column as known only afterwards, whatever it was for."""
    choices = _freed([name])
    beforehand = tuple(other for other in known_beforehand(workspace().whole) if other != name)
    choose(choices, afterwards=(*(choices.afterwards or ()), name), beforehand=beforehand)


def set_follow_up(time: str | None, time_from: str | None = None) -> None:
    """The column of follow-up time, or the two of dates, with a horizon that suits them."""
    dataset = workspace().whole
    if time is None:
        about_outcome(**NO_FOLLOW_UP)
        return
    if time == time_from:
        raise FusionError(f"{quoted(time)} cannot be both the start and the end of follow-up. Choose two columns.")
    offer = propose_follow_up(dataset, time, time_from)
    assert offer is not None
    rows = dataset.table.frame.loc[dataset.features.index]
    horizon = offer.horizon or float(np.nanmedian(durations(rows[time], rows[time_from] if time_from else None)))
    choices = _freed([name for name in (time, time_from) if name])
    # One event value is the positive class, which may still be an open question.
    events = dataset.choices.events or (offer.events if len(dataset.classes) > 2 else ())
    follow = partial(choose, choices, target=dataset.target, time=time, time_from=time_from, events=events)
    if dataset.follow_up is not None and offer.unit == dataset.time_unit:
        with suppress(FusionError):  # the new times may not reach the horizon in use
            follow(horizon=dataset.follow_up.horizon)
            return
    follow(horizon=horizon)


def set_purpose(purpose: str, name: str | None) -> None:
    """The centre, the period or the score to beat. Naming a centre or a period also validates by it."""
    changes: dict[str, Any] = {purpose: name}
    choose(_freed([name] if name else []), **changes)

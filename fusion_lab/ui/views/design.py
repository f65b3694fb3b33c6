"""The columns that describe a study and are no features: follow-up time, centre, period and the score to beat."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from fusion_core.findings import Finding
from fusion_core.tables import Dataset, round_horizons
from fusion_core.tables.spelling import number_text
from fusion_core.tables.wording import horizon_text, quoted
from fusion_lab.figures.follow_up import survival_figure
from fusion_lab.text.follow_up import by_the_horizon
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.views.recipe import scheme_controls
from fusion_lab.ui.widgets.controls import bound, button, row
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import note, say

# It stands among the names of columns, which never end in a space.
_NONE = "None "
_ENDING = "follow_up_ends"


def follow_up_offer(finding: Finding) -> None:
    """The finding that a column looks like follow-up time, with one press that makes it so."""
    with st.container(gap="xsmall"):
        note(finding.message, finding.severity)
        use = partial(choices.set_follow_up, *finding.remedies[0].columns)
        button("Predict the event by a horizon", "use_follow_up", use, icon=":material/schedule:")


def follow_up_controls(dataset: Dataset) -> None:
    """The time and the horizon in use."""
    with row():
        _time_menus(dataset, "time")
        _unit_menu(dataset)
        _horizon_menu(dataset)
    _endings(dataset)


def _endings(dataset: Dataset) -> None:
    """Which ways of ending compete with the event. With only one besides the event, there is nothing to choose."""
    others = {one.spelt(dataset.target): one.rows for one in dataset.endings if one.kind != "event"}
    question = dataset.questions.competing
    if len(others) < 2 and not question.proposal:
        return

    def change(chosen: Sequence[str]) -> None:
        choices.about_outcome(competing=tuple(chosen))

    look = {"options": list(others), "format_func": lambda name: f"{name} ({others[name]:,})", "select_all": False}
    label = "Which endings compete with the event? The others are censored."
    bound(st.multiselect, label, "competing", list(question.proposal), change, placeholder="None", **look)
    if not question.sure:
        with row("center"):
            with st.container(width="stretch"):
                say(f"This is a guess. {question.evidence}", "strong")
            button(
                "Yes, that competes", "confirm_competing", lambda: change(question.proposal), icon=":material/check:"
            )


def _time_menus(dataset: Dataset, key: str) -> None:
    """The menu of the follow-up time. A column of dates also gets a menu for the starting date."""
    entries, dates = workspace().entries, list(dataset.table.dates)
    time = entries.get(_ENDING) if entries.get(_ENDING) in dates else dataset.time_column
    fitting = [c.name for c in dataset.columns if c.role != "target" and (c.mean is not None or c.name in dates)]

    def change(name: str) -> None:
        if name in dates and dataset.time_from in (None, name):
            workspace().set_entries({_ENDING: name})
        else:
            workspace().set_entries({_ENDING: None})
            choices.set_follow_up(None if name == _NONE else name, dataset.time_from if name in dates else None)

    def start(name: str | None) -> None:
        if name:
            choices.set_follow_up(time, name)
            workspace().set_entries({_ENDING: None})

    options = list(dict.fromkeys([_NONE, *fitting, time or _NONE]))
    label = "Follow-up ends on" if time in dates else "Follow-up time"
    bound(st.selectbox, label, key, time or _NONE, change, options=options)
    if time in dates or dataset.time_from:
        starts = [name for name in dict.fromkeys([*dates, dataset.time_from]) if name not in (time, None)]
        look = {"options": starts, "index": None, "placeholder": "Choose the date"}
        value = dataset.time_from if time == dataset.time_column else None
        bound(st.selectbox, "It starts on", f"{key}_from", value, start, **look)


def _unit_menu(dataset: Dataset) -> None:
    """Asks for the time's unit, until it is known. It can then be changed with the other columns' units."""
    if dataset.time_unit:
        return

    def change(unit: str | None) -> None:
        choices.choose(units={**dataset.choices.units, dataset.time_column: unit or ""})

    look = {"options": ["days", "weeks", "months", "years"], "index": None, "placeholder": "Choose", "width": 130}
    bound(st.selectbox, "It is in", "time_unit", None, change, **look)


def _horizon_menu(dataset: Dataset) -> None:
    follow_up, unit = dataset.follow_up, dataset.time_unit
    assert follow_up is not None

    def spelt(horizon: float) -> str:
        plain = f"{number_text(float(horizon))} {unit}{'s' if unit and horizon != 1 else ''}".strip()
        said = horizon_text(horizon, unit) if unit else plain
        return plain if said == plain else f"{said} ({plain})"

    usual = round_horizons(unit, float(follow_up.times.max()))
    horizons = {spelt(horizon): float(horizon) for horizon in sorted({*usual, follow_up.horizon})}

    def change(typed: str) -> None:
        choices.about_outcome(horizon=horizons.get(typed, typed))

    look = {"options": list(horizons), "accept_new_options": True, "filter_mode": "prefix"}
    bound(st.selectbox, "Horizon (choose or type)", "horizon", spelt(follow_up.horizon), change, **look)


def follow_up_picture(dataset: Dataset) -> None:
    """The curve of the risk so far, and what had become of the rows by the horizon."""
    follow_up = dataset.follow_up
    assert follow_up is not None
    chart(survival_figure(dataset, height=235), "kaplan_meier")
    endings = "; ".join(f"{quoted(one.spelt(dataset.target))} in {one.rows:,} ({one.kind})" for one in dataset.endings)
    say(f"{dataset.by_horizon[0].upper()}{dataset.by_horizon[1:]}: {by_the_horizon(follow_up)}", "caption")
    if endings:
        say(f"How follow-up ends, at any time: {endings}.", "caption")


def design_controls(dataset: Dataset) -> None:
    """The menus for the follow-up time, the centre, the period and the score to beat."""
    time, against, centre, period = st.columns(4, gap="medium")
    with time:
        _time_menus(dataset, "design_time")
        say("To the event or the last contact, as a number or two dates. You get the risk by a horizon.", "caption")
    with against:
        _purpose_menu(dataset, "against", "Score to beat", numbers=True)
        say("The score in use today, higher meaning more risk. Every result is set against it.", "caption")
    with centre:
        _purpose_menu(dataset, "centre", "Centre")
        say("The hospital or site. Each is then tested by models trained on the others.", "caption")
    with period:
        _purpose_menu(dataset, "period", "Period")
        say("The year or date. Later patients are then tested by models trained on earlier ones.", "caption")
    if dataset.centres is not None or dataset.periods is not None:
        scheme_controls()


def _purpose_menu(dataset: Dataset, purpose: str, label: str, numbers: bool = False) -> None:
    value = next((column.name for column in dataset.columns if column.reason == purpose), _NONE)
    others = (column for column in dataset.columns if column.role != "target")
    fitting = [c.name for c in others if not numbers or c.mean is not None or c.ordered or c.name == value]

    def change(name: str) -> None:
        choices.set_purpose(purpose, None if name == _NONE else name)

    bound(st.selectbox, label, purpose, value, change, options=[_NONE, *fitting])

"""The parts of the Set up page. Every control comes from a catalogue."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.fusion.rules import RULES
from fusion_core.training.members import KINDS, Member, Option
from fusion_core.training.splits import SCHEMES
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import bound, button, one_of, row, switch
from fusion_lab.ui.widgets.text import say


def _tick_boxes(group: str, entries: Iterable[Any], ticked: set[str], change: Callable[[str, bool], None]) -> None:
    with st.grid(4, min_column_width=200, gap="xsmall"):
        for entry in entries:
            key, tick = f"{group}_{entry.key}", partial(change, entry.key)
            bound(st.checkbox, entry.label, key, entry.key in ticked, tick, help=entry.explanation)


def _set_members(members: Iterable[Member]) -> None:
    workspace().change(members=sorted(members, key=lambda member: list(KINDS).index(member.kind)))


def member_boxes() -> None:
    def change(kind: str, ticked: bool) -> None:
        others = [member for member in workspace().recipe.members if member.kind != kind]
        _set_members(others + [Member(kind)] * ticked)

    _tick_boxes("member", KINDS.values(), {member.kind for member in workspace().recipe.members}, change)


def rule_boxes(default: bool) -> None:
    """The default rules, or all the others."""

    def change(key: str, ticked: bool) -> None:
        recipe = workspace().recipe
        rules = [rule for rule in RULES if (ticked if rule == key else rule in recipe.rules)]
        workspace().change(rules=rules, headline=recipe.headline if recipe.headline in rules else None)

    offered = [rule for rule in RULES.values() if rule.default == default]
    _tick_boxes("rule", offered, set(workspace().recipe.rules), change)


def rule_settings() -> None:
    recipe, change = workspace().recipe, workspace().change
    say("Templates S1, S2, I1 and I2 always give the same labels.", "caption")
    with row():
        hint = "The verdict judges this one fusion. Name it before you see any result, or the verdict flatters."
        rules = {"options": list(recipe.rules), "format_func": lambda key: RULES[key].label, "width": 260}
        label = "Fusion on trial"
        bound(
            st.selectbox, label, "headline", recipe.headline_rule, lambda key: change(headline=key), help=hint, **rules
        )
        hint = "Templates see each classifier's vote, 0 or 1, instead of its soft supports."
        bound(st.toggle, "Templates on crisp votes", "crisp", recipe.crisp, lambda on: change(crisp=on), help=hint)
        button("Tick every rule", "all_rules", lambda: change(rules=list(RULES)))


def _edit(name: str, **changes: Any) -> None:
    _set_members(replace(one, **changes) if one.name == name else one for one in workspace().recipe.members)


def _option(member: Member, option: Option) -> None:
    def change(value: object) -> None:
        _edit(member.name, settings={**member.settings, option.key: value})

    more: dict[str, Any] = {"help": option.explanation, "disabled": member.tune and bool(option.grid), "width": 170}
    if option.limits is None:
        more["options"] = option.choices
    else:
        kind = type(option.default)
        more |= {"min_value": kind(option.limits[0]), "max_value": kind(option.limits[1])}
        more |= {"format": "%g", "step": 0.1} if kind is float else {}
    widget: Any = st.selectbox if option.limits is None else st.number_input
    bound(widget, option.label, f"{member.name}_{option.key}", member.settings[option.key], change, **more)


def _own_columns(member: Member) -> None:
    features, own = list(workspace().dataset.features.columns), set(member.columns or ())
    hint = "Give classifiers different columns to fuse, say, a model of clinical data with a model of genes."
    only = switch("It learns from", f"columns_mode_{member.name}", ["Only these", "All but these"], help=hint)
    inside = only == "Only these"

    def change(chosen: list[str]) -> None:
        picked = set(chosen)
        _edit(member.name, columns=tuple(name for name in features if (name in picked) == inside) if chosen else None)

    value = [name for name in features if own and (name in own) == inside]
    bound(
        st.multiselect, "Columns", f"{member.name}_columns", value, change, options=features, placeholder="All columns"
    )


def member_settings() -> None:
    """One member's settings, tuning and columns."""
    members = {member.name: member for member in workspace().recipe.members}
    labels = {name: member.label for name, member in members.items()}

    def add_copy() -> None:
        _set_members([*members.values(), Member(member.kind)])
        (workspace().views["edited_member"],) = set(workspace().recipe.names) - set(members)

    with row():
        member = members[one_of("Base classifier", "edited_member", labels, width=260)]
        button("Add another of this kind", "add_member", add_copy, icon=":material/add:")
        button("Remove", "remove_member", lambda: _set_members(one for one in members.values() if one is not member))
    with row():
        for option in member.entry.options:
            _option(member, option)
        if grids := [f"{o.label} from {', '.join(map('{:g}'.format, o.grid))}" for o in member.entry.options if o.grid]:
            hint = f"Chooses {' and '.join(grids)} on the training rows of each split. Compare shows the choices."
            bound(
                st.toggle, "Tune", f"{member.name}_tune", member.tune, lambda on: _edit(member.name, tune=on), help=hint
            )
    with row():
        _own_columns(member)


def _set_part(part: str, name: str, value: object) -> None:
    workspace().change(**{part: replace(getattr(workspace().recipe, part), **{name: value})})


def _count(part: str, name: str, label: str, limits: tuple[Any, Any], hint: str, **more: Any) -> None:
    value, change = getattr(getattr(workspace().recipe, part), name), partial(_set_part, part, name)
    widget = partial(st.number_input, value=None) if "placeholder" in more else st.number_input
    bound(widget, label, name, value, change, min_value=limits[0], max_value=limits[1], help=hint, width=170, **more)


def validation_settings() -> None:
    recipe = workspace().recipe
    scheme, schemes = recipe.validation.entry, {"options": list(SCHEMES), "format_func": lambda key: SCHEMES[key].label}
    with row():
        bound(st.selectbox, "Scheme", "scheme", scheme.key, partial(_set_part, "validation", "scheme"), **schemes)
        if "folds" in scheme.options:
            _count("validation", "folds", "Folds", (2, 20), "Each part of the rows is tested in turn.")
        if "test_share" in scheme.options:
            _count("validation", "test_share", "Share tested", (0.05, 0.9), "The rest trains.", step=0.05)
        if "repeats" in scheme.options:
            hint = "Splitting afresh several times evens out the luck of one split."
            _count("validation", "repeats", "Repeats", (1, 50), hint, placeholder="automatic")
        seeds = {"min_value": 0, "max_value": 2**32 - 1, "width": 170, "help": "The same seed gives the same numbers."}
        bound(st.number_input, "Seed", "seed", recipe.seed, lambda seed: workspace().change(seed=seed), **seeds)
    say(scheme.explanation, "caption")


def reduction_settings() -> None:
    with row():
        hint = "The features most related to the outcome, by F-test."
        _count("reduction", "select", "Best features to keep", (0, 100_000), hint, placeholder="automatic")
        hint = "PCA: a few weighted sums that hold most of the features' variation."
        _count("reduction", "components", "Principal components", (0, 100_000), hint, placeholder="automatic")
    say(
        "Both are learned on the training rows of each split. 0 is off; automatic is on for wide tables only.",
        "caption",
    )

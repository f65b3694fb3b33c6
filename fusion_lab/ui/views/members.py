"""The base classifiers on the Set up page: presets, each source's pool, and one member's settings."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.tables.wording import counted, quoted
from fusion_core.training.members import KINDS, Kind, Member, Option
from fusion_core.training.pools import POOLS, SOURCE_POOL, Preset
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.work import ALL_BUT, ONLY
from fusion_lab.ui.views.recipe import tick_boxes
from fusion_lab.ui.widgets.controls import bound, button, one_of, row, switch
from fusion_lab.ui.widgets.text import as_label, say

_MOST_NAMED = 16
_SMALL = Preset("small", "Small", "A logistic regression and a forest for each source.", SOURCE_POOL)


def _set_members(members: Iterable[Member]) -> None:
    """Source by source, in the catalogue's order."""
    places, kinds = [None, *workspace().dataset.sources], list(KINDS)
    workspace().change(members=sorted(members, key=lambda one: (places.index(one.source), kinds.index(one.kind))))


def _placed(preset: Preset) -> list[Member]:
    sources: list[str | None] = [*workspace().dataset.sources]
    return [member.moved(source) for source in sources or [None] for member in preset.members]


def presets() -> None:
    """The named pools. None is marked while the classifiers differ from each."""
    space = workspace()
    offered = {preset.key: preset for preset in [*([_SMALL] if space.dataset.sources else []), *POOLS.values()]}
    now = {member.name: member for member in space.recipe.members}
    value = next((key for key, preset in offered.items() if {one.name: one for one in _placed(preset)} == now), None)

    def change(key: str | None) -> None:
        if key:  # in the preset's own order, as on the command line
            workspace().change(members=_placed(offered[key]))

    hint = "\n\n".join(f"**{preset.label}.** {preset.explanation}" for preset in offered.values())
    look = {"options": list(offered), "format_func": lambda key: offered[key].label}
    bound(st.segmented_control, "Base classifiers", "preset", value, change, help=hint, default=None, **look)


def pool_in_words() -> str:
    """The members and the rivals, by name."""
    recipe = workspace().recipe
    text = ", ".join(member.label for member in recipe.members[:_MOST_NAMED])
    if len(recipe.members) > _MOST_NAMED:
        text += f" and {len(recipe.members) - _MOST_NAMED} more"
    if recipe.rivals:
        text += f". Rivals: {', '.join(rival.label for rival in recipe.rivals)}"
    return f"{text}."


def kind_label(kind: Kind, count: int = 1) -> str:
    if not kind.installed:
        return f"{kind.label} (needs: {kind.install_command})"
    return f"{kind.label} (×{count})" if count > 1 else kind.label


def _kind_boxes() -> None:
    counts = Counter(member.kind for member in workspace().recipe.members)
    labels = {key: kind_label(kind, counts[key]) for key, kind in KINDS.items()}
    tick_boxes("member", labels, set(counts), _tick_kind)


def _tick_kind(kind: str, ticked: bool) -> None:
    kinds = {member.kind for member in workspace().recipe.members}
    _set_kinds(None, kinds | {kind} if ticked else kinds - {kind})


def pool_controls() -> None:
    """A box for each kind; or with sources, a menu of kinds for each source."""
    space = workspace()
    if not space.dataset.sources:
        _kind_boxes()
        return
    with st.grid(3, min_column_width=280, gap="small"):
        for at, (source, columns) in enumerate(space.dataset.sources.items()):
            counts = Counter(member.kind for member in space.recipe.members if member.source == source)
            look = {"options": list(KINDS), "format_func": lambda key: KINDS[key].label, "select_all": False}
            label = f"{as_label(source)} ({counted(len(columns), 'column')})"
            with st.container():
                bound(st.multiselect, label, f"pool_{at}", list(counts), partial(_set_kinds, source), **look)
                several = (f"{KINDS[kind].label} (×{count})" for kind, count in counts.items() if count > 1)
                say(", ".join(several), "caption")


def _set_kinds(source: str | None, kinds: Collection[str]) -> None:
    """The kinds of one source, or of the whole pool. Those that stay keep their settings."""
    members = workspace().recipe.members
    kept = [member for member in members if member.source != source or member.kind in kinds]
    had = {member.kind for member in members if member.source == source}
    _keep_every_source([*kept, *(Member(kind, source=source) for kind in kinds if kind not in had)])


def _keep_every_source(members: list[Member]) -> None:
    for source in set(workspace().dataset.sources) - {member.source for member in members}:
        raise FusionError(f"{quoted(source)} needs a base classifier. Add another before you remove its last.")
    _set_members(members)


def _edit(name: str, **changes: Any) -> None:
    _set_members(replace(one, **changes) if one.name == name else one for one in workspace().recipe.members)


def _rename(member: Member, title: str) -> None:
    renamed = replace(member, title=" ".join(title.split()))
    if any(one.label == renamed.label for one in workspace().recipe.members if one.name != member.name):
        raise FusionError(f"Another base classifier is called {quoted(renamed.label)}. Choose another name.")
    workspace().change(members=[renamed if one.name == member.name else one for one in workspace().recipe.members])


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
    dataset, own = workspace().dataset, set(member.columns or ())
    features = list(dataset.sources.get(member.source or "", dataset.features.columns))
    modes = {ONLY: "Only these", ALL_BUT: "All but these"}
    inside = switch("It learns from", f"columns_mode_{member.name}", modes) == ONLY

    def change(chosen: list[str]) -> None:
        picked = set(chosen)
        columns = tuple(name for name in features if (name in picked) == inside) if chosen else None
        if columns == ():
            raise FusionError(f"That leaves {member.label} no column to learn from. Keep one at least.")
        _edit(member.name, columns=columns)

    value = [name for name in features if own and (name in own) == inside]
    look = {"options": features, "placeholder": "All columns" if inside else "None left out"}
    bound(st.multiselect, "Columns", f"{member.name}_columns", value, change, **look)


def member_settings() -> None:
    """One member's settings, tuning and columns."""
    members = {member.name: member for member in workspace().recipe.members}
    labels = {name: member.label for name, member in members.items()}

    def add_copy() -> None:
        _set_members([*members.values(), Member(member.kind, source=member.source)])
        (added,) = set(workspace().recipe.names) - set(members)
        workspace().set_views({"edited_member": added})

    with row():
        member = members[one_of("Base classifier", "edited_member", labels, width=260)]
        others = [one for one in members.values() if one is not member]
        title = member.moved(None).label
        bound(st.text_input, "Call it", f"{member.name}_title", title, partial(_rename, member), width=240)
        button("Add another of this kind", "add_member", add_copy, icon=":material/add:")
        button("Remove", "remove_member", partial(_keep_every_source, others))
    say(member.entry.explanation, "caption")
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

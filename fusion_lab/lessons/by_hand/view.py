"""The view of the lesson that works every rule by hand."""

import streamlit as st

from fusion_core.fusion.rule import joined, number
from fusion_core.fusion.rules import RULES
from fusion_core.fusion.supports import decide
from fusion_lab.lessons.by_hand.arithmetic import CLASSES, MEMBERS, PRESETS, ROWS_PER_CLASS, Worksheet, outcome
from fusion_lab.lessons.by_hand.editor import SupportEditor
from fusion_lab.lessons.by_hand.figures import class_supports
from fusion_lab.lessons.shared.controls import IN_ADDRESS, assign, menu, more_settings, rule_menu, switch
from fusion_lab.lessons.shared.teaching import ending, worked
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import note, say


def start_afresh() -> None:
    assign(profile="", templates="", rule=PRESETS[st.session_state["preset"]].rule)


def by_hand() -> None:
    with row("top"):
        hint = "A case worth studying. You can change every number."
        preset = PRESETS[menu("Preset", "preset", list(PRESETS), next(iter(PRESETS)), hint, on_change=start_afresh)]
        key = rule_menu(preset.rule)
        hint = (
            "Soft: the supports as they are. Crisp: 1 for each base classifier's favourite class and 0 for the others."
        )
        crisp = switch("Labels", "labels", ("Soft", "Crisp"), hint) == "Crisp"
        with more_settings():
            profile = SupportEditor("Decision profile", "profile", preset.profile)
            templates = SupportEditor("Templates", "templates", preset.templates)
            st.button("Restore the preset", on_click=start_afresh)
    sheet = Worksheet(profile.supports, templates.supports.reshape(len(CLASSES), len(MEMBERS), len(CLASSES)))
    rule, seen = sheet.rule(key, crisp), sheet.profile(crisp)
    supports = rule.supports(seen[None])[0]

    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            "**Decision profile** (click a cell and type)", help="Each base classifier's support for each class."
        )
        profile.show()
    with right:
        say(f"{rule.rule.label} decides: {outcome(supports)}", "strong")
        chart(class_supports(CLASSES, supports, [number(value) for value in supports]), "fused_supports")
    for sentence in sheet.rescaled():
        note(sentence)
    steps = [(f"{rule.rule.label}.", rule.rule.explanation)]
    if crisp:
        steps.append(("Crisp profile:", ", ".join(f"({joined(row, ', ')})" for row in seen)))
    worked([*steps, *((f"{name}:", step) for name, step in zip(CLASSES, rule.working(seen), strict=True))])
    if rule.rule.templates:
        say("a is a cell of the profile and b the same cell of the class's template, read row by row.", "caption")
    elif rule.rule.learn:
        say(
            f"This rule learned from {ROWS_PER_CLASS} invented rows of each class, drawn around the templates.",
            "caption",
        )

    for block, (column, name) in enumerate(zip(st.columns(len(CLASSES)), CLASSES, strict=True)):
        with column:
            st.markdown(
                f"**Template of {name}**", help=f"The typical decision profile of a row whose true class is {name}."
            )
            templates.show(block)

    if (every := st.expander("What every rule decides, from soft and from crisp labels", key="all", **IN_ADDRESS)).open:
        with every:
            hints = {name: f"The rule's support for {name}, from soft labels." for name in CLASSES}
            table(sheet.table(), "every_rule", hints, height="content")

    asked = "median" if key == "minimum" else "minimum"
    ending(
        "A decision profile holds every base classifier's support for every class, for one case. Simple rules read it one "
        "column at a time. A template is the typical profile of a class, and template rules choose the class whose whole "
        "template the profile resembles most. Crisp labels keep only each classifier's vote, and lose how sure it was.",
        preset.experiment,
        f"The base classifiers vote {', '.join(CLASSES[vote] for vote in decide(seen))}. Work it out before you look: what "
        f"does the rule {RULES[asked].label} decide from these {'crisp' if crisp else 'soft'} labels?",
        "\n".join(f"{name}: {step}" for name, step in zip(CLASSES, sheet.rule(asked, crisp).working(seen), strict=True))
        + f"\nDecision: {outcome(sheet.supports(asked, crisp))}.",
    )

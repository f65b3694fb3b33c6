"""The view of the lesson that works every rule by hand."""

import numpy as np
import streamlit as st

from fusion_core.fusion.rule import joined, number
from fusion_core.fusion.rules import RULES, FittedRule
from fusion_core.fusion.supports import decide
from fusion_lab.lessons.by_hand.arithmetic import CLASSES, MEMBERS, PRESETS, ROWS_PER_CLASS, Worksheet, outcome
from fusion_lab.lessons.by_hand.editor import SupportEditor
from fusion_lab.lessons.by_hand.figures import class_supports
from fusion_lab.lessons.shared.address import change, lesson
from fusion_lab.lessons.shared.controls import fold, menu, more_settings, rule_menu, switch
from fusion_lab.lessons.shared.teaching import ask_first, ending, predicting, worked
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import chart, table
from fusion_lab.ui.widgets.text import note, say

_OF_A_PRESET = ("profile", "templates", "rule")


@lesson("by_hand")
def by_hand() -> None:
    with row("top"):
        hint = "A case worth studying. You can change every number."
        preset = PRESETS[menu("Preset", "preset", list(PRESETS), next(iter(PRESETS)), hint, _OF_A_PRESET)]
        key = rule_menu(preset.rule)
        hint = "Votes give 1 to each classifier's favourite class. Textbooks say soft labels and crisp labels."
        crisp = switch("The rule sees", "labels", ("Soft", "Crisp"), hint, ("Probabilities", "Votes")) == "Crisp"
        with more_settings():
            profile = SupportEditor("Decision profile", "profile", preset.profile)
            templates = SupportEditor("Templates", "templates", preset.templates)
            st.button("Restore the preset", on_click=lambda: change(**dict.fromkeys(_OF_A_PRESET)))
    sheet = Worksheet(profile.supports, templates.supports.reshape(len(CLASSES), len(MEMBERS), len(CLASSES)))
    rule, seen = sheet.rule(key, crisp), sheet.profile(crisp)

    left, right = st.columns(2, gap="medium")
    with left:
        hint = "Click a cell and type to change it."
        st.markdown("**Decision profile**: each classifier's probabilities (supports)", help=hint)
        profile.show()
    with right:
        if predicting():
            ask_first(f"Which class will {rule.rule.label} choose?", rule.rule.explanation)
        else:
            supports = rule.supports(seen[None])[0]
            say(f"{rule.rule.label} decides: {outcome(supports)}", "verdict")
            chart(class_supports(CLASSES, supports, [number(value) for value in supports]), "fused_supports")
    for sentence in sheet.rescaled():
        note(sentence)
    # The rules that read the templates need them in sight; for the others they come last.
    if rule.rule.templates:
        _templates(templates)
    if predicting():
        return
    _working(rule, seen, crisp)
    _every_rule(sheet)
    if not rule.rule.templates:
        _templates(templates)

    asked = "median" if key == "minimum" else "minimum"
    steps = zip(CLASSES, sheet.rule(asked, crisp).working(seen), strict=True)
    ending(
        "The probability that a base classifier gives a class is called its support for that class, and a decision "
        "profile holds them all for one case. Simple rules read it one column at a time. A template is the typical "
        "profile of a class, and template rules choose the class whose whole template the profile resembles most. "
        "Votes, also called crisp labels, keep only each classifier's favourite class, and lose how sure it was.",
        preset.experiment,
        f"The base classifiers vote {', '.join(CLASSES[vote] for vote in decide(seen))}. Work it out before you look: "
        f"what does the rule {RULES[asked].label} decide from {'these votes' if crisp else 'their probabilities'}?",
        "\n".join(f"{name}: {step}" for name, step in steps) + f"\nDecision: {outcome(sheet.supports(asked, crisp))}.",
    )


def _working(rule: FittedRule, seen: np.ndarray, crisp: bool) -> None:
    steps = [(f"{rule.rule.label}.", rule.rule.explanation)]
    if crisp:
        steps.append(("The profile as votes:", ", ".join(f"({joined(row, ', ')})" for row in seen)))
    worked([*steps, *((f"{name}:", step) for name, step in zip(CLASSES, rule.working(seen), strict=True))])
    if rule.rule.templates:
        say("a is a cell of the profile and b the same cell of the class's template, read row by row.", "caption")
    elif rule.rule.learn:
        say(f"It learned from {ROWS_PER_CLASS} invented rows of each class, drawn around the templates.", "caption")


def _templates(templates: SupportEditor) -> None:
    for block, (column, name) in enumerate(zip(st.columns(len(CLASSES)), CLASSES, strict=True)):
        with column:
            st.markdown(f"**Template of {name}**: the typical profile of a true {name}")
            templates.show(block)


def _every_rule(sheet: Worksheet) -> None:
    if every := fold("What every rule decides, from probabilities (soft labels) and from votes (crisp labels)", "all"):
        with every:
            hints = {name: f"The rule's score for {name}, from the probabilities." for name in CLASSES}
            table(sheet.table(), "every_rule", hints, height="content")

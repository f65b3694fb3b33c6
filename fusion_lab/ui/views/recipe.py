"""The rules, the validation and the feature selection on the Set up page. Every control comes from a catalogue."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from fusion_core.analysis.search import joined_labels
from fusion_core.fusion.rules import RECOMMENDED_RULE, RULE_FOR_SOURCES, RULES
from fusion_core.metrics.measures import MEASURES, VERDICT_MEASURES
from fusion_core.tables.prepare.periods import last_period
from fusion_core.tables.wording import counted
from fusion_core.training.splits import SCHEMES
from fusion_lab.ui.pages import link
from fusion_lab.ui.state.training import last_periods, validated_by
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import bound, button, row
from fusion_lab.ui.widgets.text import note, say, wrapped_table


def plan_in_words() -> str:
    """The page's answer: what is trained on what, and what the verdict judges."""
    space = workspace()
    dataset, recipe = space.dataset, space.recipe
    outcome = dataset.words.predicted
    members = counted(len(recipe.members), "existing score" if space.fuses_scores else "base classifier")
    if dataset.given:
        members = f"The outputs of {counted(len(dataset.given), 'program')}"
    if recipe.sources:
        members += f" on {len(dataset.sources)} sources"
    return (
        f"{members} will predict {outcome} in {counted(len(dataset.labels), 'row')} of {space.source.title}. Their "
        f"answers are combined in {counted(len(recipe.rules), 'way')}. The verdict judges one of those, "
        f"{RULES[recipe.headline_rule].label}, by its {MEASURES[recipe.measure].noun}."
    )


def explained(title: str, lead: str, entries: Iterable[Any]) -> None:
    """One place that explains all the entries of a catalogue."""
    with st.popover("What are these?", type="tertiary", icon=":material/help:", key=f"about_{title}"):
        say(lead)
        wrapped_table(["Name", "What it does"], [(entry.label, entry.explanation) for entry in entries])


def tick_boxes(group: str, labels: Mapping[str, str], ticked: set[str], change: Callable[[str, bool], None]) -> None:
    with st.grid(5, min_column_width=185, gap="xsmall"):
        for key, label in labels.items():
            bound(st.checkbox, label, f"{group}_{key}", key in ticked, partial(change, key), wrap=True)


def _usual_headline() -> str:
    return RULE_FOR_SOURCES if workspace().recipe.sources else RECOMMENDED_RULE


def rule_boxes() -> None:
    def change(key: str, ticked: bool) -> None:
        recipe = workspace().recipe
        rules = [rule for rule in RULES if (ticked if rule == key else rule in recipe.rules)]
        workspace().change(rules=rules, headline=recipe.headline if recipe.headline in rules else None)

    offered = {key: rule.label for key, rule in RULES.items()}
    tick_boxes("rule", offered, set(workspace().recipe.rules), change)


def _set_headline(rule: str) -> None:
    workspace().change(headline=rule)


def measure_menu() -> None:
    look = {"options": VERDICT_MEASURES, "format_func": lambda key: MEASURES[key].label, "width": 220}
    hint = "Choose it before you see any result, or the verdict flatters."
    measure = workspace().recipe.measure
    bound(st.selectbox, "Judge by", "measure", measure, lambda new: workspace().change(measure=new), help=hint, **look)


def judged_rule_menu() -> None:
    """The one rule that the verdict judges, and a word where it came to that by default."""
    recipe = workspace().recipe
    rules = {"options": list(recipe.rules), "format_func": lambda key: RULES[key].label, "width": 260}
    with row():
        bound(st.selectbox, "Rule that the verdict judges", "headline", recipe.headline_rule, _set_headline, **rules)
        if recipe.headline is None and _usual_headline() not in recipe.rules:
            recommended, chosen = (RULES[key].label for key in (_usual_headline(), recipe.headline_rule))
            note(f"{recommended} is not ticked, so the verdict now judges {chosen}. You may choose another.", "warning")
        else:
            say("Name it before you see any result, or the verdict flatters.", "caption")


def search_winners() -> None:
    """The combinations kept from Search, each with a button that removes it."""
    recipe = workspace().recipe
    labels = {member.name: member.label for member in recipe.members}

    def remove(gone: tuple[str, tuple[str, ...]]) -> None:
        workspace().change(fusions=[fusion for fusion in workspace().recipe.fusions if fusion != gone])

    for at, (rule, names) in enumerate(recipe.fusions):
        members = joined_labels([labels.get(name, name) for name in names])
        hidden = " It is not shown while one of them is not ticked." if set(names) - set(labels) else ""
        with row("center"):
            button("Remove", f"remove_fusion_{at}", partial(remove, (rule, names)), icon=":material/close:")
            say(
                f"Kept from Search: {f'{RULES[rule].label} of {members}' if names[1:] else f'{members} alone'}.{hidden}"
            )


def rule_settings() -> None:
    recipe, change = workspace().recipe, workspace().change
    with row("center"):
        label = "Templates see votes, not probabilities (crisp)"
        bound(st.toggle, label, "crisp", recipe.crisp, lambda on: change(crisp=on))
        button("Tick every rule", "all_rules", lambda: change(rules=list(RULES)))
    say("Templates S1, S2, I1 and I2 always give the same labels.", "caption")


def _set_part(part: str, name: str, value: object) -> None:
    workspace().change(**{part: replace(getattr(workspace().recipe, part), **{name: value})})


def _count(part: str, name: str, label: str, limits: tuple[Any, Any], **more: Any) -> None:
    value, change = getattr(getattr(workspace().recipe, part), name), partial(_set_part, part, name)
    widget = partial(st.number_input, value=None) if "placeholder" in more else st.number_input
    bound(widget, label, name, value, change, min_value=limits[0], max_value=limits[1], width=170, **more)


def set_scheme(key: str) -> None:
    space = workspace()
    space.change(validation=validated_by(key, space.recipe.validation, space.dataset.cohort))


def _scheme_menus() -> None:
    space = workspace()
    validation, cohort = space.recipe.validation, space.dataset.cohort
    offered = [key for key, scheme in SCHEMES.items() if scheme.suits(cohort) or key == validation.scheme]
    look: dict[str, Any] = {"options": offered, "format_func": lambda key: SCHEMES[key].label}
    bound(st.selectbox, "Validate by", "scheme", validation.scheme, set_scheme, **look)
    if "until" in validation.entry.options and cohort.periods is not None:
        periods = np.sort(cohort.periods)
        cuts = last_periods(cohort)
        if validation.until is not None and validation.until not in cuts:
            cuts.append(validation.until)

        def parts(until: float | str) -> str:
            trained = int(np.searchsorted(periods, last_period(until, cohort.period_names), "right"))
            name = replace(validation, until=until).until_text
            return f"{name} ({counted(trained, 'row')}; {len(periods) - trained:,} later)"

        look = {"options": cuts, "format_func": parts} | ({"index": None} if validation.until is None else {})
        label, change = "Train up to and including", partial(_set_part, "validation", "until")
        bound(st.selectbox, label, "until", validation.until, change, **look)


def scheme_controls() -> None:
    """The scheme alone, for where a centre or a period is named."""
    with row():
        _scheme_menus()
    say(workspace().recipe.validation.entry.explanation, "caption")


def validation_settings() -> None:
    recipe = workspace().recipe
    scheme = recipe.validation.entry
    with row():
        _scheme_menus()
        if "folds" in scheme.options:
            _count("validation", "folds", "Folds", (2, 20))
        if "train_rows" in scheme.options:
            _count("validation", "train_rows", "Training rows", (4, 1_000_000), placeholder="by the share")
        if "test_share" in scheme.options and recipe.validation.train_rows is None:
            _count("validation", "test_share", "Share tested", (0.05, 0.9), step=0.05)
        if "repeats" in scheme.options:
            _count("validation", "repeats", "Repeats", (1, 50), placeholder="automatic")
        seeds = {"min_value": 0, "max_value": 2**32 - 1, "width": 170}
        bound(st.number_input, "Seed", "seed", recipe.seed, lambda seed: workspace().change(seed=seed), **seeds)
    repeats = (
        " Repeats split the rows anew, which evens out the luck of one split." if "repeats" in scheme.options else ""
    )
    say(f"{scheme.explanation}{repeats} The same seed gives the same numbers.", "caption")
    if workspace().dataset.centres is None and workspace().dataset.periods is None:
        link("data", "To validate by centre or by period, name that column on Data")


def reduction_settings() -> None:
    apart = ", for each source apart" if workspace().recipe.sources else ""
    with row():
        _count("reduction", "select", "Best features to keep", (0, 100_000), placeholder="automatic")
        _count("reduction", "components", "Principal components", (0, 100_000), placeholder="automatic")
    say(
        "The best features are those most related to the outcome, by F-test. Principal components (PCA) are a few "
        "weighted sums that hold most of the features' variation. Both are learned on the training rows of each split"
        f"{apart}. 0 is off; automatic is on for wide tables only.",
        "caption",
    )

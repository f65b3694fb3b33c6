"""A short Python program that reproduces a study. Users' text appears in it only inside string literals."""

from collections.abc import Mapping
from dataclasses import fields, replace
from textwrap import indent

from fusion_core.study.recipe import Recipe
from fusion_core.study.study import Study
from fusion_core.tables import Choices
from fusion_core.training.members import GIVEN

_SCRIPT = '''"""Reproduce a Fusion Lab study.

    python reproduce_study.py [TABLE]

TABLE is the study's table, or the .fusion file that holds it. Every base classifier is trained again.
"""

import sys

from fusion_core import (
    Choices, Member, ReadOptions, Recipe, Reduction, Study, Threshold, Validation, load_dataset, open_study,
)
{more_imports}
RECORDED_WITH = {versions}
RECORDED_AUC = {areas}

source = sys.argv[1] if len(sys.argv) > 1 else {name!r}
choices = {choices}
options = {options}
dataset = open_study(source).dataset if source.endswith(".fusion") else load_dataset(source, choices, options)
recipe = {recipe}
{more_steps}study = Study.run(dataset, recipe)

sys.stdout.reconfigure(errors="backslashreplace")
table = study.results.table
print(study.verdict.text)
print(table[["auc", "auc_low", "auc_high", "accuracy", "sensitivity", "specificity", "brier"]].round(4).to_string())
moved = [key for key, auc in RECORDED_AUC.items() if not abs(table["auc"].get(key, -1) - auc) < 1e-6]
if moved:
    sys.exit(f"These AUCs differ from the study's: {{moved}}. Check the table, and the versions: {{RECORDED_WITH}}")
print("Every AUC matches the study.")
'''


def _call(settings: Choices | Recipe) -> str:
    """A dataclass as the call that makes it, one argument to a line."""
    lines = "".join(f"{field.name}={_literal(getattr(settings, field.name))},\n" for field in fields(settings))
    return f"{type(settings).__name__}(\n{indent(lines, '    ')})"


def _literal(value: object) -> str:
    if isinstance(value, tuple) and len(repr(value)) > 100:
        return "[\n" + "".join(f"    {item!r},\n" for item in value) + "]"
    if isinstance(value, Mapping) and len(repr(value)) > 100:
        return "{\n" + "".join(f"    {key!r}: {item!r},\n" for key, item in value.items()) + "}"
    return repr(value)


def script_text(study: Study) -> str:
    dataset, run = study.dataset, study.training
    scores = [member.label for member in study.members if member.entry is GIVEN]
    areas = study.results.table["auc"].dropna().round(9)
    return _SCRIPT.format(
        more_imports="from fusion_core.study.given_scores import as_members\n" * bool(scores),
        more_steps=f"dataset, _ = as_members(dataset, {scores!r}, recipe)\n" * bool(scores),
        versions=repr(run.versions),
        areas="{\n" + "".join(f"    {key!r}: {area!r},\n" for key, area in areas.items()) + "}",
        name=dataset.table.name,
        choices=_call(dataset.settled_choices),
        options=repr(dataset.table.options),
        recipe=_call(replace(study.recipe, validation=run.validation, reduction=run.reduction)),
    )

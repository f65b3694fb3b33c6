"""One row's decision, shown the same way for a tested row and for a new patient."""

from collections.abc import Sequence

import numpy as np

from fusion_core.analysis.explanation import Decision
from fusion_core.fusion.rule import number
from fusion_lab.figures.matrices import profile_figure
from fusion_lab.ui.widgets.display import charts
from fusion_lab.ui.widgets.text import say, wrapped_table

MOST_TEMPLATES = 6


def matrices_across(classes: int) -> int:
    """How many members-by-classes matrices fit side by side."""
    return 3 if classes <= 3 else 2 if classes <= 6 else 1


def profile_beside_templates(
    decision: Decision, templates: np.ndarray, members: Sequence[str], classes: Sequence[str]
) -> None:
    """The row's profile, then the templates most like it with their similarities."""
    nearest = sorted(np.argsort(-decision.supports, kind="stable")[:MOST_TEMPLATES].tolist())
    figures = [profile_figure(decision.profile, members, classes, ("This row's", "decision profile"))]
    for k in nearest:
        likeness = f"similarity {number(decision.supports[k])}" + ", the highest" * (k == decision.winner)
        title = f'Template of "{classes[k]}"', likeness
        figures.append(profile_figure(templates[k], members, classes, title))
    charts(figures, "profile_and_templates", matrices_across(len(classes)))
    say(f"Each similarity is that of the profile to the template, by {decision.model.label}.", "caption")


def arithmetic(decision: Decision, classes: Sequence[str]) -> None:
    wrapped_table(["Support for", "Worked out"], zip(classes, decision.working, strict=True))
    said = f'"{classes[decision.winner]}" has the most support' + " (a tie goes to the first class)" * bool(
        decision.tie
    )
    if decision.label != decision.winner:
        said += f', but its risk of "{classes[0]}" is {decision.risks[0]:.3f}, so the threshold makes it '
        said += f'"{classes[decision.label]}"'
    say(f"{said}.")

"""Lesson: why fusion works, and when it does not."""

from fusion_lab.lessons.fusion.view import different_evidence, diversity, fused_regions, majority_vote
from fusion_lab.lessons.shared.controls import views
from fusion_lab.ui.shell import ensure

ensure()
views(
    "fusion",
    {"Regions": fused_regions, "Majority": majority_vote, "Diversity": diversity, "Evidence": different_evidence},
)

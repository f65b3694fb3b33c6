"""Lesson: why fusion works, and when it does not."""

from fusion_core.ui.lessons.controls import views
from fusion_core.ui.lessons.fusion_views import diversity, fused_regions, majority_vote
from fusion_core.ui.shell import ensure

ensure()
views({"Regions": fused_regions, "Majority": majority_vote, "Diversity": diversity})

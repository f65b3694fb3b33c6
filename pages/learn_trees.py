"""Lesson: how a decision tree chooses its questions."""

from fusion_core.ui.lessons.controls import views
from fusion_core.ui.lessons.tree_views import categories, growing, one_split
from fusion_core.ui.shell import ensure

ensure()
views({"Split": one_split, "Grow": growing, "Categories": categories})

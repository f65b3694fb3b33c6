"""Lesson: how a decision tree chooses its questions."""

from fusion_lab.lessons.shared.controls import views
from fusion_lab.lessons.trees.view import categories, growing, one_split
from fusion_lab.ui.shell import ensure

ensure()
views("trees", {"Split": one_split, "Grow": growing, "Categories": categories})

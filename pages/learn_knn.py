"""Lesson: how the k nearest neighbours vote."""

from fusion_lab.lessons.knn.view import choosing_k, scaling, voting
from fusion_lab.lessons.shared.controls import views
from fusion_lab.ui.shell import ensure

ensure()
views("knn", {"Vote": voting, "Choose k": choosing_k, "Scaling": scaling})

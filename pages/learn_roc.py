"""Lesson: what moving a threshold does, and what prevalence does."""

from fusion_lab.lessons.roc.view import prevalence, threshold
from fusion_lab.lessons.shared.controls import views
from fusion_lab.ui.shell import ensure

ensure()
views("roc", {"Threshold": threshold, "Prevalence": prevalence})

"""Lesson: how validation estimates a classifier's error, and how it is fooled."""

from fusion_lab.lessons.shared.controls import views
from fusion_lab.lessons.validation.view import bias, schemes, winner
from fusion_lab.ui.shell import ensure

ensure()
views("validation", {"Schemes": schemes, "Bias and spread": bias, "Lucky winner": winner})

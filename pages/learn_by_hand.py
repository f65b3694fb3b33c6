"""Lesson: every fusion rule worked by hand on one decision profile."""

from fusion_lab.lessons.by_hand.view import by_hand
from fusion_lab.ui.shell import ensure

ensure()
by_hand()

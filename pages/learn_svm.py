"""Lesson: the margin of a support vector machine."""

from fusion_lab.lessons.svm.view import widest_margin
from fusion_lab.ui.shell import ensure

ensure()
widest_margin()

"""An earlier release's path to ``fusion_lab.figures``."""

from fusion_core.moved import forward

forward("figures")

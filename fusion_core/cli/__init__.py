"""An earlier release's path to ``fusion_lab.cli``."""

from fusion_core.moved import forward

forward("cli")

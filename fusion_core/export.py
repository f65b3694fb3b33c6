"""An earlier release's path to ``fusion_lab.export``."""

from fusion_core.moved import forward

forward("export")

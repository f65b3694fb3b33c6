"""Lets the command run as ``python -m fusion_core.cli``."""

from runpy import run_module

run_module("fusion_lab.cli", run_name="__main__")

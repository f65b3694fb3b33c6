"""Lets the command run as ``python -m fusion_lab.cli``."""

from fusion_lab.cli import main

raise SystemExit(main())

"""Lets the command run as ``python -m fusion_core.cli``."""

from fusion_core.cli import main

raise SystemExit(main())

"""The sections of the report. Each function yields the blocks of one, and nothing where it does not apply."""

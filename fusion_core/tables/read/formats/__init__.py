"""Step 1: a file's bytes become a RawTable. Start at ``opening``."""

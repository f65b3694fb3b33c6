"""Step 2: the names and the rows of data are found in a RawTable. Start at ``locating``."""

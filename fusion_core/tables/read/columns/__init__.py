"""Step 3: each column of a Body becomes numbers or text. Start at ``column_types``."""

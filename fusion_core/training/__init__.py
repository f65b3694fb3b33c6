"""Members, splits, and the only loop that fits members."""

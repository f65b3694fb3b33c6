"""The lesson on why fusion works."""

"""The lesson on validation."""

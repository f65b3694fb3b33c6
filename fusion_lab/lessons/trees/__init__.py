"""The lesson on decision trees."""

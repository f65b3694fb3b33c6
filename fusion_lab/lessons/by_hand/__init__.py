"""The lesson that works every rule by hand."""

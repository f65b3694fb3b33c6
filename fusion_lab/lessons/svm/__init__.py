"""The lesson on support vector machines."""

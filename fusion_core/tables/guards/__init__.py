"""From a Table to a Dataset: roles, outcome, patients and leaks."""

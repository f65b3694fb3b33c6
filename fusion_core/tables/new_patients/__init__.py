"""New patients' rows, matched to a dataset."""

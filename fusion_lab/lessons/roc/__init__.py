"""The lesson on thresholds and the ROC curve."""

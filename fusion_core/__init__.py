"""Fuse classifiers on a table, and learn honestly whether it helped."""

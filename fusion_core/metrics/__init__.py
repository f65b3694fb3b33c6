"""Measures, curves and intervals: numpy on scores."""

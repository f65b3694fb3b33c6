"""Plotly figures in one theme. They take tables and compute nothing."""

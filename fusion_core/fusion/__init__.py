"""Fusion rules, decision templates and diversity: numpy on decision profiles."""

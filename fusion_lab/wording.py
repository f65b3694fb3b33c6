"""Small phrases that the command line and the dashboard share."""


def rough_duration(seconds: float) -> str:
    """A rough duration in words."""
    if seconds < 2:
        return "a moment"
    if seconds < 90:
        return f"about {round(seconds) if seconds < 15 else 5 * round(seconds / 5)} seconds"
    return f"about {round(seconds / 60)} minutes" if seconds < 5400 else f"about {round(seconds / 3600)} hours"

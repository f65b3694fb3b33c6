"""Small phrases that the command line and the dashboard share."""

from collections.abc import Iterable, Sequence

import numpy as np

from fusion_core.analysis.results import Results
from fusion_core.findings import Finding
from fusion_core.metrics.intervals import decimal


def rough_duration(seconds: float) -> str:
    """A rough duration in words."""
    if seconds < 2:
        return "a moment"
    if seconds < 90:
        return f"about {round(seconds) if seconds < 15 else 5 * round(seconds / 5)} seconds"
    return f"about {round(seconds / 60)} minutes" if seconds < 5400 else f"about {round(seconds / 3600)} hours"


def weighted_count(count: float, noun: str) -> str:
    """Such as "1 row", "1,200 rows" or "8.2 rows"."""
    return f"{count_text(count)} {noun}{'' if count_text(count) == '1' else 's'}"


def count_text(count: float) -> str:
    """A count that may be a mean or an estimate, with no more decimals than it has, and two at most."""
    return "undefined" if np.isnan(count) else f"{count:z,.2f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    """A whole percentage, with a decimal near either end, so that a few never read as none or all."""
    return (
        "undefined"
        if np.isnan(share)
        else f"{share:.0%}"
        if 0.095 <= share <= 0.985 or share in (0, 1)
        else _fine(share)
    )


def _fine(share: float) -> str:
    return "under 0.1%" if share < 0.0005 else "over 99.9%" if share >= 0.9995 else f"{share:.1%}"


def and_list(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def with_horizon(caption: str, by_horizon: str = "") -> str:
    """A caption with its ``{risk}`` filled in.

    >>> with_horizon("Its {risk} is low.", "within 5 years")
    'Its risk within 5 years is low.'
    """
    return caption.format(risk=f"risk {by_horizon}".rstrip())


def outcome_words(results: Results, of_class: int = 0) -> str:
    """A class as a sentence names it, with its horizon if there is follow-up."""
    return results.words.phrases[of_class]


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    """The most serious first."""
    return sorted(findings, key=lambda finding: ("serious", "warning", "info").index(finding.severity))


def pair_digits(members: int) -> int:
    """The decimals of a value in the heatmap of so many members."""
    return 3 if members <= 8 else 2


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else decimal(p)

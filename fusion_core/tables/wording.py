"""Pieces of sentences that keep findings short however large the table is."""

import re
from collections.abc import Iterable, Sequence

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.spelling import number_text, words

SHOWN = 6

_UNITS = {
    "day": "d day days tag tage tagen jour jours dia dias giorni dagen ημερες μερες дни дней",
    "week": "wk wks week weeks woche wochen semaines semanas settimane εβδομαδες",
    "month": "mo mos month months monat monate monaten mois meses mesi maanden μηνες месяцы месяцев",
    "year": "yr yrs year years jahr jahre jahren ans annees anos anni jaren ετη χρονια годы лет",
}
UNIT_OF = {word: unit for unit, spellings in _UNITS.items() for word in words(spellings)}
IN_A_YEAR = {"day": 365.25, "week": 52.18, "month": 12, "year": 1}


def quoted(text: str) -> str:
    """A name or value in quotation marks, shortened if it is long."""
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def counted(number: int, noun: str) -> str:
    """1 row, 2 rows."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], total: int | None = None) -> str:
    """The first few items, and how many more of ``total`` there are."""
    shown = [str(item) for item in items[:SHOWN]]
    more = (len(items) if total is None else total) - len(shown)
    if more:
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def named(names: Iterable[str]) -> str:
    """The first few names in quotation marks."""
    return listed([quoted(name) for name in names])


def rows_named(numbers: Sequence[int]) -> str:
    """row 4, or rows 4, 5 and 9."""
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(numbers)}"


def time_unit(name: str, label: str = "", unit: str = "") -> str:
    """Day, week, month, year or none: by a column's unit if it has one, or else by its label or its name."""
    return next((UNIT_OF[word] for word in reversed(words(unit or f"{name} {label}")) if word in UNIT_OF), "")


def span_of_time(text: str) -> tuple[float, str]:
    """The number and the unit of a horizon as it was typed.

    >>> span_of_time("2,5 yrs"), span_of_time("90")
    ((2.5, 'year'), (90.0, ''))
    """
    found = re.fullmatch(r"(\d+(?:\.\d*|,\d\d?)?|\.\d+)\s*([^\W\d]*)", text.strip())
    unit = found and ("year" if found[2] == "y" else time_unit(found[2]))
    if found is None or (found[2] and not unit):
        raise FusionError(f'{quoted(text)} is no horizon. Give a number above 0, or such as "5 years" or "90 days".')
    return float(found[1].replace(",", ".")), unit or ""


def whole_years(span: float, unit: str) -> int:
    """The number of years in a span of time, or 0 if that is no whole number."""
    years = span / IN_A_YEAR[unit]
    return round(years) if abs(years - round(years)) < 0.01 else 0


def horizon_text(horizon: float, unit: str, column: str = "time") -> str:
    """A horizon as people say it.

    >>> horizon_text(1826, "day"), horizon_text(18, "month"), horizon_text(200, "")
    ('5 years', '18 months', 'time 200')
    """
    if not unit:
        return f"{column} {number_text(float(horizon))}"
    if years := whole_years(horizon, unit):
        horizon, unit = years, "year"
    return f"{number_text(float(horizon))} {unit}{'' if horizon == 1 else 's'}"


class Remarks:
    """Findings about single columns. Past a few of one code, the rest are summed up in one."""

    def __init__(self) -> None:
        self._by_code: dict[str, dict[str, Finding]] = {}

    def add(self, column: str, finding: Finding) -> None:
        self._by_code.setdefault(finding.code, {})[column] = finding

    def findings(self, separately: int = SHOWN) -> list[Finding]:
        result = []
        for by_column in self._by_code.values():
            findings = list(by_column.values())
            # Each column's codes are its own, and so is their remedy.
            if len(findings) > separately * (2 if findings[0].code == "missing_code" else 1):
                # The gravest finding is the one spelt out, so summing up never lowers a severity.
                first = min(by_column, key=lambda c: ("serious", "warning", "info").index(by_column[c].severity))
                others = [column for column in by_column if column != first]
                example = by_column[first]
                message = f"{example.message} Likewise {counted(len(others), 'other column')}: {named(others)}."
                findings = [Finding(example.code, example.severity, message, _for_all(example, findings))]
            result += findings
        return result


def _for_all(example: Finding, findings: list[Finding]) -> tuple[Remedy, ...]:
    """The example's remedies, widened to every column whose finding has the same one."""
    offered = [remedy for finding in findings for remedy in finding.remedies]
    widened = []
    for own in example.remedies:
        same = [r for r in offered if (r.action, r.values) == (own.action, own.values)]
        columns = tuple(dict.fromkeys(column for remedy in same for column in remedy.columns))
        widened.append(own if own.action in ("group", "time") else Remedy(own.action, columns, own.values))
    return tuple(widened)

"""Pieces of sentences that keep findings short however large the table is."""

from collections.abc import Iterable, Sequence

from fusion_core.findings import Finding

SHOWN = 6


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
            if len(findings) > separately:
                # The gravest finding is the one spelt out, so summing up never lowers a severity.
                first = min(by_column, key=lambda c: ("serious", "warning", "info").index(by_column[c].severity))
                others = [column for column in by_column if column != first]
                example = by_column[first]
                message = f"{example.message} Likewise {counted(len(others), 'other column')}: {named(others)}."
                findings = [Finding(example.code, example.severity, message)]
            result += findings
        return result

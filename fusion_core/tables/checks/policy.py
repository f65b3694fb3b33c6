"""Run the catalogue of checks on a table, and decide what follows from their signs.

A column is proposed as known afterwards if one sign proves it, or if independent signs agree and weigh as much as a
proof together. Any other sign above a hint makes it a question for the user. Nothing clears a column but their answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from fusion_core.tables.checks.evidence import Check, ColumnEvidence, Sign, TableEvidence, Weight
from fusion_core.tables.checks.later_columns import CHECKS

# Past so many columns, some column has any shape by chance.
WIDE = 300


@dataclass(frozen=True)
class Suspicion:
    """The weightiest sign against a column, any check that found it, and whether to leave the column out unasked."""

    check: Check | None
    reason: str
    proposed: bool


@dataclass(frozen=True)
class CheckResults:
    """Each check found something in a column, or found it clear, or else is among those ``not_run``."""

    suspicions: Mapping[str, Suspicion]
    not_run: tuple[Check, ...]
    why_not: str


def run_checks(table: TableEvidence) -> CheckResults:
    """Check every column. The suspicions keep the order of the columns."""
    if sum(rows.any() for rows in table.classes) < 2:
        return CheckResults({}, CHECKS, "as every row ends in the same way")
    not_run = tuple(check for check in CHECKS if len(table.columns) > WIDE and not check.for_wide_tables)
    checks = [check for check in CHECKS if check not in not_run]
    suspicions = {}
    for name, column in table.columns.items():
        evidence = ColumnEvidence(column, table)
        signs = {check: sign for check in checks if (sign := check.find(evidence))}
        if suspicion := weigh_signs(signs):
            suspicions[name] = suspicion
    return CheckResults(suspicions, not_run, f"as among over {WIDE} columns they find something by chance")


def weigh_signs(signs: Mapping[Check, Sign]) -> Suspicion | None:
    """What the signs in one column add up to."""
    telling = [check for check, sign in signs.items() if sign.weight > Weight.HINT]
    if not telling:
        return None
    proving = [check for check in telling if _weight_of(check.suggests, signs) >= Weight.PROOF]
    best = max(proving or telling, key=lambda check: signs[check].weight)
    return Suspicion(best, signs[best].reason, proposed=bool(proving))


def _weight_of(suggestion: str, signs: Mapping[Check, Sign]) -> int:
    """The weight of the signs that suggest one thing. Of those that read one source, only the weightiest counts."""
    by_source: dict[str, int] = {}
    for check, sign in signs.items():
        if check.suggests == suggestion:
            by_source[check.reads] = max(sign.weight, by_source.get(check.reads, 0))
    return sum(by_source.values())

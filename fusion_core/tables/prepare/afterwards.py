"""Which columns were known only afterwards? The user's answers come first, and the checks' proposals fill the rest."""

from collections.abc import Mapping, Sequence

from fusion_core.findings import Finding, Remedy
from fusion_core.tables.checks.later_columns import GIVES_AWAY
from fusion_core.tables.checks.policy import CheckResults, Suspicion
from fusion_core.tables.dataset import Choices
from fusion_core.tables.wording import listed, named, quoted

# A finding gives each column's own reason for up to so many columns.
EXPLAINED = 3


def left_out(suspicions: Mapping[str, Suspicion], choices: Choices) -> tuple[str, ...]:
    """The columns that are no features for being known afterwards. A role given to a column comes first."""
    proposed = [name for name, suspicion in suspicions.items() if suspicion.proposed and not choices.answers(name)]
    return tuple(name for name in dict.fromkeys([*(choices.afterwards or ()), *proposed]) if name not in choices.roles)


def findings_on_later_columns(results: CheckResults, out: Sequence[str], choices: Choices) -> list[Finding]:
    """What was left out, what is in doubt, what was kept against the proposal, and which checks were not run."""
    suspicions, findings = results.suspicions, []
    if marked := tuple(name for name in out if choices.answers(name)):
        message = f"Left out as known only afterwards: {named(marked)}."
        findings.append(Finding("afterwards", "info", message, (Remedy("beforehand", marked),)))

    unanswered = [name for name in suspicions if not choices.answers(name) and name not in choices.roles]
    if proposed := tuple(name for name in unanswered if name in out):
        message = (
            f"Left out as known only after the outcome, which flatters every result: {_why(proposed, suspicions)}. "
            "Confirm that, or put back what is known when the prediction is made."
        )
        remedies = Remedy("afterwards", proposed), Remedy("beforehand", proposed)
        findings.append(Finding("afterwards", "warning", message, remedies))

    doubted = [name for name in unanswered if name not in out]
    telling = tuple(name for name in doubted if suspicions[name].check is GIVES_AWAY)
    for code, names in (("gives_away", telling), ("afterwards", tuple(n for n in doubted if n not in telling))):
        if names:
            message = (
                f"Perhaps known only after the outcome: {_why(names, suspicions)}. A real marker can look like that "
                "too, so nothing was left out. Say whether you would know this at the moment of predicting."
            )
            findings.append(Finding(code, "serious", message, _either_answer(names)))

    # The whole set of later columns, or a role, may have put a column back without the user's thinking of it.
    overruled = [name for name, suspicion in suspicions.items() if suspicion.proposed and name not in out]
    vouched = choices.beforehand or ()
    if kept := tuple(n for n in overruled if n not in vouched and choices.roles.get(n, "feature") == "feature"):
        message = (
            f"Kept as you chose, though it seems to be known only after the outcome: {_why(kept, suspicions)}. If so, "
            "every result is flattered; leave it out."
        )
        findings.append(Finding("kept_afterwards", "warning", message, _either_answer(kept)))

    if skipped := ", ".join(check.name for check in results.not_run):
        message = f"These checks for later columns were not run, {results.why_not}: {skipped}."
        findings.append(Finding("checks_not_run", "info", message))
    return findings


def _either_answer(names: tuple[str, ...]) -> tuple[Remedy, ...]:
    later = [Remedy("afterwards", names)] if len(names) > EXPLAINED else [Remedy("afterwards", (n,)) for n in names]
    return *later, Remedy("beforehand", names)


def _why(names: Sequence[str], suspicions: Mapping[str, Suspicion]) -> str:
    reasons = {suspicions[name].reason for name in names}
    if len(reasons) == 1:
        return f"{named(names)} ({reasons.pop()})"
    if len(names) > EXPLAINED:
        return named(names)
    return listed([f"{quoted(name)} ({suspicions[name].reason})" for name in names])

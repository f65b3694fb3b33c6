"""A dataset as an earlier version of the saved format described it, brought up to date in place."""

import re
from collections.abc import Iterable
from typing import Any

_WITHOUT_KEYS = {
    "joined": "A further file was joined by the patients' keys. The study's own findings say who was not matched.",
    "join_spellings": "Keys were spelt another way in a joined file, and were matched.",
}

# Version 1 wrote into its findings where a setting is made. Quoted text is the user's own, and is passed over.
_FLAGS = r"--[a-z-]+(?:(?:, | or | and )--[a-z-]+)*"
_WHERE = re.compile(
    rf'(?: on the Data page| under "Read it another way"| under Feature selection| under Validation)'
    rf',? or (?:with|use) {_FLAGS}| \((?:on the Data page, or with )?{_FLAGS}\)|("[^"]*")'
)


def findings_from_version_1(findings: Iterable[dict[str, Any]]) -> None:
    for finding in findings:
        finding |= {"message": _WHERE.sub(r"\1", finding["message"]), "remedies": []}


def dataset_from_version_1(dataset: dict[str, Any]) -> None:
    table = dataset["table"]
    findings_from_version_1([*dataset["findings"], *table["findings"]])
    table["options"] |= {"missing": [], "transpose": False, "percentages": []}
    table["declared"]["orders"] = {}
    table |= {"sources": {}, "joined_on": None, "joined": []}
    choices = dataset["choices"]
    choices |= dict.fromkeys(("time", "time_from", "horizon", "centre", "period", "against", "afterwards"))
    choices |= {"events": [], "sources": {}, "separate_rows": False}
    for column in dataset["columns"]:
        column["reason"] = "chosen" if choices["roles"].get(column["name"]) == "ignored" else ""
    unasked = {"proposal": [], "evidence": "", "sure": True}
    dataset["questions"] = dict.fromkeys(("outcome", "positive", "patient", "afterwards"), unasked)
    dataset |= {"sources": {}, "horizon": None, "named": {}, "centres": []}


def dataset_from_version_2(dataset: dict[str, Any]) -> None:
    """The user of such a study never saw the list of the strongest columns, so it counts as unanswered."""
    choices = dataset["choices"]
    choices["beforehand"] = None if choices["afterwards"] is None else []
    del dataset["questions"]["afterwards"]
    choices |= {"competing": None, "where": [], "derive": {}, "one_row": None, "labels": {}, "units": {}}
    choices |= {"given": {}, "trained_here": None}
    for column in dataset["columns"]:
        column |= {"label": "", "unit": ""}
    dataset["questions"]["competing"] = {"proposal": [], "evidence": "", "sure": True}
    dataset |= {"suspicions": {}, "endings": [], "intervals": [], "period_names": {}, "excluded": [], "given": {}}
    dataset["table"] |= {"derived": [], "long": None}
    dataset["table"]["declared"] |= {"coded_one": {}, "codes": {}, "labels": {}, "units": {}}


def findings_from_version_2(findings: list[dict[str, Any]]) -> None:
    """Version 2 had no wording without patients' keys."""
    for finding in findings:
        finding["without_keys"] = _WITHOUT_KEYS.get(finding["code"], "")

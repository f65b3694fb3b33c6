"""The TRIPOD+AI table. Each row points to what a report really holds, and leaves the rest to the author."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from fusion_lab.export.blocks import Block, TableBlock, blank

SOURCE = "TRIPOD+AI (Collins and others, BMJ 2024, doi:10.1136/bmj-2023-078378)"
NOT_HERE = "Not in this report."


class Item(NamedTuple):
    """``answers`` names the blocks that bear on an item, and says what each gives.

    An item ``for_outside_data`` applies only where there is an external validation.
    """

    number: str
    topic: str
    answers: Mapping[str, str]
    author: str = ""
    for_outside_data: bool = False


ITEMS = (
    Item("1 to 4", "Title, abstract, background and aims", {}, "all of these"),
    Item("5a", "Where the data came from", {"files": "the files"}, "design, source and representativeness"),
    Item("5b", "Dates", {"periods": "the periods"}, "start and end of accrual and of follow-up"),
    Item("6", "Setting, eligibility and treatments", {"centres": "the centres"}, "setting, criteria and treatments"),
    Item("7", "Preparing the data", {"files": "reading", "findings": "checks"}, "any cleaning done beforehand"),
    Item(
        "8",
        "Outcome",
        {"methods_data": "column and classes", "methods_follow_up": "horizon"},
        "how, when and by whom it was assessed, and any blinding",
    ),
    Item(
        "9",
        "Predictors",
        {"characteristics": "those used", "left_out": "columns not used", "sources": "sources"},
        "why they were chosen, and how, when and by whom they were measured",
    ),
    Item("10", "Sample size", {"sample_size": "Riley's criteria"}, "how the study's size was arrived at"),
    Item(
        "11",
        "Missing data",
        {"methods_preparation": "handling", "characteristics": "amounts", "rows": "rows left out"},
        "why values are missing",
    ),
    Item(
        "12a to 12c",
        "Partitions, predictors' form and model building",
        {"methods_validation": "splits", "methods_members": "models", "choices": "choices in the folds"},
        "the reasons for these models",
    ),
    Item("12d", "Differences between clusters: method", {"methods_centres": "leaving one centre out"}),
    Item("12e", "Measures of performance", {"methods_statistics": "measures, intervals and tests"}),
    Item("12f, 12g, 24", "Predicting outside, and updating", {"methods_external": "no updating"}, "", True),
    Item("13", "Class imbalance", {"methods_imbalance": "what was done"}),
    Item("14", "Fairness", {"subgroups_1": "performance by subgroup"}, "any approach to fairness, and why"),
    Item(
        "15",
        "Model output and threshold",
        {"threshold": "probabilities, and the threshold's value", "no_threshold": "probabilities; no threshold is set"},
        "the clinical reason for any threshold",
    ),
    Item(
        "16",
        "Development against outside data",
        {"external_1_cohorts": "the two cohorts"},
        "differences in setting, criteria and definitions",
        True,
    ),
    Item("17, 18a to 18e, 19", "Ethics, funding, protocol, data sharing, patients' part", {}, "all of these"),
    Item("18f", "Code", {"software": "software and seed"}, "where the exported script can be had"),
    Item("20a", "Flow of participants", {"flow": "diagram", "follow_up": "follow-up"}, "the flow before this table"),
    Item("20b", "Characteristics", {"characteristics": "predictors by outcome"}, "key dates and treatments"),
    Item("20c", "The two cohorts compared", {"external_1_cohorts": "side by side"}, "", True),
    Item("21", "Participants and events", {"rows": "development", "external_1_rows": "outside cohort"}),
    Item(
        "22",
        "The full model",
        {"methods_members": "settings", "weights": "the fusion's weights", "equation": "logistic regression in full"},
        "how others can obtain the fusion, and any restriction",
    ),
    Item(
        "23a",
        "Performance",
        {
            "results": "with intervals",
            "training_results": "on the training rows only, without intervals",
            "calibration_1": "calibration",
            "decision_curve_1": "net benefit",
            "against": "against an existing score",
            "scores": "existing scores",
            "winners": "the search's honest score",
            "subgroups_1": "subgroups",
            "external_1_results": "outside cohort",
        },
    ),
    Item("23b", "Differences between clusters: results", {"centres": "by centre"}),
    Item("25 to 27", "Interpretation, limitations and use in care", {}, "all of these"),
)


def checklist_table(places: Mapping[str, str]) -> pd.DataFrame:
    """``places`` are a ``Document``'s."""
    rows, outside = [], "external_1_results" in places
    for item in ITEMS:
        found = "; ".join(f"{what} ({places[name]})" for name, what in item.answers.items() if name in places)
        if item.for_outside_data and not outside:
            rows.append((item.number, item.topic, "No external validation was made.", ""))
        elif found:
            rows.append(
                (item.number, item.topic, f"{found[0].upper()}{found[1:]}.", item.author and blank(item.author))
            )
        else:
            rows.append(
                (item.number, item.topic, NOT_HERE, blank(item.author or "add it, or say why it does not apply"))
            )
    return pd.DataFrame(rows, columns=["Item", "Topic", "This report", "The author adds"])


def checklist(places: Mapping[str, str]) -> Iterator[Block]:
    note = "The table shows where things are. It is no judgement that a paper meets the guideline."
    yield TableBlock("checklist", checklist_table(places), f"The items of {SOURCE}.", note)

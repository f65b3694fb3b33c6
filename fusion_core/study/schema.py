"""The saved format: what is kept of each record, and how a file of each earlier version is brought up to date.

To change it, raise ``archive.VERSION``, add a migration from the last version, and keep a file of that in the tests.
"""

from collections.abc import Callable
from typing import Any

from fusion_core.analysis.models import Bands, Threshold
from fusion_core.analysis.search import Search, SearchSettings, Winner
from fusion_core.cohort import Cohort, FollowUp
from fusion_core.metrics.intervals import Estimate
from fusion_core.profiles import Layout, Profiles, Split
from fusion_core.study.external import ExternalValidation
from fusion_core.study.extras import Extras, Searched
from fusion_core.study.recipe import Recipe
from fusion_core.tables import migrations, packing
from fusion_core.tables.records import Schema
from fusion_core.training.members import Member
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation

SCHEMA = Schema(
    {
        **packing.SCHEMA.fields,
        Member: "kind settings name columns tune source title bootstrap",
        Validation: "scheme folds repeats test_share until train_rows",
        Reduction: "select components",
        Threshold: "mode value",
        Bands: "low high learned",
        Recipe: "members rules headline crisp validation reduction seed threshold fusions "
        "measure rivals generate use bands",
        Estimate: "value low high",
        SearchSettings: "rules measure diversity size crisp twins",
        Winner: "rule members description apparent honest",
        Search: "settings greedy ranking diverse best most_diverse held_out",
        Searched: "winner measure candidates",
        FollowUp: "times events horizon competing",
        Cohort: "labels classes units weights follow_up centres periods period_names",
        Layout: "repeat fold train test inner_fold",
        Split: "layout held_out inner available_held_out available_inner neighbours_held_out neighbours_inner",
        Profiles: "members splits",
        ExternalValidation: "name joined options model rows_read characteristics remarks profiles trained_on cohort",
        Extras: "search winners validations importance subgroups scores members crisp",
    },
    {(Recipe, "members"): tuple[Member, ...], (Recipe, "rivals"): tuple[Member, ...], (Recipe, "bands"): Bands | None},
)
STUDY_FIELDS = "recipe views extras"
RUN_FIELDS = "recipe validation reduction chosen errors unconverged findings versions"

Document = dict[str, Any]


def _from_version_1(study: Document) -> None:
    """Version 2 added follow-up, sources, centres, periods, a score to beat, remedies, the extras and the AUCs."""
    run = study["training"]
    for recipe in (study["recipe"], run["recipe"]):
        recipe["members"] = [member | {"source": None} for member in recipe["members"]]
    for holder in (study["recipe"], run["recipe"], run):
        holder["validation"]["until"] = None
    migrations.findings_from_version_1(run["findings"])
    migrations.dataset_from_version_1(study["dataset"])
    lists = ("winners", "validations", "scores", "members")
    study["extras"] = {"search": None, "importance": {}, "subgroups": {}, "crisp": False, **dict.fromkeys(lists, ())}
    study["auc"] = {}


def _from_version_2(study: Document) -> None:
    """Bring a study of format version 2 to version 3."""
    migrations.dataset_from_version_2(study["dataset"])
    run = study["training"]
    for recipe in (study["recipe"], run["recipe"]):
        recipe["members"] = [member | {"title": "", "bootstrap": None} for member in recipe["members"]]
        recipe |= {"measure": "auc", "rivals": [], "generate": None, "use": None, "bands": None}
    for holder in (study["recipe"], run["recipe"], run):
        holder["validation"]["train_rows"] = None
    _views_from_version_2(study["views"])
    for findings in (
        study["training"]["findings"],
        study["dataset"]["findings"],
        study["dataset"]["table"]["findings"],
    ):
        migrations.findings_from_version_2(findings)
    for validation in study["extras"]["validations"]:
        migrations.findings_from_version_2(validation["remarks"])
        for cohort in (validation["cohort"], validation["trained_on"]):
            cohort["period_names"] = {}
            if cohort["follow_up"] is not None:
                cohort["follow_up"]["competing"] = None
        for split in validation["profiles"]["splits"]:
            split["available_held_out"] = split.pop("spoke_held_out")
            split["available_inner"] = split.pop("spoke_inner")
            split |= {"neighbours_held_out": None, "neighbours_inner": None}


def _views_from_version_2(views: Document) -> None:
    """Give the choices whose words have changed their new ones."""
    for key, choice in views.items():
        if key.startswith("columns_mode_"):
            views[key] = "all_but" if choice == "All but these" else "only"
        elif (key, choice) == ("cells", "Shares"):
            views[key] = "Per cent"
        elif (key, choice) == ("predict_view", "One patient"):
            views[key] = "A form"


# Each takes a document of that version to the next, in place.
MIGRATIONS: dict[int, Callable[[Document], None]] = {1: _from_version_1, 2: _from_version_2}

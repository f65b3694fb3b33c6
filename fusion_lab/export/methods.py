"""The methods section of a paper, written from a study's recipe."""

from fusion_core.fusion.rules import RULES
from fusion_core.study.study import Study
from fusion_core.training.members import GIVEN, Member

TRIPOD_SOURCE = "TRIPOD+AI (Collins and others, BMJ 2024, doi:10.1136/bmj-2023-078378)"
TRIPOD_ITEMS = (
    ("7, 11", "Preparing the data, and missing values", "Supplied: Methods and Findings.", "Any cleaning done before."),
    ("9", "Predictors", "Partly: their names and any selection.", "How and when each was measured, and why chosen."),
    ("12", "Analysis", "Supplied: Methods.", "Your reasons, and any differences between centres."),
    ("13", "Class imbalance", "Supplied: no resampling or weighting.", ""),
    ("15", "Model output and threshold", "Supplied: Methods.", "The clinical reason for the threshold."),
    ("20", "Participants", "Partly: Rows used and Characteristics.", "The flow before this table, and follow-up."),
    ("21", "Numbers of participants and events", "Supplied: Rows used.", ""),
    ("22", "The model", "Partly: its settings.", "Sharing the script or saved study, so that others can predict."),
    ("23", "Performance", "Supplied, with intervals: Results.", "Key subgroups; the Risk page computes them."),
    ("1 to 6, 8, 10", "Title, abstract, aims, source, eligibility, outcome, sample size", "", "All."),
    ("14, 16 to 19", "Fairness, outside data, ethics, open science, patient involvement", "", "All."),
    ("24 to 27", "Updating, interpretation, limitations, use in care", "", "All."),
)


def methods_text(study: Study) -> list[str]:
    """Paragraphs on the data and members, the fusion, the statistics and the software."""
    versions = ", ".join(f"{name} {version}" for name, version in study.training.versions.items())
    software = f"The analysis used {versions}, with random seed {study.recipe.seed}."
    return [" ".join(filter(None, part(study))) for part in (_training, _fusion, _statistics)] + [software]


def _member(study: Study, member: Member) -> str:
    details = [
        f"{option.label} chosen from {', '.join(map(str, option.grid))}"
        if member.tune and option.grid
        else f"{option.label} = {member.settings[option.key]}"
        for option in member.entry.options
    ]
    if member.columns and member.entry is not GIVEN:
        details.append(
            f"on {', '.join(member.columns) if len(member.columns) <= 8 else f'{len(member.columns):,} predictors'}"
        )
    if (most := member.entry.most_rows) and len(study.training.profiles.splits[0].layout.train) > most:
        details.append(f"on a random sample of {most:,} training rows")
    return member.label + f" ({'; '.join(details)})" * bool(details)


def _training(study: Study) -> list[str]:
    dataset, reduction = study.dataset, study.training.reduction.describe()
    classes = ", ".join(f"{name}: {count:,}" for name, count in dataset.counts.items())
    members = "; ".join(_member(study, member) for member in study.members)
    trained = any(member.entry is not GIVEN for member in study.members)
    return [
        f'The outcome "{dataset.target}" ({classes}) was predicted from {dataset.features.shape[1]:,} predictors in '
        f"{len(dataset.labels):,} rows.",
        study.results.positive_note,
        f"Performance was estimated by {study.training.validation.describe()}, with the same splits for every model.",
        f'All rows of a patient ("{dataset.group_column}") were kept together in every split.'
        * (dataset.groups is not None),
        "Identical rows were kept together in every split." * (dataset.groups is None and dataset.units is not None),
        f"The base classifiers were: {members}." if trained else f"Existing scores were fused as they are: {members}.",
        (
            "Within each training set, missing numbers were replaced by the median and numbers were standardised; "
            "unordered categories were one-hot encoded, with missing as a category of its own."
        )
        * trained,
        f"Each training set {reduction}." * bool(reduction),
        "Tuned settings were chosen by the Brier score on inner folds." * bool(study.training.chosen),
        "Classes were neither resampled nor weighted.",
    ]


def _fusion(study: Study) -> list[str]:
    results, recipe = study.results, study.recipe
    fusions = ", ".join(model.label for model in results.models.values() if model.kind == "fusion")
    headline = results.model(results.headline).label
    hindsight = any(finding.code == "chosen_after_run" for finding in study.findings)
    bagged = [member.label for member in study.members if study.problem.uses_out_of_bag(member)]
    return [
        f"The classifiers' outputs were combined by: {fusions}.",
        f"The primary comparison, {'changed after' if hindsight else 'fixed before'} this run, was {headline} against "
        "the base classifier with the highest AUC on the inner folds of each training set.",
        f"{headline}: {RULES[recipe.headline_rule].explanation}",
        "Trained rules, calibration and any learned threshold used only out-of-fold predictions for the training rows"
        + f" (out-of-bag predictions for {', '.join(bagged)})" * bool(bagged)
        + ".",
        "A model marked (searched) was picked by its score on the test rows, so its figures are optimistic."
        * bool(recipe.fusions),
        results.calibration_note,
        results.threshold_note,
    ]


def _statistics(study: Study) -> list[str]:
    evaluation = study.results.evaluation
    inference = evaluation.inference
    if not inference.intervals:
        return ["The test rows were the training rows, so every figure is optimistic and none has an interval."]
    doubled = (
        "As rows both train and test, that variance was doubled, and the interval formed on the logit scale. "
        "The factor of two is Fusion Lab's own correction, checked by simulation, and not a published method."
    )
    return [
        "The AUC was computed from the pooled test predictions of each repeat."
        if evaluation.pooled
        else "The AUC is the mean over the test folds." * (len(evaluation.folds) > 1),
        "It is averaged over the classes, each against the rest." * (evaluation.classes > 2),
        "The 95% interval of the AUC uses DeLong's variance"
        + ", summed within rows that belong together" * (evaluation.units is not None)
        + ".",
        doubled * inference.doubled,
        "Differences in AUC were tested with the paired variance, treated likewise, and Holm's correction was applied "
        "to the table of comparisons."
        if inference.tests
        else "Leave-one-out allows no paired test.",
        "Rates have Wilson intervals"
        + ", widened for rows that belong together" * (evaluation.units is not None)
        + ", and are means over the repeats" * (len(evaluation.repeats) > 1)
        + ".",
    ]

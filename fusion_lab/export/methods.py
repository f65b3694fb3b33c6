"""The methods section of a paper. Every sentence is written only where it is true of the study."""

from collections import Counter
from dataclasses import replace

from fusion_core.analysis.models import AGAINST, EARLY
from fusion_core.fusion.rules import RULES
from fusion_core.study.study import Study
from fusion_core.tables.wording import counted, quoted
from fusion_core.training.members import CUSTOM, GIVEN, PIPELINE, Member
from fusion_lab.export import contents
from fusion_lab.export.blocks import sentences
from fusion_lab.text import answers
from fusion_lab.text.follow_up import assumptions_of

_MOST_NAMED = 12


def methods_text(study: Study) -> list[str]:
    """Paragraphs on the data, the validation, the base classifiers, the fusion, the statistics and the software."""
    return list(methods(study).values())


def methods(study: Study) -> dict[str, str]:
    """Those paragraphs, under the names by which the reporting checklist knows them."""
    parts = {
        "methods_data": _data,
        "methods_follow_up": _follow_up,
        "methods_validation": _validation,
        "methods_centres": _centres,
        "methods_preparation": _preparation,
        "methods_imbalance": _imbalance,
        "methods_members": _members,
        "methods_every_member": _every_member,
        "methods_fusion": _fusion,
        "methods_statistics": _statistics,
        "methods_external": _external,
        "methods_further": _further,
        "software": _software,
    }
    written = {name: sentences(*part(study)) for name, part in parts.items()}
    return {name: text for name, text in written.items() if text}


def _named(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f'"{name}"' for name in names[:_MOST_NAMED]) + more


def _trained(study: Study) -> bool:
    return any(member.entry is not GIVEN for member in study.members)


def _data(study: Study) -> list[str]:
    dataset, table = study.dataset, study.dataset.table
    outcomes = "; ".join(f"{what}: {count:,}" for what, count in contents.outcome_counts(dataset).items())
    chosen, later = ([c.name for c in dataset.columns if c.reason == reason] for reason in ("chosen", "afterwards"))
    sources = ", ".join(f"{name} ({len(columns):,})" for name, columns in dataset.sources.items())
    return [
        f'The outcome "{dataset.words.column}" ({outcomes}) was predicted from '
        f"{counted(dataset.features.shape[1], 'predictor')} in {counted(len(dataset.labels), 'row')}.",
        study.results.positive_note,
        f'The files {_named([table.name, *(file.name for file in table.joined)])} were joined on "{table.joined_on}".'
        if table.joined
        else "",
        f"The predictors came from these sources: {sources}." if sources else "",
        f"The analyst left out {_named(chosen)}." if bool(chosen) and _trained(study) else "",
        f"Left out as known only after the outcome: {_named(later)}." if later else "",
        f"Each patient's rows were made one, from the {dataset.choices.one_row} filled value of each column."
        if dataset.choices.one_row
        else "",
        *(f"{quoted(name)} was worked out as {formula}." for name, formula in dataset.choices.derive.items()),
        *(f"Keeping the rows where {one.where} excluded {one.rows:,}." for one in dataset.excluded),
        dataset.review.statement,
        study.selection_note,
    ]


def _follow_up(study: Study) -> list[str]:
    dataset = study.dataset
    if dataset.follow_up is None:
        return []
    competing = dataset.questions.competing.proposal
    time = (f'the days from "{dataset.time_from}" to ' if dataset.time_from else "") + f'"{dataset.time_column}"'
    return [
        f"The outcome was {dataset.words.phrases[0]}, with follow-up time given by {time}; its "
        f"{dataset.follow_up.estimator} risk was {dataset.follow_up.risk:.1%}.",
        *(finding.message for finding in dataset.findings if finding.code == "start_stop"),
        f"Competing events: {_named(list(competing))}." if competing else "",
        "Each row whose outcome was known by then was weighted by the inverse of its Kaplan-Meier probability of "
        "having stayed uncensored, and rows censored earlier had no weight (Graf and others, 1999).",
        "Each tested centre or period was weighted by its own censoring."
        if study.results.evaluation.inference.apart
        else "",
        "Training used weights from the training rows alone, and a classifier that takes no weights was rescaled to "
        "them on the inner folds. Every measure is weighted, so counts are estimates.",
        assumptions_of(dataset.follow_up),
    ]


def _validation(study: Study) -> list[str]:
    dataset, validation = study.dataset, study.training.validation
    if dataset.group_column is not None and dataset.groups is not None:
        together = f'All rows of a patient ("{dataset.group_column}")'
    else:
        together = "Identical rows" if dataset.groups is None else "Rows that are near copies of each other"
    grouped, later = dataset.groups is not None or dataset.units is not None, validation.entry.needs == "periods"
    return [
        f"Performance was estimated by {validation.describe()}, with the same splits for every model.",
        f"{together} were kept together in every split."
        if grouped and not validation.entry.tests_training_rows
        else "",
        *([f'The period was given by "{dataset.periods.name}".'] if dataset.periods is not None and later else []),
    ]


def _centres(study: Study) -> list[str]:
    centres = study.dataset.centres
    if centres is None or study.training.validation.entry.needs != "centres":
        return []
    return [
        f'Each of the {centres.nunique()} centres ("{centres.name}") was predicted by models trained on the others.',
        "The AUC is the mean of the centres' AUCs by their precision, with an interval that allows for the spread "
        "between them (Hartung and Knapp, 2001). Their scores were never pooled, and each centre's AUC and observed "
        "and expected risk are given.",
    ]


def _preparation(study: Study) -> list[str]:
    if not _trained(study):
        if study.dataset.given:
            return ["A program without an output for a row abstained there, and each rule used the others."]
        return ["Rows that lacked any of the scores were left out."]
    by_source = {member.source: study.problem.scope(member).reduction.describe() for member in study.members}
    return [
        "Within each training set, missing numbers were replaced by the median and numbers were standardised; "
        "unordered categories were one-hot encoded, with missing as a category of its own.",
        *(f"Each training set{f' of {name}' if name else ''} {how}." for name, how in by_source.items() if how),
        "A patient who lacked a whole source stayed in the study: that source's classifiers neither learned from "
        "that row nor scored it, and each rule used those that did."
        if study.problem.available(study.members) is not None
        else "",
    ]


def _imbalance(study: Study) -> list[str]:
    if study.training.validation.entry.tests_each_unit_alone:
        return [
            "With each row or patient left out, one of each other class was dropped from training at random, so that "
            "every training set had the same balance of classes. Nothing else was done about that balance."
        ]
    if any(finding.code == "oversampled" for finding in study.findings):
        return ["The table appears to have been oversampled before it was read (see the findings)."]
    if any(member.entry in (CUSTOM, PIPELINE) for member in study.members):
        return ["Any weighting or resampling of the classes was left to the analyst's own estimators."]
    if study.dataset.follow_up is not None:
        return ["Rows were weighted for censoring only; nothing was done about the balance of the classes."]
    return ["Classes were neither resampled nor weighted."]


def _member(study: Study, member: Member) -> str:
    details = [
        f"{option.label} chosen from {', '.join(map(str, option.grid))}"
        if member.tune and option.grid
        else f"{option.label} = {member.settings[option.key]}"
        for option in member.entry.options
    ]
    if member.title and member.entry is not GIVEN:
        details.insert(0, member.entry.label)
    if member.bootstrap is not None:
        details.append("on a bootstrap sample of each training set's patients")
    if member.columns and member.entry is not GIVEN:
        details.append(
            f"on {', '.join(member.columns) if len(member.columns) <= 8 else f'{len(member.columns):,} predictors'}"
        )
    if (most := member.entry.most_rows) and len(study.training.profiles.splits[0].layout.train) > most:
        details.append(f"on a random sample of {most:,} training rows")
    return member.label + (f" ({'; '.join(details)})" if details else "")


def _members(study: Study) -> list[str]:
    members = "; ".join(_member(study, member) for member in study.members)
    if len(study.members) > _MOST_NAMED:
        kinds = Counter(member.entry.label for member in study.members)
        members = "; ".join(f"{kind} ({count})" for kind, count in kinds.items())
    rivals = "; ".join(_member(study, rival) for rival in study.recipe.rivals)
    return [
        f"The base classifiers were: {members}." if _trained(study) else f"These were fused as they are: {members}.",
        f"Compared with the combination, and no part of it: {rivals}." if rivals else "",
        "Tuned settings were chosen by the Brier score on inner folds." if study.training.chosen else "",
    ]


def _every_member(study: Study) -> list[str]:
    if len(study.members) <= _MOST_NAMED:
        return []
    return [f"In full, the base classifiers were: {'; '.join(_member(study, one) for one in study.members)}."]


def _fusion(study: Study) -> list[str]:
    results, recipe = study.results, study.recipe
    fusions = ", ".join(model.label for model in results.models.values() if model.kind == "fusion")
    headline = results.model(results.headline).label
    single = "source (the mean of its classifiers)" if results.sources else "base classifier"
    bagged = [member.label for member in study.members if study.problem.uses_out_of_bag(member)]
    return [
        f"The classifiers' outputs were combined by: {fusions}.",
        f"The primary comparison was {headline} against each {single}. {_when_chosen(study)}"
        if len(results.singles) > 1
        else "",
        f"Combining was said to help only if the 95% interval of the paired difference in "
        f"{results.judged_by.noun} favoured it over every {single}, and to do worse only if it favoured the one chosen "
        "on the inner folds."
        if results.evaluation.inference.tests and len(results.singles) > 1
        else "",
        *_references(study),
        f"{headline}: {RULES[recipe.headline_rule].explanation}" if len(results.members) > 1 else "",
        "The advised model was the first of any existing score, logistic regression and the combination that beat "
        "guessing and was not shown to do worse than the combination."
        if results.evaluation.inference.tests
        else "",
        "Trained rules, calibration and any learned threshold used only out-of-fold predictions for the training rows"
        + (f" (out-of-bag predictions for {', '.join(bagged)})" if bagged else "")
        + ".",
        "A model marked (searched) was picked by its score on the test rows, so its figures are optimistic."
        if recipe.fusions
        else "",
        answers.recalibration_note(results, results.scored),
        contents.threshold_text(study),
    ]


def _references(study: Study) -> list[str]:
    models = study.results.models
    early = "It was also compared with the average of the same kinds of classifier, each given all the columns."
    return ([early] if EARLY in models else []) + [
        f'The existing score "{model.label}" was no predictor. It was compared on the patients who have it, and its '
        "risks came from a calibration on the training rows."
        for model in filter(None, [models.get(AGAINST)])
    ]


def _when_chosen(study: Study) -> str:
    """Only a rule that was named, or the product's own, was really chosen: any other is just the first in a list."""
    if any(finding.code == "chosen_after_run" for finding in study.findings):
        return "That comparison was changed after this run."
    usual = replace(study.recipe, rules=tuple(RULES), headline=None).headline_rule
    if study.training.recipe.headline is None and study.recipe.headline_rule != usual:
        return "Nobody named that rule as the primary one; it stood in for the usual one, which was not in use."
    return "That comparison was fixed before this run."


def _how_checked(study: Study) -> str:
    """The project's simulation draws independent rows of two classes, and repeats stratified 5-fold five times."""
    validation, evaluation = study.training.validation, study.results.evaluation
    if (validation.scheme, validation.folds) != ("stratified", 5):
        return "It has not been tested for this way of splitting rows."
    if evaluation.classes > 2 or evaluation.units is not None:
        return f"It has not been tested for {'more than two classes' if evaluation.classes > 2 else 'grouped rows'}."
    return f"It was checked by simulation{'' if len(evaluation.repeats) == 5 else ', though with five repeats'}."


def _statistics(study: Study) -> list[str]:
    evaluation = study.results.evaluation
    inference = evaluation.inference
    if not inference.intervals:
        return ["The test rows were the training rows, so every figure is optimistic and none has an interval."]
    weighted = study.dataset.follow_up is not None
    doubled = (
        "As rows both train and test, that variance was doubled, and the interval formed on the logit scale, "
        "within a bound from Wilson's interval on the smallest class. "
        f"The factor of two is Fusion Lab's own correction, and not a published method. {_how_checked(study)}"
    )
    likewise = ", doubled likewise" if inference.doubled else ""
    return [
        "The AUC was computed from the pooled test predictions of each repeat."
        if evaluation.pooled
        else ("The AUC is the mean over the test folds." if len(evaluation.folds) > 1 and not inference.apart else ""),
        "It is averaged over the classes, each against the rest." if evaluation.classes > 2 else "",
        "The 95% interval of the AUC uses DeLong's variance"
        + (", with the weights taken as known" if weighted else "")
        + (", summed within rows that belong together" if evaluation.units is not None else "")
        + ".",
        doubled if inference.doubled else "",
        f"Differences in AUC were tested with the paired variance{likewise}, and "
        "Holm's correction was applied to the table of comparisons."
        if inference.tests
        else "This way of validating allows no paired test.",
        f"Differences in {study.results.judged_by.noun} used the variance of each row's difference, doubled."
        if inference.tests and not study.results.judged_by.ranks
        else "",
        "The variance between draws of the training rows was added to every interval and test."
        if inference.draws is not None
        else "",
        "Rates have Wilson intervals"
        + (" on the effective number of rows" if weighted else "")
        + ", widened for refitting"
        + (" and for rows that belong together" if evaluation.units is not None else "")
        + (", and are means over the repeats" if len(evaluation.repeats) > 1 else "")
        + ".",
        "Risks were judged by the Brier score, observed over expected, the calibration curve, slope and intercept, and "
        "net benefit (Vickers and Elkin, 2006).",
    ]


def _external(study: Study) -> list[str]:
    if not (validations := study.extras.validations):
        return []
    return [
        f"For external validation, the models were fitted once on all the study's rows and applied to "
        f"{_named([one.name for one in validations])}, with no updating or recalibration.",
        *(one.text for one in validations if one.flaws),
        "As that model is fixed, its intervals reflect only the sampling of the outside patients.",
        "Each outside cohort was weighted by its own censoring." if study.dataset.follow_up is not None else "",
    ]


def _further(study: Study) -> list[str]:
    extras, search = study.extras, study.extras.search
    return [
        f"Performance was examined in subgroups by {_named(list(extras.subgroups))}; measurements were cut at their "
        "quartiles."
        if extras.subgroups
        else "",
        f"DeLong's method for fixed scores was used for {_named(list(extras.scores))}." if extras.scores else "",
        "Columns' importance was the fall in held-out AUC when each was shuffled." if extras.importance else "",
        f"A search tried {search.candidates:,} combinations of a rule and a subset of the classifiers."
        + (
            " Its honest score came from repeating the choice on the training rows of each split."
            if search.held_out
            else ""
        )
        if search
        else "",
    ]


def _software(study: Study) -> list[str]:
    versions = ", ".join(f"{name} {version}" for name, version in study.training.versions.items())
    return [f"The analysis used {versions}, with random seed {study.recipe.seed}."]

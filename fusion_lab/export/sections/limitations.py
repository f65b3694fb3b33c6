"""A study's limitations as a paper states them, from its own findings and figures."""

from collections.abc import Iterator

from fusion_core.study.sample_size import SampleSize
from fusion_core.study.study import Study
from fusion_core.tables.wording import counted

_SOME_GAPS = 0.05
# What a warning of each code means for a reader.
_OF_WARNINGS = {
    "target": "The outcome was proposed by the software, and not confirmed.",
    "positive": "Which class is the event was proposed by the software, and not confirmed.",
    "competing": "Which events compete was proposed by the software, and not confirmed.",
    "no_outcome": "Rows without an outcome were left out, and may differ from the rest.",
    "no_time": "Rows without a follow-up time were left out, and may differ from the rest.",
    "follow_up_time": "The table seems to hold follow-up times, which were not allowed for.",
    "large_weights": "Few patients were followed to the horizon, so the estimates are unsteady.",
    "missing_code": "Some values that may be codes for a missing value were used as real.",
    "duplicate_rows": "Some rows repeat others exactly; they were kept together in every split.",
    "small_class": "A class has too few cases to validate well.",
    "telling_absence": "Whether a source was recorded is itself related to the outcome.",
    "one_row": "Values from later in follow-up were used, and may have followed the outcome.",
    "hidden_rows": "Rows that the spreadsheet hid were analysed with the others.",
    "trained_here": "It is not known whether the fused programs were trained on these rows.",
    "given_scores": "The fused scores may have been fitted on these same rows.",
    "rows_sampled": "Some classifiers learned from a sample of the training rows.",
    "searched_model": "A combination was picked by a search, so its own figures are optimistic.",
    "picked_model": "The model in use was not named beforehand, so its figures may be optimistic.",
    "one_draw": "The training rows were drawn once, and the luck of that draw is in no interval.",
}


def limitations(study: Study, size: SampleSize | None) -> Iterator[str]:
    """Each in a sentence. Some are empty."""
    dataset = study.dataset
    if any(finding.severity == "serious" for finding in study.findings):
        yield "The serious findings that open this report bear on every result."
    if not study.extras.validations and not study.results.evaluation.inference.apart:
        yield "All testing was within one table, so performance elsewhere may be lower."
    if size is not None and not size.enough:
        yield (
            f"With {size.patients:,} patients of known outcome, the study is smaller than the {size.needed:,} "
            f"that Riley's criteria (2019) ask for {counted(size.parameters, 'parameter')}."
        )
    gaps = dataset.features.isna().any(axis=1).mean()
    if gaps >= _SOME_GAPS and not dataset.given:
        yield f"{gaps:.0%} of the rows lacked some predictor, and multiple imputation was not used."
    if dataset.follow_up is not None:
        censored = dataset.follow_up.censored.mean()
        yield f"{censored:.0%} were censored before the horizon, which was taken to be unrelated to risk."
    if study.recipe.validation.train_rows is not None:
        yield f"The figures describe models trained on {study.recipe.validation.train_rows:,} rows."
    if study.verdict.outcome == "not_shown" and len(study.members) > 1:
        yield "That combining was not shown to help does not show that it makes no difference."
    if not dataset.review.answered:
        yield "It was not confirmed that every predictor is known at the moment of predicting."
    yield study.selection_note
    warned = dict.fromkeys(finding.code for finding in study.findings if finding.severity == "warning")
    yield from (_OF_WARNINGS[code] for code in warned if code in _OF_WARNINGS)
    if warned.keys() - _OF_WARNINGS.keys() - {"few_events"}:
        yield "The appendix lists further warnings from the checks on the table."

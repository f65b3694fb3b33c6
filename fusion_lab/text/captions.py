"""How to read each kind of chart. Pages and the report share these sentences."""

from collections.abc import Iterable

from fusion_core.analysis.results import Results

ROC = (
    "Each curve shows the cases found against the false alarms, as the threshold moves. Nearer the top left is "
    "better, and the AUC is the area under it. A large marker is where the model now stands."
)
ONE_CLASS = "These AUCs are of one class against the rest; the verdict's are means over the classes."
INTERVALS = (
    "Bars are 95% intervals, and the upright line is the classifier chosen in training. Overlapping bars do not "
    "settle a comparison; the paired test does."
)
BEST_SINGLE = (
    "The classifier chosen in training is no one classifier: in each split it is whichever did best on the training "
    "rows."
)
ORACLE = (
    "The oracle is right whenever any base classifier is; it needs the answer, so it is a yardstick and not a model."
)
REFERENCES = f"{BEST_SINGLE} {ORACLE}"
COMPARISONS = (
    "Each model's AUC less the reference's, on the same rows. Holm's correction allows for making many comparisons. "
    "A large p means not shown to differ; it does not mean the same."
)
CONFUSION = "The truth is on the left and the prediction below. Blue cells are right, and orange ones mistakes."
DIVERSITY = (
    "Fusion can correct a mistake only where the classifiers do not all make it. Diversity describes a pool; it is a "
    "weak guide to which pool does best."
)
DIVERSITY_SYMBOLS = (
    "Of N rows, a pair has both right on a, only the first on b, only the second on c, and neither on d. Of L "
    "classifiers, l are right on a row, and p is their mean accuracy."
)
KAPPA_ERROR = "Each point is a pair. The lower left is best: accurate, and wrong on different rows."
TEMPLATES = (
    "Decision templates are one way to combine. A class's template is the mean probability that each base classifier "
    "gave each class, on the training rows of that class. A new row gets the class whose template is most like its own "
    "probabilities. The pictures are means over the splits. A wide gap shows confidence, and need not mean accuracy."
)
CALIBRATION = (
    "On the diagonal, a predicted {risk} of 20% comes true in 20% of rows. Observed over expected above 1 means that "
    "the risks are too low. A slope below 1 means that they are exaggerated. A lower Brier score is better."
)
DECISION_CURVE = (
    "Net benefit is the cases found less the false alarms, weighted by the {risk} from which one would act. A model "
    "is useful at the risks where it lies above both treating all and treating none."
)
PRECISION_RECALL = (
    "As more of the cases are found, how many of the alarms are true? Unlike ROC, this depends on the prevalence."
)
CUT_OFFS = "A row is positive when its {risk} is at least the threshold. One picked from this table is optimistic."
CENTRES = (
    "Each centre's patients are judged by themselves; bars are 95% intervals. Where the predicted {risk} lies left of "
    "the observed share, the model underestimates the risk there."
)
SOURCES = (
    "The AUC that the fusion loses without each source, on the patients who have it, with a paired 95% interval. No "
    "classifier is retrained. A source that repeats another adds little, however good it is alone."
)
EVIDENCE = (
    "Each source multiplies the odds by its likelihood ratio (the odds that it gives, over the usual odds), raised to "
    "a weight that is lower where sources overlap. Risk = odds / (1 + odds)."
)
OPTIMISTIC = "The top score is optimistic: of many models, the luckiest comes first."
SCORE_NOTE = (
    "Intervals and tests are DeLong's for fixed scores. Accuracy (at 0.5) and the Brier score are undefined for a "
    "score that goes outside 0 to 1, as it is not a probability."
)
SCORE_ON_ALL_ROWS = (
    "Here all the rows are judged together. In the verdict the score to beat is judged like the models, on the tested "
    "rows of each split, so its AUC may differ."
)


def of_singles(caption: str, results: Results) -> str:
    """With sources, what a fusion has to beat is a source."""
    return caption.replace("classifier chosen", "source chosen") if results.sources else caption


def own_rows(results: Results, keys: Iterable[str]) -> str:
    """That these models' figures are not all of the same patients. It is empty if they are."""
    if all(results.evaluation.judging(results.model(key)) is results.evaluation for key in keys):
        return ""
    return (
        "A source, or an existing score, is judged on the patients who have it, so these are not all the same patients."
    )

"""Each question's answer in one plain sentence, and the notes that go with it. Pages and exports share them."""

from fusion_lab.text.answers.comparing import (
    below_chance,
    diversity_link,
    search_answer,
    sources_answer,
    verdict_lines,
)
from fusion_lab.text.answers.labels import changes_answer, diversity_answer, mistakes_answer, templates_answer
from fusion_lab.text.answers.notes import (
    SLOPE_UNDEFINED,
    counting_note,
    is_recalibrated,
    label_note,
    rates_note,
    recalibration_note,
    undefined_reasons,
    weights_note,
)
from fusion_lab.text.answers.risks import (
    calibration_answer,
    calibration_figures,
    centres_answer,
    centres_spread,
    how_far_off,
    risk_answer,
    sample_size_answer,
    shown_off,
)

__all__ = [
    "SLOPE_UNDEFINED",
    "below_chance",
    "calibration_answer",
    "calibration_figures",
    "centres_answer",
    "centres_spread",
    "changes_answer",
    "counting_note",
    "diversity_answer",
    "diversity_link",
    "how_far_off",
    "is_recalibrated",
    "label_note",
    "mistakes_answer",
    "rates_note",
    "recalibration_note",
    "risk_answer",
    "sample_size_answer",
    "search_answer",
    "shown_off",
    "sources_answer",
    "templates_answer",
    "undefined_reasons",
    "verdict_lines",
    "weights_note",
]

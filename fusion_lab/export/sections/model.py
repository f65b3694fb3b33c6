"""The model itself, as far as it can be written down: its output, its threshold and its weights."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fusion_core.fusion.evidence import Evidence
from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Listing, Paragraph


def weights_table(study: Study) -> pd.DataFrame:
    """For each fusion that learns one weight for each base classifier or source, those weights over the splits."""
    results, rows = study.results, []
    for model in results.models.values():
        if model.kind != "fusion":
            continue
        learned = [by.rule.learned for by in results.evaluation.held_out(model).deciders if by.rule]
        names = [results.model(name).label for name in model.members]
        if isinstance(learned[0], Evidence):
            learned, names = [one.weights for one in learned], list(dict.fromkeys(model.sources)) or names
        if isinstance(learned[0], np.ndarray) and learned[0].shape == (len(names),):
            for name, weights in zip(names, np.transpose(learned), strict=True):
                rows.append((model.label, name, weights.mean(), weights.min(), weights.max()))
    return pd.DataFrame(rows, columns=["Fusion rule", "Weight of", "Mean weight", "Lowest split", "Highest split"])


def specification(study: Study) -> Iterator[Block | str]:
    results = study.results
    output = f"{results.model(results.headline).label} gives a probability for each class, and a label."
    name = "no_threshold" if results.threshold.mode == "own" else "threshold"
    yield Paragraph(f"{output} {contents.threshold_text(study)}", name=name)
    if len(weights := weights_table(study)):
        note = "The weights were learned anew in each split. For new patients they are learned once more, on all rows."
        yield Listing("weights", weights, "The weights that the fusions learned.", note)

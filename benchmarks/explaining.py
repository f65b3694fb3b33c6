"""How quick, and how exact, the reasons for a patient's risk are, beside Shapley values from every subset of columns.

Run as ``python -m benchmarks.explaining``. The table is the first ``COLUMNS`` columns of the Cleveland sample, since
the exact values take twice as long with each column.
"""

import time
from dataclasses import replace
from itertools import product
from math import comb

import numpy as np
import pandas as pd

from benchmarks.measuring import report
from fusion_core import Choices, Predictor, Recipe, Study, Validation, load_dataset
from fusion_core.study.prediction import Prediction
from fusion_core.training.preparation import Features
from fusion_lab.samples import SAMPLES

COLUMNS, EXACT_PATIENTS = 8, 10


def exact_values(prediction: Prediction, training: Features, patient: np.ndarray) -> np.ndarray:
    """Shapley values, where a subset is worth the mean risk of the training rows with the patient's values in it."""
    subsets = np.array(list(product((False, True), repeat=COLUMNS)))
    mixed = np.where(subsets[:, None], patient, training.values).reshape(-1, COLUMNS)
    opinions = prediction.predictor.opinions(replace(training, values=mixed))
    worth = prediction.decider.probabilities(opinions)[:, 0].reshape(len(subsets), -1).mean(axis=1)
    values = np.empty(COLUMNS)
    for column, inside in enumerate(subsets.T):
        weights = [1 / (COLUMNS * comb(COLUMNS - 1, size)) for size in subsets[~inside].sum(axis=1)]
        values[column] = np.dot(weights, worth[inside] - worth[~inside])
    return values


def main() -> None:
    sample = SAMPLES["heart_cleveland"]
    table = pd.read_csv(sample.path)
    table = table[[*table.columns[:COLUMNS], sample.choices.target]]
    dataset = load_dataset(table, Choices(sample.choices.target))
    prediction = Predictor.fit(Study.run(dataset, Recipe(validation=Validation(repeats=1)))).score(table)

    start = time.process_time()
    sampled = prediction.explain().values
    ours = (time.process_time() - start) / len(table)

    training, start = Features.in_name_order(dataset.features), time.process_time()
    exact = [exact_values(prediction, training, patient) for patient in training.values[:EXACT_PATIENTS]]
    theirs = (time.process_time() - start) / EXACT_PATIENTS

    errors = np.abs(sampled[list(training.names)].to_numpy()[:EXACT_PATIENTS] - exact)
    report("a patient's reasons", 1000 * ours, " ms", under=50, note=f"the exact values take {1000 * theirs:,.0f} ms")
    note = f"at most {100 * errors.max():.2f}; a reason is {100 * np.abs(exact).mean():.1f} points on average"
    report("mean error", 100 * errors.mean(), " points of risk", under=1, digits=2, note=note)


if __name__ == "__main__":
    main()

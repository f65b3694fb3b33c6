"""The work of a study done with scikit-learn alone, for ``benchmarks.speed`` to run as a process of its own.

It cross-validates eight members with Fusion Lab's settings, then hard vote, soft vote and stacking of them, with
scikit-learn's defaults otherwise. An SVM pays for calibration only in the soft vote, which cannot do without it.
"""

import json
import sys
from typing import Any

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier


def members(columns: int) -> dict[str, Any]:
    return {
        "logistic": LogisticRegression(max_iter=1000, random_state=0),
        "svm_linear": SVC(kernel="linear", max_iter=1_000_000, random_state=0),
        "svm_poly": SVC(kernel="poly", degree=2, gamma=1.0, coef0=1.0, max_iter=1_000_000, random_state=0),
        "svm_rbf": SVC(gamma=1 / columns, max_iter=1_000_000, random_state=0),
        "knn": KNeighborsClassifier(15),
        "tree": DecisionTreeClassifier(criterion="entropy", max_depth=4, min_samples_leaf=5, random_state=0),
        "gaussian_nb": GaussianNB(var_smoothing=1e-3),
        "forest": RandomForestClassifier(100, random_state=0),
    }


def main(path: str, target: str) -> None:
    """Print each model's mean accuracy as JSON."""
    table = pd.read_csv(path)
    labels = pd.factorize(table.pop(target))[0]
    values = table.select_dtypes("number").to_numpy()
    plain = members(values.shape[1])
    soft = {
        name: CalibratedClassifierCV(member, ensemble=False) if isinstance(member, SVC) else member
        for name, member in plain.items()
    }
    models = plain | {
        "majority": VotingClassifier(list(plain.items())),
        "average": VotingClassifier(list(soft.items()), voting="soft"),
        "stacking": StackingClassifier(list(plain.items())),
    }
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
    accuracies = {
        name: cross_val_score(make_pipeline(StandardScaler(), model), values, labels, cv=splits).mean()
        for name, model in models.items()
    }
    print(json.dumps(accuracies))


if __name__ == "__main__":
    main(*sys.argv[1:])

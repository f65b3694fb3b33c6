"""Named pools of base classifiers."""

from dataclasses import dataclass

from fusion_core.training.members import DEFAULT_MEMBERS, Member


@dataclass(frozen=True)
class Preset:
    key: str
    label: str
    explanation: str
    members: tuple[Member, ...]


POOLS = {
    preset.key: preset
    for preset in (
        Preset("default", "Usual", "Seven kinds that are quick and differ.", tuple(map(Member, DEFAULT_MEMBERS))),
        Preset(
            "thesis",
            "Classic",
            "The classic comparison: SVMs with three kernels, nearest neighbours and decision trees.",
            (
                *map(Member, ("svm_linear", "svm_poly", "svm_rbf", "knn")),
                Member("knn", {"k": 5}, "knn_5"),
                Member("tree"),
                Member("tree", {"criterion": "gini", "depth": 8}, "tree_gini"),
            ),
        ),
        # Blend never gives a member a weight of zero, so the lone tree gives way to the forests and the boosted trees.
        Preset(
            "thorough",
            "Thorough",
            "More kinds, in up to five times as long: flat, curved and stepped boundaries, on values and on ranks.",
            (
                *map(Member, ("logistic", "splines", "lda", "knn")),
                Member("qda_ranks", {"smoothing": 1.0}),
                Member("svm_rbf"),
                Member("svm_rbf", {"C": 30, "width": 2}, "svm_rbf_wide"),
                *map(Member, ("svm_rbf_ranks", "mlp", "mlp_ranks", "forest", "extra_trees", "adaboost")),
                Member("boosting", {"depth": 4, "share": 0.4, "leaf": 8}),
            ),
        ),
    )
}
SOURCE_POOL = (Member("logistic"), Member("forest", {"trees": 50}))  # what each source gets by default

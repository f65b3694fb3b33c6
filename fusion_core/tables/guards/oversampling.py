"""Rows made up between two others of their class, as SMOTE makes them (Chawla et al., 2002)."""

import numpy as np
from scipy.spatial.distance import cdist

from fusion_core.findings import Finding
from fusion_core.tables.wording import quoted

_TRIED, _NEIGHBOURS, _FEWEST_COLUMNS = 60, 12, 5
# A row lies between two others if it is off their line by less than this share of its way to the nearer one.
_OFF_LINE = 0.15


def oversampling(values: np.ndarray, labels: np.ndarray, classes: tuple[str, ...]) -> list[Finding]:
    """The finding if many of one class's rows ``[rows, columns]`` lie on lines, and hardly any of another's do."""
    complete = ~np.isnan(values).any(axis=1)
    sizes = np.bincount(labels[complete], minlength=len(classes))
    # Oversampling evens the classes out.
    if values.shape[1] < _FEWEST_COLUMNS or sizes.min() < max(30, 0.4 * sizes.max()):
        return []
    scaled = values[complete] / values[complete].std(axis=0).clip(min=1e-300)
    shares = np.array([_share_between(scaled[labels[complete] == label]) for label in range(len(classes))])
    if shares.max() < 0.2 or shares.min() > shares.max() / 6:
        return []
    message = (
        f"About {shares.max():.0%} of the rows of {quoted(classes[shares.argmax()])} lie on a line between two others, "
        "as rows made up by oversampling (SMOTE) do. They are tested against their own parents, which flatters every "
        "result. Use the table as it was before oversampling."
    )
    return [Finding("oversampled", "serious", message)]


def _share_between(rows: np.ndarray) -> float:
    tried = rows[np.random.default_rng(0).permutation(len(rows))[:_TRIED]]
    apart = cdist(tried, rows)
    nearest = np.argpartition(np.where(apart > 0, apart, np.inf), _NEIGHBOURS)[:, :_NEIGHBOURS]
    ways = rows[nearest] - tried[:, None]
    ways /= np.linalg.norm(ways, axis=2, keepdims=True).clip(min=1e-300)
    return float(((ways @ ways.transpose(0, 2, 1)).min(axis=(1, 2)) < -np.cos(_OFF_LINE)).mean())

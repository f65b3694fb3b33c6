"""Rows made up between two others of their class, as SMOTE makes them (Chawla et al., 2002)."""

import numpy as np
from scipy.special import bdtrc

from fusion_core.findings import Finding
from fusion_core.tables.coding import Coded
from fusion_core.tables.wording import quoted

_TRIED, _NEIGHBOURS, _FEWEST_COLUMNS, _COLUMNS_MOVED = 120, 12, 3, 4
# A row lies between two others if it is off their line by less than this share of its way to the nearer one.
_OFF_LINE = 0.15
# In few columns, rows line up by chance. A class must have more of them than chance gives at this level.
_SIGNIFICANCE = 1e-4


def oversampling(columns: list[Coded], labels: np.ndarray, classes: tuple[str, ...]) -> list[Finding]:
    """The finding if many of one class's rows lie on lines in these columns, and hardly any of another's do."""
    if len(columns) < _FEWEST_COLUMNS:
        return []
    values = np.array([column.floats() for column in columns]).T
    complete = ~np.isnan(values).any(axis=1)
    sizes = np.bincount(labels[complete], minlength=len(classes))
    # Oversampling evens the classes out.
    if sizes.min() < max(30, 0.4 * sizes.max()):
        return []
    scaled = values[complete]
    scaled = ((scaled - scaled[0]) / scaled[:: -(-len(scaled) // 2000)].std(axis=0).clip(min=1e-12)).clip(-1e9, 1e9)
    shares = np.array([_share_between(scaled[labels[complete] == label]) for label in range(len(classes))])
    if not _stands_out(shares, np.minimum(sizes, _TRIED)):
        # Whole numbers lie on lines by chance, but what is made between them is not whole.
        step = -(-len(values) // 2000)
        samples = (np.flatnonzero(labels == label)[::step] for label in range(len(classes)))
        broken = np.array([(values[rows] % 1 > 0).mean(axis=0) for rows in samples])
        telling = (broken.min(axis=0) == 0) & (broken.max(axis=0) > 0.2)
        if telling.sum() < 2:
            return []
        shares = broken[:, telling].max(axis=1)
    message = (
        f"About {shares.max():.0%} of the rows of {quoted(classes[shares.argmax()])} lie between two others, "
        "as rows made up by oversampling (SMOTE) do. They are tested against their own parents, which flatters every "
        "result. Use the table as it was before oversampling."
    )
    return [Finding("oversampled", "serious", message)]


def _stands_out(shares: np.ndarray, tried: np.ndarray) -> bool:
    """Whether one class has far more rows between two others than another has, and more than chance explains."""
    most, least = shares.argmax(), shares.argmin()
    if shares[most] < 0.2 or shares[least] > shares[most] / 6:
        return False
    found = np.rint(shares * tried).astype(int)
    by_chance = bdtrc(found[most] - 1, found[most] + found[least], tried[most] / (tried[most] + tried[least]))
    return bool(by_chance < _SIGNIFICANCE)


def _share_between(rows: np.ndarray) -> float:
    tried = rows[np.random.default_rng(0).permutation(len(rows))[:_TRIED]]
    apart = np.einsum("ij,ij->i", rows, rows) - 2 * tried @ rows.T + (tried**2).sum(axis=1)[:, None]
    nearest = np.argpartition(np.where(apart > 1e-9, apart, np.inf), _NEIGHBOURS)[:, :_NEIGHBOURS]
    ways = rows[nearest] - tried[:, None]
    # Rows that rest at a floor in most columns, as zeros do, line up along the others by chance.
    ways *= np.count_nonzero(ways, axis=2, keepdims=True) >= min(rows.shape[1], _COLUMNS_MOVED)
    ways /= np.linalg.norm(ways, axis=2, keepdims=True).clip(min=1e-300)
    return float(((ways @ ways.transpose(0, 2, 1)).min(axis=(1, 2)) < -np.cos(_OFF_LINE)).mean())

"""Whether new numbers are on the scale of those that a model learnt from."""

import numpy as np

_FEWEST = 5
_SHARES = {
    2: "half",
    3: "a third",
    4: "a quarter",
    5: "a fifth",
    10: "a tenth",
    100: "a hundredth",
    1000: "a thousandth",
}


def far_outside(cells: np.ndarray, low: float, high: float) -> np.ndarray:
    """Which cells are beyond the training range by half its width, or under a quarter of its least value."""
    margin = (high - low) / 2
    far = (cells < low - margin) | (cells > high + margin)
    return far | (cells < low / 4) if low > 0 and high < 1000 * low else far


def another_unit(cells: np.ndarray, trained: np.ndarray, columns: int) -> str:
    """How a new column differs, if it seems to be in another unit: "about a tenth of what it was". Otherwise "".

    Its values above zero must be at least twice or at most half the training ones in the median, lie on that side in
    four of five pairs, and do so beyond chance (Mann and Whitney's test, at about 0.5% over all the ``columns``).

    >>> another_unit(np.arange(10.0, 30) / 10, np.arange(10.0, 30), columns=5)
    'about a tenth of what it was in training'
    """
    new = cells[cells > 0]
    if len(new) < _FEWEST or len(old := np.sort(trained[trained > 0])) < _FEWEST or old[0] == old[-1]:
        return ""
    ratio = np.sort(new)[len(new) // 2] / old[len(old) // 2]
    factor = max(ratio, 1 / ratio)
    if factor < 1.9 or (len(np.unique(old)) <= 10 and old[0] <= np.median(new) <= old[-1]):
        return ""
    above = (np.searchsorted(old, new, "left") + np.searchsorted(old, new, "right")).mean() / (2 * len(old))
    chance = np.sqrt((len(new) + len(old) + 1) / (12 * len(new) * len(old)))
    if abs(above - 0.5) < max(0.3, chance * np.sqrt(2 * np.log(50 * columns))):
        return ""
    power = 10 ** round(np.log10(factor))
    rounded = power if power > 1 and 0.6 < factor / power < 1.7 else float(f"{factor:.2g}")
    if ratio > 1:
        return f"about {rounded:,g} times what it was in training"
    return f"about {_SHARES.get(round(rounded), f'1/{rounded:,.0f}')} of what it was in training"

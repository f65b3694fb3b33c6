"""A seeded table with follow-up time, three sources, two centres and an existing score."""

import numpy as np
import pandas as pd

from fusion_core import Choices

SOURCES = {"clinic": ("age",), "imaging": ("scan",), "laboratory": ("noise",)}
CHOICES = Choices("died", "yes", time="years", horizon=5, sources=SOURCES, centre="site", against="index")


def registry(rows=300, seed=0):
    """Age and the scan bear on death. A third have no scan, and one site loses its patients sooner."""
    random = np.random.default_rng(seed)
    age, scan, noise = random.normal(size=(3, rows))
    site = random.choice(["north", "south"], rows)
    death = random.exponential(6 * np.exp(-1.2 * (age + scan)))
    left = random.exponential(np.where(site == "north", 6, 20))
    columns = {"age": age, "scan": np.where(random.random(rows) < 1 / 3, np.nan, scan), "noise": noise}
    outcome = {"years": np.minimum(death, left), "died": np.where(death < left, "yes", "no")}
    return pd.DataFrame(columns | {"index": age + random.normal(size=rows), "site": site} | outcome)

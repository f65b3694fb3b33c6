"""The reader's heading for each stable key that the core's tables use as a column."""

import pandas as pd

HEADINGS = {
    "label": "Model",
    "slope": "Slope",
    "intercept": "Intercept",
}


def headed(table: pd.DataFrame) -> pd.DataFrame:
    """A table of statistics under the reader's headings. Never pass one whose columns a user named."""
    return table.rename(columns=HEADINGS)

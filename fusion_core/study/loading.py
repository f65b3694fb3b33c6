"""From a file or a data frame to a dataset, in one call."""

import warnings
from pathlib import Path

import pandas as pd

from fusion_core.tables import Choices, Dataset, ReadOptions, read_path, table_from_frame
from fusion_core.tables.guards.preparing import dataset_and_corrections


class CorrectionWarning(UserWarning):
    """A leak or a misreading was corrected unasked, so results differ from those of version 1.0."""


def load_dataset(
    source: str | Path | pd.DataFrame, choices: Choices | None = None, options: ReadOptions | None = None
) -> Dataset:
    """Read a table and run the guards. Whatever ``choices`` and ``options`` leave open is worked out.

    A ``CorrectionWarning`` names each leak or misreading that version 1.0 let pass, and says how to undo that. There
    is none once ``choices.afterwards`` is given.

    >>> load_dataset(pd.DataFrame({"age": [61, 47, 55, 70], "died": ["no", "no", "yes", "yes"]})).counts
    {'yes': 2, 'no': 2}
    """
    options = options or ReadOptions()
    if isinstance(source, pd.DataFrame):
        table = table_from_frame(source, options=options)
    else:
        table = read_path(source, options)
    dataset, corrections = dataset_and_corrections(table, choices or Choices())
    for correction in corrections:
        warnings.warn(correction, CorrectionWarning, stacklevel=2)
    return dataset

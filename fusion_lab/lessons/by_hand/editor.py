"""Editable tables of supports that keep their numbers in the page's address."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fusion_lab.lessons.by_hand.arithmetic import CLASSES, MEMBERS, read_supports, write_supports
from fusion_lab.lessons.shared.address import change
from fusion_lab.lessons.shared.controls import text


class SupportEditor:
    """Rows of supports, held as text in a control because a data editor cannot be tied to the address itself."""

    def __init__(self, label: str, key: str, preset: str) -> None:
        hint = "Per cents, row by row, as in 50.45.5_50.40.10_5.35.60. Empty means the preset's."
        self._key = key
        self.supports = read_supports(text(label, key, 120, hint, placeholder=preset), preset)
        # An editor remembers its edits, so it is replaced when the numbers change by any other route.
        known, self._edition = st.session_state.get(f"_{key}_shown", (None, 0))
        self._edition += known != write_supports(self.supports)
        self._remember(self.supports)

    def _remember(self, supports: np.ndarray) -> None:
        st.session_state[f"_{self._key}_shown"] = write_supports(supports), self._edition

    def show(self, block: int = 0) -> None:
        """An editor for one block of rows, with a row for each base classifier."""
        key, first = f"_{self._key}_{block}_{self._edition}", block * len(MEMBERS)

        def edited() -> None:
            supports = self.supports.copy()
            for row, cells in st.session_state[key]["edited_rows"].items():
                for name, value in cells.items():
                    supports[first + int(row), CLASSES.index(name)] = np.clip(value or 0, 0, 1)
            self._remember(supports)
            change(**{self._key: write_supports(supports)})

        cell: dict[str, Any] = {"min_value": 0.0, "max_value": 1.0, "step": 0.01, "format": "%.2f", "required": True}
        config = {
            name: st.column_config.NumberColumn(help=f"The probability given to class {name}.", **cell)
            for name in CLASSES
        }
        frame = pd.DataFrame(self.supports[first : first + len(MEMBERS)], pd.Index(MEMBERS), CLASSES)
        st.data_editor(frame, column_config=config, disabled=["_index"], key=key, on_change=edited)

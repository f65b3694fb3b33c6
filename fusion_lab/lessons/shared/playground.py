"""The playground that the two-dimensional lessons share: its controls and its clickable picture."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import streamlit as st

from fusion_core.findings import FusionError
from fusion_lab.lessons.shared import datasets
from fusion_lab.lessons.shared.address import change, read
from fusion_lab.lessons.shared.controls import menu, more_settings, slider, spaced, steps, text, toggle
from fusion_lab.lessons.shared.marks import HEIGHT, Trace
from fusion_lab.lessons.shared.picture import picture
from fusion_lab.lessons.shared.plane import CLASS_LETTERS, MOST_ADDED, Plane, read_spots, write_spots
from fusion_lab.ui.state.sample_cache import starting_point
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.controls import one_of
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.scripts import narrow, on_chart_click
from fusion_lab.ui.widgets.text import note, say

MoveCut = Callable[[tuple[int, int]], None]

IRIS, OWN = "Iris", "My table"
_SAMPLE = "A sample"
_ADD = ("Add :orange[●]", "Add :blue[■]", "Add :green[◆]", "Add :violet[▲]")
_MOVE = "Move :violet[★]"
_FIRST_CASE = (44, 56)
_HEIGHT_ON_A_PHONE = 350  # a square picture can use no more


@dataclass(frozen=True, eq=False)
class Playground:
    """The rows that the controls describe, and the new case."""

    plane: Plane
    case_percent: tuple[int, int]
    show_test: bool

    @property
    def case(self) -> np.ndarray:
        return self.plane.at(self.case_percent)

    def show(self, layers: Sequence[Trace], move_cut: MoveCut | None = None) -> None:
        """The picture, over the choice of what a click on it does."""
        with st.container(gap=None):
            self.draw(layers, move_cut=move_cut)
            self.click_bar("Move the cut" if move_cut else _MOVE)

    def draw(
        self, layers: Sequence[Trace], name: str = "playground", height: int = HEIGHT, move_cut: MoveCut | None = None
    ) -> None:
        """The picture. A click adds a training row, or moves the new case, or with ``move_cut`` calls that."""

        def clicked(across: float, up: float) -> None:
            spot, action = (round(100 * across), round(100 * up)), st.session_state.get("click")
            if action in _ADD:
                _place([*_spots(), (_ADD.index(action), *spot)])
            elif move_cut:
                move_cut(spot)
            else:
                change(across=str(spot[0]), up=str(spot[1]))

        height = min(height, _HEIGHT_ON_A_PHONE) if narrow() else height
        figure = picture(self.plane, layers, None if move_cut else self.case, self.show_test, height)
        chart(figure, name)
        on_chart_click(name, clicked)

    def click_bar(self, move: str = _MOVE) -> None:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html("A click:", width="content")
            look: dict[str, Any] = {"label_visibility": "collapsed", "required": True}
            st.segmented_control("A click", [move, *_ADD[: len(self.plane.classes)]], default=move, key="click", **look)
            if spots := _spots():
                st.button("Undo", on_click=_place, args=(spots[:-1],), type="tertiary")
                st.button("Clear", on_click=_place, args=([],), type="tertiary")
        full = f"You have added {MOST_ADDED} points, which is the limit. " if len(spots) == MOST_ADDED else ""
        if full or self.plane.remark:
            say(full + self.plane.remark, "caption")


def _spots() -> list[tuple[int, int, int]]:
    return read_spots(read("points"))


def _place(spots: Sequence[tuple[int, int, int]]) -> None:
    change(points=write_spots(spots) or None)


def _table_caption() -> str:
    """What the table on the Data page is to this visitor."""
    source = workspace().source
    if source.sample is not None:
        return _SAMPLE
    return "Shared table" if source.table is starting_point()[0].table else OWN


def data_menu(shape: str) -> str:
    """The first control of a playground."""
    hint = (
        "A toy shape, Fisher's irises, or two columns of the table on the Data page. The last button has its settings."
    )
    captions = {OWN: _table_caption()}
    look: dict[str, Any] = {"format_func": lambda data: captions.get(data, data), "width": 140}
    return menu("Data", "data", [*datasets.SHAPES, IRIS, OWN], shape, hint, clears=("points", "on"), **look)


def playground(data: str, most_classes: int = len(CLASS_LETTERS), has_case: bool = True) -> Playground:
    """The last control of a playground, which holds the settings of its data."""
    (across, up), problem = _FIRST_CASE, ""
    with more_settings("More" if data in datasets.SHAPES else "Features"):
        own, common = st.columns(2, gap="medium", width=480)
        with common:
            seed = slider("Random draw", "seed", 1, 20, 1, "Another draw of the training and the test rows.")
            if has_case:
                across = slider("New case, across", "across", 0, 100, across, "Per cent of the picture's width.")
                up = slider("New case, up", "up", 0, 100, up, "Per cent of the picture's height.")
        with own:
            try:
                plane = _plane(data, most_classes, seed)
            except FusionError as error:
                plane, problem = _plane("Moons", most_classes, seed), f"{error} The toy shape Moons stands in."
            show_test = toggle("Show test rows", "test", "They are drawn hollow.")
        hint = "Each is a class letter, then per cent across and up, as in A20.35_B70.10."
        spots = text("Added points", "points", 9 * MOST_ADDED, hint)
    if data == OWN and _table_caption() == _SAMPLE:
        problem = problem or "You have opened no table of your own, so this is a sample. Open yours on the Data page."
    if problem:
        with st.container(width=10_000):  # a line of its own in the row of controls
            note(problem, "warning")
    return Playground(plane.with_spots(spots), (across, up), show_test)


def _plane(data: str, most_classes: int, seed: int) -> Plane:
    if data == IRIS:
        across = menu("Feature across", "x", datasets.IRIS_FEATURES, "Petal length", clears=["points"])
        up = menu("Feature up", "y", datasets.IRIS_FEATURES, "Petal width", clears=["points"])
        return datasets.iris(across, up, most_classes, seed)
    if data == OWN:
        return _table_plane(most_classes, seed)
    noise = steps("Noise", "noise", spaced(2, 0.1), 0.9, "How far each row strays from its shape.")
    hint = f"There are always {datasets.TOY_TEST_ROWS} test rows."
    return datasets.toy(data, steps("Training rows", "rows", range(20, 201, 20), 80, hint), noise, seed)


def _table_plane(most_classes: int, seed: int) -> Plane:
    """The names of a visitor's columns stay out of the address, which is made to be shared."""
    dataset = workspace().dataset
    if len(names := datasets.numeric_features(dataset)) < 2:
        raise FusionError("The table on the Data page needs two numeric features to be drawn.")
    first, second = workspace().memo("lesson_pair", dataset.fingerprint, lambda: datasets.first_pair(dataset))
    across, up = one_of("Feature across", "own_across", names, first), one_of("Feature up", "own_up", names, second)
    _keep_own_points(workspace().memo("lesson_mark", (dataset.fingerprint, across, up), lambda: secrets.token_hex(2)))
    plane = datasets.from_table(dataset, across, up, most_classes, seed)
    return replace(plane, remark=f"From {dataset.table.name}. {plane.remark}")


def _keep_own_points(mark: str) -> None:
    """Points carry the random mark of the table and columns that they were put on, and no others take them."""
    if read("on") not in ("", mark):
        _place([])
    change(on=mark if _spots() else None)

"""The playground that the two-dimensional lessons share: its controls and its clickable picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from fusion_core.findings import FusionError
from fusion_lab.lessons.shared import datasets
from fusion_lab.lessons.shared.controls import IN_ADDRESS, assign, menu, more_settings, slider, spaced, steps
from fusion_lab.lessons.shared.marks import HEIGHT, Trace
from fusion_lab.lessons.shared.picture import picture
from fusion_lab.lessons.shared.plane import CLASS_LETTERS, MOST_ADDED, Plane, read_spots, write_spots
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.display import chart
from fusion_lab.ui.widgets.text import note, say

MoveCut = Callable[[tuple[int, int]], None]

IRIS, OWN = "Iris", "My table"
_ADD = ("Add :orange[●]", "Add :blue[■]", "Add :green[◆]", "Add :violet[▲]")
_MOVE = "Move :violet[★]"
_FIRST_CASE = (44, 56)
# Plotly selects the point last hovered over. A finger does not hover, so a tap would land where the one before it did.
_HOVER_UNDER_A_FINGER = """<script>
document.onpointerdown = ({ target, pointerType, clientX, clientY }) => {
  if (pointerType === "mouse" || !target.matches(".nsewdrag")) return;
  target.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY }));
};
</script>"""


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

        def clicked() -> None:
            for point in st.session_state[name].selection.points[:1]:
                spot, action = self.plane.percent((point["x"], point["y"])), st.session_state.get("click")
                if action in _ADD:
                    assign(points=write_spots([*_spots(), (_ADD.index(action), *spot)]))
                elif move_cut:
                    move_cut(spot)
                else:
                    assign(across=spot[0], up=spot[1])

        figure = picture(self.plane, layers, None if move_cut else self.case, self.show_test, height)
        chart(figure, name, on_select=clicked, selection_mode="points")

    def click_bar(self, move: str = _MOVE) -> None:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html("A click:" + _HOVER_UNDER_A_FINGER, width="content", unsafe_allow_javascript=True)
            look: dict[str, Any] = {"label_visibility": "collapsed", "required": True}
            st.segmented_control("A click", [move, *_ADD[: len(self.plane.classes)]], default=move, key="click", **look)
            if spots := _spots():
                st.button("Undo", on_click=assign, kwargs={"points": write_spots(spots[:-1])}, type="tertiary")
                st.button("Clear", on_click=assign, kwargs={"points": ""}, type="tertiary")
        full = f"You have added {MOST_ADDED} points, which is the limit. " if len(spots) == MOST_ADDED else ""
        if full or self.plane.remark:
            say(full + self.plane.remark, "caption")


def _spots() -> list[tuple[int, int, int]]:
    return read_spots(st.session_state.get("points", ""))


def data_menu(shape: str) -> str:
    """The first control of a playground. Data that the visitor chose or added to follows them between lessons."""
    before = st.session_state.get("_first_shape", shape)
    if shape != before == st.session_state.get("data") and not _spots():
        assign(data=shape)
    assign(_first_shape=shape)
    hint = (
        "A toy shape, Fisher's irises, or two columns of the table on the Data page. The last button has its settings."
    )
    clear = {"on_change": assign, "kwargs": {"points": ""}}
    return menu("Data", "data", [*datasets.SHAPES, IRIS, OWN], shape, hint, width=130, **clear)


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
                plane, problem = _plane("Moons", most_classes, seed), f"{error} Moons stands in for it."
            show_test = st.toggle("Show test rows", key="test", help="They are drawn hollow.", **IN_ADDRESS)
        hint = "Each is a class letter, then per cent across and up, as in A20.35_B70.10."
        spots = st.text_input("Added points", max_chars=9 * MOST_ADDED, key="points", help=hint, **IN_ADDRESS)
    if problem:
        with st.container(width=10_000):  # a line of its own in the row of controls
            note(problem, "warning")
    return Playground(plane.with_spots(spots), (across, up), show_test)


def _plane(data: str, most_classes: int, seed: int) -> Plane:
    if data == IRIS:
        across = menu("Feature across", "x", datasets.IRIS_FEATURES, "Petal length")
        return datasets.iris(across, menu("Feature up", "y", datasets.IRIS_FEATURES, "Petal width"), most_classes, seed)
    if data == OWN:
        dataset = workspace().dataset
        if len(names := datasets.numeric_features(dataset)) < 2:
            raise FusionError("Your table needs two numeric features to be drawn.")
        # The names of a visitor's columns stay out of the address, which is made to be shared.
        across = st.selectbox("Feature across", names, 0, key="own_across", persist_state="session")
        up = st.selectbox("Feature up", names, 1, key="own_up", persist_state="session")
        return datasets.from_table(dataset, across, up, most_classes, seed)
    noise = steps("Noise", "noise", spaced(2, 0.1), 0.9, "How far each row strays from its shape.")
    rows = steps(
        "Training rows", "rows", range(20, 201, 20), 80, f"There are always {datasets.TOY_TEST_ROWS} test rows."
    )
    return datasets.toy(data, rows, noise, seed)

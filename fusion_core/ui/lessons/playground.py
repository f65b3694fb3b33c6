"""The playground that the two-dimensional lessons share: its controls, its clickable picture and its cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from fusion_core.figures.lessons.marks import Trace
from fusion_core.figures.lessons.playground import picture
from fusion_core.findings import FusionError
from fusion_core.lessons import sources
from fusion_core.lessons.plane import CLASS_LETTERS, MOST_ADDED, Plane, read_spots, write_spots
from fusion_core.ui.display import chart
from fusion_core.ui.lessons.controls import IN_ADDRESS, assign, menu, more_settings, slider
from fusion_core.ui.text import note, say
from fusion_core.ui.visitors import workspace

T = TypeVar("T")

IRIS, OWN = "Iris", "My table"
_ADD = ("Add :orange[●]", "Add :blue[■]", "Add :green[◆]", "Add :violet[▲]")
_MOST_REMEMBERED = 16


@dataclass(frozen=True, eq=False)
class Playground:
    """The rows that the controls describe, and the new case. ``problem`` says why a toy shape stands in for a table."""

    plane: Plane
    case_percent: tuple[int, int]
    show_test: bool
    problem: str

    @property
    def case(self) -> np.ndarray:
        return self.plane.at(self.case_percent)

    def show(self, layers: Sequence[Trace], move_cut: Callable[[tuple[int, int]], None] | None = None) -> None:
        """The picture. A click adds a training row, or moves the new case, or with ``move_cut`` calls that."""
        if self.problem:
            note(self.problem, "warning")

        def clicked() -> None:
            for point in st.session_state["playground"].selection.points[:1]:
                spot, action = self.plane.percent((point["x"], point["y"])), st.session_state.get("click")
                if action in _ADD:
                    assign(points=write_spots([*_spots(), (_ADD.index(action), *spot)]))
                elif move_cut:
                    move_cut(spot)
                else:
                    assign(across=spot[0], up=spot[1])

        figure = picture(self.plane, layers, None if move_cut else self.case, self.show_test)
        frame = st.container(gap=None)
        with frame:
            chart(figure, "playground", on_select=clicked, selection_mode="points")
        with frame.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("A click:", width="content")
            actions = ["Move the cut" if move_cut else "Move :violet[★]", *_ADD[: len(self.plane.classes)]]
            look: dict[str, Any] = {"label_visibility": "collapsed", "required": True}
            st.segmented_control("A click", actions, default=actions[0], key="click", **look)
            if spots := _spots():
                st.button("Undo", on_click=assign, kwargs={"points": write_spots(spots[:-1])}, type="tertiary")
                st.button("Clear", on_click=assign, kwargs={"points": ""}, type="tertiary")
        full = f"You have added {MOST_ADDED} points, which is the limit. " if len(spots) == MOST_ADDED else ""
        if full or self.plane.remark:
            say(full + self.plane.remark, "caption")


def _spots() -> list[tuple[int, int, int]]:
    return read_spots(st.session_state.get("points", ""))


def data_menu(shape: str) -> str:
    """The first control of a playground."""
    hint = "A toy shape, Fisher's irises, or two columns of the table on the Data page. More holds its settings."
    clear = {"on_change": assign, "kwargs": {"points": ""}}
    return menu("Data", "data", [*sources.SHAPES, IRIS, OWN], shape, hint, width=130, **clear)


def playground(source: str, most_classes: int = len(CLASS_LETTERS)) -> Playground:
    """The last control of a playground, which holds the settings of its data."""
    with more_settings():
        own, common = st.columns(2, gap="medium", width=480)
        with common:
            seed = slider("Random draw", "seed", (1, 20, 1), 1, "Another draw of the training and the test rows.")
            across = slider("New case, across", "across", (0, 100, 1), 44, "Per cent of the picture's width.")
            up = slider("New case, up", "up", (0, 100, 1), 56, "Per cent of the picture's height.")
        with own:
            try:
                plane, problem = _plane(source, most_classes, seed), ""
            except FusionError as error:
                plane, problem = _plane("Moons", most_classes, seed), f"{error} The picture shows Moons instead."
            show_test = st.toggle("Show test rows", key="test", help="They are drawn hollow.", **IN_ADDRESS)
        hint = "Each is a class letter, then per cent across and up, as in A20.35_B70.10."
        spots = st.text_input("Added points", max_chars=9 * MOST_ADDED, key="points", help=hint, **IN_ADDRESS)
    return Playground(plane.with_spots(spots), (across, up), show_test, problem)


def _plane(source: str, most_classes: int, seed: int) -> Plane:
    if source == IRIS:
        across = menu("Feature across", "x", sources.IRIS_FEATURES, "Petal length")
        return sources.iris(across, menu("Feature up", "y", sources.IRIS_FEATURES, "Petal width"), most_classes, seed)
    if source == OWN:
        dataset = workspace().dataset
        if dataset is None:
            raise FusionError("No table is loaded. Open one on the Data page.")
        if len(names := sources.numeric_features(dataset)) < 2:
            raise FusionError("Your table needs two numeric features to be drawn.")
        # The names of a visitor's columns stay out of the address, which is made to be shared.
        across = st.selectbox("Feature across", names, 0, key="own_across", persist_state="session")
        up = st.selectbox("Feature up", names, 1, key="own_up", persist_state="session")
        return sources.from_table(dataset, across, up, most_classes, seed)
    noise = slider("Noise", "noise", (0.0, 2.0, 0.1), 0.9, "How far each row strays from its shape.", format="%.1f")
    rows = slider("Training rows", "rows", (20, 200, 20), 80, f"There are always {sources.TOY_TEST_ROWS} test rows.")
    return sources.toy(source, rows, noise, seed)


@st.cache_resource(max_entries=200, show_spinner=False)
def _shared(key: tuple[str, str], _compute: Callable[[], Any]) -> Any:
    return _compute()


def remembered(plane: Plane, name: str, compute: Callable[[], T]) -> T:
    """Compute something once for a plane: once for everybody, or for this visitor alone if the plane is private."""
    key = plane.digest, name
    if not plane.private:
        return _shared(key, compute)
    kept = st.session_state.setdefault("_lesson_results", {})
    kept[key] = kept.pop(key) if key in kept else compute()
    if len(kept) > _MOST_REMEMBERED:
        del kept[next(iter(kept))]
    return kept[key]

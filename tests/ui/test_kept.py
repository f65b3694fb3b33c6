"""What is made once for some results is never handed to other results, or to other choices."""

import copy
import pickle
from types import SimpleNamespace

import plotly.graph_objects as go
import pytest

from fusion_lab.ui.widgets.caching import cached_on


def bars(owner, keys, scale=1):
    owner.calls.append(keys)
    return [go.Figure(go.Bar(y=[scale * owner.values[key]])) for key in keys]


def heights(figures):
    return [figure.to_dict()["data"][0]["y"][0] for figure in figures]


def test_a_figure_is_made_once_for_its_owner_and_its_choices():
    owner = SimpleNamespace(values={"a": 1, "b": 2}, calls=[])
    asked = [
        heights(cached_on(bars, owner, keys, scale=scale)) for keys, scale in [(["a"], 1), (["b"], 1), (["a"], 3)] * 2
    ]
    assert (asked, len(owner.calls)) == ([[1], [2], [3]] * 2, 3)
    for other in (copy.copy(owner), pickle.loads(pickle.dumps(owner))):
        other.values = {"a": 7}
        assert heights(cached_on(bars, other, ["a"], scale=1)) == [7]


def test_what_could_go_stale_is_refused():
    owner, hidden = SimpleNamespace(values={"a": 1}, calls=[]), 2
    with pytest.raises(TypeError, match="reads more than its arguments"):
        cached_on(lambda one: hidden, owner)
    with pytest.raises(AttributeError):
        cached_on(bars, owner, ["a"])[0].update_layout(height=10)

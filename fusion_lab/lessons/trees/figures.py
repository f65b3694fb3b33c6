"""A decision tree as a Graphviz diagram."""

from collections.abc import Sequence

from fusion_lab.figures.theme import GREY, class_marker
from fusion_lab.lessons.shared.marks import ACCENT
from fusion_lab.lessons.trees.arithmetic import Node


def _quoted(*lines: str) -> str:
    """A label that Graphviz shows as typed."""
    cut = (line if len(line) <= 28 else line[:27] + "…" for line in lines)
    return '"' + r"\n".join(line.replace("\\", "\\\\").replace('"', r"\"").replace("&", "&amp;") for line in cut) + '"'


def diagram(root: Node, classes: Sequence[str], path: Sequence[Node], ink: str) -> str:
    """Questions in grey and leaves in their classes' colours, with ``path`` picked out. ``ink`` suits the page."""
    numbers = {node: index for index, (node, _) in enumerate(root.walk())}
    lines = [
        "digraph { bgcolor=transparent; ranksep=0.22; nodesep=0.18; ordering=out;",
        'node [shape=box, style="filled,rounded", fontname=Helvetica, fontsize=13, margin="0.12,0.04", height=0.4];',
        f'edge [fontname=Helvetica, fontsize=13, fontcolor="{ink}", arrowsize=0.6];',
    ]
    for node, index in numbers.items():
        title = f"{node.question.name}?" if node.question else classes[node.label]
        fill, text = ("#E8EAED", "black") if node.question else (class_marker(node.label)["color"], "white")
        label = _quoted(title, ", ".join(map(str, node.counts)))
        lines.append(f'{index} [label={label}, fillcolor="{fill}", fontcolor={text}, {_stroke(node in path)}];')
        for child, answer in zip(node.children, node.question.answers if node.question else (), strict=True):
            lines.append(f"{index} -> {numbers[child]} [label={_quoted(f' {answer} ')}, {_stroke(child in path)}];")
    return "\n".join([*lines, "}"])


def _stroke(taken: bool) -> str:
    return f'color="{ACCENT}", penwidth=3.5' if taken else f'color="{GREY}"'

"""Import paths of earlier releases, and where their names live now. Nothing is loaded until a name is used."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_SAME_NAME = {
    "cli": "arguments evaluate inspect launch predict printing score search study_options table_options",
    "export": "contents csv_text methods report script workbook",
    "figures": "captions comparison data diversity matrices risk search styles theme",
}
_LESSON_FIGURES = tuple(f"lessons.{lesson}.figures" for lesson in ("knn", "trees", "svm", "fusion", "by_hand"))
# From a path under fusion_core to the modules under fusion_lab that hold its names. A package precedes its modules.
MOVED = {
    **{package: (package,) for package in _SAME_NAME},
    **{f"{package}.{name}": (f"{package}.{name}",) for package, names in _SAME_NAME.items() for name in names.split()},
    "figures.lessons": (),
    "figures.lessons.curves": ("lessons.shared.marks", *_LESSON_FIGURES),
    "figures.lessons.marks": ("lessons.shared.marks",),
    "figures.lessons.playground": ("lessons.shared.picture", *_LESSON_FIGURES),
    "figures.lessons.thresholds": ("lessons.roc.figures",),
    "figures.lessons.tree_diagram": ("lessons.trees.figures",),
    "figures.lessons.validation": ("lessons.validation.figures",),
}


def forward(package: str) -> None:
    """Make ``fusion_core.<package>``, which is being imported, and its submodules answer with today's names."""
    for path, homes in MOVED.items():
        if path.partition(".")[0] == package:
            name = f"fusion_core.{path}"
            if name not in sys.modules:
                parent, _, child = name.rpartition(".")
                sys.modules[name] = module = ModuleType(name)
                module.__spec__ = ModuleSpec(name, None)
                vars(sys.modules[parent]).setdefault("__path__", [])
                setattr(sys.modules[parent], child, module)
            vars(sys.modules[name])["__getattr__"] = lambda wanted, old=name, homes=homes: _find(wanted, old, homes)


def _find(name: str, old: str, homes: tuple[str, ...]) -> Any:
    if name == "__all__" or not name.startswith("__"):
        names = {key: value for home in homes for key, value in vars(import_module(f"fusion_lab.{home}")).items()}
        names["__all__"] = [key for key in names if not key.startswith("_")]
        if name in names:
            return names[name]
    raise AttributeError(f"module {old!r} has no attribute {name!r}")

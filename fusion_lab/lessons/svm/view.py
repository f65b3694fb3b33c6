"""The view of the lesson on support vector machines."""

from fusion_core.training.members import KINDS, Member
from fusion_lab.lessons.shared.address import lesson
from fusion_lab.lessons.shared.controls import slider, steps, switch
from fusion_lab.lessons.shared.notation import spoken
from fusion_lab.lessons.shared.picture import regions
from fusion_lab.lessons.shared.playground import data_menu, playground
from fusion_lab.lessons.shared.teaching import ending, measurements, opening, scores, worked
from fusion_lab.lessons.svm.arithmetic import MOST_STEPS, Machine
from fusion_lab.lessons.svm.figures import margin
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.display import folded
from fusion_lab.ui.widgets.text import note, say

KERNELS = {"Linear": "svm_linear", "Polynomial": "svm_poly", "RBF": "svm_rbf"}


@lesson("svm")
def widest_margin() -> None:
    with row("top"):
        data = data_menu("Blobs")
        kind = KINDS[KERNELS[switch("Kernel", "kernel", list(KERNELS), "How the likeness of two rows is measured.")]]
        hints = {option.key: option.explanation for option in kind.options}
        settings = {"C": steps("C", "C", (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0), 1.0, hints["C"])}
        if "degree" in hints:
            settings["degree"] = slider("Degree", "degree", 1, 5, 2, hints["degree"])
        if "width" in hints:
            settings["width"] = steps("Kernel width", "width", (0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 5.0), 1.0, hints["width"])
        ground = playground(data, most_classes=2)
    plane = ground.plane
    machine = Machine(plane, Member(kind.key, settings))
    vectors, rows = len(machine.vectors), len(plane.train)

    left, right = opening(f"The boundary rests on {vectors} of the {rows} training rows: the ringed support vectors.")
    with left:
        supports = machine.supports(plane.grid)
        ground.show([*regions(plane, supports), *margin(plane, supports[:, 0], machine.vectors)])
    with right:
        scores(*plane.scores(machine.supports))
        if not machine.converged:
            note(
                f"The solver stopped after {MOST_STEPS:,} steps, short of the best margin. Lower C.",
                "warning",
            )
        unit = "standard deviations" if machine.flat else "in the kernel's own space"
        worked(
            [
                ("The margin", "lies between the dashed lines, where the decision value f is −1 and +1."),
                (f"Its width ({unit}):", machine.width_working()),
                ("It minimises", machine.cost_working()),
                ("Kernel:", machine.kernel_working()),
                ("The new case:", machine.case_working(ground.case)),
            ]
        )
        say("A row's slack is how far it lies past its own dashed line. u and v are standardised rows.", "caption")

    if (listing := folded("The support vectors", "support_vector_list")).open:
        with listing:
            hints = {"Weight α": "How hard the row pushes the boundary; at most C.", "Slack": "Above 1 is a mistake."}
            measurements(machine.table(), "support_vectors", hints)
    value, slack = machine.slack_working(ground.case)
    ending(
        "Of all boundaries between two classes, a support vector machine takes the one with the widest empty margin. "
        "C is the price of a row that intrudes: a low C buys a wide margin with many intruders. A kernel K measures "
        "how alike two rows are, and lets the boundary curve. Each support vector pushes on it with a weight α.",
        "Lower C and watch the margin widen and take in more rows. Add a point far behind its own dashed line, then "
        "one inside the margin: which moves the boundary? Then choose Circles and find a kernel that can cope.",
        f"The new case has f = {value:.2f}. Suppose that it becomes a training row of "
        f"{spoken(plane.classes[value < 0])}. "
        "What is its slack under the present boundary, and would it be a support vector?",
        slack,
    )

"""New patients' scores from existing programs, which are fused as probabilities and so must be ones."""

from collections.abc import Mapping, Sequence

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables.new_patients.rows import NewRows
from fusion_core.tables.prepare.given_outputs import check_probabilities
from fusion_core.tables.spelling import short_number
from fusion_core.tables.wording import named, quoted


def check_programs(rows: NewRows, programs: Mapping[str, Sequence[str]]) -> None:
    """Refuse the programs' outputs for new patients unless they are probabilities, or labels."""
    scores = []
    for program, columns in programs.items():
        if len(columns) > 1:
            check_probabilities(program, rows.features[list(columns)])
        elif rows.features[columns[0]].dtype.kind == "f":
            scores.append(columns[0])
    check_scores(rows, scores)


def check_scores(rows: NewRows, columns: Sequence[str]) -> None:
    """Refuse scores outside 0 to 1 in these features, and offer to read them as percentages if they could be."""
    scores = rows.features[list(dict.fromkeys(columns))]
    outside = (scores < 0) | (scores > 1)
    if not (wrong := list(scores.columns[outside.any()])):
        return
    impossible = (scores < 0) | (scores > 100)
    could_be = not impossible.any(axis=None)
    cells = outside if could_be else impossible
    name = cells.any().idxmax()
    row = cells[name].idxmax()
    where = f" in row {row}" if len(scores) > 1 else ""
    fault = f"{quoted(name)} is {short_number(scores.at[row, name])}{where}"
    fault += ", but a score that is fused must be a probability, from 0 to 1."
    if not could_be:
        raise FusionError(f"{fault} Correct it, or leave the cell empty.")
    holds = "holds" if len(wrong) == 1 else "hold"
    raise FusionError(
        f"{fault} If {named(wrong)} {holds} percentages throughout, read them so.", Remedy("percentages", tuple(wrong))
    )

"""Where a dataset differs from what version 1.0 made of the same table and choices, and how to get that back."""

from fusion_core.tables.dataset import Dataset
from fusion_core.tables.wording import named, quoted


def corrections(dataset: Dataset, first_look: str | None) -> list[str]:
    """One sentence for each correction. ``first_look`` is the patient's column by its name and layout alone."""
    choices, codes, said = dataset.choices, {finding.code for finding in dataset.findings}, []
    if choices.afterwards is None and (leaks := dataset.questions.afterwards.proposal):
        every = ", ".join(map(repr, leaks)) + "," * (len(leaks) == 1)
        said.append(
            f"Left out as known only after the outcome: {named(leaks)}. Confirm that with "
            f"Choices(afterwards=({every})), or restore the features with Choices(afterwards=())."
        )
    group = dataset.group_column
    if "group" not in choices.roles.values() and group != first_look and first_look not in choices.roles:
        roles = {} if first_look is None else {first_look: "group"}
        if group is not None:
            roles[group] = "ignored" if group in dataset.table.dates else "feature"
        now = f"{quoted(group)} names the patient" if group else f"{quoted(first_look or '')} does not name the patient"
        if not choices.separate_rows:
            said.append(f"By its values, {now}. To undo that, use Choices(roles={roles!r}, separate_rows=True).")
    if "near_copies" in codes:
        said.append("Near copies are kept together as patients. To split them, use Choices(separate_rows=True).")
    if "outcome_not_known" in codes:
        said.append(
            f"Rows in which {quoted(dataset.target)} says that the outcome is not known are left out. To restore them "
            f"as a class, use Choices(kinds={{{dataset.target!r}: 'categorical'}})."
        )
    return said

"""From bytes to a typed Table to a Dataset, with the checks for leaks and limits."""

from fusion_core.tables.checks.outcome_guess import outcome_candidates
from fusion_core.tables.dataset import (
    Choices,
    Column,
    ColumnKind,
    Dataset,
    Question,
    Questions,
    Role,
    follow_up_summary,
    inspect,
)
from fusion_core.tables.joining import join_tables
from fusion_core.tables.limits import MAX_BYTES, MAX_CELLS, MAX_CLASSES, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from fusion_core.tables.new_patients.comparison import side_by_side
from fusion_core.tables.new_patients.rows import NewRows, new_rows_from_frame, new_rows_from_values, read_new_rows
from fusion_core.tables.new_patients.scores import check_scores
from fusion_core.tables.packing import pack_dataset, unpack_dataset
from fusion_core.tables.prepare.follow_up import FollowUpOffer, propose_follow_up, round_horizons
from fusion_core.tables.prepare.given_outputs import propose_given
from fusion_core.tables.prepare.make_dataset import make_dataset
from fusion_core.tables.prepare.outcome import outcome_classes
from fusion_core.tables.prepare.sources import matching_columns, propose_sources, source_presence
from fusion_core.tables.read.description import describe_reading
from fusion_core.tables.read.formats.opening import read_bytes, sheet_names
from fusion_core.tables.read.reading import read_path, read_table, table_from_frame
from fusion_core.tables.summaries import (
    characteristics,
    column_overview,
    feature_by_class,
    features_by_outcome,
    outcome_rows,
    row_map,
    rows_left_out,
    score_columns,
    subgroups,
)
from fusion_core.tables.table import JoinedFile, ReadOptions, Table

__all__ = [
    "MAX_BYTES",
    "MAX_CELLS",
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_BYTES",
    "Choices",
    "Column",
    "ColumnKind",
    "Dataset",
    "FollowUpOffer",
    "JoinedFile",
    "NewRows",
    "Question",
    "Questions",
    "ReadOptions",
    "Role",
    "Table",
    "characteristics",
    "check_scores",
    "column_overview",
    "describe_reading",
    "feature_by_class",
    "features_by_outcome",
    "follow_up_summary",
    "inspect",
    "join_tables",
    "make_dataset",
    "matching_columns",
    "new_rows_from_frame",
    "new_rows_from_values",
    "outcome_candidates",
    "outcome_classes",
    "outcome_rows",
    "pack_dataset",
    "propose_follow_up",
    "propose_given",
    "propose_sources",
    "read_bytes",
    "read_new_rows",
    "read_path",
    "read_table",
    "round_horizons",
    "row_map",
    "rows_left_out",
    "score_columns",
    "sheet_names",
    "side_by_side",
    "source_presence",
    "subgroups",
    "table_from_frame",
    "unpack_dataset",
]

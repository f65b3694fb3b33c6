"""How large a table may be, and the refusals past that."""

from fusion_core.findings import FusionError

MAX_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 250 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 25_000
MAX_CELLS = 50_000_000
MAX_CLASSES = 50

# The column names do not count as a row. Titles and notes do, so that a long file is refused before it is studied.
SPARE_ROWS = 1


def check_bytes(size: int) -> None:
    """Refuse a file that is too large."""
    if size > MAX_BYTES:
        raise FusionError(
            f"The file is larger than the limit of {MAX_BYTES // 2**20} MB. Save a copy with fewer rows or columns."
        )


def check_shape(rows: int, columns: int, spare_rows: int = 0) -> None:
    """Refuse a table with too many rows, columns or cells."""
    if rows - spare_rows > MAX_ROWS:
        raise FusionError(
            f"The table has more than the limit of {MAX_ROWS:,} rows, any titles and notes included. "
            "Save a copy with fewer rows."
        )
    if columns > MAX_COLUMNS:
        raise FusionError(
            f"The table has more than the limit of {MAX_COLUMNS:,} columns. Save a copy with fewer columns."
        )
    if (rows - spare_rows) * columns > MAX_CELLS:
        raise FusionError(
            f"The table has more than the limit of {MAX_CELLS:,} cells. Save a copy with fewer rows or columns."
        )

"""Where the table lies in a grid: its names and its rows, without titles, units, totals and notes."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.tables.limits import check_shape
from fusion_core.tables.read.appended import without_copies_of, without_repeated_names
from fusion_core.tables.read.cells import BLANK, DATE, PLAIN, TEXT
from fusion_core.tables.read.grid import EMPTY, Grid, RawTable
from fusion_core.tables.read.header import Top, find_header
from fusion_core.tables.spelling import fold
from fusion_core.tables.wording import SHOWN, counted, listed, named, quoted, rows_named

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|median|sd|std|stdev|min(imum)?|max(imum)?|count|totale?s?|summe|gesamt|"
    r"somme|suma|moyenne|mittelwert|(γενικο )?συνολ[οα]|αθροισμα|μεσοσ οροσ|μεση τιμη|итого|всего)( ?[:(].*)?"
)
_FOOT_ROWS = 20
_UNDO, _OTHER_HEADER = "If that is wrong, choose the header row.", (Remedy("header_row"),)


@dataclass(frozen=True, eq=False)
class Body:
    """The ``rows`` and ``columns`` of a grid that hold the data."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray
    names: list[str]
    header_row: int | None
    findings: list[Finding]

    @property
    def numbers(self) -> np.ndarray:
        """Each row's number in the file."""
        return self.grid.numbers[self.rows]

    def cut(self, array: np.ndarray) -> np.ndarray:
        """A copy of the body's part of one of the grid's arrays."""
        return array[np.ix_(self.rows, self.columns)]

    def text(self, column: int, where: np.ndarray | slice = slice(None)) -> pa.Array:
        """The text of one of the body's columns."""
        return self.grid.text(self.rows[where], self.columns[column])

    def cells(self, column: int, where: np.ndarray, most: int = SHOWN) -> str:
        """The first cells of a column that a mask marks, for a message: "n/a" in row 4. One alone is an example."""
        at = np.flatnonzero(where)
        cells, rows = self.text(column, at[:most]).to_pylist(), self.grid.numbers[self.rows[at[:most]]].tolist()
        if len(cells) > 2 and len(set(cells)) == 1:
            return f"{quoted(cells[0])} in rows {listed(rows, len(at))}"
        shown = [f"{quoted(cell)} in row {row}" for cell, row in zip(cells, rows, strict=True)]
        return listed(shown, len(at) if most > 1 else 1)


def find_body(raw: RawTable, header_row: int | None) -> Body:
    """Find the header, unless the user or the format has given it, and keep the rows of data below."""
    grid, findings = raw.grid, list(raw.findings)
    rows = np.flatnonzero((grid.style != BLANK).any(axis=1) & (grid.numbers >= raw.first_row))
    if not len(rows):
        raise FusionError(EMPTY)
    if raw.names is not None:
        names, header_row = raw.names, None
    else:
        names, rows, header_row = _take_header(grid, rows, header_row, findings)
        rows = _without_foot(grid, rows, findings)
    if not len(rows):
        raise FusionError("The file has column names but no rows of data. Add a row for each case below the names.")
    if raw.format == "text":
        names = _check_widths(raw, rows, names, header_row or 0, findings)
    columns = np.flatnonzero((grid.style[rows] != BLANK).any(axis=0) | np.array([bool(name) for name in names]))
    check_shape(len(rows), len(columns))
    return Body(grid, rows, columns, _distinct([names[j] for j in columns], findings), header_row, findings)


def doubt_about_header(body: Body, chosen: int | None) -> list[Finding]:
    """A finding that names another row, if the column names seem to stand there."""
    grid = body.grid
    if body.header_row is None:
        return []
    # Only words above numbers could be such a row.
    worded = (grid.style[body.rows[:15]] >= PLAIN).sum(axis=1).min() == 0
    at = Top(grid, body.rows).second_thought() if worded else None
    if at is None and chosen is not None:
        at, _ = find_header(grid, np.flatnonzero((grid.style[:2000] != BLANK).any(axis=1)))
    if at is None or grid.numbers[at] == body.header_row:
        return []
    message, remedy = _likely_header(grid, at)
    return [Finding("header_doubt", "warning" if at in body.rows else "info", message, (remedy,))]


def _likely_header(grid: Grid, at: int) -> tuple[str, Remedy]:
    number, names = grid.numbers[at], named(filter(None, grid.row(at)))
    message = f"The column names may be in row {number} ({names}). If so, make that the header row."
    return message, Remedy("header_row", values=(str(number),))


def _take_header(
    grid: Grid, rows: np.ndarray, chosen: int | None, findings: list[Finding]
) -> tuple[list[str], np.ndarray, int]:
    """The names, the rows below all of the header, and the number of the names' row."""
    if chosen and chosen not in grid.numbers[rows]:
        raise FusionError(
            f"Row {chosen} cannot hold the column names: it is empty or outside the file. "
            "Choose another header row, or 0 for none.",
            *_OTHER_HEADER,
        )
    if chosen == 0:
        return _without_header(grid, rows, findings)
    if chosen:
        at: int | None = int(np.searchsorted(grid.numbers, chosen))
        top = Top(grid, rows[grid.numbers[rows] >= chosen])
    else:
        at, top = find_header(grid, rows)
    if at is None:
        message = f"The first row looks like data, so the columns are called column_1, column_2 and so on. {_UNDO}"
        findings.append(Finding("no_header", "info", message, _OTHER_HEADER))
        return _without_header(grid, rows, findings)

    number, names = int(grid.numbers[at]), grid.row(at)
    above, rows = rows[rows < at], rows[rows > at]
    if len(above):
        message = f"The column names were taken from row {number}, skipping {counted(len(above), 'row')} above. "
        findings.append(Finding("title", "info", message + _UNDO, _OTHER_HEADER))
    rows = without_repeated_names(grid, rows, at, findings)
    more = top.continuation(rows)
    for row in more.tolist():
        cells = grid.row(row)
        names = [name or below for name, below in zip(names, cells, strict=True)]
        message = f"Row {grid.numbers[row]} holds units or labels ({named(filter(None, cells))}) and was skipped."
        findings.append(Finding("units_row", "info", message))
    if len(above) and grid.numbers[above[-1]] == number - 1 and (grid.style[above[-1]] != BLANK).sum() > 1:
        # A name merged over two rows is stored in the upper one.
        names = [name or upper for name, upper in zip(names, grid.row(above[-1]), strict=True)]
    return names, without_copies_of(grid, rows[len(more) :], [*above[-10:], *more], findings), number


def _without_header(grid: Grid, rows: np.ndarray, findings: list[Finding]) -> tuple[list[str], np.ndarray, int]:
    filled = (grid.style[rows] != BLANK).sum(axis=1)
    titles = int(np.argmax(filled > 1)) if np.median(filled) > 2 else 0
    if titles:
        skipped = rows_named(grid.numbers[rows[:titles]].tolist())
        findings.append(Finding("title", "info", f"The title in {skipped} was skipped."))
    return [""] * grid.style.shape[1], rows[titles:], 0


def _without_foot(grid: Grid, rows: np.ndarray, findings: list[Finding]) -> np.ndarray:
    end = len(rows)
    while end > max(1, len(rows) - _FOOT_ROWS) and _is_foot(grid, rows[end - 1], rows[: end - 1]):
        end -= 1
    if end < len(rows):
        first = next(filter(None, grid.row(rows[end])))
        message = (
            f"The totals or notes below the table ({rows_named(grid.numbers[rows[end:]].tolist())}, starting with "
            f"{quoted(first)}) were skipped."
        )
        findings.append(Finding("footer", "info", message))
    return rows[:end]


def _is_foot(grid: Grid, row: int, above: np.ndarray) -> bool:
    style, value = grid.style[row], grid.value[row]
    filled = np.flatnonzero(style != BLANK)
    first = int(filled[0])
    label = grid.row(row)[first]
    usual = grid.style[above[:500]]
    usually_filled = (usual != BLANK).mean(axis=0) > 0.5
    among_numbers = (usual[:, first] >= PLAIN).mean() > 0.5
    apart = grid.numbers[row] - grid.numbers[above[-1]] > 1

    numbers = np.flatnonzero(style >= PLAIN)[:50]
    sums = np.nansum(grid.value[np.ix_(above, numbers)], axis=0)
    several = (np.abs(grid.value[np.ix_(above, numbers)]) > 0).sum(axis=0) > 2
    totals = int((np.isclose(value[numbers], sums, rtol=1e-4, atol=0) & several).sum())
    if totals > 1 and 2 * totals > len(numbers):
        return True
    if style[first] not in (TEXT, DATE) or pc.any(pc.equal(grid.text(above, first), label)).as_py():
        return False
    if _SUMMARY.fullmatch(fold(label)):
        return bool(totals or apart or among_numbers or (style[usually_filled] == BLANK).any())
    prose = " " in label or not label[0].isalnum()
    return len(filled) == 1 and usually_filled.sum() > 1 and bool(prose or among_numbers)


def _check_widths(
    raw: RawTable, rows: np.ndarray, names: list[str], header_row: int, findings: list[Finding]
) -> list[str]:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    grid = raw.grid
    lengths = grid.lengths[rows]
    usual = int(np.bincount(lengths).argmax())
    width = int(grid.lengths[np.searchsorted(grid.numbers, header_row)]) if header_row else usual
    if header_row and (lengths == width + 1).all() and _has_row_names(grid, rows, width):
        return ["row", *names[:width], *names[width + 1 :]]
    # A separator that ends every row makes a last column without a name, in which a surplus cell could hide.
    regular = rows[lengths <= usual]
    while width > 1 and not names[width - 1] and (grid.style[regular, width - 1] == BLANK).all():
        width -= 1
    long = (grid.style[rows, width:] != BLANK).any(axis=1)
    short = lengths < width
    aligned = raw.options.separator in (" ", "  ")
    wrong = long | short if aligned else long
    if wrong.any():
        row = rows[wrong][0]
        fault = (
            f"The table cannot be read: line {grid.numbers[row]} has {counted(grid.lengths[row], 'cell')} for "
            f"{counted(width, 'column')}."
        )
        top = np.flatnonzero(grid.lengths[: rows[lengths == usual][0] + 1] == usual)
        likely = top[(grid.style[top] < PLAIN).all(axis=1)].tolist()
        if likely and wrong.mean() > 0.5:
            hint, remedy = _likely_header(grid, likely[0])
            raise FusionError(f"{fault} {hint}", remedy)
        raise FusionError(
            f"{fault} Mend that line (a cell that holds the separator needs quotation marks), or choose the separator "
            "or the header row.",
            Remedy("separator"),
            *_OTHER_HEADER,
        )
    if short.any():
        message = (
            f"There are fewer cells than columns in {rows_named(grid.numbers[rows[short]].tolist())}. The last columns "
            "were taken as missing there; check that no cell was dropped from the middle."
        )
        findings.append(Finding("short_rows", "warning", message))
    return names


def _has_row_names(grid: Grid, rows: np.ndarray, width: int) -> bool:
    """R writes a label before each row and no name above it."""
    counting = (np.diff(grid.value[rows, 0]) > 0).all() and grid.value[rows[0], 0] <= len(rows)
    labels = (grid.style[rows, 0] == TEXT).all() and len(grid.text(rows, 0).unique()) == len(rows)
    return len(rows) > 2 and bool((counting or labels) and (grid.style[rows, width] != BLANK).any())


def _distinct(names: list[str], findings: list[Finding]) -> list[str]:
    names = [" ".join(name.split()) or f"column_{position}" for position, name in enumerate(names, 1)]
    taken, result, renamed = set(names), [], []
    copies: dict[str, int] = {}
    for name in names:
        new = name
        while name in copies and new in taken:
            copies[name] += 1
            new = f"{name} ({copies[name]})"
        copies.setdefault(name, 1)
        taken.add(new)
        result.append(new)
        if new != name:
            renamed.append(new)
    if renamed:
        message = f"Some columns share a name. The later ones are now called {named(renamed)}."
        findings.append(Finding("repeated_names", "warning", message))
    return result

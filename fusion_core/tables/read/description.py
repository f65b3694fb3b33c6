"""The sentence that says how a table was read."""

from fusion_core.tables.read.columns.decimals import MARKS
from fusion_core.tables.read.columns.missing import code_in_words
from fusion_core.tables.read.formats.dialect import SEPARATORS
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, listed, named, quoted

_FORMATS = {
    "text": "a text file",
    "tab": "an Orange table",
    "arff": "a WEKA ARFF file",
    "sav": "an SPSS file",
    "dta": "a Stata file",
    "sas7bdat": "a SAS file",
    "xpt": "a SAS transport file",
    "ods": "an OpenDocument workbook",
    "frame": "a DataFrame",
}


def describe_reading(table: Table) -> str:
    """One sentence on what was assumed."""
    options = table.options
    parts = []
    if options.sheet:
        parts.append(f"sheet {quoted(options.sheet)}")
    if options.encoding not in (None, "ascii"):
        parts.append(f"encoding {options.encoding}")
    if table.format == "text" and options.separator:
        parts.append(f"separator {SEPARATORS.get(options.separator, quoted(options.separator))}")
        parts.append(f"decimal {MARKS[options.decimal or '.']}")
    if options.header_row is not None:
        parts.append(f"column names in row {options.header_row}" if options.header_row else "no column names")
    if options.transpose:
        parts.append("turned, so that its columns are the rows")
    if codes := [code for code in options.missing if not code.endswith("=")]:
        parts.append(f"missing: {listed(list(map(code_in_words, codes)))}")
    if options.percentages:
        parts.append(f"percentages in {named(options.percentages)}")
    rows, columns = table.frame.shape
    kind = _FORMATS.get(table.format, "an Excel workbook")
    assumed = f" ({', '.join(parts)})" if parts else ""
    if table.joined:
        files = [
            f"{quoted(file.name)}{f' (sheet {quoted(file.options.sheet)})' if file.options.sheet else ''}"
            for file in table.joined
        ]
        assumed += f", joined on {quoted(table.joined_on or '')} with {listed(files)}"
    return f"Read {counted(rows, 'row')} and {counted(columns, 'column')} from {kind}{assumed}."

"""A text file's separator and quotation mark, guessed from its first lines.

``csv.Sniffer`` is not used, since it knows neither titles above a table nor columns aligned by spaces.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from fusion_core.findings import FusionError

# Two spaces stand for columns aligned by wide gaps, whose cells may hold single spaces.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space", "  ": "spaces"}
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 2_000_000
_SPLITS_NOTHING = -float("inf")


def csv_reader(lines: Iterable[str], separator: str, quote: str = '"', strict: bool = False) -> Iterator[list[str]]:
    """The standard library's reader, for any of the separators."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator == "  ":
        lines, separator = (re.sub(r"\s{2,}|\t", "\t", line.strip()) for line in lines), "\t"
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def named_separator(chosen: str) -> str:
    """The separator that the user gave, as a character or by its name."""
    separator = ({name: sign for sign, name in SEPARATORS.items()} | {"\\t": "\t"}).get(chosen.lower(), chosen)
    if separator not in SEPARATORS and (len(separator) != 1 or separator in "\"'\r\n"):
        raise FusionError(f'"{chosen}" cannot be a separator. Give one character, or {", ".join(SEPARATORS.values())}.')
    return separator


def sample_lines(lines: Iterable[str]) -> list[str]:
    """The first lines that are not blank."""
    sample, size, commented = list[str](), 0, True
    for line in lines:
        if line.strip():
            # A long comment above the table would leave no room for it.
            commented &= line.lstrip('"')[0:1] in "#!"
            if commented and len(sample) == _SAMPLE_LINES // 5:
                sample.pop(0)
            sample.append(line[:_SAMPLE_CHARACTERS])
            size += len(line)
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 4):
            break
    return sample


def guess_separator(sample: list[str]) -> str:
    """The separator that gives the most even rows. A file of one column gets the comma."""
    scores = {separator: _evenness(sample, separator) for separator in SEPARATORS}
    # Ties go to the earlier separator, since commas and spaces also occur inside cells.
    best = max("\t;|,", key=scores.__getitem__)
    spaced = max((" ", "  "), key=scores.__getitem__)
    only_decimal_commas = not re.search(r"\D,|,\D", "".join(sample[len(sample) // 2 :]))
    if scores[","] == scores[best] and not only_decimal_commas and sample[-1].count(",") > sample[-1].count(best):
        # One column has a bar or a semicolon in its name and in every cell.
        best = ","
    if scores[best] == _SPLITS_NOTHING:
        return "," if scores[spaced] == _SPLITS_NOTHING else spaced
    if best == "," and only_decimal_commas and scores[spaced] > max(scores[best], 0):
        return spaced
    return best


def guess_quote(sample: list[str], separator: str) -> str:
    """Apostrophes are quotation marks only where they enclose whole cells, more often than double ones do."""
    edge, text = re.escape(separator[0]), "".join(sample)
    if "'" not in text:
        return '"'
    single, double = (len(re.findall(rf"(?m)(?:^|{edge}) ?{q}[^{q}\n]*{q}(?={edge}|$)", text)) for q in "'\"")
    return "'" if single > double and 2 * single >= len(sample) else '"'


def _evenness(sample: list[str], separator: str) -> float:
    """Rows of the commonest width, less a penalty for the uneven ones that follow the first of them."""
    try:
        widths = [len(row) for row in csv_reader(sample, separator, guess_quote(sample, separator))]
    except csv.Error:
        widths = [line.count(separator) + 1 for line in sample]
    split = Counter(width for width in widths if width > 1)
    if not split or (2 * split.total() < len(widths) and widths[-1] == 1):
        return _SPLITS_NOTHING
    usual, count = max(split.items(), key=lambda item: (item[1], item[0]))
    return count - 1.5 * (len(widths) - widths.index(usual) - count)

"""When two spellings name the same thing, and in which order names come."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from fusion_core.findings import unknown

# Greek drops its accents in capitals, so they cannot tell two words apart.
_GREEK_ACCENTS = str.maketrans("άέήίόύώ", "αεηιουω")
_LOOK_ALIKE = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX")
_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d+)?")
_DIGITS = re.compile(r"(\d+)")
_WHOLE = re.compile(r"(-?\d+)[.,](0{1,2}|0{4,})")


def number_text(value: float) -> str:
    """The shortest spelling of a number: 1 for 1.0."""
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e21 else repr(float(value))


def short_number(value: float, digits: int = 6) -> str:
    """A number to so many significant digits, or to the unit if it has more before the point: no 1e+06.

    >>> short_number(1428341.6), short_number(0.123456, 3), short_number(float("nan"))
    ('1428342', '0.123', 'nan')
    """
    return number_text(float(f"{value:.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"))


def fold(text: str) -> str:
    """One spelling for all that differ in letter case, spacing, a final full stop, or as 1 does from 1.0."""
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFC", text).casefold().translate(_GREEK_ACCENTS)
    folded = " ".join(plain.split())
    whole = _WHOLE.fullmatch(folded)
    return whole[1] if whole else folded.removesuffix(".") or folded


def as_seen(text: str) -> str:
    """One spelling for all that look the same on screen: many Greek capitals have a Latin twin."""
    return text if text.isascii() else text.translate(_LOOK_ALIKE)


def unaccented(text: str) -> str:
    """The text without its accents."""
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _spaced(name: str) -> str:
    """A name in lower case and without accents, with a space where a capital began a new word."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented(name)).casefold()


def words(name: str) -> list[str]:
    """The words of a name, in lower case and without accents or digits: patientID2 gives patient, id."""
    return re.findall(r"[^\W\d_]+|#", _spaced(name))


def name_parts(name: str) -> list[str]:
    """The words, numbers and signs of a name, in lower case. A hyphen between two of them is no sign.

    >>> name_parts("resNet50_ER-"), name_parts("non-small -1")
    (['res', 'net', '50', 'er', '-'], ['non', 'small', '-', '1'])
    """
    return re.findall(r"[^\W\d_]+|\d+|[#+]|(?<![^\W_])-(?=\d)|(?<=[^\W_])-(?![^\W_])", _spaced(name))


def find_in_name(name: str, known: Mapping[str, int]) -> tuple[int, tuple[str, ...]] | None:
    """The number of the known name that a name contains, and its other parts. The longest match wins, then the last.

    >>> find_in_name("cnn_not_ill", {"ill": 0, "not ill": 1})
    (1, ('cnn',))
    """
    parts, found = name_parts(name), []
    for label, number in known.items():
        own = name_parts(label)
        for start in range(len(parts) - len(own) + 1):
            if own and parts[start : start + len(own)] == own:
                found.append((len(own), start, number, (*parts[:start], *parts[start + len(own) :])))
    return max(found)[2:] if found else None


def spelt_name(column: str) -> str:
    """A column's name as an expression writes it."""
    return column if re.fullmatch(r"[A-Za-z]\w*", column, re.ASCII) and not keyword.iskeyword(column) else f"`{column}`"


def is_number(text: str) -> bool:
    """Whether the text is a plain number, with either decimal mark."""
    return _NUMBER.fullmatch(text) is not None


def natural_key(text: str) -> tuple[int, float, list[str | tuple[int, str]], str]:
    """Sorts numbers by value, then text without regard to case and with stage 2 before stage 10."""
    if is_number(text):
        return 0, float(text.replace(",", ".")), [], text
    parts = _DIGITS.split(unaccented(text).casefold())
    return 1, 0.0, [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else p for i, p in enumerate(parts)], text


def _loose(text: str) -> str:
    text = fold(text)
    if is_number(text):
        return number_text(float(text.replace(",", ".")))
    spaced = re.sub(r"_|(?<=\w)[.-](?=[^\W\d])|(?<=[^\W\d])[.-](?=\w)", " ", unaccented(text))
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


def _capitals(text: str) -> str:
    return as_seen(fold(text).upper())


class Names:
    """Known names, to be looked up in any spelling that can mean only one of them."""

    def __init__(self, known: Iterable[str], what: str = "column") -> None:
        self._known = dict.fromkeys(known)
        self._what = what
        self._indexes: dict[Callable[[str], str], dict[str, str | None]] = {}

    def _index(self, key: Callable[[str], str]) -> dict[str, str | None]:
        if key not in self._indexes:
            index = self._indexes[key] = {}
            for name in self._known:
                spelling = key(name)
                index[spelling] = None if spelling in index else name
        return self._indexes[key]

    def get(self, name: str) -> str | None:
        """The known name that is meant, if there is exactly one."""
        if name in self._known:
            return name
        return next(filter(None, (self._index(key).get(key(name)) for key in (fold, _loose, as_seen, _capitals))), None)

    def __getitem__(self, name: object) -> str:
        found = self.get(str(name))
        if found is None:
            raise unknown(self._what, str(name), self._known)
        return found

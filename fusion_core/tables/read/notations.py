"""The ways in which gaps, dates and numbers are written, as RE2 patterns."""

# Latin, Greek and Cyrillic. A pattern with the class of all letters takes longer to compile than a table to read.
_LETTERS = "a-zA-ZµÀ-ÖØ-öø-ӿ"

_NOT_GIVEN = (
    r"unk|unknown|no (data|answer|response)|pending|refused|declined|(do not|don['’]?t) know|blank\(s\)|"
    r"not[ _](done|known|available|applicable|measured|recorded|reported|stated|evaluated|assessed|tested|asked|"
    r"collected|performed|specified)|[άα]γνωστο|unbekannt|keine angabe|k\. ?a\.|inconnu|desconocido|sconosciuto"
)
GAP_PATTERN = (
    r"^(NA|na|NaT|(?i:[nν]/[aα]|n\.a\.?|nan|null|<na>|missing|\(blank\)|\\n|δ/α|н/д|"
    rf"\[({_NOT_GIVEN}|missing|discrepancy)\]|"
    r"#(n/a|div/0!|value!|ref!|name\?|num!|null!|δ/υ|τιμή!|διαίρ\./0!))|\?+|\.+|\.[a-z]|'?[-–—]+)$"
)
EXCUSE_PATTERN = rf"(?i)^({_NOT_GIVEN}|na|none|nil|n[./]?[dkr]\.?|\[\D+\]|[+-]?(inf|infinity|∞)|#+|\*+)$"

_MONTH = (
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|out|dez|okt|mai|mei|"
    r"mär|mrt|f[ée]v|avr|jui|ao[uû]|déc|ιαν|φεβ|μ[αά][ρϊΐιί]|απρ|ιο[υύ]|α[υύ]γ|σεπ|οκτ|νο[εέ]|δεκ)"
    rf"[{_LETTERS}]*\.?"
)
_DAY = r"(0?[1-9]|[12]\d|3[01])"
_MM = r"(0?[1-9]|1[0-2])"
_YEAR = r"(19|20)\d\d"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?|[πμ]\.?μ\.?)? ?(z|utc|gmt)?([+-]\d\d:?\d\d)?"
_CALENDAR = "|".join(
    [
        rf"{_YEAR}[-/.年] ?{_MM}[-/.月] ?{_DAY}[.日]?",
        rf"({_DAY}[-/. ] ?{_MM}|{_MM}[-/. ] ?{_DAY})[-/. ] ?(19|20)?\d\d",
        rf"{_DAY}(st|nd|rd|th|\.)?[-/ ]?(de |of )?{_MONTH}[-/, ]*(de )?(19|20)?\d\d",
        rf"{_MONTH}[-/ ]{_DAY}(st|nd|rd|th)?[-/, ]+(19|20)?\d\d",
        rf"{_YEAR}[-/ ]{_MONTH}([-/ ]{_DAY})?|{_MONTH}[-/ ]{_YEAR}|{_DAY}[- ]{_MONTH}",
        r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d",
        rf"{_YEAR}[-/](0[1-9]|1[0-2])|{_MM}/{_YEAR}|{_YEAR}\d{{4}}t\d{{4,6}}z?",
    ]
)
DATE_PATTERN = rf"(?i)^(([{_LETTERS}]+,? )?({_CALENDAR})([t, ]+{_TIME})?|\d\d:\d\d|\d{{1,2}}:\d\d:\d\d|\d:\d\d ?[ap]m)$"

# Without a space before it, only a well-known unit is one: 2a is a stage and 17b a patient.
_JOINED_UNIT = r"^([\W\d]*\d)(?i:(k?g|[mµμ]g|[cm]m|ml|mmhg|bpm|yrs?|years?|days?|min|°[cf]|[a-zµμ]{1,4}/[a-z]{1,3}))$"
AND_MORE = r"(?i: (?:and|or|&) (?:over|older|more|above|higher|greater|up))"
AND_LESS = r"(?i: (?:and|or|&) (?:under|younger|less|fewer|below|lower))"
OPEN_ENDS = {
    rf"^(\d[\d.,]*) ?\+ ?([{_LETTERS}]+)$": r"≥\1 \2",
    rf"^(\d[\d.,]*)(?: ?\+|( [{_LETTERS}]+)?{AND_MORE})$": r"≥\1\2",
    rf"^(\d[\d.,]*)( [{_LETTERS}]+)?{AND_LESS}$": r"≤\1\2",
    r"^(?i:over|above|more than|older than) (\d)": r">\1",
    r"^(?i:under|below|less than|younger than) (\d)": r"<\1",
}
# Other ways to write a number, and the usual way for each: 75+, (1.5), 1.5-, 3x10^5 and 70kg.
RESPELLINGS = {
    **OPEN_ENDS,
    r"^([$€£]?)\(([$€£]?) ?(\d[\d.,'’ ]*%?)\)$": r"\1\2-\3",
    r"^(\d[\d.,]*)-$": r"-\1",
    r"^([+-])([$€£])": r"\2\1",
    r"(\d) ?[x×*·] ?10\^([+-]?\d{1,2})$": r"\1e\2",
    _JOINED_UNIT: r"\1 \2",
}
DRESSED_NUMBER = (
    r"^(?P<bound>[<>]=?|[≤≥])? ?(?P<currency>[$€£])? ?(?P<number>[+-]?[\d.,](?:[\d.,'’ ]*\d)?(?:[eE][+-]?\d+)?)"
    rf"(?: ?(?P<symbol>[%$€£*↑↓])| (?P<unit>[{_LETTERS}°][{_LETTERS}\d²³⁶⁹/^.]*))?$"
)

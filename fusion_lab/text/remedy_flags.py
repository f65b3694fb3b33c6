"""A finding's remedies as flags of the command line."""

from collections.abc import Iterable, Sequence
from shlex import quote

from fusion_core.findings import Remedy

# Where an action's flag is not its own name.
_FLAGS = {
    # --afterwards would be the whole set, and so put back every other column that was proposed.
    "afterwards": "--exclude",
    "beforehand": "--include",
    "join_on": "--on",
    "reduction": "--select and --components",
    "search": "fusion-lab search",
    "rerun": "fusion-lab evaluate",
}
_MOST_NAMED = 6


def as_flag(remedy: Remedy) -> str:
    """What to type.

    >>> as_flag(Remedy("exclude", ("OS_MONTHS", "cause of death")))
    "--exclude 'OS_MONTHS,cause of death'"
    """
    flag = _FLAGS.get(remedy.action, "--" + remedy.action.replace("_", "-"))
    words = remedy.values or remedy.columns
    if remedy.action == "time":
        parts = [*zip(("--time", "--time-from"), remedy.columns or ("COLUMN",), strict=False)]
        return " ".join(f"{flag} {quote(word)}" for flag, word in (*parts, ("--horizon", (*remedy.values, "N")[0])))
    if remedy.action == "given" and words:
        return " ".join(f"{flag} {quote(word)}" for word in words)
    if remedy.action == "unit":
        return f"{flag} {quote(f'{remedy.columns[0]}=days')}"
    if remedy.action == "missing" and remedy.columns:
        words = tuple(f"{column}={value}" for column in remedy.columns for value in remedy.values)
    if not 0 < len(words) <= _MOST_NAMED or " " in flag:
        return flag
    if remedy.action == "merge":
        return f"{flag} {quote('='.join(words))}"
    return f"{flag} {as_list(words)}"


def as_list(words: Sequence[str]) -> str:
    """Names as one argument for the shell."""
    return quote(",".join(_listable(word) if len(words) > 1 else word for word in words))


def _listable(word: str) -> str:
    return '"{}"'.format(word.replace('"', '""')) if "," in word else word


def with_flags(message: str, remedies: Iterable[Remedy]) -> str:
    flags = ", or ".join(dict.fromkeys(map(as_flag, remedies)))
    return f"{message} (Use {flags}.)" if flags else message

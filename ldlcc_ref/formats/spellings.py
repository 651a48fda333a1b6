"""Which texts are spellings of one label, or of one id."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Context, Decimal

from ldlcc_ref.formats.messages import show
from ldlcc_ref.names import NUMBER

# The start of a JSON or Python object or list, or a whole list of numbers.
STRUCTURE = re.compile(r"""\{\s*["']|\[\s*["'\[{\]]|\[ *+[-0-9.e+]++[,\s][-0-9.e+,\s]++\]$""")
NO, YES = "no", "yes"
_TICKS = {
    **dict.fromkeys(("1", "true", "x", "on", "accept", YES), YES),
    **dict.fromkeys(("0", "false", "reject", NO), NO),
}
_GAP_WORDS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n", *"?-.*"})
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_FLOAT = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]*(e[+-]?[0-9]+)?|e[+-][0-9]+|,00?)")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def label_key(label: str) -> str:
    """Equal for labels that differ in case, character width, spacing, a full stop or `.0`."""
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", label)).casefold()
    key = " ".join(plain.replace("−", "-").split())
    if _FLOAT.fullmatch(key):
        value = float(key.replace(",", "."))
        if value.is_integer():
            return str(int(value))
    ends_with_full_stop = key.endswith(".") and key[-2:-1].isalpha()
    return key[:-1] if ends_with_full_stop else key


def value_key(label: str) -> str:
    """As `label_key`, and also equal for numbers of one value: `0.5`, `0.50` and `.5`."""
    return id_key(label_key(label))


def id_key(name: str) -> str:
    """Equal for ids that a spreadsheet does not tell apart: `007`, `7` and `7.0`, or `TRUE`."""
    exponent = name.lower().partition("e")[2]
    if NUMBER.fullmatch(name) and len(exponent) < 5:
        return str(Decimal(name).normalize(Context(prec=len(name))))
    if name.lower() in ("true", "false"):
        return name.lower()
    return unicodedata.normalize("NFC", name)


def is_whole(label: str) -> bool:
    return bool(_WHOLE_NUMBER.fullmatch(label_key(label)))


def is_gap(text: str) -> bool:
    """Whether `text` is empty, or a program's word for an empty cell."""
    key = label_key(text)
    return not key or key in _GAP_WORDS


def yes_or_no(cell: str) -> str:
    """What a check-box's cell says. Any other text stays as it is."""
    return _TICKS.get(label_key(cell), cell)


def is_ticked(cell: str) -> bool:
    return yes_or_no(cell) == YES


def spelling_note(read_as: Mapping[str, str]) -> str | None:
    """The first few texts that were read as another, if any was."""
    changes = [f"{show(old)} as {show(new)}" for old, new in read_as.items() if old != new]
    if not changes:
        return None
    rest = f" and {len(changes) - 5:,} more" if len(changes) > 5 else ""
    return f"read {', '.join(changes[:5])}{rest}"

"""Which spellings of a label are one class, and which labels are not classes at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Context, Decimal
from itertools import compress, filterfalse

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import MAX_CLASSES, listing, show
from ldlcc_ref.names import NUMBER

MISSING_WORDS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "none", "null", "?", "-", "\\n"})
WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_FLOAT = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]*(e[+-]?[0-9]+)?|e[+-][0-9]+|,00?)")
STRUCTURE = re.compile(r"""\{\s*["']|\[\s*["'\[{\]]|\[ *+[-0-9.e+]++[,\s][-0-9.e+,\s]++\]$""")
FORMULA_STARTS = tuple("=+-@＝＋－＠")
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def label_key(label: str) -> str:
    """Equal for labels that differ in case, character width, spacing, a full stop or `.0`."""
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", label)).casefold()
    key = " ".join(plain.replace("−", "-").split())
    if _FLOAT.fullmatch(key) and (value := float(key.replace(",", "."))).is_integer():
        return str(int(value))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def is_whole(label: str) -> bool:
    return bool(WHOLE_NUMBER.fullmatch(label_key(label)))


def merged_spellings(labels: Column) -> dict[str, str]:
    """Each label's class: its commonest spelling, or `1` for `1.0` if all are whole numbers."""
    if all(map(is_whole, labels.names)):
        return {label: label_key(label) for label in labels.names}
    uses = dict(zip(labels.names, labels.counts().tolist(), strict=True))
    ranked = sorted(uses, key=lambda label: (-uses[label], len(label), label.swapcase()))
    best: dict[str, str] = {}
    return {label: best.setdefault(label_key(label), label) for label in ranked}


def matched_spellings(labels: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """The class of each label that is spelled like exactly one of `classes`."""
    exact, alike = set(classes), defaultdict(list)
    for name in classes:
        alike[label_key(name)].append(name)
    matches = {label: [label] if label in exact else alike[label_key(label)] for label in labels}
    return {label: found[0] for label, found in matches.items() if len(found) == 1}


def is_gap(text: str) -> bool:
    """Whether `text` is empty, or a program's word for an empty cell."""
    key = label_key(text)
    return not key or key in MISSING_WORDS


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


def match_ids(ids: Iterable[str], items: Iterable[str]) -> dict[str, str]:
    """The item that each id names, if any. An id that could be several items is an error."""
    given, known = set(ids), set(items)
    matches, alike = {name: name for name in given & known}, defaultdict(list)
    for item in sorted(known - given) if given - known else ():
        alike[id_key(item)].append(item)
    for name in sorted(given - known) if alike else ():
        if len(found := alike[id_key(name)]) > 1:
            raise ValueError(f"the id {show(name)} could be {listing(found)}; write it in full")
        matches.update(dict.fromkeys([name], found[0]) if found else {})
    return matches


def as_classes(labels: Sequence[str], classes: Sequence[str], numbered: bool) -> dict[str, str]:
    """As `matched_spellings`, but if `numbered`, numbers may be positions in a list of names.

    They count from 0, or from 1 if there is no 0 and the last class's number occurs.
    """
    if not numbered or any(map(is_whole, classes)) or not all(map(is_whole, labels)):
        return matched_spellings(labels, classes)
    number = {label: int(label_key(label)) for label in labels}
    first = int(0 not in number.values() and len(classes) in number.values())
    return {
        label: classes[number[label] - first]
        for label in sorted(labels, key=number.__getitem__)
        if 0 <= number[label] - first < len(classes)
    }


def spelling_note(class_of: Mapping[str, str]) -> str | None:
    changes = [f"{show(old)} as {show(new)}" for old, new in class_of.items() if old != new]
    if not changes:
        return None
    rest = f" and {len(changes) - 5:,} more" if len(changes) > 5 else ""
    return f"read {', '.join(changes[:5])}{rest}"


def multi_label(labels: Sequence[str], classes: Sequence[str] = ()) -> str | None:
    """The first label outside `classes` that is a list, or joins others with a separator."""
    keys = set(map(label_key, [*labels, *classes]))
    for label in filterfalse({*classes}.__contains__, labels):
        parts = {label_key(part) for part in re.split(r"[|,;#\n]", label)}
        joined = len(parts) > 1 and label_key(label) not in parts
        if STRUCTURE.match(label) or (joined and parts <= keys):
            return label
        if joined and "|" in label and parts & keys:
            return label
    return None


def likely_slips(labels: Column) -> list[tuple[str, str]]:
    """Labels used once that are the start of another label, or have another inside them."""
    words = [word for word in labels.names[:1000] if not NUMBER.fullmatch(word)]
    once = set(compress(labels.names, labels.counts() == 1))
    return [
        (rare, other)
        for rare in words
        if rare in once
        for other in words
        if other != rare and (other.startswith(rare) or (other not in once and other in rare))
    ]


def check_names(argument: str, names: Iterable[object]) -> list[str]:
    """A list of names from a Python caller, as text."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise ValueError(f"{argument} must be a sequence of names, not {names!r}")
    return [str(name) for name in names]


def check_classes(argument: str, names: Iterable[object]) -> list[str]:
    classes = check_names(argument, names)
    if not 0 < len(classes) <= MAX_CLASSES or "" in classes:
        raise ValueError(
            f"{argument} must list from 1 to the limit of {MAX_CLASSES:,} classes, none of them "
            f"empty, but it has {len(classes):,} entries"
        )
    if twice := [name for name, uses in Counter(classes).items() if uses > 1]:
        raise ValueError(f"{argument} names {listing(twice)} more than once; keep one of each")
    return classes


def guard(text: str) -> str:
    """Put `'` before what could be a formula, and around text with white space at either end.

    Text that looks guarded already is guarded again, so that `unguard` is an exact inverse.
    """
    core = text.strip("'")
    if core != core.strip():
        return f"'{text}'"
    if core.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(core):
        return f"'{text}"
    return text


def unguard(cell: str) -> str:
    """The text of a cell, without stray spaces and without our guard."""
    cell = cell.strip()
    if cell[:1] == "'":
        for text in (cell[1:], cell[1:-1]):
            if guard(text) == cell:
                return text
    return cell


def too_many_classes(name: str, labels: Sequence[str]) -> ValueError:
    return ValueError(
        f"{name} has more labels than the limit of {MAX_CLASSES:,} classes, such as "
        f"{show(labels[-1])}, so they look like free text or ids; try another --label"
    )

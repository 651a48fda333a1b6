"""The usual names of columns, and which row of a file holds them."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from ldlcc_ref.formats.spellings import is_gap
from ldlcc_ref.formats.tables.cells import SPREADSHEET_ERRORS
from ldlcc_ref.names import NUMBER


@lru_cache(10_000)
def header_key(name: str) -> str:
    """`Worker ID`, `worker_id` and `workerId` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _keys(words: str, *endings: str) -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in ("", *endings))


_THINGS = "hit task question instance example sample object unit subject document doc record pair"
_CONTENT = "image img photo picture video audio clip file tweet post sentence text review"
_TRUTH = "gold golden truth groundtruth true gt correct expected target"
_PEOPLE = "annotator rater performer coder labeler labeller judge contributor assessor reviewer"

TOTALS = _keys("total totals sum grandtotal mean average count summe gesamt")
REMARKS = _keys("comment note remark feedback", "s")
GOLD_NAMES = _keys(_TRUTH, "label", "class")
CONTENT_NAMES = _keys(_CONTENT, "name", "url", "path") | {"url"}
# For each role, groups of names from the surest to the least sure.
ROLES = {
    "item": (
        _keys("item", "id"),
        _keys(_THINGS, "id") | {word + "id" for word in _CONTENT.split()} | {"itemname"},
        _keys("id uid"),
        CONTENT_NAMES,
    ),
    "worker": (
        _keys("worker", "id"),
        _keys(_PEOPLE, "id", "name") | {"workername"},
        _keys("user participant respondent voter observer turker", "id", "name") | {"completedby"},
    ),
    "label": (
        _keys("label"),
        _keys("answer response vote annotation choice rating judgment judgement class labels"),
        _keys("category tag value result decision verdict grade score sentiment labelid"),
    ),
}
ITEM_NAMES = frozenset[str]().union(*ROLES["item"])
_SURE_NAMES = frozenset({"id"}).union(*(groups[0] for groups in ROLES.values()))
_NAMES = _SURE_NAMES.union(*(groups[1] for groups in ROLES.values()))
_ANSWERS = "(?!.*soft|n_|num).*(label|annotation|answer|response|vote|rating|judge?ment|choice)"
PERSON = f"(worker|user|participant|observer|expert|{_PEOPLE.replace(' ', '|')})"
MANY = re.compile(rf"{_ANSWERS}s|(?!n_|num)(.*[\W_])?{PERSON}[ _]?(s|ids|names)", re.IGNORECASE)


@lru_cache(10_000)
def role_of(path: str, plural: bool = False) -> str:
    """The role that the last part of a path suggests, or "". `plural` allows `rater_labels`."""
    key = header_key(path.rpartition(".")[2])
    keys = {key, key.removesuffix("s")} if plural else {key}
    for role, groups in ROLES.items():
        if any(keys & group for group in groups):
            return role
    return "label" if plural and re.fullmatch(f"{_ANSWERS}s?", key) else ""


def candidates(header: Sequence[str], groups: Sequence[Collection[str]]) -> list[int]:
    """The columns named in the first of `groups` that names any."""
    keys = [header_key(name) for name in header]
    for group in groups:
        found = [index for index, key in enumerate(keys) if key in group]
        if found:
            return found
    return []


def names_gold(name: str) -> bool:
    """A tool's own columns start with "_": Appen's _golden only flags its test questions."""
    return header_key(name) in GOLD_NAMES and not name.startswith("_")


def known_names(row: Sequence[str]) -> int:
    return len(_NAMES.intersection(map(header_key, row)))


def all_numbers(row: Sequence[str]) -> bool:
    """Whether a row has numbers, and beside them only gaps."""
    cells = (unicodedata.normalize("NFKC", cell).strip().replace("−", "-") for cell in row)
    has_number = False
    for cell in cells:
        if NUMBER.fullmatch(cell):
            has_number = True
        elif not is_gap(cell) and cell not in SPREADSHEET_ERRORS:
            return False
    return has_number


def cannot_be_data(header: Sequence[str]) -> bool:
    """Whether a later row just like the header is a repeat of it, and not answers that recur."""
    names = [name for name in header if name.strip()]
    return known_names(names) > 1 or (len(set(names)) == len(names) and not all_numbers(names))


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which of a file's first non-empty rows is the header. Titles and comments lie above it."""
    n_filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    full = _first_full_row(rows, n_filled)
    below = rows[full + 1] if full + 1 < len(rows) else []
    if not known_names(rows[full]) and _SURE_NAMES.intersection(map(header_key, below)):
        return full + 1  # under a row of group names
    # A header can be shorter than its rows, which is reported when they are read.
    best = full
    for position in reversed(range(full)):
        if n_filled[position] > 1 and known_names(rows[position]) > known_names(rows[best]):
            best = position
    return best


def _first_full_row(rows: Sequence[Sequence[str]], n_filled: Sequence[int]) -> int:
    widths = sorted(count for count in n_filled if count > 1) or [1]
    usual_width = widths[len(widths) // 2]
    last = len(rows) - 1
    for position, row in enumerate(rows):
        width = n_filled[position]
        # pandas leaves its index unnamed. Two cells and a gap are more often `Saved by,admin,`.
        has_index = width > 1 and not row[0].strip()
        has_moved_index = 2 < width < len(row) and not known_names(rows[min(position + 1, last)])
        if has_index or has_moved_index:
            width += 1
        is_comment = row[0].startswith(("# ", "//", "```")) and known_names(row) < 2
        if all_numbers(row) or (width >= usual_width and not is_comment):
            return position
    return 0

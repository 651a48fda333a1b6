"""Every answer in some tables, with its item, worker and question, before any is judged."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ldlcc_ref.formats.classes import TICKS, spelling
from ldlcc_ref.formats.layouts import CONTENTS, USUAL, WORDS, Layout, Skip, Word
from ldlcc_ref.formats.limits import MAX_COUNTED
from ldlcc_ref.formats.paths import Found, Paths, beside, compact
from ldlcc_ref.formats.table import Column, Table, concatenate, opened
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import show
from ldlcc_ref.names import coded
from ldlcc_ref.paper.checks import Ints, Mask

_UPLOAD_PREFIX = re.compile(r"/data/upload/([0-9]+/)?[0-9a-f]{8}-")  # Label Studio adds it
_ANY_CONTENT = "{" + ",".join(CONTENTS) + "}"
_AROUND_A_NAME = re.compile(r"^(Answer\.|OUTPUT:)|\.(label|on)$")


@dataclass(frozen=True)
class Source:
    """The labels at one path of one table."""

    paths: Paths
    layout: Layout  # with that one path as its label
    labels: Found
    file: str  # what `:file` stands for
    first_row: int  # the rows of all tables are numbered through

    def at(self, path: str, split: str = "", whole: bool = False) -> Column:
        """For each label, its value at a path or a word. A column taken `whole` is not entered."""
        table = self.paths.table
        if path in WORDS:
            return self._word(path)
        is_title = path in table.titles
        if is_title:
            index = table.require(path)
            if whole or not (split or table.is_nested(index)):
                return table.column(index).take(self.labels.rows)
        elif "|" in path:
            first, others = path.split("|", 1)
            values = self.at(first)
            return values if values.where(bool).all() else filled_in(values, self.at(others))
        found = self.paths.find(path, split, keep=None if is_title else bool)
        chosen = beside(found, self.labels)
        unpaired = self.labels.rows[(chosen < 0) & self.labels.values.where(bool)]
        if is_title and len(unpaired):
            raise ValueError(
                f"{table.place(unpaired[0])}: the lists {show(path)} and "
                f"{show(self.layout.label[0])} differ in length, and may be out of step; mend them"
            )
        return concatenate([found.values, Column.of([""])]).take(chosen)

    def _word(self, word: str) -> Column:
        table, rows = self.paths.table, self.labels.rows
        if word in (Word.KEY, Word.HEADER):
            star = 0 if word == Word.KEY else -1
            return _star_words(self.layout.label[0], star, self.labels)
        if word == Word.ROW:
            return Column(rows, list(map(str, table.row_numbers().tolist())))
        if word == Word.UPLOAD:
            for path in (f"data.{_ANY_CONTENT}", _ANY_CONTENT, "data"):
                content = self.paths.by_row(path)
                if any(content.names):
                    break
            return content.renamed(partial(_UPLOAD_PREFIX.sub, "")).take(rows)
        if word == Word.FILE:
            return constant(self.file, len(rows))
        if word == Word.NOBODY or table.path is None:
            return constant("", len(rows))
        folder, outer = table.path.parent.name, table.path.parent.parent.name
        if re.fullmatch("iteration-(?!1$)[0-9]+", outer):  # SageMaker numbers each afresh
            folder = f"{outer}/{folder}"
        return constant(folder, len(rows))


@dataclass(frozen=True)
class Responses:
    """V answers. An empty one is among them too, and so is one that is no vote."""

    name: str  # for messages
    sources: Sequence[Source]
    index: Ints  # (V,) each one's position among the labels of all the sources
    item: Column
    worker: Column
    label: Column
    question: Column
    skipped: Column  # why it is no vote, or nothing

    def __len__(self) -> int:
        return len(self.index)

    @property
    def layout(self) -> Layout:
        return self.sources[0].layout

    @property
    def table(self) -> Table:
        return self.sources[0].paths.table

    def take(self, chosen: Ints | Mask) -> "Responses":
        if chosen.dtype == bool and chosen.all():
            return self
        columns = (self.item, self.worker, self.label, self.question, self.skipped)
        taken = (column.take(chosen) for column in columns)
        return Responses(self.name, self.sources, self.index[chosen], *taken)

    def votes(self) -> "Responses":
        """Those that are neither empty nor skipped."""
        if all(self.label.names) and not any(self.skipped.names):
            return self
        return self.take(self.label.where(bool) & ~self.skipped.where(bool))

    def at(self, path: str, whole: bool = True) -> Column:
        """One more column, as `Source.at` gives it."""
        columns = [source.at(path, whole=whole) for source in self.sources]
        return concatenate(columns).take(self.index)

    def rows(self) -> Ints:
        """The row (V,) of each, numbered through all the tables."""
        rows = [source.labels.rows + source.first_row for source in self.sources]
        return np.concatenate(rows)[self.index]

    def place(self, response: int = 0) -> str:
        """The file and the line of one response."""
        row = self.rows()[response]
        source = [source for source in self.sources if source.first_row <= row][-1]
        return source.paths.table.place(row - source.first_row)

    def pairs(self) -> Ints:
        """A number (V,) that is the same for the answers of one worker on one item."""
        return groups(self.item.codes, self.worker.codes)

    def submissions(self) -> Ints:
        """A number (V,) that is the same for what a worker handed in at once on an item."""
        times = [self.at(path).codes for path in self.layout.times[:1]]
        return groups(self.pairs(), self.rows(), *times)


def read_responses(tables: dict[Paths, Layout], flags: Flags, name: str) -> Responses:
    """The answers in each table, by its layout."""
    sources = list(_sources(tables, flags))
    columns = [_columns(source, flags) for source in sources]
    item, worker, label, question, skipped = map(concatenate, zip(*columns, strict=True))
    item, worker = _one_form(item), _one_form(worker)
    index = np.arange(len(label), dtype=np.int32)
    responses = Responses(name, sources, index, item, worker, label, question, skipped)
    return _counted(responses) if responses.layout.counts else responses


def _sources(tables: dict[Paths, Layout], flags: Flags) -> Iterator[Source]:
    stems = {paths.table.path.stem for paths in tables if paths.table.path}
    have_one_name = len(stems) == 1 < len(tables)
    first_row = 0
    for paths, layout in tables.items():
        file = paths.table.name
        if paths.table.path:
            file = paths.table.path.parent.name if have_one_name else paths.table.path.stem
        has_gaps = layout.is_grid or (layout.counts and flags.questions is None)
        keep = cache(partial(_is_filled, layout)) if has_gaps else None
        taken = _taken_columns(paths, layout, flags) if "*" in "".join(layout.label) else set()
        for position, path in enumerate(layout.label):
            own = layout
            if len(layout.label) > 1:
                worker = (layout.worker[position],) if layout.has_slots else layout.worker
                own = replace(layout, worker=worker, label=(path,))
            yield Source(paths, own, paths.find(path, layout.split, keep, taken), file, first_row)
        first_row += len(paths.table)


def _taken_columns(paths: Paths, layout: Layout, flags: Flags) -> set[int]:
    """The columns that a label's star leaves to other roles, and ids that were set aside."""
    taken: set[int] = set()
    for path in layout.other_paths:
        taken.update(index for index, _, rest in paths.columns(path) if not rest)
    for role in ("item", "worker"):
        if getattr(flags, role) in (Word.ROW, Word.NOBODY):
            taken.update(paths.table.find_all(*USUAL[role]))
    return taken


def _is_filled(layout: Layout, text: str) -> bool:
    """Whether a cell of a grid holds an answer. The others are no rows that were skipped."""
    key = spelling(text)
    return key not in ("", layout.blank) and not (layout.counts and TICKS.get(key) == 0)


def _columns(source: Source, flags: Flags) -> tuple[Column, ...]:
    """Each label's item, worker, text, question, and reason to be no vote."""
    layout, label = source.layout, source.labels.values
    if layout.blank:
        label = label.renamed(lambda text: "" if spelling(text) == layout.blank else text)
    if layout.format == "labelstudio":
        label = label.renamed(_taxonomy_path)
    split = layout.split if flags.questions is None else ""  # check-boxes have one worker
    is_one_id = layout.is_tool or not source.labels.are_in_lists()  # even if it is a list
    item = _joined_ids(source, [source.at(path, whole=is_one_id) for path in layout.item])
    worker = _joined_ids(source, [source.at(path, split) for path in layout.worker])
    question = skipped = constant("", len(label))
    if layout.question:
        question = source.at(layout.question)
    if layout.question in WORDS:
        question = question.renamed(plain_name)
    for skip in layout.skips:
        reason = source.at(skip.path, split).renamed(partial(_reason, skip))
        if any(reason.names):
            skipped = filled_in(skipped, reason)
    return item, worker, label, question, skipped


def _joined_ids(source: Source, parts: Sequence[Column]) -> Column:
    """One id from its parts, unless slashes in them would make two ids one."""
    ids = joined(parts)
    if len(parts) > 1:
        is_merged = varies(groups(*(part.codes for part in parts)), ids.codes)
        if is_merged.any():
            first = int(is_merged.argmax())
            raise ValueError(
                f"{source.paths.table.place(source.labels.rows[first])}: different cells join to "
                f"the one id {show(ids[first])}; replace the slashes in them"
            )
    return ids


def _star_words(path: str, star: int, labels: Found) -> Column:
    """For each label, the word of `path` that holds a star, filled in: `Q1` for `Answer.Q*`."""
    words = [word for word in re.split("[.:]", path) if "*" in word]
    word = words[star] if words and words[star].count("*") == 1 else "*"
    codes, places = coded(labels.places)
    filled = []
    for place in places:
        matches = [part for part in place if isinstance(part, str)]
        filled.append(word.replace("*", matches[star]) if matches else path)
    return Column.of(filled).take(codes)


def plain_name(title: str) -> str:
    """The name of a question or a check-box, without what a tool puts around it."""
    return _AROUND_A_NAME.sub("", title)


def _taxonomy_path(text: str) -> str:
    steps = opened(text)
    is_path = isinstance(steps, list) and all(isinstance(step, str) for step in steps)
    return "/".join(steps) if is_path else text


def _reason(skip: Skip, text: str) -> str:
    key = spelling(text)
    if not re.fullmatch(skip.pattern, key):
        return ""
    return skip.reason or f"status {key[:30]}"


def _one_form(ids: Column) -> Column:
    """The ids, with one name for `7` beside `7.0`, and for an accent in both Unicode forms."""
    text = "\n".join([*ids.names, ""])
    if ".0\n" not in text and unicodedata.is_normalized("NFC", text):
        return ids
    known = set(ids.names)
    suffix = "" if re.search(r"[0-9]\.[1-9]\n", text) else ".0"  # beside 7.1, it is a section
    plain = {name: unicodedata.normalize("NFC", name.removesuffix(suffix)) for name in known}
    return ids.renamed(lambda name: plain[name] if plain[name] in known else name)


def _counted(responses: Responses) -> Responses:
    """Each class as many times as its cell says. A count of 0 becomes an empty answer."""
    cells, title = responses.label, responses.at(Word.HEADER)
    counts = np.array(list(map(_count, cells.names)), float)[cells.codes]
    counts[responses.skipped.where(bool)] = 0
    is_wrong = np.isnan(counts) | (responses.worker.where(bool) & (counts > 1))
    remedy = "name only the classes, as in --label A,B, or give shares as --probabilities"
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise ValueError(
            f"{responses.place(first)}: {show(cells[first])} under {show(title[first])} is no "
            f"count, or no tick of one worker; pass --worker :none, or {remedy}"
        )
    if counts.sum() > MAX_COUNTED:
        raise ValueError(f"{responses.name} counts past the limit of {MAX_COUNTED:,}; {remedy}")
    label = filled_only(title.renamed(plain_name), counts > 0)
    repeats = np.maximum(counts, 1).astype(int)
    return replace(responses, label=label).take(responses.index.repeat(repeats))


def _count(text: str) -> float:
    key = spelling(text)
    return float(key) if key.isdecimal() else TICKS.get(key or "0", np.nan)


def constant(text: str, length: int) -> Column:
    return Column(np.zeros(length, np.int32), [text])


def joined(columns: Sequence[Column]) -> Column:
    """The texts of several columns as one, like `left/right`."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*(column.cells() for column in columns), strict=True)
    return Column.of("/".join(texts) if any(texts) else "" for texts in rows)


def filled_in(column: Column, other: Column) -> Column:
    """`column`, with the other's text wherever its own is empty."""
    rows = np.arange(len(column)) + len(column) * ~column.where(bool)
    return compact(concatenate([column, other]).take(rows))


def filled_only(column: Column, wanted: Mask) -> Column:
    """`column`, with every row that is not wanted made empty."""
    names = column.names if "" in column.names else [*column.names, ""]
    return Column(np.where(wanted, column.codes, np.int32(names.index(""))), names)


def uses_of(column: Column) -> dict[str, int]:
    """How many rows hold each name that is in use."""
    counts = np.bincount(column.codes, minlength=len(column.names)).tolist()
    return {name: count for name, count in zip(column.names, counts, strict=True) if count}


def sets_by(keys: Column, values: Column) -> dict[str, set[str]]:
    """The values that stand beside each key."""
    found = defaultdict(set)
    for key, value in set(zip(keys.cells(), values.cells(), strict=True)):
        found[key].add(value)
    return found


def groups(group: Ints, *more_codes: Ints) -> Ints:
    """A number from 0 for each different combination of the codes (V,)."""
    for codes in more_codes:
        keys = group * np.int64(codes.max(initial=0) + 1) + codes
        group = np.unique(keys, return_inverse=True)[1]
    return group


def varies(values: Ints, group: Ints) -> Mask:
    """Whether each entry's group (V,) holds different values (V,)."""
    one_value = np.empty(group.max(initial=0) + 1, values.dtype)
    one_value[group] = values
    return np.isin(group, group[one_value[group] != values])

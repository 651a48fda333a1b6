"""Every answer in some tables, with its item, worker and question, before any is judged."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ldlcc_ref.formats.classes import TICKS, spelling
from ldlcc_ref.formats.layouts import (
    CONTENTS,
    FILE,
    FOLDER,
    HEADER,
    ITERATION,
    KEY,
    NOBODY,
    ROW,
    UPLOAD,
    USUAL,
    WORDS,
    Layout,
    Skip,
)
from ldlcc_ref.formats.limits import MAX_COUNTED
from ldlcc_ref.formats.paths import Found, Paths, compact
from ldlcc_ref.formats.table import Column, Table, concatenate, opened
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import show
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
        """For each label, the value that goes with it at a path or a word."""
        if "|" in path and path not in self.paths.table.titles:
            first, _, others = path.partition("|")
            values = self.at(first, split)
            return values if values.where(bool).all() else filled_in(values, self.at(others, split))
        if path in WORDS:
            return self._word(path)
        return self.paths.beside(path, self.labels, split, whole)

    def _word(self, word: str) -> Column:
        table = self.paths.table
        if word in (KEY, HEADER):
            return self.labels.headers(0 if word == KEY else -1, self.layout.label[0])
        if word == ROW:
            return Column(self.labels.rows, list(map(str, table.row_numbers().tolist())))
        if word == UPLOAD:
            content = self.at(f"data.{_ANY_CONTENT}|{_ANY_CONTENT}|data")
            return content.renamed(partial(_UPLOAD_PREFIX.sub, ""))
        folders = table.path.parent.parts if table.path else ("",)
        last_two = "/".join(folders[-2:])
        is_later = re.match("iteration-(?!1/)", last_two)  # SageMaker numbers each afresh
        texts = {FILE: self.file, FOLDER: folders[-1], ITERATION: last_two if is_later else ""}
        return constant(texts.get(word, ""), len(self.labels.rows))

    def joined(self, paths: Sequence[str], split: str = "", whole: bool = True) -> Column:
        """The values at several paths as one, like `left/right`."""
        columns = [self.at(path, split, whole) for path in paths]
        if len(columns) < 2:
            return columns[0] if columns else constant("", len(self.labels.rows))
        codes = groups(*(column.codes for column in columns))
        _, firsts = np.unique(codes, return_index=True)
        parts = zip(*(column.take(firsts).cells() for column in columns), strict=True)
        return Column.of("/".join(texts) if any(texts) else "" for texts in parts).take(codes)


@dataclass(frozen=True)
class Responses:
    """V answers. An empty one is among them too, and so is one that is no vote."""

    name: str  # for messages
    sources: Sequence[Source]
    origin: Ints  # (V,) each one's position among the labels of all the sources
    item: Column
    worker: Column
    label: Column
    question: Column
    void: Column  # why it is no vote, or nothing

    def __len__(self) -> int:
        return len(self.origin)

    @property
    def layout(self) -> Layout:
        return self.sources[0].layout

    @property
    def table(self) -> Table:
        return self.sources[0].paths.table

    def take(self, chosen: Ints | Mask) -> "Responses":
        columns = (self.item, self.worker, self.label, self.question, self.void)
        taken = (column.take(chosen) for column in columns)
        return Responses(self.name, self.sources, self.origin[chosen], *taken)

    def only(self, wanted: Mask) -> "Responses":
        return self if wanted.all() else self.take(wanted)

    def votes(self) -> "Responses":
        """Those that are neither empty nor void."""
        if all(self.label.names) and not any(self.void.names):
            return self
        return self.only(self.label.where(bool) & ~self.void.where(bool))

    def read(self, column_of: Callable[[Source], Column]) -> Column:
        """One more column, which each source gives for its own labels."""
        return concatenate(list(map(column_of, self.sources))).take(self.origin)

    def at(self, path: str) -> Column:
        return self.read(lambda source: source.at(path))

    def place(self, response: int) -> str:
        """The file and the line of one response."""
        position = self.origin[response]
        for source in self.sources:
            if position < len(source.labels.rows):
                break
            position -= len(source.labels.rows)
        return source.paths.table.place(source.labels.rows[position])

    def rows(self) -> Ints:
        """The row (V,) of each, numbered through all the tables."""
        rows = [source.labels.rows + source.first_row for source in self.sources]
        return np.concatenate(rows)[self.origin]

    def pairs(self) -> Ints:
        """A number (V,) that is the same for the answers of one worker on one item."""
        return groups(self.item.codes, self.worker.codes)

    def forms(self) -> Ints:
        """A number (V,) that is the same for what a worker handed in at once on an item."""
        times = [self.at(path).codes for path in self.layout.times[:1]]
        return groups(self.pairs(), self.rows(), *times)


def constant(text: str, length: int) -> Column:
    return Column(np.zeros(length, np.int32), [text])


def tally(column: Column) -> dict[str, int]:
    """How many rows hold each name that is in use."""
    counts = np.bincount(column.codes, minlength=len(column.names)).tolist()
    return {name: count for name, count in zip(column.names, counts, strict=True) if count}


def groups(*codes: Ints) -> Ints:
    """A number from 0 for each different combination of the codes (V,)."""
    group = codes[0]
    for more in codes[1:]:
        keys = group * np.int64(more.max(initial=0) + 1) + more
        group = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    return group


def varies(values: Ints, group: Ints) -> Mask:
    """Whether each entry's group (V,) holds different values (V,)."""
    one_value = np.empty(group.max(initial=0) + 1, values.dtype)
    one_value[group] = values
    is_mixed = np.zeros(len(one_value), bool)
    is_mixed[group[one_value[group] != values]] = True
    return is_mixed[group]


def read_responses(
    tables: Sequence[Paths], layouts: Sequence[Layout], flags: Flags, name: str
) -> Responses:
    """The answers in each table, by its layout."""
    sources = list(_sources(tables, layouts, flags))
    columns = [_columns(source, flags) for source in sources]
    origin = np.arange(sum(len(source.labels.rows) for source in sources), dtype=np.int32)
    item, worker, *others = map(concatenate, zip(*columns, strict=True))
    responses = Responses(name, sources, origin, _one_form(item), _one_form(worker), *others)
    return _counted(responses) if layouts[0].counts else responses


def _one_form(ids: Column) -> Column:
    """The ids, with one name for `7` beside `7.0`, and for an accent in both Unicode forms."""
    text = "\n".join([*ids.names, ""])
    if ".0\n" not in text and unicodedata.is_normalized("NFC", text):
        return ids
    known = set(ids.names)
    suffix = "" if re.search(r"[0-9]\.[1-9]\n", text) else ".0"  # beside 7.1, it is a section
    plain = {name: unicodedata.normalize("NFC", name.removesuffix(suffix)) for name in known}
    return ids.renamed(lambda name: plain[name] if plain[name] in known else name)


def used_columns(paths: Paths, layout: Layout, flags: Flags) -> set[int]:
    """The columns that play a part other than the label's."""
    skips = [rule.partition("=")[0] for rule in flags.skip]
    named = (*layout.item, *layout.worker, layout.question, *skips)
    choices = {choice for path in named for choice in (path, *path.split("|"))} - {"", *WORDS}
    return {index for path in choices for index, _, _ in paths.columns(path)}


def _sources(tables: Sequence[Paths], layouts: Sequence[Layout], flags: Flags) -> Iterator[Source]:
    stems = {paths.table.path.stem for paths in tables if paths.table.path}
    first_row = 0
    for paths, layout in zip(tables, layouts, strict=True):
        file = paths.table.name
        if path := paths.table.path:
            file = path.parent.name if len(stems) == 1 < len(tables) else path.stem
        has_gaps = layout.is_grid or (layout.counts and flags.questions is None)
        is_filled = partial(_is_filled, layout) if has_gaps else None
        for own in _one_label_each(layout):
            labels = paths.find(own.label[0], flags.split, is_filled, _besides(paths, own, flags))
            yield Source(paths, own, labels, file, first_row)
        first_row += len(paths.table)


def _one_label_each(layout: Layout) -> Iterator[Layout]:
    """A layout for each path of labels. As many paths of workers go with them in order."""
    if len(layout.label) == 1:
        yield layout
        return
    are_paired = len(layout.worker) == len(layout.label)
    for position, label in enumerate(layout.label):
        worker = (layout.worker[position],) if are_paired else layout.worker
        yield replace(layout, worker=worker, label=(label,))


def _besides(paths: Paths, layout: Layout, flags: Flags) -> set[int]:
    """The columns that the label's star leaves to other roles. JSON can hold several roles."""
    if "*" not in layout.label[0]:
        return set()
    taken = used_columns(paths, layout, flags)
    for role, word in (("item", ROW), ("worker", NOBODY)):
        if getattr(flags, role) == word:  # the ids that were set aside are no labels
            taken.update(paths.table.find_all(*USUAL[role]))
    if "." in layout.label[0]:
        return {index for index in taken if not paths.table.is_nested(index)}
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
    question = constant("", len(label))
    if layout.question:
        question = source.at(layout.question)
    if layout.question in (KEY, HEADER):
        question = question.renamed(plain_name)

    void = constant("", len(label))
    for skip in (*layout.skips, *map(_skip_rule, flags.skip)):
        reason = source.at(skip.path).renamed(partial(_reason, skip))
        if any(reason.names):
            void = filled_in(void, reason)
    split = flags.split if flags.questions is None else ""  # check-boxes have one worker
    worker = source.joined(layout.worker, split, whole=False)
    return source.joined(layout.item), worker, label, question, void


def filled_in(column: Column, other: Column) -> Column:
    """`column`, with the other's text wherever its own is empty."""
    rows = np.arange(len(column)) + len(column) * ~column.where(bool)
    return compact(concatenate([column, other]).take(rows))


def filled_only(column: Column, wanted: Mask) -> Column:
    """`column`, with every row that is not wanted made empty."""
    names = column.names if "" in column.names else [*column.names, ""]
    return Column(np.where(wanted, column.codes, np.int32(names.index(""))), names)


def plain_name(title: str) -> str:
    """The name of a question or a check-box, without what a tool puts around it."""
    return _AROUND_A_NAME.sub("", title)


def _taxonomy_path(text: str) -> str:
    steps = opened(text)
    is_path = isinstance(steps, list) and all(isinstance(step, str) for step in steps)
    return "/".join(steps) if is_path else text


def _skip_rule(rule: str) -> Skip:
    path, _, value = rule.partition("=")
    return Skip(path, re.escape(spelling(value)), rule)


def _reason(skip: Skip, text: str) -> str:
    key = spelling(text)
    if not re.fullmatch(skip.pattern, key):
        return ""
    return skip.reason or f"status {key[:30]}"


def _counted(responses: Responses) -> Responses:
    """Each class as many times as its cell says. A count of 0 becomes an empty answer."""
    cells, title = responses.label, responses.at(HEADER)
    numbers = np.array(list(map(_count, cells.names)), float)[cells.codes]
    is_void = responses.void.where(bool)
    numbers[is_void & np.isnan(numbers)] = 0
    is_wrong = np.isnan(numbers) | (responses.worker.where(bool) & ~is_void & (numbers > 1))
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise ValueError(
            f"{responses.place(first)}: {show(cells[first])} under {show(title[first])} is no "
            "count, or no tick of one worker; name only the columns of classes, as in --label A,B, "
            "or pass --worker :none, or give shares as --probabilities"
        )
    if numbers.sum() > MAX_COUNTED:
        raise ValueError(
            f"{responses.name} counts more than the limit of {MAX_COUNTED:,} votes; name only the "
            "columns of classes, as in --label A,B, or give their shares as --probabilities"
        )
    label = filled_only(title.renamed(plain_name), numbers > 0)
    times = np.maximum(numbers, 1).astype(np.int64)
    return replace(responses, label=label).take(responses.origin.repeat(times))


def _count(text: str) -> float:
    key = spelling(text)
    return float(key) if key.isdecimal() else TICKS.get(key or "0", np.nan)

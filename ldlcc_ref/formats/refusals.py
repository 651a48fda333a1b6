"""What cells may refuse. None of these checks changes a reading, and each names a way on.

A remedy between backticks works as it is typed.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np

from ldlcc_ref.formats.classes import Classes, is_gap, spelling
from ldlcc_ref.formats.layouts import FILE, HEADER, NOBODY, ROLES, ROW, USUAL, WORDS, Layout
from ldlcc_ref.formats.paths import Paths, compact, in_full, map_entries, no_such_path, paths_in
from ldlcc_ref.formats.responses import Responses, groups, varies
from ldlcc_ref.formats.table import Column, opened, title_key
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import flag, listing, printable, show
from ldlcc_ref.names import NUMBER, natural_order

_MOST_LISTED = 60  # columns
_FEW = 10  # different values, in a column that could hold classes
_TRUTH_VALUES = ("true", "false")  # each program has its own case for these
_SPOILED = re.compile(r"\n([0-9][.,][0-9]+[eE]\+[0-9][0-9]|#N/A|#NAME\?|#[A-Z/0]+!)\n")
_NOT_A_WORKER = re.compile("(gold|groundtruth|truth|true|majority|consensus)(label)?|label")
# The last key of a path, and the values there that may mean "no vote".
_REJECTIONS = {
    ".*stat(us|e)": "reject(ed)?|declined|denied|invalid|spam|cancell?ed|discarded|deleted|skipped"
    "|ignored|draft|expired|returned|timed.?out",
    "(is|was)?(approved|accepted)": r"false|0(\.0)?|no",
    "(is|was)?(rejected|cancell?ed|skipped|tainted)": r"true|1(\.0)?|yes",
    "|".join(USUAL["worker"]): "curation_user|ground.?truth",
}


def remedy(*flags: str) -> str:
    """Flags that go together, set off from the sentence around them."""
    return f"`{' '.join(filter(None, flags))}`"


def in_order(names: Collection[str]) -> list[str]:
    names = list(names)
    return [names[position] for position in natural_order(names)]


def check_layout(paths: Paths, layout: Layout, flags: Flags) -> None:
    """Every role has a path, and every path that the user gave leads somewhere."""
    table = paths.table
    if layout.refusal:
        raise ValueError(f"{table.name} is {layout.refusal}")
    for role in ROLES:
        for path in getattr(layout, role) if getattr(flags, role) else ():
            if not _leads_somewhere(paths, path):
                has_questions = role == "label" and layout.question
                hint = "--questions picks a question, and " if has_questions else ""
                raise no_such_path(table, path, f"{hint}--{role}")
    if not (layout.item and layout.worker and layout.label):
        raise _unknown_titles(paths, layout)


def check_skips(tables: Sequence[Paths], flags: Flags) -> None:
    """Some table has each column that --skip names."""
    for rule in flags.skip:
        path = rule.partition("=")[0]
        if not any(_leads_somewhere(paths, path) for paths in tables):
            raise no_such_path(tables[0].table, path, "--skip")


def _leads_somewhere(paths: Paths, path: str) -> bool:
    return any(each in WORDS or paths.columns(each) for each in (path, *path.split("|")))


def _unknown_titles(paths: Paths, layout: Layout) -> ValueError:
    """The first thing that most users see: their columns, and the command to complete."""
    table = paths.table
    unknown = [f"the {role}" for role in ROLES if not getattr(layout, role)]
    roles = " and ".join(filter(None, [", ".join(unknown[:-1]), unknown[-1]]))
    lines = [f"{table.name}: the titles do not say which column is {roles}.", ""]
    lines += [*_column_lines(paths), ""]

    to_fill = " ".join(f"--{role} COLUMN" for role in ROLES if not getattr(layout, role))
    item = "" if layout.item else "--item COLUMN "
    ways = {"Name the columns:": to_fill}
    if not layout.item and layout.worker:
        ways["Or, if it takes two to tell items apart:"] = to_fill.replace("COLUMN", "A,B", 1)
    if layout.counts:
        ways["Or, if each row is an item without an id:"] = f"--item {ROW}"
    elif map_entries(table):
        ways["Or, for {item: {annotator: label}}:"] = "--format peerannot"
        ways["Or, for {annotator: {item: label}}:"] = "--format peerannot-by-worker"
    elif not layout.marks and not (layout.worker and layout.label):
        ways["Or, with a column for each annotator:"] = f"{item}--worker A,B,C"
        ways["Or, if all other columns are annotators:"] = f"{item}--format wide"
        ways["Or, with a count for each class:"] = f"{item}--format counts --label A,B"
        if layout.label and not layout.worker:
            ways["Or, if the annotators are unknown:"] = f"{item}--worker {NOBODY}"
        if len(unknown) == len(ROLES):
            ways["Or, without a header, by position:"] = "--item 2 --worker 1 --label 3"
            ways["Or, for a bare table of labels:"] = "--format matrix"
    width = max(map(len, ways))
    return ValueError("\n".join(lines + [f"{way:{width}}  {words}" for way, words in ways.items()]))


def _column_lines(paths: Paths) -> list[str]:
    """A table of each path, how many different values it has, and one of them."""
    table = paths.table
    listed = paths_in(table)
    rows = [("column", "different values", "for example")]
    for path in listed[:_MOST_LISTED]:
        if path in table.titles:
            values = table.column(table.titles.index(path))
        else:
            values = paths.find(path).values
        filled = [name for name in values.names if name]
        example = show(filled[0]) if filled else ""
        rows.append((printable(path[:100]) or "(no title)", f"{len(filled):,}", example))
    width = max(len(path) for path, _, _ in rows)
    lines = [f"  {path:{width}}  {count:>16}  {example}".rstrip() for path, count, example in rows]
    if len(listed) > _MOST_LISTED:
        lines.append(f"  and {len(listed) - _MOST_LISTED:,} more")
    return lines


def check_ids(votes: Responses) -> None:
    """Each vote has one item and one worker, whose ids no spreadsheet has spoiled."""
    for role, column in (("item", votes.item), ("worker", votes.worker)):
        path = getattr(votes.layout, role)[0]
        if "" in column.names and path != NOBODY and not column.where(bool).all():
            first = int(column.where(bool).argmin())
            unnamed = ", or leave out all names with `--worker :none`" if role == "worker" else ""
            raise ValueError(
                f"{votes.place(first)}: a vote has no {role}; fill it in, or skip such rows with "
                f"{remedy(flag('skip', path + '='))}{unnamed}"
            )
        if spoiled := _SPOILED.search("\n".join(["", *column.names, ""])):
            raise ValueError(
                f"{votes.name}: the {role} {show(spoiled[1])} was rounded or lost by a "
                "spreadsheet, which may have merged ids; export the column again, as text"
            )
    for worker in compact(votes.worker).names:
        if isinstance(opened(worker), list | dict):
            raise ValueError(
                f"{votes.name}: {show(worker)} is not one worker; in --worker and --label, name "
                f"paths that go together, of {in_full(paths_in(votes.table))}"
            )


def check_rejections(votes: Responses, flags: Flags) -> list[str]:
    """No column seems to reject some votes. Under `--format long`, that is a note instead."""
    layout = votes.layout
    if layout.marks or layout.is_grid:
        return []
    tables = {tuple(each.paths.table.titles): each.paths.table for each in votes.sources}
    paths: list[str] = []
    for titles, table in tables.items():
        paths += titles if layout.label[0] in titles else paths_in(table)
    decided = [*layout.label, *(rule.partition("=")[0] for rule in flags.skip)]
    notes = []
    for path in dict.fromkeys(paths):
        words = _rejecting_words(path)
        if not words or path in decided:
            continue
        texts = [text for text in votes.at(path).names if re.fullmatch(words, text, re.IGNORECASE)]
        if not texts or not votes.at(path).where(texts.__contains__).any():
            continue
        rules = [f"{path}={text}" for text in sorted(texts)]
        skip = remedy(*(flag("skip", rule) for rule in rules))
        if flags.format != "long":
            raise ValueError(
                f"{votes.name}: rows with {listing(rules)} may be no votes; leave them out with "
                f"{skip}, or count them with `--format long`"
            )
        notes.append(f"rows with {listing(rules)} count as votes; {skip} leaves them out")
    return notes


@lru_cache(maxsize=1_000)
def _rejecting_words(path: str) -> str:
    key = title_key(path.rpartition(".")[2])
    return "|".join(words for title, words in _REJECTIONS.items() if re.fullmatch(title, key))


def check_contents(votes: Responses, flags: Flags) -> None:
    """An id stands for one text or image, and a tool has not given one of those two ids."""
    layout = votes.layout
    is_in_slots = any("*" in path or path == HEADER for path in layout.item)
    if not layout.content or is_in_slots or flags.confirms:
        return
    content = votes.read(lambda source: source.joined(layout.content))
    is_filled = content.where(bool)
    votes, content = votes.only(is_filled), content.take(is_filled)

    is_mixed = varies(content.codes, votes.item.codes)
    if is_mixed.any() and varies(content.renamed(spelling).codes, votes.item.codes).any():
        first = int(is_mixed.argmax())
        apart = remedy(flag("item", [*layout.item, *layout.content]))
        as_one = remedy(flag("format", layout.format), flag("item", layout.item))
        raise ValueError(
            f"{votes.place(first)}: the item {show(votes.item[first])} has more than one text or "
            f"image; tell them apart with {apart}, or count them as one with {as_one}"
        )
    is_posted_again = varies(votes.item.codes, content.codes)
    if layout.marks and not flags.item and is_posted_again.any():
        first = int(is_posted_again.argmax())
        raise ValueError(
            f"{votes.place(first)}: {show(content[first])} comes under more than one id; make them "
            f"one item with {remedy(flag('item', layout.content))}, or keep them apart with "
            f"{remedy(flag('item', layout.item))}"
        )


def check_grid(votes: Responses, flags: Flags, classes: Classes) -> None:
    """Each column that was taken for a worker's, or an item's, holds labels."""
    layout = votes.layout
    takes_all = layout.is_grid and layout.label == ("*",) and not flags.label
    if not takes_all or flags.format in ("cleanlab", "matrix"):
        return
    header = compact(votes.at(HEADER))
    if layout.format == "cleanlab" and _could_be_counts(votes, len(header.names)):
        raise ValueError(
            f"{votes.name} holds whole numbers without a gap; pass `--format cleanlab` if each "
            f"column is an annotator, or {remedy('--format counts', flag('item', layout.item))} if "
            "each is a class"
        )
    strays = [title for title in header.names if _NOT_A_WORKER.fullmatch(title_key(title))]
    if not classes.names:
        strays += _sharing_no_labels(header, votes.label.renamed(spelling), classes)
    if strays:
        others = [title for title in header.names if title not in strays] or header.names
        shape = "transposed" if HEADER in layout.item else "wide"
        raise ValueError(
            f"{votes.name}: {listing(strays)} may hold no votes; name the columns that do, as in "
            f"{remedy(flag('format', shape), flag('label', others))}, and any ids with --item or "
            "--worker"
        )


def _could_be_counts(votes: Responses, n_columns: int) -> bool:
    """Whether all cells are whole numbers. An array's rows, ten or more, must also sum alike."""
    table = votes.table
    are_whole = all(spelling(text).isdecimal() for text in compact(votes.label).names)
    if not are_whole or len(votes) < len(table) * n_columns:
        return False
    if table.matrix is None:
        return not table.is_array
    return len(table) >= 10 and len(np.unique(table.matrix.sum(axis=1))) == 1


def _sharing_no_labels(header: Column, label: Column, classes: Classes) -> list[str]:
    """The columns whose labels no other has: all of them, or most of many."""
    is_answer = label.where(lambda text: text and text not in map(spelling, classes.missing))
    cells = np.unique((header.codes * np.int64(len(label.names)) + label.codes)[is_answer])
    column, code = np.divmod(cells, len(label.names))
    n_labels = np.bincount(column)
    n_own = np.bincount(column, np.bincount(code)[code] == 1)
    is_stray = (n_own == n_labels) | ((n_own > n_labels / 2) & (n_own > _FEW / 2))
    if np.count_nonzero(n_labels) < 2:
        return []
    return [header.names[index] for index in np.flatnonzero(is_stray & (n_labels > 0))]


def check_one_row_each(votes: Responses) -> None:
    """In a table of counts, no id has two rows."""
    is_repeated = varies(votes.rows(), groups(votes.item.codes, votes.at(FILE).codes))
    if is_repeated.any():
        first = int(is_repeated.argmax())
        raise ValueError(
            f"{votes.place(first)}: the item {show(votes.item[first])} has another row of counts; "
            "add them up, or make each row an item with `--item :row`"
        )


def check_label_varies(votes: Responses, unused: Sequence[str], classes: Classes) -> None:
    """Workers differ on some item, or else no unused column looks more like their answers."""
    if not unused or varies(votes.label.codes, votes.item.codes).any():
        return
    for title in unused:
        values = compact(votes.at(title))
        is_mixed = varies(values.codes, votes.item.codes)
        could_be_labels = len(values.names) <= _FEW and title not in votes.layout.times
        if classes.names:
            could_be_labels = could_be_labels and classes.codes(values.names).min() >= 0
        is_often_mixed = len(np.unique(votes.item.codes[is_mixed])) >= 3
        if could_be_labels and is_often_mixed and varies(values.codes, votes.worker.codes).any():
            raise ValueError(
                f"{votes.name}: {listing(votes.layout.label)} never differs within an item, while "
                f"{show(title)} does; say which holds the votes, with "
                f"{remedy(flag('label', [title]))} or {remedy(flag('label', votes.layout.label))}"
            )


def check_single_labels(votes: Responses, labels: Collection[str], known: Collection[str]) -> None:
    """No label is a span, a box, or several labels joined in one text."""
    singles = set(map(spelling, [*labels, *known]))
    start = votes.layout.label[0].partition("*")[0]
    for label in labels:
        if isinstance(opened(label), list | dict):
            parts = sorted(paths_in(votes.table), key=lambda path: not path.startswith(start))
            raise ValueError(
                f"{_first(votes, label)} is no class, and spans and boxes are not read; if a part "
                f"of it is one, --label takes {in_full(parts)}"
            )
        for mark in (mark for mark in "|;#,\n" if mark in label):
            are_known = [spelling(part) in singles for part in label.split(mark)]
            if all(are_known) or (mark in "|;#" and any(are_known)):
                raise ValueError(
                    f"{_first(votes, label)} may be several labels; read them as check-boxes with "
                    f"{remedy(flag('split', mark), '--questions all')}, or list it in --classes"
                )


def check_found_classes(
    votes: Responses, class_of: Mapping[str, str], classes: Classes, question: str
) -> None:
    """Without `--classes`: the labels are neither free text, nor gaps, nor open to two readings."""
    names = in_order(set(class_of.values()))
    if len(names) > 2 * _FEW and len(votes) < 2 * len(names):
        raise ValueError(
            f"{votes.name}: {len(votes):,} votes have {len(names):,} different labels, such as "
            f"{listing(names, 3)}, which looks like free text or ids; name another column in "
            "--label, or other questions in --questions, or list the classes in --classes"
        )
    check_single_labels(votes, class_of, ())

    def declaring(chosen: Collection[str]) -> str:
        alone = flag("questions", [question]) if question else ""
        return remedy(alone, flag("classes", in_order(chosen)))

    grades = [name for name in names if NUMBER.fullmatch(name) and name != "-1"]
    others = [name for name in names if name not in grades]
    are_grades = len(grades) > len(others) and not any(name.startswith("-") for name in grades)
    if odd := others if are_grades else list(filter(is_gap, names)):
        label = next(label for label, name in class_of.items() if name == odd[0])
        as_missing = remedy(flag("missing", [*classes.missing, *odd]))
        raise ValueError(
            f"{_first(votes, label)} may mean no answer; skip it with {as_missing}, or keep it as "
            f"a class with {declaring(names)}"
        )
    if twins := _twins(votes, class_of):
        apart = {*names, *(label for pair in twins for label in pair)}
        as_one = apart - {other for _, other in twins}
        raise ValueError(
            f"{votes.name}: {show(twins[0][0])} and {show(twins[0][1])} may be one class or two; "
            f"keep them apart with {declaring(apart)}, or merge them with {declaring(as_one)}"
        )


def _twins(votes: Responses, class_of: Mapping[str, str]) -> list[tuple[str, str]]:
    """Numbers like 1.1 and 1.10, and labels like A and a if several workers each use both."""
    twins = []
    first_of: dict[float, str] = {}
    for name in dict.fromkeys(class_of.values()):
        if NUMBER.fullmatch(name) and len(name) < 16:
            twins.append((first_of.setdefault(float(name), name), name))
    recased = {
        label: name
        for label, name in class_of.items()
        if label != name and label.lower() == name.lower() and label.lower() not in _TRUTH_VALUES
    }
    if recased:
        uses = set(zip(votes.label.cells(), votes.worker.codes.tolist(), strict=True))
        n_users = Counter(label for label, worker in uses if (recased.get(label), worker) in uses)
        twins += [(recased[label], label) for label in sorted(n_users) if n_users[label] > 1]
    return [(one, other) for one, other in twins if one != other]


def _first(votes: Responses, label: str) -> str:
    """Where a label first occurs, and the label."""
    return f"{votes.place(int(votes.label.where(label.__eq__).argmax()))}: {show(label)}"


def unknown_label(votes: Responses, label: str, classes: Classes) -> ValueError:
    """The error for a label outside the declared classes."""
    check_single_labels(votes, [label], classes.names)
    as_missing = remedy(flag("missing", [*classes.missing, label]))
    return ValueError(
        f"{_first(votes, label)} is not among the classes {listing(classes.names, 10)}; skip it "
        f"with {as_missing}, or all such labels with `--skip-others`"
    )

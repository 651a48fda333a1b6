"""What cells may refuse. None of these checks changes a reading, and each names a way on.

A remedy between backticks works as it is typed.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ldlcc_ref.formats.classes import BLANK, Classes, spelling
from ldlcc_ref.formats.layouts import ROLES, WORDS, Layout, Word
from ldlcc_ref.formats.paths import Paths, choices, compact, no_such_path, paths_in
from ldlcc_ref.formats.responses import Responses, groups, joined, sets_by, uses_of, varies
from ldlcc_ref.formats.table import is_gap, opened, title_key
from ldlcc_ref.formats.titles import Flags, fitting
from ldlcc_ref.messages import flag, listing, printable, show
from ldlcc_ref.names import NUMBER, in_order

_MOST_LISTED = 60  # columns
_FEW = 10  # different values, in a column that could hold classes
_SPOILED = re.compile(r"\n([0-9][.,][0-9]+[eE]\+[0-9][0-9]|#N/A|#NAME\?|#[A-Z/0]+!)\n")
_NOT_A_WORKER = re.compile(
    "(gold|groundtruth|truth|true|majority|consensus|final|resolved|mean|median|mode)(label)?|label"
)
_TALLY = "(?i:count|n|total|sum|n(um)?.?(votes|raters|annotators))"
# The last key of a path, and the values there that may mean "no vote".
_REJECTIONS = {
    re.compile(".*stat(us|e)"): "reject(ed)?|declined|denied|invalid|spam|cancell?ed|discarded"
    "|deleted|skipped|ignored|draft|expired|returned|timed.?out",
    re.compile("(is|was)?(approved|accepted)"): r"false|0(\.0)?|no",
    re.compile("(is|was)?(rejected|cancell?ed|skipped|tainted)"): r"true|1(\.0)?|yes",
}


def remedy(name: str, value: str | Collection[str], before: str = "") -> str:
    """A flag with its value, after any that it needs, set off from the sentence around it."""
    own = flag(name, value if isinstance(value, str) else list(value))
    return f"`{before} {own}`" if before else f"`{own}`"


def check_layout(paths: Paths, layout: Layout, flags: Flags) -> None:
    """Every role has a path, and those of the user lead somewhere."""
    table = paths.table
    for role in ROLES:
        for path in getattr(layout, role):
            if getattr(flags, role) and not leads_somewhere(paths, path):
                hint = "--questions picks a question, and " if layout.question else ""
                raise no_such_path(table, path, f"{hint}--{role}")
    if not (layout.item and layout.worker and layout.label):
        raise _unknown_titles(paths, layout)
    tallies = fitting(tuple(table.titles), _TALLY) if layout.worker == (Word.NOBODY,) else ()
    has_named_classes = layout.counts and flags.label
    if tallies and not has_named_classes:
        raise ValueError(
            f"{table.name} has a tally in {listing(tallies)}; give each class a column of counts, "
            "and name those, as in --format counts --label A,B"
        )


def leads_somewhere(paths: Paths, path: str) -> bool:
    return any(each in WORDS or paths.columns(each) for each in (path, *path.split("|")))


def _unknown_titles(paths: Paths, layout: Layout) -> ValueError:
    """The first thing that most users see: their columns, and the command to complete."""
    table = paths.table
    unknown = [role for role in ROLES if not getattr(layout, role)]
    roles = "item, the worker and the label" if len(unknown) == 3 else " and the ".join(unknown)
    lines = [f"{table.name}: the titles do not say which column is the {roles}."]
    lines += ["", *_column_lines(paths), ""]

    item = "" if layout.item else "--item COLUMN "
    ways = {"Name the columns:": " ".join(f"--{role} COLUMN" for role in unknown)}
    if not layout.item:
        ways["If it takes two, or the row, to name an item:"] = "--item A,B or --item :row"
    if table.unit == "object":
        ways["For {item: {annotator: label}}:"] = "--format peerannot"
        ways["For {annotator: {item: label}}:"] = "--format peerannot-by-worker"
    elif not layout.is_tool and unknown != ["item"]:
        ways["With a column for each annotator:"] = f"{item}--worker A,B,C"
        ways["If all other columns are annotators:"] = f"{item}--format wide"
        ways["With a count for each class:"] = f"{item}--format counts --label A,B"
        ways["If each file is an annotator, or none is known:"] = "--worker :file or --worker :none"
        ways["Without a header:"] = "--item 2 --worker 1 --label 3, or --format matrix"
    width = max(map(len, ways))
    return ValueError("\n".join(lines + [f"{way:{width}}  {words}" for way, words in ways.items()]))


def _column_lines(paths: Paths) -> Iterator[str]:
    """A table of each path, how many different values it has, and one of them."""
    table = paths.table
    listed = paths_in(table)
    names = [printable(path[:100]) or "(no title)" for path in listed[:_MOST_LISTED]]
    width = max(map(len, ["column", *names]))
    yield f"  {'column':{width}}  different values  for example"
    for name, path in zip(names, listed, strict=False):
        is_title = path in table.titles
        values = table.column(table.titles.index(path)) if is_title else paths.find(path).values
        filled = list(filter(None, values.names))
        yield f"  {name:{width}}  {len(filled):16,}  {show(filled[0]) if filled else ''}"
    if len(listed) > _MOST_LISTED:
        yield f"  and {len(listed) - _MOST_LISTED:,} more"


def check_ids(votes: Responses) -> None:
    """Each vote has one item and one worker, whose ids no spreadsheet has spoiled."""
    for role, ids in (("item", votes.item), ("worker", votes.worker)):
        path = getattr(votes.layout, role)[0]
        if "" in ids.names and path != Word.NOBODY and "" in uses_of(ids):
            unnamed = ", or leave out all names with `--worker :none`" if role == "worker" else ""
            raise ValueError(
                f"{votes.take(~ids.where(bool)).place()}: a vote has no {role}, or its lists "
                f"differ in length; mend it, or skip such rows with {remedy('skip', path + '=')}"
                f"{unnamed}"
            )
        if spoiled := _SPOILED.search("\n".join(["", *ids.names, ""])):
            raise ValueError(
                f"{votes.name}: the {role} {show(spoiled[1])} was rounded or lost by a "
                "spreadsheet, which may have merged ids; export the column again, as text"
            )
    for worker in uses_of(votes.worker):
        if isinstance(opened(worker), list | dict):
            paths = choices(votes.table)
            raise ValueError(f"{votes.name}: {show(worker)} is not one worker; name one of {paths}")


def check_rejections(votes: Responses) -> None:
    """No column seems to reject some votes, and no worker is a curator."""
    layout = votes.layout
    curators = fitting(tuple(uses_of(votes.worker)), "(?i:curation_user|ground.?truth)")
    rules = [f"{layout.worker[0]}={worker}" for worker in curators]
    tables = {tuple(source.paths.table.titles): source.paths.table for source in votes.sources}
    paths: set[str] = set()
    for titles, table in tables.items():
        paths.update(titles if layout.label[0] in titles else paths_in(table))
    for path in sorted(paths.difference(layout.label, layout.other_paths)):
        for title, words in _REJECTIONS.items():
            if title.fullmatch(title_key(path.rpartition(".")[2])):
                found = fitting(tuple(uses_of(votes.at(path, whole=False))), f"(?i:{words})")
                rules += [f"{path}={text}" for text in sorted(found)]
    if rules:
        skips = " ".join(flag("skip", rule) for rule in rules)
        raise ValueError(
            f"{votes.name}: rows with {listing(rules)} may be no votes; leave them out with "
            f"`{skips}`, or count them with `--format long`"
        )


def check_contents(votes: Responses, flags: Flags) -> None:
    """An id stands for one text or image, and a tool has not given one of those two ids."""
    layout = votes.layout
    is_confirmed = flags.format == "long" or (flags.format and flags.item)
    has_items_in_slots = "*" in "".join(layout.item) or Word.HEADER in layout.item
    if not layout.content or is_confirmed or has_items_in_slots:
        return
    content = joined([votes.at(path) for path in layout.content])
    votes, content = votes.take(content.where(bool)), content.take(content.where(bool))
    mixed = votes.take(varies(content.renamed(spelling).codes, votes.item.codes))
    if len(mixed):
        raise ValueError(
            f"{mixed.place()}: the item {show(mixed.item[0])} has more than one text or image; "
            f"tell them apart with {remedy('item', layout.item + layout.content)}, or count them "
            f"as one with {remedy('item', layout.item, flag('format', layout.format))}"
        )
    reposted = votes.take(varies(votes.item.codes, content.codes))
    if len(reposted) and layout.is_tool and not flags.item:
        raise ValueError(
            f"{reposted.place()}: the content of {show(reposted.item[0])} has another id too; make "
            f"them one item with {remedy('item', layout.content)}, or keep them apart with "
            f"{remedy('item', layout.item)}"
        )


def check_grid(votes: Responses, classes: Classes) -> None:
    """Each column that was taken for a worker's, or an item's, shares labels with the others."""
    layout, header = votes.layout, votes.at(Word.HEADER)
    if layout.format == "cleanlab" and _could_be_counts(votes, len(uses_of(header))):
        raise ValueError(
            f"{votes.name} holds whole numbers without a gap; pass `--format cleanlab` if each "
            f"column is an annotator, or {remedy('item', layout.item, '--format counts')} if each "
            "is a class"
        )
    strays = {title for title in uses_of(header) if _NOT_A_WORKER.fullmatch(title_key(title))}
    if not classes.names:
        is_answer = votes.label.where(lambda text: classes.code(text) != BLANK)
        strays.update(_sharing_no_labels(votes.take(is_answer)))
    if strays:
        others = [title for title in uses_of(header) if title not in strays] or header.names
        shape = "--format transposed" if Word.HEADER in layout.item else "--format wide"
        raise ValueError(
            f"{votes.name}: {listing(sorted(strays))} may hold no votes; name the columns that do, "
            f"as in {remedy('label', others, shape)}, and any ids with --item or --worker"
        )


def _sharing_no_labels(votes: Responses) -> Iterator[str]:
    """The columns whose labels no other has: all of them, or most of many."""
    labels_in = sets_by(votes.at(Word.HEADER), votes.label.renamed(spelling))
    n_columns = Counter(label for labels in labels_in.values() for label in labels)
    for title, labels in labels_in.items():
        n_own = sum(n_columns[label] == 1 for label in labels)
        is_apart = n_own == len(labels) or n_own > max(len(labels), _FEW) / 2
        if is_apart and len(labels_in) > 1:
            yield title


def _could_be_counts(votes: Responses, n_columns: int) -> bool:
    """Whether all cells are whole numbers. An array's rows, ten or more, must also sum alike."""
    table = votes.table
    are_whole = all(spelling(text).isdecimal() for text in uses_of(votes.label))
    if not are_whole or len(votes) < len(table) * n_columns:
        return False
    if table.matrix is None:
        return not table.is_array
    return len(table) >= 10 and len(np.unique(table.matrix.sum(axis=1))) == 1


def check_one_row_each(votes: Responses) -> None:
    """In a table of counts, no id has two rows."""
    again = votes.take(varies(votes.rows(), groups(votes.item.codes, votes.at(Word.FILE).codes)))
    if len(again):
        raise ValueError(
            f"{again.place()}: the item {show(again.item[0])} has another row of counts; add them "
            "up, or make each row an item with `--item :row`"
        )


def check_items_recur(votes: Responses, unused: Collection[str]) -> None:
    """An item `id` has several votes somewhere, or else no unused column looks more like items."""
    may_number_rows = title_key(votes.layout.item[0]) in ("id", "uid")
    if not may_number_rows or len(uses_of(votes.item)) < len(votes):
        return
    for title in unused:
        values = votes.at(title)
        recurs = 1 < len(uses_of(values)) < len(votes)
        n_pairs = groups(values.codes, votes.worker.codes).max() + 1
        if recurs and n_pairs > 0.9 * len(votes):  # as items, few would be answered twice
            raise ValueError(
                f"{votes.name}: {listing(votes.layout.item)} may only number the rows, while "
                f"{show(title)} recurs; say which is the item, with {remedy('item', [title])} or "
                f"{remedy('item', votes.layout.item)}"
            )


def check_label_varies(votes: Responses, unused: Collection[str], classes: Classes) -> None:
    """Workers differ on some item, or else no unused column looks more like their answers."""
    if not unused or varies(votes.label.codes, votes.item.codes).any():
        return
    for title in unused:
        values = compact(votes.at(title))
        if len(values.names) > _FEW or title in votes.layout.times:
            continue
        if classes.names and classes.codes(values.names).min() < 0:
            continue
        mixed_items = uses_of(votes.item.take(varies(values.codes, votes.item.codes)))
        if len(mixed_items) >= 3 and varies(values.codes, votes.worker.codes).any():
            raise ValueError(
                f"{votes.name}: {listing(votes.layout.label)} never differs within an item, while "
                f"{show(title)} does; say which holds the votes, with {remedy('label', [title])} "
                f"or {remedy('label', votes.layout.label)}"
            )


def check_single_labels(votes: Responses, labels: Collection[str], known: Collection[str]) -> None:
    """No label is a span, a box, or several labels joined in one text."""
    parts = Counter(spelling(part) for label in labels for part in re.split("[|;#]", label))
    recurring = [part for part, uses in parts.items() if part and uses > 1]
    singles = {*map(spelling, [*labels, *known]), *recurring}
    for label in labels:
        if isinstance(opened(label), list | dict):
            paths = choices(votes.table, votes.layout.label[0].partition("*")[0])
            raise ValueError(
                f"{first_use(votes, label)} is no class, and spans and boxes are not read; if a "
                f"part of it is one, --label takes {paths}"
            )
        for mark in sorted(set(label) & set("|;#,\n")):
            are_known = [spelling(part) in singles for part in label.split(mark)]
            if all(are_known) or (mark in "|;#" and any(are_known)):
                raise ValueError(
                    f"{first_use(votes, label)} may be several labels; read them as check-boxes "
                    f"with {remedy('split', mark, '--questions all')}, or as votes of several "
                    "annotators with --split alone, or list it in --classes"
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

    alone = flag("questions", [question]) if question else ""
    grades = [name for name in names if NUMBER.fullmatch(name) and name != "-1"]
    odd = [name for name in names if is_gap(name) and name.lower() != "none"]
    if len(grades) > len(names) / 2 and not any(grade.startswith("-") for grade in grades):
        odd = [name for name in names if name not in grades]
    if odd:
        label = next(label for label, name in class_of.items() if name == odd[0])
        raise ValueError(
            f"{first_use(votes, label)} may mean no answer; skip it with "
            f"{remedy('missing', [*classes.missing, *odd])}, or keep it as a class with "
            f"{remedy('classes', names, alone)}"
        )
    if twins := _twins(votes, class_of):
        other, usual = min(twins.items())
        raise ValueError(
            f"{votes.name}: {show(usual)} and {show(other)} may be one class or two; keep them "
            f"apart with {remedy('classes', in_order({*names, *twins}), alone)}, or merge them "
            f"with {remedy('classes', in_order(set(names) - set(twins)), alone)}"
        )


def _twins(votes: Responses, class_of: Mapping[str, str]) -> dict[str, str]:
    """Each label that may or may not be another: 1.10 or 1.1, and A or a if several use both."""
    twins = {}
    first_of: dict[float, str] = {}
    for name in class_of.values():
        is_number = NUMBER.fullmatch(name) and len(name) < 16
        if is_number and first_of.setdefault(float(name), name) != name:
            twins[name] = first_of[float(name)]
    recased = [own for own, name in class_of.items() if own != name and own.lower() == name.lower()]
    users = sets_by(votes.label, votes.worker) if recased else {}
    for label in recased:
        is_truth_value = label.lower() in ("true", "false")  # each program has its own case
        if len(users[label] & users[class_of[label]]) > 1 and not is_truth_value:
            twins[label] = class_of[label]
    return twins


def first_use(votes: Responses, label: str) -> str:
    """Where a label first occurs, and the label."""
    return f"{votes.take(votes.label.where(label.__eq__)).place()}: {show(label)}"

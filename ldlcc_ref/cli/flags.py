"""Flags that several commands share, and the kinds of value that flags take."""

from argparse import ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from typing import Any

from ldlcc_ref.formats.classes import read_classes
from ldlcc_ref.formats.votes import VOTE_FORMATS
from ldlcc_ref.job.options import READING


def add_vote_flags(group: _ActionsContainer) -> None:
    """Those that say how a file of votes is laid out."""
    flag = group.add_argument
    flag("--format", choices=VOTE_FORMATS, metavar="NAME", help="wide, counts, or a tool's name")
    flag("--item", metavar="COLUMN", help="the column or path of the item ids; A,B joins several")
    flag("--worker", metavar="COLUMN", help="that of the annotators, or :file, :folder or :none")
    flag("--label", metavar="COLUMN", help="that of the answers; A,B or 'Q*' for several")
    flag("--split", metavar="MARK", help="what parts the values that are joined in a cell")
    flag("--skip", metavar="COLUMN=VALUE", action="append", help="rows that are no vote")
    flag("--keep-last", action="store_true", help="a worker's later answer replaces the earlier")
    flag("--sheet", metavar="NAME", help="the workbook's sheet that holds the votes")
    flag("--missing", metavar="FILE_OR_LIST", help="labels that mean no answer")
    flag("--skip-others", action="store_true", help="an answer outside --classes is no vote")


def reading_of(options: Namespace) -> dict[str, Any]:
    """The keywords of `read_votes`, for those of its flags that were given."""
    reading = {name: getattr(options, name, None) for name in (*READING, "classes")}
    for name in ("classes", "missing"):
        reading[name] = names_in(reading[name], options.encoding)
    return {name: value for name, value in reading.items() if value is not None}


def questions_of(options: Namespace) -> str | list[str] | None:
    return "all" if options.questions == "all" else names_in(options.questions, options.encoding)


def names_in(text: str | None, encoding: str | None) -> list[str] | None:
    """The names that a flag gives as FILE_OR_LIST."""
    return None if text is None else list(read_classes(text, encoding=encoding))


def add_item_flags(group: _ActionsContainer) -> None:
    flag = group.add_argument
    flag("--items", metavar="TABLE", help="a table with the item ids, such as the export")
    flag("--show", metavar="A,B", action="append", help="the columns of that table to bring along")
    flag("--item", metavar="COLUMN", help="its column of ids, if that has no usual title")


def add_job_flags(group: _ActionsContainer, how_many: str) -> None:
    flag = group.add_argument
    flag("votes", nargs=how_many, metavar="VOTES", help="files, folders or zips; - is stdin")
    add_vote_flags(group)
    flag("--questions", metavar="all|A,B", help="questions or check-boxes, if there are several")
    flag("--classes", metavar="FILE_OR_LIST", help="the classes, in order")
    add_encoding_flag(group)


def add_result_flags(group: _ActionsContainer) -> None:
    flag = group.add_argument
    flag("result", metavar="RESULT", help="what ldlcc label wrote, or any table of ids and labels")
    add_encoding_flag(group)


def add_encoding_flag(group: _ActionsContainer) -> None:
    group.add_argument("--encoding", metavar="NAME", help="of text files, such as cp1251")


def add_output_flag(group: _ActionsContainer) -> None:
    kinds = ".csv, .tsv, .jsonl, .parquet or .xlsx (default: CSV on stdout)"
    group.add_argument("-o", "--output", metavar="FILE", help=kinds)


def add_goal_flags(group: _ActionsContainer) -> None:
    flag = group.add_mutually_exclusive_group().add_argument
    flag(
        "--target-accuracy", type=share, metavar="A", help="where to cut the queue (default: 0.95)"
    )
    flag("--budget", type=at_least(0), metavar="N", help="or how many items can be reviewed")


def add_seed_flag(group: _ActionsContainer) -> None:
    group.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")


def at_least(minimum: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise ArgumentTypeError(f"{text!r} is not a whole number of at least {minimum}")
        return int(text)

    return whole_number


def widths(text: str) -> tuple[int, ...]:
    return tuple(at_least(1)(width.strip()) for width in text.split(","))


def share(text: str) -> float:
    fault = ArgumentTypeError(f"{text!r} is not a share such as 0.95 or 95%")
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise fault from None
    if not 0 < value <= 1:
        raise fault
    return value

"""Flags that several commands share, and the kinds of value that flags take."""

from argparse import ArgumentTypeError, _ActionsContainer
from collections.abc import Callable

from ldlcc_ref.formats.layouts.presets import VOTE_FORMATS


def add_vote_flags(group: _ActionsContainer) -> None:
    """Those that say how a file of votes is laid out."""
    flag = group.add_argument
    flag("--format", choices=VOTE_FORMATS, metavar="NAME", help=", ".join(VOTE_FORMATS))
    flag("--item", metavar="COLUMN", help="its column or path, several as in A,B, :row or :header")
    flag("--worker", metavar="COLUMN", help="its column or path, :file, :row, :header or :none")
    flag("--label", metavar="COLUMN", help="its column, path or question; A,B or 'Q*' for several")
    flag("--sheet", metavar="NAME", help="the workbook's sheet that holds the votes")
    flag("--missing", metavar="FILE_OR_LIST", help="labels that mean no answer")
    flag("--skip-others", action="store_true", help="an answer outside --classes is no vote")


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
    kinds = ".csv, .tsv, .jsonl or .parquet (default: CSV on stdout)"
    group.add_argument("-o", "--output", metavar="FILE", help=kinds)


def add_goal_flags(group: _ActionsContainer) -> None:
    flag = group.add_mutually_exclusive_group().add_argument
    flag("--target-accuracy", type=share, metavar="A", help="of accepted labels (default: 0.95)")
    flag("--budget", type=at_least(0), metavar="N", help="how many items can be reviewed")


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

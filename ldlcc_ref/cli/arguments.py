"""The commands and their flags."""

import os
from argparse import ArgumentParser, Namespace, _ActionsContainer
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.cli import calibrate, convert, deliver, demo, evaluate, more_votes, review, sheet
from ldlcc_ref.cli.flags import at_least, share
from ldlcc_ref.delivery.answers import keep_answers, may_be_sheet
from ldlcc_ref.features import NOMINAL_ENCODINGS
from ldlcc_ref.formats import VOTE_FORMATS
from ldlcc_ref.job.settings import METHODS
from ldlcc_ref.paper.algorithm import READINGS

_OUTPUTS = ("output", "queue", "worker_table", "trace", "report")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def parse(argv: Sequence[str] | None) -> Namespace:
    # No abbreviations: each one would break as soon as a similar flag was added.
    parser = _Parser(
        "ldlcc", description="Calibrated confidences for crowd labels.", allow_abbrev=False
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command, add_flags in (
        ("demo", demo.demo, demo.add_flags),
        ("label", calibrate.label, _calibrate_flags),
        ("calibrate", calibrate.calibrate, _calibrate_flags),
        ("sheet", sheet.sheet, sheet.add_flags),
        ("deliver", deliver.deliver, deliver.add_flags),
        ("more-votes", more_votes.more_votes, more_votes.add_flags),
        ("review", review.review, _review_flags),
        ("evaluate", evaluate.evaluate, _evaluate_flags),
        ("convert", convert.convert, _convert_flags),
    ):
        about = command.__doc__
        subparser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        subparser.set_defaults(command=command)
        add_flags(subparser)
    options = parser.parse_args(argv)
    if options.command is not sheet.sheet:  # which may write an unanswered sheet again
        for path in filter(None, map(vars(options).get, _OUTPUTS)):
            if may_be_sheet(path):
                keep_answers(path, {})
    return options


def _calibrate_flags(parser: ArgumentParser) -> None:
    flag = _vote_flags(parser, "*").add_argument
    flag("--probabilities", metavar="FILE", help="a model's, beside the votes or in their place")
    flag("--features", metavar="FILE", help="a table with item ids, or .npy or ARFF")
    flag("--nominal", choices=NOMINAL_ENCODINGS, help="default: one-hot")
    flag("--gold", metavar="FILE", help="true labels to keep and learn from; never scored")
    flag("--check-gold", metavar="FILE", help="true labels to score against; never learned from")
    flag("--gold-column", metavar="COLUMN", help="the column that holds those true labels")
    flag("--model", metavar="FILE.npz", help="apply a saved model, and learn nothing")

    group = parser.add_argument_group("method")
    flag = group.add_argument
    flag(
        "--aggregator",
        choices=[*AGGREGATORS, "crossvote"],
        help="decides the labels (label: crossvote; calibrate: mv); eldp is a reconstruction",
    )
    flag(
        "--method",
        choices=METHODS,
        help="decides the confidence (label: crossvote; calibrate: ldlcc if there are features)",
    )
    switch = partial(flag, action="store_true", default=None)
    switch("--correct", help="CLNC-style noise correction, a reconstruction")
    switch("--ordered", help="the classes are grades, in numeric order or that of --classes")
    workers = partial(flag, action="append", metavar="FILE_OR_LIST")
    workers("--group-workers", help="workers who count as one; repeat it for each group")
    workers("--exclude-workers", help="workers whose votes are left out")
    _seed_flag(group)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    flag("--threads", type=at_least(1), metavar="N", default=cores or 1, help="default: all cores")

    flag = parser.add_argument_group("LDLCC").add_argument
    flag("--k", type=at_least(1), metavar="N", help="neighbours (default: 3)")
    flag("--epochs", type=at_least(1), metavar="N", help="default: 1000")
    flag("--batch-size", type=at_least(1), metavar="N", help="default: the full batch")
    flag("--reading", choices=READINGS, help="of Eq. 14 (default: max, as the paper has it)")
    flag("--no-refinement", dest="refinement", action="store_false", default=None, help="LDLCC-1")
    flag("--no-learning", dest="learning", action="store_false", default=None, help="LDLCC-2")

    outputs = _output_flag(parser)
    flag = outputs.add_argument
    flag("--distribution", action="store_true", help="add a column p_CLASS for each class")
    flag("--queue", metavar="FILE", help="the review queue, least trustworthy first")
    flag("--worker-table", metavar="FILE", help="each worker's estimated accuracy")
    flag("--trace", metavar="FILE", help="each item's way through the paper's Algorithm 1")
    flag("--save-model", metavar="FILE.npz", help="what was learned, for --model")
    flag("--report", metavar="PAGE.html", help="a self-contained page (needs the plot extra)")
    _goal_flags(outputs)


def _review_flags(parser: ArgumentParser) -> None:
    _result_argument(parser)
    _goal_flags(_output_flag(parser))


def _evaluate_flags(parser: ArgumentParser) -> None:
    _result_argument(parser)
    parser.add_argument("--gold", metavar="FILE", required=True, help="true labels")
    parser.add_argument("--gold-column", metavar="COLUMN", help="the column that holds them")
    _text_flags(parser)
    _seed_flag(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def _convert_flags(parser: ArgumentParser) -> None:
    _vote_flags(parser, "+")
    _output_flag(parser)


def _vote_flags(parser: ArgumentParser, how_many: str) -> _ActionsContainer:
    group = parser.add_argument_group("input")
    flag = group.add_argument
    flag("votes", nargs=how_many, metavar="VOTES", help="files, folders or zips; - is stdin")
    flag("--format", choices=VOTE_FORMATS, metavar="NAME", help=", ".join(VOTE_FORMATS))
    flag("--item", metavar="COLUMN", help="its column or path, several as in A,B, :row or :header")
    flag("--worker", metavar="COLUMN", help="its column or path, :file, :row, :header or :none")
    flag("--label", metavar="COLUMN", help="its column, path or question; A,B or 'Q*' for several")
    flag("--sheet", metavar="NAME", help="the workbook's sheet that holds the votes")
    _text_flags(group)
    return group


def _text_flags(group: _ActionsContainer) -> None:
    group.add_argument("--classes", metavar="FILE_OR_LIST", help="the classes, in order")
    group.add_argument("--missing", metavar="FILE_OR_LIST", help="labels that mean no answer")
    group.add_argument("--encoding", metavar="NAME", help="of text files, such as cp1251")


def _result_argument(parser: ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="what ldlcc label or calibrate wrote")


def _output_flag(parser: ArgumentParser) -> _ActionsContainer:
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", metavar="FILE", help=".csv, .tsv or .jsonl (default: CSV on stdout)"
    )
    return group


def _goal_flags(group: _ActionsContainer) -> None:
    flag = group.add_mutually_exclusive_group().add_argument
    flag("--target-accuracy", type=share, metavar="A", help="of accepted labels (default: 0.95)")
    flag("--budget", type=at_least(0), metavar="N", help="how many items can be reviewed")


def _seed_flag(group: _ActionsContainer) -> None:
    group.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")

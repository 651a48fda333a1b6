"""ldlcc evaluate."""

import json
import math
from argparse import ArgumentParser, Namespace
from typing import Any

import numpy as np

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.downstream.classes import class_shares
from ldlcc_ref.downstream.evaluation import Evaluation
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.scores import SCORES, Scores, scorable, score, score_lines
from ldlcc_ref.job.truth import class_indices, read_gold_files
from ldlcc_ref.messages import counted, printable
from ldlcc_ref.names import in_order
from ldlcc_ref.paper.checks import Ints

_MOST_SHARES = 50  # classes


def evaluate(options: Namespace) -> None:
    """Score a result against ground truth, beside what there was before it."""
    given = Options(None, gold_column=options.gold_column, **flags.reading_of(options))
    by_question = read_labels(options.result, classes=given.classes, encoding=options.encoding)
    ids = {item for labels in by_question.values() for item in labels.items}
    items = Items(tuple(in_order(ids)), options.item)
    classes = {question: labels.class_names for question, labels in by_question.items()}
    files = read_gold_files(options.gold, items, classes, given)

    figures = {}
    lines = []
    notes: list[str] = []
    for question, file in files.items():
        labels = by_question[question]
        gold = class_indices(file.labels, labels.items, labels.class_names)
        scores = score(labels, gold, options.seed)
        notes += file.notes
        if scores is None:
            notes.append(f"{question}: not scored, for lack of gold")
            continue
        figures[question] = _as_json(labels, gold, scores)
        lines += [f"{question}:"] if question else []
        lines += score_lines(scores) + _left_out_lines(figures[question]["not_scored"])
    if not figures:
        raise ValueError(
            f"{options.gold} leaves nothing to score: its items were settled by --gold or have no "
            "label; give ground truth that the fit did not see"
        )

    say(*(f"note: {text}" for text in dict.fromkeys(notes)))
    if options.json:
        print(json.dumps(figures.get("", {"questions": figures}), indent=2), flush=True)
    else:
        print(*map(printable, lines), sep="\n", flush=True)


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    flag = parser.add_argument
    flag("--gold", metavar="FILE", required=True, help="ground truth")
    flag("--gold-column", metavar="COLUMN", help="the column that holds it")
    flag("--item", metavar="COLUMN", help="the column of its ids, if that has no usual title")
    flag("--classes", metavar="FILE_OR_LIST", help="the classes, in order")
    flag("--missing", metavar="FILE_OR_LIST", help="true labels that mean no answer")
    flags.add_seed_flag(parser)
    flag("--json", action="store_true", help="print JSON")


def _left_out_lines(counts: dict[str, int]) -> list[str]:
    reasons = {"learned_from": "the fit had their gold", "no_label": "no label or confidence"}
    return [f"not scored: {counted(n, 'item')} ({reasons[key]})" for key, n in counts.items() if n]


def _as_json(labels: Labels, gold: Ints, scores: Scores) -> dict[str, Any]:
    settled = labels.marked("gold")
    figures: dict[str, Any] = {
        "scored": scores.evaluations["after"].count,
        "not_scored": {
            "learned_from": int(np.sum((gold >= 0) & settled)),
            "no_label": int(np.sum((gold >= 0) & ~settled & ~scorable(labels))),
        },
    }
    for stage, evaluation in scores.evaluations.items():
        figures[stage] = _stage_as_json(evaluation)
    if scores.majority_accuracy is not None:
        figures["majority_accuracy"] = scores.majority_accuracy
    figures["recall"] = scores.recall
    figures["shares"] = {}
    names = labels.class_names
    if len(names) <= _MOST_SHARES and not np.all(settled | (gold >= 0)):
        shares = class_shares(labels.codes, gold, settled, len(names))
        figures["shares"] = dict(zip(names, shares.tolist(), strict=True))
    return figures


def _stage_as_json(evaluation: Evaluation) -> dict[str, Any]:
    values: dict[str, Any] = dict.fromkeys(SCORES)
    intervals: dict[str, Any] = dict.fromkeys(SCORES)
    for key in SCORES:
        estimate = getattr(evaluation, key)
        if not math.isnan(estimate.value):
            values[key] = estimate.value
            intervals[key] = [estimate.low, estimate.high]
    by_chance = None if math.isnan(evaluation.ece_floor) else evaluation.ece_floor
    return {**values, "ece_by_chance": by_chance, "intervals": intervals}

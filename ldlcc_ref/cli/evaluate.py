"""ldlcc evaluate."""

import json
import math
from argparse import ArgumentParser, Namespace
from typing import Any

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import say_each
from ldlcc_ref.downstream.evaluation import Evaluation
from ldlcc_ref.formats.messages import counted, printable
from ldlcc_ref.job.labels import labels_by_question
from ldlcc_ref.job.scores import Scores
from ldlcc_ref.job.stored import score_stored
from ldlcc_ref.job.summary import SCORES, merged, score_lines
from ldlcc_ref.job.warnings import score_warnings


def evaluate(options: Namespace) -> None:
    """Score a result against true labels, beside what there was before it."""
    sources = sources_of(options)
    by_question = labels_by_question(
        options.result, classes=sources.classes, encoding=options.encoding
    )
    scores, gold_notes = score_stored(by_question, sources, options.seed)
    notes = {
        question: [*labels.notes, *_left_out(scores.get(question))]
        for question, labels in by_question.items()
    }
    say_each("note", [*gold_notes, *merged(notes)])
    if options.json:
        figures = {question: _as_json(found) for question, found in scores.items()}
        print(json.dumps(figures.get("", {"questions": figures}), indent=2), flush=True)
    else:
        for question, found in scores.items():
            heading = [f"{question}:"] if question else []
            print(*map(printable, heading + score_lines(found)), sep="\n", flush=True)
    say_each("warning", merged({name: score_warnings(found) for name, found in scores.items()}))


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    flag = parser.add_argument
    flag("--gold", metavar="FILE", required=True, help="true labels")
    flag("--gold-column", metavar="COLUMN", help="the column that holds them")
    flag("--classes", metavar="FILE_OR_LIST", help="the classes, in order")
    flag("--missing", metavar="FILE_OR_LIST", help="true labels that mean no answer")
    flags.add_seed_flag(parser)
    flag("--json", action="store_true", help="print JSON")


def _left_out(scores: Scores | None) -> list[str]:
    if scores is None:
        return ["not scored, for lack of gold"]
    counts = {
        "since their gold was learned from": scores.learned_from,
        "for lack of a label or confidence": scores.no_label,
    }
    return [f"not scored, {why}: {counted(n, 'item')}" for why, n in counts.items() if n]


def _as_json(scores: Scores) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "scored": scores.evaluations["after"].count,
        "not_scored": {"learned_from": scores.learned_from, "no_label": scores.no_label},
    }
    for stage, evaluation in scores.evaluations.items():
        figures[stage] = _stage_as_json(evaluation)
    if scores.before_is_majority:
        figures["majority_accuracy"] = scores.majority_accuracy
    figures["recall"] = scores.recall
    figures["shares"] = {name: share.tolist() for name, share in scores.shares.items()}
    figures["gold_not_random"] = scores.picked or None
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

"""ldlcc evaluate."""

import json
import math
from argparse import Namespace

from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import say_each
from ldlcc_ref.downstream.evaluation import Estimate, Evaluation
from ldlcc_ref.job.stored import score_stored
from ldlcc_ref.job.summary import SCORES, score_table


def evaluate(options: Namespace) -> None:
    """Score a result against true labels, before and after calibration."""
    scored = score_stored(options.result, sources_of(options), options.seed)
    say_each("note", scored.notes)
    if not options.json:
        print("\n".join(score_table(scored.scores, scored.majority)))
        return
    figures = {"scored": scored.scores["after"].count, "not_scored": scored.left_out}
    figures |= {stage: _as_json(scores) for stage, scores in scored.scores.items()}
    majority = {} if scored.majority is None else {"majority_accuracy": scored.majority}
    print(json.dumps(figures | majority, indent=2))


def _as_json(figures: Evaluation) -> dict[str, object]:
    estimates: dict[str, Estimate] = {key: getattr(figures, key) for key in SCORES}
    defined = {key: e for key, e in estimates.items() if not math.isnan(e.value)}
    values = dict.fromkeys(SCORES) | {key: e.value for key, e in defined.items()}
    intervals = dict.fromkeys(SCORES) | {key: [e.low, e.high] for key, e in defined.items()}
    return {**values, "ece_by_chance": figures.ece_floor, "intervals": intervals}

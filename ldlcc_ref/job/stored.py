"""What can be done with a result file, without fitting again."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.downstream.evaluation import Evaluation, evaluate
from ldlcc_ref.downstream.review import doubted_statuses
from ldlcc_ref.downstream.scoring import held_out_outcomes
from ldlcc_ref.formats import RESULT_COLUMNS, counted, matched_spellings, read_result
from ldlcc_ref.job.columns import Columns, leaders_in, queue_columns
from ldlcc_ref.job.decision import Decision, decide
from ldlcc_ref.job.inputs import class_indices, read_gold_file
from ldlcc_ref.job.settings import Sources
from ldlcc_ref.names import natural_order


@dataclass(frozen=True, eq=False)
class StoredScores:
    scores: dict[str, Evaluation]  # "before" and "after"
    majority: float | None  # its accuracy, if the result has each item's tally
    left_out: dict[str, int]
    notes: list[str]


def review_stored(path: str, target: float | None, budget: int | None) -> tuple[Columns, Decision]:
    """The queue of a result, with all of its columns."""
    result = read_result(path)
    labels = [label or None for label in result.labels]
    confidence = np.where(list(map(bool, labels)), result.confidence, np.nan)
    decision = decide(confidence, doubted_statuses(result.status), target, budget)
    first = result.items, labels, confidence, result.raw_confidence, result.votes, result.status
    columns = dict(zip(RESULT_COLUMNS, first, strict=True)) | dict(result.others)
    return queue_columns(columns, decision.queue), decision


def score_stored(path: str, sources: Sources, seed: int) -> StoredScores:
    """Score a result against the file `sources.gold`."""
    result = read_result(path)
    items = [result.items[position] for position in natural_order(result.items)]
    named = sorted(set(result.labels) - {""})
    file = read_gold_file(sources, sources.gold, items, sources.classes or named)
    # A spreadsheet may have respelled either file, so both go through one list of classes.
    classes = sources.classes or sorted({*named, *file.labels.values()})
    class_of = matched_spellings(named, classes)
    ours = {i: class_of.get(c, c) for i, c in zip(result.items, result.labels, strict=True) if c}
    labels, gold = (class_indices(given, result.items, classes) for given in (ours, file.labels))
    learned = np.array(["gold" in status.split("+") for status in result.status])
    correct = held_out_outcomes(labels, result.confidence + result.raw_confidence, gold, learned)
    scored = ~np.isnan(correct)
    if not scored.any():
        raise ValueError(
            f"{sources.gold} leaves nothing to score: its items were learned from or have no "
            "label; give gold labels that the fit did not see"
        )

    unscored, notes = (gold >= 0) & ~scored, list(file.notes)
    left_out = {"learned_from": int(np.sum(unscored & learned))}
    left_out["no_label"] = int(np.sum(unscored & ~learned))
    if count := left_out["learned_from"]:
        notes.append(f"not scored, since their gold was learned from: {counted(count, 'item')}")
    if count := left_out["no_label"]:
        notes.append(f"not scored, for lack of a label or confidence: {counted(count, 'item')}")
    majority = None
    if tallies := result.others.get("tally"):
        rows = np.flatnonzero(scored)
        leaders = [leaders_in(tallies[i] or "") if result.votes[i] else classes for i in rows]
        if all(leaders):  # a spreadsheet may have made a time of "1: 3"
            class_of = matched_spellings({name for top in leaders for name in top}, classes)
            pairs = zip(gold[rows], leaders, strict=True)
            hits = [(classes[q] in map(class_of.get, top)) / len(top) for q, top in pairs]
            majority = float(np.mean(hits))
    stages = {"before": result.raw_confidence, "after": result.confidence}
    scores = {name: evaluate(c[scored], correct[scored], seed=seed) for name, c in stages.items()}
    return StoredScores(scores, majority, left_out, notes)

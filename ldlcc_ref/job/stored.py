"""What can be done with any `Labels`, without fitting again."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ldlcc_ref.downstream.next_votes import next_votes
from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.job.columns import Columns, long_table
from ldlcc_ref.job.cut import Cut, make_cut
from ldlcc_ref.job.inputs import class_indices, gold_labels, gold_labels_by_question, gold_rules
from ldlcc_ref.job.scores import Scores, score
from ldlcc_ref.job.settings import Sources
from ldlcc_ref.names import natural_order


def cut_of(labels: Labels, target_accuracy: float | None, budget: int | None) -> Cut:
    _require_column(labels, "confidence")
    return make_cut(
        labels.confidence,
        labels.doubted,
        target_accuracy,
        budget,
        withdrawn_by=labels.withdrawn_by,
    )


def votes_to_buy(by_question: Mapping[str, Labels], budget: int) -> Columns:
    """The items on which one more vote is worth most. All questions share the budget."""
    tables = {}
    trusted = []
    for question, labels in by_question.items():
        _require_column(labels, "confidence")
        _require_column(labels, "votes")
        tables[question] = {
            "item": np.array(labels.items, object),
            "votes": labels.votes,
            "confidence": labels.confidence,
        }
        trusted.append(np.where(labels.doubted, np.nan, labels.confidence))
    table = long_table(tables)
    chosen = next_votes(np.concatenate(trusted), table["votes"], budget)
    rows = chosen.items.tolist()
    columns: Columns = {name: [column[row] for row in rows] for name, column in table.items()}
    return columns | {"gain": chosen.gain.round(4)}


def score_stored(
    by_question: Mapping[str, Labels], sources: Sources, seed: int
) -> tuple[dict[str, Scores], list[str]]:
    """The scores of each question that `sources.gold` can score, and notes on reading it."""
    rules = {}
    for question, labels in by_question.items():
        items = tuple(labels.items[row] for row in natural_order(labels.items))
        rules[question] = gold_rules(sources, Items(items), labels.classes)
    if "" in rules:
        files = {"": gold_labels(sources.gold, rules[""], sources.encoding)}
    else:
        files = gold_labels_by_question(sources.gold, rules, sources.encoding)

    scores = {}
    notes: list[str] = []
    for question, file in files.items():
        labels = by_question[question]
        notes += file.notes
        # A class that only the gold names has a recall too.
        new = sorted(set(file.labels.values()).difference(labels.classes))
        labels = replace(labels, classes=(*labels.classes, *new))
        gold = class_indices(file.labels, labels.items, labels.classes)
        found = score(labels, labels.majority, gold, seed)
        if found is not None:
            scores[question] = found
    if not scores:
        raise InputError(
            f"{sources.gold} leaves nothing to score: its items were learned from or have no "
            "label; give gold labels that the fit did not see"
        )
    return scores, list(dict.fromkeys(notes))


def _require_column(labels: Labels, name: str) -> None:
    if name not in labels.columns:
        raise InputError(f"these labels have no column {name!r}; give a result of ldlcc label")

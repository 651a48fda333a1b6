"""A job's true labels, from gold and from an expert's sheets, and which of them may teach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.answers import read_answers
from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.settings import Settings, Sources
from ldlcc_ref.paper.checks import Ints, Mask


@dataclass(frozen=True, eq=False)
class Known:
    """Arrays (N,) follow the job's items, with -1 for no true label."""

    labels: Ints  # each settles its own item
    teaching: Ints  # those that may say something about other items
    is_random: bool  # someone vouches that `teaching` is a random sample
    by_expert: Mask
    notes: tuple[str, ...] = ()


def only_gold(job: Job, is_random: bool = False) -> Known:
    return Known(job.gold, job.gold, is_random, np.zeros(len(job.items), bool))


def read_known(
    job: Job, sources: Sources, settings: Settings, question: str, questions: Sequence[str]
) -> Known:
    """A review's items were chosen for being doubtful, so only a sheet's random rows teach."""
    known = only_gold(job, settings.random_gold)
    if sources.answers is None:
        return known
    answers = read_answers(
        sources.sheets, job.items, job.classes, question=question, questions=questions
    )
    answered = answers.given >= 0
    _check_agreement(job, answers.given)
    teaching = known.teaching
    random = answers.random & answered
    if random.any():
        vouched = job.gold if settings.random_gold else -1
        teaching = np.where(random, answers.given, vouched)
    note = (
        f"the expert's sheets settle {counted(int(answered.sum()), 'item')}, of which "
        f"{int(random.sum()):,} were drawn at random"
    )
    return Known(
        labels=np.where(answered, answers.given, job.gold),
        teaching=teaching,
        is_random=settings.random_gold or bool(random.any()),
        by_expert=answered,
        notes=(*answers.notes, note),
    )


def _check_agreement(job: Job, given: Ints) -> None:
    differ = (given >= 0) & (job.gold >= 0) & (given != job.gold)
    if differ.any():
        item = differ.argmax()
        raise InputError(
            f"item {show(job.items[item])} is {show(job.classes[job.gold[item]])} in ",
            Option("gold"),
            f", but {show(job.classes[given[item]])} in ",
            Option("answers"),
            "; correct one of them",
        )

"""A job's true labels: gold, an expert's sheets, and gold that is kept for scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.delivery.answers import Answers, open_sheets, read_answers
from ldlcc_ref.formats.gold import GoldFile, read_gold
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.table import open_table
from ldlcc_ref.job.inputs import Job, about, items_of
from ldlcc_ref.job.options import Options
from ldlcc_ref.messages import counted, show
from ldlcc_ref.paper.checks import Ints


def with_truth(jobs: Mapping[str, Job], options: Options) -> dict[str, Job]:
    """The jobs with every true label that `options` gives."""
    jobs = dict(jobs)
    if options.gold is not None:
        for question, file in _read(options.gold, jobs, options).items():
            jobs[question] = _with_gold(jobs[question], file, options)
    if options.answers is not None:
        sheets = open_sheets(options.answers, options.encoding)
        for question, job in jobs.items():
            with about(question):
                answers = read_answers(
                    sheets, job.items, job.classes, question=question, questions=list(jobs)
                )
                jobs[question] = _with_answers(job, answers)
    if options.check_gold is not None:
        for question, file in _read(options.check_gold, jobs, options).items():
            job = jobs[question]
            held_out = class_indices(file.labels, job.items, job.classes)
            jobs[question] = replace(job, check_gold=held_out, notes=job.notes + file.notes)
    return jobs


def read_gold_files(
    source: Any, items: Items, classes: Mapping[str, Sequence[str]], options: Options
) -> dict[str, GoldFile]:
    """The gold of each question in `classes`."""
    if "" not in classes:  # so that it is opened once
        source = open_table(source, name="gold", encoding=options.encoding)
    files = {}
    for question, names in classes.items():
        files[question] = read_gold(
            source,
            items,
            names,
            encoding=options.encoding,
            declared=options.classes is not None,
            column=options.gold_column,
            missing=options.missing,
            question=question,
            questions=tuple(filter(None, classes)),
        )
    return files


def class_indices(labels: Mapping[str, str], items: Sequence[str], classes: Sequence[str]) -> Ints:
    """Each item's label as an index (N,), or -1 if it has none."""
    index = {name: position for position, name in enumerate(classes)}
    return np.array([index[labels[item]] if item in labels else -1 for item in items])


def _read(source: Any, jobs: Mapping[str, Job], options: Options) -> dict[str, GoldFile]:
    classes = {question: job.classes for question, job in jobs.items()}
    return read_gold_files(source, items_of(jobs), classes, options)


def _with_gold(job: Job, file: GoldFile, options: Options) -> Job:
    gold = class_indices(file.labels, job.items, job.classes)
    job = replace(job, gold=gold, notes=job.notes + file.notes)
    if options.random_gold:
        return replace(job, random_gold=gold)
    if not options.uses_crossvote or not file.labels:
        return job
    note = (
        "gold settles its own items; if it is a random sample, add --random-gold to learn from it"
    )
    return replace(job, notes=(*job.notes, note))


def _with_answers(job: Job, answers: Answers) -> Job:
    """A review's items were chosen for being doubtful, so only a sheet's random rows teach."""
    given = answers.given
    answered = given >= 0
    gold = np.full(len(given), -1) if job.gold is None else job.gold
    differ = answered & (gold >= 0) & (given != gold)
    if differ.any():
        item = differ.argmax()
        raise ValueError(
            f"item {show(job.items[item])} is {show(job.classes[gold[item]])} in --gold, but "
            f"{show(job.classes[given[item]])} in --answers; correct one of them"
        )
    random = answers.random & answered
    random_gold = job.random_gold
    if random.any():
        random_gold = np.where(random, given, -1 if random_gold is None else random_gold)
    note = (
        f"the expert's sheets settle {counted(int(answered.sum()), 'item')}, of which "
        f"{int(random.sum()):,} were drawn at random"
    )
    return replace(
        job,
        gold=np.where(answered, given, gold),
        random_gold=random_gold,
        by_expert=answered,
        notes=(*job.notes, *answers.notes, note),
    )

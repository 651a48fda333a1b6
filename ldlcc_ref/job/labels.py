"""Whatever holds labels, as `Labels`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.label_tables import labels_in
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.job.result import LabelResult, QuestionsResult
from ldlcc_ref.names import as_text


def labels_by_question(
    source: Any,
    *,
    classes: Iterable[Any] | None = None,
    encoding: str | None = None,
) -> dict[str, Labels]:
    """The labels of each question. An ordinary job is the one question "".

    source: a result, fresh or stored; or a path, frame or dict of columns that holds ids with
        labels, and perhaps a confidence, or ids with probabilities.
    classes: come first among the classes, and may add some.
    encoding: of a text file.
    """
    if isinstance(classes, str):
        raise InputError(Option("classes"), f" must be a sequence of names, not {classes!r}")
    if classes is not None:
        classes = list(classes)
    if isinstance(source, Labels):
        by_question = {"": source}
    elif isinstance(source, LabelResult):
        by_question = {"": source.labels}
    elif isinstance(source, QuestionsResult):
        by_question = {question: result.labels for question, result in source.items()}
    else:
        table = as_table(source, name="result", encoding=encoding)
        by_question = {
            question: replace(labels, inputs=input_paths(source))
            for question, labels in labels_in(table, classes).items()
        }
    return {
        question: _with_declared_classes(labels, classes)
        for question, labels in by_question.items()
    }


def _with_declared_classes(labels: Labels, declared: Sequence[Any] | None) -> Labels:
    """The same labels, with the `declared` classes first, whether or not the table names them."""
    if declared is None:
        return labels
    given = {as_text(value): value for value in declared}
    known_as = Classes(labels.classes).spellings(given)
    values = {known_as.get(name, name): value for name, value in given.items()}
    values.update(zip(labels.classes, labels.class_values, strict=True))
    position = {name: index for index, name in enumerate(values)}
    new_codes = np.array([*(position[name] for name in labels.classes), -1])
    majority = labels.majority
    if majority is not None:
        majority = replace(majority, codes=new_codes[majority.codes])
    return replace(
        labels,
        classes=tuple(values),
        class_values=tuple(values.values()),
        codes=new_codes[labels.codes],
        majority=majority,
    )

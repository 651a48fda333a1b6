"""What the user named, and the layout that is found from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ldlcc_ref.errors import Message, Option
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.layouts.fields import Field, Text
from ldlcc_ref.formats.tables.table import Table

# Words that `item`, `worker` and `label` take in place of a column's name.
ROW, HEADER, FILE, NOBODY, UPLOAD = ":row", ":header", ":file", ":none", ":upload"
WORDS = (ROW, HEADER, FILE, NOBODY, UPLOAD)

UNKNOWN_WORKER = "\0"  # no cell can hold a NUL
KNOWN_ANSWER = "known answer"  # why an expert's or a reviewer's answer is no vote
UNNAMED_QUESTION = "label"
EMPTY = Text("")
OTHER_QUESTION = Text("another question")  # why an answer that was not asked for is no vote


@dataclass(frozen=True)
class Choices:
    """What the user named. Anything that is None is left to detection."""

    format: str | None = None
    item: str | None = None
    worker: str | None = None
    label: str | None = None
    classes: Classes = Classes()
    skip_others: bool = False
    batch: bool = False  # a saved model's rows, which may be too few to show anything
    questions: tuple[str, ...] | None = None  # None for one question, and () for all
    boxes: frozenset[str] | None = None  # the questions that a saved model has as yes or no
    file_name: str | None = None  # what `FILE` stands for

    @property
    def by_question(self) -> bool:
        return self.questions is not None

    def asks_for(self, question: str) -> bool:
        """Whether it is named, or its group is, or one of its check-boxes."""
        return any(
            f"{name}/".startswith(f"{question}/") or question.startswith(f"{name}/")
            for name in self.questions or ()
        )

    @property
    def is_firm(self) -> bool:
        """Naming both the format and the item answers any doubt about second answers."""
        return self.format is not None and self.item is not None


class Kind(Enum):
    CHOICE = auto()  # one class
    BOX = auto()  # yes or no
    TICKS = auto()  # any number of check-boxes


@dataclass(frozen=True)
class Slot:
    """A place where each row of a table may hold a vote."""

    item: Field
    worker: Field
    label: Field
    question: Field = EMPTY
    void: Field = EMPTY  # why it is no vote
    kind: Kind = Kind.CHOICE
    count: int | None = None  # the column that says how many such votes a row stands for
    keeps_blank: bool = False  # whether a blank beside an item and a worker is an answer


@dataclass(frozen=True)
class Layout:
    """A long table has one slot, or one for each question. A grid has one for each column."""

    format: str
    table: Table  # flat: any JSON in its cells has been opened
    slots: tuple[Slot, ...]
    item_name: str  # as `item` would take it
    is_long: bool = False  # then a row without any answer is counted too
    label_names: Mapping[str, str] = field(default_factory=dict)  # by question, for `label`
    question_name: str | None = None  # the column that names the questions
    question_is_guess: bool = False  # whether only the second answers point to that column
    may_pool: bool = False  # whether that column might only describe the items
    content: int | None = None  # the column that shows what an item's id stands for


def options(**values: Any) -> Message:
    """Options that are to be given together."""
    return separated(" ", [Option(name, value) for name, value in values.items()])


def separated(separator: str, parts: Iterable[str | Option]) -> Message:
    spaced: list[str | Option] = []
    for part in parts:
        spaced += [separator, part]
    return Message(*spaced[1:])

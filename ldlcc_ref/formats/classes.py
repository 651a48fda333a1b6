"""From the text of a cell to a class, or to "no answer"."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import MAX_CLASSES, listing, show
from ldlcc_ref.formats.spellings import STRUCTURE, is_gap, is_whole, label_key, value_key
from ldlcc_ref.formats.tables.cells import SPREADSHEET_ERRORS
from ldlcc_ref.names import NUMBER, as_text, natural_order
from ldlcc_ref.paper.checks import Ints

# What `Classes.code` gives for text that is no class.
BLANK = -1  # an empty cell, or a spreadsheet's error
LISTED = -2  # listed as missing by the user
GAP = -3  # a program's word for an empty cell, such as NA
UNSURE = -4  # a person's word for having no answer
OTHER = -5

_UNSURE_WORDS = re.compile(
    r"(unsure|not sure|uncertain|unclear|unknown|undecided|ambiguous|skip(ped)?|maybe|idk|tbd|todo"
    r"|(i )?(don.?t|do not) know|(can.?t|cannot) (tell|say)|no (answer|idea))?[?!]*"
)


@dataclass(frozen=True)
class Classes:
    """A job's classes in order, and the labels that the user lists as no answer.

    >>> classes = Classes(("oak", "none"), missing=("pass",))
    >>> classes.codes(["OAK ", "None", "pass", "n/a", "elm"]).tolist() == [0, 1, LISTED, GAP, OTHER]
    True
    """

    names: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    @staticmethod
    def declared(classes: Iterable[Any] | None, missing: Iterable[Any] = ()) -> "Classes":
        """From a caller's arguments, which are checked. Without `classes` there are no names."""
        names = [] if classes is None else check_classes("classes", classes)
        return Classes(tuple(names), tuple(check_names("missing", missing)))

    def code(self, text: str) -> int:
        """The position of the class that `text` spells, or else a negative code that says why not.

        A class comes before the usual words for no answer, so `none` can be a class.
        """
        if text in self.missing:
            return LISTED
        if text in self._position:
            return self._position[text]
        key = label_key(text)
        if not key or text in SPREADSHEET_ERRORS:
            return BLANK
        if key in self._missing_keys:
            return LISTED
        alike = self._alike.get(value_key(text), [])
        if len(alike) > 1:  # 1.0 is the class 1, even beside the class 01
            alike = [position for position in alike if label_key(self.names[position]) == key]
        if len(alike) == 1:
            return alike[0]
        if is_gap(text):
            return GAP
        return UNSURE if _UNSURE_WORDS.fullmatch(key) else OTHER

    def codes(self, texts: Iterable[str]) -> Ints:
        """The `code` of each text, (V,)."""
        texts = list(texts)
        code_of = {text: self.code(text) for text in set(texts)}
        return np.array([code_of[text] for text in texts], np.int64)

    def spellings(self, texts: Iterable[str], numbered: bool = False) -> dict[str, str]:
        """The class of each text that spells one.

        If `numbered`, and all texts are whole numbers while no class is, they count the classes:
        from 0, or from 1 if there is no 0 and the last class's number occurs.
        """
        texts = list(texts)
        if numbered and all(map(is_whole, texts)) and not any(map(is_whole, self.names)):
            code_of = {text: int(label_key(text)) for text in texts}
            if 0 not in code_of.values() and len(self.names) in code_of.values():
                code_of = {text: number - 1 for text, number in code_of.items()}
            texts.sort(key=code_of.__getitem__)
        else:
            code_of = {text: self.code(text) for text in texts}
        return {t: self.names[code_of[t]] for t in texts if 0 <= code_of[t] < len(self.names)}

    def no_votes(self, labels: Iterable[str]) -> dict[str, int]:
        """The code of each of a job's distinct labels that is no vote.

        A worker may mean `NA` or `none`, so such a word is a gap only among numbers.
        """
        code_of = {label: self.code(label) for label in labels}
        answers = [label for label, code in code_of.items() if code not in (BLANK, LISTED, GAP)]
        skipped = [BLANK, LISTED]
        if answers and all(map(NUMBER.fullmatch, answers)):
            skipped.append(GAP)
        return {label: code for label, code in code_of.items() if code in skipped}

    def nearest(self, text: str) -> str | None:
        """The class that `text` nearly spells, or holds beside a remark."""
        key = label_key(text)
        name_of = {label_key(name): name for name in self.names}
        near = [known for known in name_of if len(known) > 2 and known in key]
        near += get_close_matches(key, name_of, 1, 0.65)
        return name_of[near[0]] if near else None

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _missing_keys(self) -> set[str]:
        return set(map(label_key, self.missing))

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[value_key(name)].append(position)
        return positions


def usual_spellings(labels: Column) -> dict[str, str]:
    """For each label, the commonest of those with its `label_key`; `1` for `1.0` among numbers."""
    if all(map(is_whole, labels.names)):
        return {label: label_key(label) for label in labels.names}
    usual: dict[str, str] = {}
    return {label: usual.setdefault(label_key(label), label) for label in _commonest_first(labels)}


def found_classes(name: str, labels: Column, items: Column) -> dict[str, str]:
    """The class of each label of the votes in `name`, when no classes are declared.

    Spellings of one class are mixed within items, while two classes keep to items of their own.
    That tells `0.5` and `0.50` from the sections `1.1` and `1.10`, and a slip of case from the
    grades `A` and `a`. Where the votes leave it open, the user has to say.
    """
    class_of = usual_spellings(labels)
    merged = labels.replaced(class_of)
    for one, other in _twins(labels):
        if _differ_in_case(one, other) and _mixing(labels, items, one, other).shows_two_classes:
            raise _two_readings(name, one, other, labels)

    number_twins = _twins(merged)
    # A program that pads numbers with zeros pads all of them.
    padded = {value_key(one) for one, _ in _twins(labels)}
    for one, other in number_twins:
        mixing = _mixing(merged, items, one, other)
        if mixing.shows_one_class:
            class_of = {label: one if to == other else to for label, to in class_of.items()}
        elif len(padded) > 1 or (mixing.unlike_pairs and not mixing.shows_two_classes):
            raise _two_readings(name, one, other, labels)
    return class_of


@dataclass(frozen=True)
class _Mixing:
    """How two spellings are spread over the items."""

    pairs: int  # of votes on one item, each vote in one of the two spellings
    unlike_pairs: int
    kappa: float  # Fleiss's: 0 if they are mixed as by chance, 1 if they never meet
    both_steady: bool  # whether each has two votes on each of two items

    @property
    def shows_one_class(self) -> bool:
        return self.unlike_pairs > 0 and self.kappa < 0.2

    @property
    def shows_two_classes(self) -> bool:
        beyond_chance = self.kappa * math.sqrt(self.pairs) > 3  # in standard errors
        return self.both_steady and self.kappa >= 0.2 and (beyond_chance or not self.unlike_pairs)


def _mixing(labels: Column, items: Column, one: str, other: str) -> _Mixing:
    first, second = (
        np.bincount(items.codes[labels.codes == labels.names.index(text)], None, len(items.names))
        for text in (one, other)
    )
    votes = first + second
    pairs = int(np.sum(votes * (votes - 1)) // 2)
    unlike_pairs = int(np.sum(first * second))
    share = first.sum() / votes.sum()
    by_chance = 2 * share * (1 - share) * pairs
    kappa = 1 - unlike_pairs / by_chance if pairs else 0.0
    both_steady = min(np.sum(first > 1), np.sum(second > 1)) > 1
    return _Mixing(pairs, unlike_pairs, float(kappa), bool(both_steady))


def _commonest_first(labels: Column) -> list[str]:
    uses = dict(zip(labels.names, labels.counts().tolist(), strict=True))
    return sorted(uses, key=lambda label: (-uses[label], len(label), label.swapcase()))


def _twins(labels: Column) -> list[tuple[str, str]]:
    """Each label that is in use beside a commoner one of its `value_key`, after that one."""
    commonest: dict[str, str] = {}
    twins = []
    for label in _commonest_first(labels.compact()):
        usual = commonest.setdefault(value_key(label), label)
        if usual != label:
            twins.append((usual, label))
    return twins


def _differ_in_case(one: str, other: str) -> bool:
    is_boolean = one.lower() in ("true", "false")  # each program has its own case for these
    return one.casefold() == other.casefold() and not is_boolean


def _two_readings(name: str, one: str, other: str, labels: Column) -> InputError:
    """The error for two spellings that may be two classes, with the list for each reading."""
    usual = usual_spellings(labels)
    respelled = {twin for _, twin in _twins(labels)}
    merged = [label for label in labels.names if label not in respelled]
    apart = {one, other, *merged}
    for commoner, twin in _twins(labels):
        if _differ_in_case(one, other):
            is_like_them = _differ_in_case(commoner, twin)
        else:
            is_like_them = usual[commoner] != usual[twin]
        if is_like_them:
            apart.add(twin)
    return InputError(
        f"{name}: {show(one)} and {show(other)} seldom meet on an item, so they may be two "
        "classes; keep them apart with ",
        Option("classes", _in_order(list(apart))),
        ", or read them as one with ",
        Option("classes", _in_order(merged)),
    )


def _in_order(names: Sequence[str]) -> list[str]:
    return [names[position] for position in natural_order(names)]


def multi_label(labels: Sequence[str], classes: Sequence[str] = ()) -> str | None:
    """The first label outside `classes` that is a list, or joins others with a separator."""
    known = set(classes)
    keys = set(map(label_key, [*labels, *classes]))
    for label in labels:
        if label in known:
            continue
        parts = {label_key(part) for part in re.split(r"[|,;#\n]", label)}
        is_joined = len(parts) > 1 and label_key(label) not in parts
        if STRUCTURE.match(label) or (is_joined and parts <= keys):
            return label
        if is_joined and re.search(r"\||;\S", label) and parts & keys:  # as no phrase is written
            return label
    return None


def check_names(argument: str, names: Iterable[Any]) -> list[str]:
    """A list of names from a Python caller, as text."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise InputError(f"{argument} must be a sequence of names, not {names!r}")
    return list(map(as_text, names))


def check_classes(argument: str, names: Iterable[Any]) -> list[str]:
    classes = check_names(argument, names)
    if not 0 < len(classes) <= MAX_CLASSES or "" in classes:
        raise InputError(
            f"{argument} must list from 1 to the limit of {MAX_CLASSES:,} classes, none of them "
            f"empty, but it has {len(classes):,} entries"
        )
    twice = [name for name, uses in Counter(classes).items() if uses > 1]
    if twice:
        raise InputError(f"{argument} names {listing(twice)} more than once; keep one of each")
    return classes

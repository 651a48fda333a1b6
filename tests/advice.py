"""Read votes with flags as they are typed, and follow what a refusal advises."""

import argparse
import re
import shlex

import pytest

from ldlcc_ref.formats.classes import split_list
from ldlcc_ref.formats.votes import read_questions, read_votes

PARSER = argparse.ArgumentParser(argument_default=argparse.SUPPRESS, exit_on_error=False)
for name in ("format", "item", "worker", "label", "split", "sheet", "encoding"):
    PARSER.add_argument(f"--{name}")
for name in ("classes", "missing", "questions"):
    PARSER.add_argument(f"--{name}", type=split_list)
PARSER.add_argument("--skip", action="append")
PARSER.add_argument("--keep-last", action="store_true")
PARSER.add_argument("--skip-others", action="store_true")


def read(source, flags=""):
    """A VoteFile, or with --questions a dict of them."""
    keywords = vars(PARSER.parse_args(shlex.split(flags)))
    return (read_questions if "questions" in keywords else read_votes)(source, **keywords)


def triples(file):
    votes = file.votes
    assert file.rows_read == len(votes) + sum(file.skipped.values())
    codes = zip(votes.item, votes.worker, votes.label, strict=True)
    return sorted((votes.items[i], votes.workers[w], votes.classes[q]) for i, w, q in codes)


def refusal(source, flags=""):
    with pytest.raises(ValueError) as error:
        read(source, flags)
    return str(error.value)


def remedies(message):
    return re.findall("`(--[^`]+)`", message)


def follow(source, remedy, flags=""):
    """Read `source`, which must be refused with `remedy` among its remedies, in that way."""
    message = refusal(source, flags)
    assert remedy in remedies(message), message
    return read(source, f"{flags} {remedy}")

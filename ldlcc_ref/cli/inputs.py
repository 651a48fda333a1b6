"""From flags to a job's sources."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.job.settings import Sources


def sources_of(options: Namespace) -> Sources:
    """A flag that the command lacks keeps its default."""
    given: dict[str, Any] = {}
    for field in fields(Sources):
        value = getattr(options, field.name, None)
        if value is not None and value != []:
            given[field.name] = value
    for name in ("classes", "missing", "questions"):
        if name in given and (name, given[name]) != ("questions", "all"):
            given[name] = read_classes(given[name], encoding=options.encoding)
    return Sources(**given)

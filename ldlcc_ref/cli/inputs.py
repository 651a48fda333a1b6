"""From flags to a job's sources."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from ldlcc_ref.formats import read_classes
from ldlcc_ref.job.settings import Sources


def sources_of(options: Namespace) -> Sources:
    """A flag that the command lacks keeps its default."""
    given: dict[str, Any] = {f.name: getattr(options, f.name, None) for f in fields(Sources)}
    given["votes"] = given["votes"] or None
    for name in ("classes", "missing"):
        if given[name] is not None:
            given[name] = read_classes(given[name], encoding=options.encoding)
    return Sources(**{name: value for name, value in given.items() if value is not None})

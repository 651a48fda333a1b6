"""A model as a file: an .npz without pickles, whose entry `about` is JSON.

`about["questions"]` describes each question, and the arrays of the n-th are called `n/PART.NAME`.
An ordinary job is the one question "". Version 1 had no other, and no `n/`. Versions 1 and 2 hold
an earlier form of cross-vote, known by its entry `tested`, which is kept if they are saved again.
"""

import io
import json
import os
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.crossvote.old_models import OldModel
from ldlcc_ref.features import Encoder, FeatureTable
from ldlcc_ref.formats.votes import Originals
from ldlcc_ref.formats.writing import PathLike
from ldlcc_ref.job.fitted import Fitted
from ldlcc_ref.job.history import History
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import Options
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.network import network_from_arrays, network_to_arrays
from ldlcc_ref.paper.scaling import Scaling
from ldlcc_ref.votes import Votes

KIND = "ldlcc_ref model"
VERSION = 3
MAX_BYTES = 2**30  # once unpacked
MAX_ABOUT_BYTES = 2**26
_SETTINGS = ("aggregator", "method", "nominal", "ordered", "exclude_workers")

Parts = dict[str, dict[str, Any]]  # arrays, by the part of a model and their name in it


def model_bytes(by_question: Mapping[str, Fitted]) -> bytes:
    questions = []
    arrays: dict[str, Any] = {}
    for number, (question, fitted) in enumerate(by_question.items()):
        questions.append({"name": question, **_description(fitted)})
        for part, named in _parts(fitted).items():
            arrays |= {f"{number}/{part}.{name}": array for name, array in named.items()}
    about = {"kind": KIND, "version": VERSION, "questions": questions}
    file = io.BytesIO()
    np.savez_compressed(file, about=json.dumps(about).encode(), **arrays)
    with zipfile.ZipFile(file) as archive:
        _check_size("the model", archive, "fit it on fewer classes, workers or questions")
    return file.getvalue()


def read_model(path: PathLike) -> dict[str, Fitted]:
    name = os.fspath(path)
    try:
        stream = open(name, "rb")  # noqa: SIM115
    except OSError as error:
        raise ValueError(f"{name} cannot be opened: {error.strerror}") from None
    fault = "is not a model of ldlcc_ref, or is damaged"
    try:
        with stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
            _check_size(name, file.zip, "save the model again")
            about = json.loads(file["about"].item())
            if about["kind"] == KIND:
                _check_version(name, about["version"])
                fault = "is damaged"
                return _by_question(about, dict(file))
    except _Refusal:
        raise
    except Exception:  # zip, zlib, NumPy and JSON each report damage in their own ways
        pass
    raise ValueError(f"{name} {fault}; copy it again, or save the model again")


class _Refusal(ValueError):
    """Of a file that may well be sound."""


def _check_size(name: str, archive: Any, remedy: str) -> None:
    """By the sizes that the archive states, beyond which `zipfile` reads nothing."""
    entries = archive.infolist()
    total = sum(entry.file_size for entry in entries)
    text = sum(entry.file_size for entry in entries if entry.filename.startswith("about"))
    if total > MAX_BYTES or text > MAX_ABOUT_BYTES:
        raise _Refusal(
            f"{name} unpacks to {total:,} bytes, but the limit for a model is {MAX_BYTES:,}, of "
            f"which {MAX_ABOUT_BYTES:,} may be names; {remedy}"
        )


def _check_version(name: str, version: int) -> None:
    if version > VERSION:
        raise _Refusal(
            f"{name} is a model of format version {version}, but this release reads up to "
            f"version {VERSION}; upgrade ldlcc_ref"
        )


def _description(fitted: Fitted) -> dict[str, Any]:
    about: dict[str, Any] = {
        "classes": [_storable(value) for value in fitted.classes],
        "settings": fitted.settings,
        "warnings": fitted.warnings,
        "withdrawn_by": fitted.withdrawn_by,
    }
    if fitted.encoder is not None:
        about["features"] = fitted.encoder.names
        about["categories"] = list(fitted.encoder.categories.items())
    if fitted.history is not None:
        about["workers"] = fitted.history.workers
    if isinstance(fitted.crossvote, OldModel):
        about["tested"] = fitted.crossvote.tested
        about["constant_workers"] = fitted.crossvote.constant_workers
    return about


def _storable(value: Any) -> int | float | str:
    plain = value.item() if isinstance(value, np.generic) else value
    return plain if isinstance(plain, int | float) else as_text(plain)


def _parts(fitted: Fitted) -> Parts:
    parts: Parts = {}
    if fitted.encoder is not None:
        encoder = fitted.encoder
        parts["encoder"] = {"medians": encoder.medians, "fewest": encoder.fewest_cells}
    if fitted.network is not None:
        parts["network"] = network_to_arrays(fitted.network)
        parts["scaling"] = vars(fitted.scaling)
    if fitted.history is not None:
        parts["history"] = {"counts": fitted.history.counts}
    if fitted.crossvote is not None:
        parts["crossvote"] = dict(fitted.crossvote.to_arrays())
    return parts


def _by_question(about: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Fitted]:
    if about["version"] == 1:
        about = {"questions": [about | {"name": ""}]}
        arrays = {f"0/{key}": array for key, array in arrays.items()}
    parts: defaultdict[str, Parts] = defaultdict(lambda: defaultdict(dict))
    for key, array in arrays.items():
        number, _, rest = key.partition("/")
        part, _, name = rest.partition(".")
        parts[number][part][name] = array
    by_question = {}
    for position, description in enumerate(about["questions"]):
        fitted = _fitted(description, parts[str(position)])
        _try_one_item(fitted)
        by_question[description["name"]] = fitted
    if not by_question:
        raise ValueError("there is no question")
    return by_question


def _fitted(about: dict[str, Any], parts: Parts) -> Fitted:
    settings = {name: about["settings"][name] for name in _SETTINGS}
    fitted = Fitted(
        classes=tuple(about["classes"]),
        settings=settings,
        warnings=tuple(about["warnings"]),
        withdrawn_by=str(about.get("withdrawn_by", "")),
    )
    if "features" in about:
        encoder = Encoder(
            names=tuple(about["features"]),
            medians=parts["encoder"]["medians"],
            categories={index: tuple(kinds) for index, kinds in about["categories"]},
            nominal=settings["nominal"],
            fewest_cells=int(parts["encoder"]["fewest"]),
        )
        fitted = replace(fitted, encoder=encoder)
    if settings["method"] == "ldlcc":
        network = network_from_arrays(parts["network"])
        fitted = replace(fitted, network=network, scaling=Scaling(**parts["scaling"]))
    if "workers" in about:
        history = History(tuple(about["workers"]), parts["history"]["counts"])
        fitted = replace(fitted, history=history)
    if "tested" in about:
        old = OldModel(parts["crossvote"], about["tested"], tuple(about["constant_workers"]))
        fitted = replace(fitted, crossvote=old)
    elif "crossvote" in (settings["aggregator"], settings["method"]):
        fitted = replace(fitted, crossvote=CrossVoteModel.from_arrays(parts["crossvote"]))
    return fitted


def _try_one_item(fitted: Fitted) -> None:
    """So that parts which do not fit together fail now, and not in service."""
    names = fitted.class_names
    job = Job(items=("0",), classes=names, originals=Originals(), P=np.eye(1, len(names)))
    if fitted.settings["aggregator"] is not None:
        job = replace(job, votes=Votes.from_columns([0], None, names[-1:], names), P=None)
    if fitted.encoder is not None:
        columns = fitted.encoder.names
        blank = FeatureTable(np.full((1, len(columns)), np.nan), columns)
        job = replace(job, X=fitted.encoder.encode(blank), has_features=np.ones(1, bool))
    outcome = fitted.judge(job, Options(job.votes, **fitted.settings))
    has_all_classes = outcome.P is None or outcome.P.shape[1] == len(names)
    if not 0 <= outcome.confidence[0] <= 1 or not has_all_classes:
        raise ValueError("the parts do not fit together")


def check_model_path(path: PathLike) -> None:
    """A model may replace a model. Any other file may be the source of a caller's frame."""
    holds_something = os.path.isfile(path) and os.path.getsize(path) > 0
    if holds_something and Path(path).suffix != ".npz" and not zipfile.is_zipfile(path):
        raise ValueError(f"{path} exists and is not a model; save to a new .npz file")

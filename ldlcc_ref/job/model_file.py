"""A model as a file: an .npz without pickles, whose entry `about` is JSON.

In version 2, `about["questions"]` describes each question, and the arrays of the n-th are called
`n/PART.NAME`. An ordinary job is the one question "".
"""

import io
import json
import os
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.errors import InputError
from ldlcc_ref.features import Encoder, FeatureTable
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.job.history import History
from ldlcc_ref.job.inputs import read_job
from ldlcc_ref.job.learned import Learned
from ldlcc_ref.job.settings import Settings, Sources
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.network import network_from_arrays, network_to_arrays
from ldlcc_ref.paper.scaling import Scaling

KIND = "ldlcc_ref model"
VERSION = 2
MAX_BYTES = 2**30  # once unpacked
MAX_ABOUT_BYTES = 2**26
_SETTINGS = ("aggregator", "method", "nominal", "ordered", "exclude_workers")

Parts = dict[str, dict[str, Any]]  # arrays, by the part of a model and their name in it


def model_bytes(by_question: Mapping[str, Learned]) -> bytes:
    questions = []
    arrays: dict[str, Any] = {}
    for number, (question, learned) in enumerate(by_question.items()):
        questions.append({"name": question, **_description(learned)})
        for part, named in _parts(learned).items():
            arrays |= {f"{number}/{part}.{name}": array for name, array in named.items()}
    about = {"kind": KIND, "version": VERSION, "questions": questions}
    file = io.BytesIO()
    np.savez_compressed(file, about=json.dumps(about).encode(), **arrays)
    with zipfile.ZipFile(file) as archive:
        _check_size("the model", archive, "fit it on fewer classes, workers or questions")
    return file.getvalue()


def read_model(path: PathLike) -> dict[str, Learned]:
    name = os.fspath(path)
    try:
        stream = open(name, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}") from None
    fault = "is not a model of ldlcc_ref, or is damaged"
    try:
        with stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
            _check_size(name, file.zip, "save the model again")
            about = json.loads(file["about"].item())
            if about["kind"] == KIND:
                _check_version(name, about["version"])
                fault = "is damaged"
                return _by_question(about, dict(file))
    except _Refusal as refusal:
        raise InputError(refusal.message) from None
    except Exception:  # zip, zlib, NumPy and JSON each report damage in their own ways
        pass
    raise InputError(f"{name} {fault}; copy it again, or save the model again")


class _Refusal(InputError):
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


def _description(learned: Learned) -> dict[str, Any]:
    about: dict[str, Any] = {
        "classes": [_storable(value) for value in learned.classes],
        "settings": {name: getattr(learned.settings, name) for name in _SETTINGS},
        "warnings": learned.warnings,
        "withdrawn_by": learned.withdrawn_by,
    }
    if learned.encoder is not None:
        about["features"] = learned.encoder.names
        about["categories"] = list(learned.encoder.categories.items())
    if learned.history is not None:
        about["workers"] = learned.history.workers
    if learned.crossvote is not None:
        about["tested"] = learned.tested
        about["constant_workers"] = learned.constant_workers
    return about


def _storable(value: Any) -> int | float | str:
    plain = value.item() if isinstance(value, np.generic) else value
    return plain if isinstance(plain, int | float) else as_text(plain)


def _parts(learned: Learned) -> Parts:
    parts: Parts = {}
    if learned.encoder is not None:
        encoder = learned.encoder
        parts["encoder"] = {"medians": encoder.medians, "fewest": encoder.fewest_cells}
    if learned.network is not None:
        parts["network"] = network_to_arrays(learned.network)
        parts["scaling"] = vars(learned.scaling)
    if learned.history is not None:
        parts["history"] = {"counts": learned.history.counts}
    if learned.crossvote is not None:
        parts["crossvote"] = learned.crossvote.to_arrays()
    return parts


def _by_question(about: dict[str, Any], arrays: dict[str, Any]) -> dict[str, Learned]:
    if about["version"] == 1:
        about, arrays = _from_version_1(about, arrays)
    parts: defaultdict[str, Parts] = defaultdict(lambda: defaultdict(dict))
    for key, array in arrays.items():
        number, _, rest = key.partition("/")
        part, _, name = rest.partition(".")
        parts[number][part][name] = array
    by_question = {}
    for position, description in enumerate(about["questions"]):
        learned = _learned(description, parts[str(position)])
        _try_one_item(learned)
        by_question[description["name"]] = learned
    if not by_question:
        raise ValueError("there is no question")
    return by_question


def _from_version_1(
    about: dict[str, Any], arrays: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """It had one question, and kept a reading of Eq. 14. Cross-vote migrates its own arrays."""
    settings = {name: about["settings"][name] for name in _SETTINGS}
    question = about | {"name": "", "settings": settings, "withdrawn_by": ""}
    return {"questions": [question]}, {f"0/{key}": array for key, array in arrays.items()}


def _learned(about: dict[str, Any], parts: Parts) -> Learned:
    settings = Settings(**about["settings"])
    learned = Learned(
        classes=tuple(about["classes"]),
        settings=settings,
        warnings=tuple(about["warnings"]),
        withdrawn_by=str(about["withdrawn_by"]),
    )
    if "features" in about:
        encoder = Encoder(
            names=tuple(about["features"]),
            medians=parts["encoder"]["medians"],
            categories={index: tuple(kinds) for index, kinds in about["categories"]},
            nominal=settings.nominal,
            fewest_cells=int(parts["encoder"]["fewest"]),
        )
        learned = replace(learned, encoder=encoder)
    if settings.method == "ldlcc":
        network = network_from_arrays(parts["network"])
        learned = replace(learned, network=network, scaling=Scaling(**parts["scaling"]))
    if "workers" in about:
        history = History(tuple(about["workers"]), parts["history"]["counts"])
        learned = replace(learned, history=history)
    if settings.uses_crossvote:
        learned = replace(
            learned,
            crossvote=CrossVoteModel.from_arrays(parts["crossvote"]),
            tested=about["tested"],
            constant_workers=tuple(about["constant_workers"]),
        )
    return learned


def _try_one_item(learned: Learned) -> None:
    """So that parts which do not fit together fail now, and not in service."""
    names = learned.vocabulary.classes
    if learned.settings.aggregator is None:
        sources = Sources(probabilities=np.eye(1, len(names)), classes=names)
    else:
        sources = Sources(votes=([0], None, names[-1:]))
    job = read_job(sources, learned.settings, learned.vocabulary)
    if learned.encoder is not None:
        columns = learned.encoder.names
        blank = FeatureTable(np.full((1, len(columns)), np.nan), columns)
        job = replace(job, X=learned.encoder.encode(blank), has_features=np.ones(1, bool))
    outcome = learned.judge(job)
    if not 0 <= outcome.confidence[0] <= 1 or outcome.distribution.shape[1] != len(names):
        raise ValueError("the parts do not fit together")

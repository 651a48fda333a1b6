"""The fields of a `Calibration` as a NumPy .npz file without pickles."""

from collections.abc import Mapping
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from .network import Network, network_from_arrays, network_to_arrays
from .refine import Refinement
from .scaling import Scaling

FORMAT = "LDLCC calibration 1"


def write_fields(path: str | PathLike[str], fields: Mapping[str, Any]) -> None:
    """Store each field under its name, and the fields of a part as "part.name"."""
    arrays: dict[str, Any] = {"format": FORMAT}
    for name, value in fields.items():
        if isinstance(value, Network | Refinement | Scaling):
            part = network_to_arrays(value) if isinstance(value, Network) else vars(value)
            arrays.update({f"{name}.{key}": array for key, array in part.items()})
        elif value is not None:
            arrays[name] = value

    unfinished = Path(f"{path}.part")  # so that a full disk spoils no earlier file
    try:
        with unfinished.open("wb") as file:
            np.savez(file, **arrays)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read_fields(path: str | PathLike[str]) -> dict[str, Any]:
    """The fields that `write_fields` was given, or a ValueError if the file is something else."""
    content = BytesIO(Path(path).read_bytes())
    try:
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as file:
            if file.zip is None or file.zip.testzip():  # before a damaged header is parsed
                raise ValueError("a checksum fails")
            if str(file.get("format")) != FORMAT:
                raise ValueError(f"its format is not {FORMAT!r}")
            return _fields(dict(file))
    except (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a whole file of Calibration.save: {error}") from None


def _fields(arrays: Mapping[str, Any]) -> dict[str, Any]:
    parts: dict[str, dict[str, Any]] = {}
    for name, array in arrays.items():
        part, _, key = name.rpartition(".")
        parts.setdefault(part, {})[key] = array

    names = ("labels", "confidence", "raw_confidence", "outputs", "disagrees")
    return {name: arrays[name] for name in names} | {
        "refinement": Refinement(**parts["refinement"]) if "refinement" in parts else None,
        "network": network_from_arrays(parts["network"]) if "network" in parts else None,
        "losses": arrays.get("losses"),
        "no_better_than_constant": bool(arrays["no_better_than_constant"]),
        "scaling": Scaling(**parts["scaling"]) if "scaling" in parts else None,
    }

"""Fetching a pinned archive into the user's cache, and taking files out of it."""

import os
import zipfile
from pathlib import Path
from types import ModuleType

from ldlcc_ref.extras import import_extra

REGISTRY = Path(__file__).with_name("registry.txt")


def fetch(archive: str) -> Path:
    """The archive's place in the cache. It is downloaded unless it is there with its SHA-256.

    `LDLCC_CACHE` names another cache folder, and `LDLCC_REGISTRY` a mirror's registry file.
    """
    pooch = import_extra("pooch", "datasets", "fetching the paper's data")
    cache = pooch.create(pooch.os_cache("ldlcc_ref"), base_url="", env="LDLCC_CACHE")
    cache.load_registry(os.environ.get("LDLCC_REGISTRY", REGISTRY))
    address, path = cache.get_url(archive), cache.abspath / archive
    remedy = f"download it yourself, and save it as {path}"
    try:
        return Path(cache.fetch(archive))
    except OSError as error:  # which the errors of requests are too
        cause = error.strerror or type(error).__name__
        raise ValueError(f"{address} could not be fetched ({cause}); {remedy}") from None
    except ValueError:
        wanted = cache.registry[archive]
        raise ValueError(f"{address} did not give the file of SHA-256 {wanted}; {remedy}") from None


def unpack(archive: Path, endings: list[str], folder: Path) -> list[Path]:
    """Write the members whose names have these endings into `folder`, and give their paths."""
    read_members = _rar_members if archive.suffix == ".rar" else _zip_members
    members = read_members(archive, tuple(endings))
    paths = []
    for ending in endings:
        found = [content for name, content in members.items() if name.endswith(ending)]
        if not found:
            raise ValueError(f"{archive} has no file {ending}; delete it, and fetch it again")
        path = folder / Path(ending).name
        path.write_bytes(found[0])
        paths.append(path)
    return paths


def _zip_members(archive: Path, endings: tuple[str, ...]) -> dict[str, bytes]:
    with zipfile.ZipFile(archive) as members:
        return {name: members.read(name) for name in members.namelist() if name.endswith(endings)}


def _rar_members(archive: Path, endings: tuple[str, ...]) -> dict[str, bytes]:
    wanted = {}
    with _libarchive().file_reader(str(archive)) as members:
        for member in members:
            name = os.fsdecode(member.pathname)  # bytes, if the locale cannot spell it
            if name.endswith(endings):
                wanted[name] = b"".join(member.get_blocks())
    return wanted


def _libarchive() -> ModuleType:
    try:
        return import_extra("libarchive", "datasets", "opening a RAR archive")
    except (OSError, AttributeError, TypeError) as error:  # how ctypes reports an absent library
        raise ImportError(
            "opening a RAR archive needs the system's libarchive; install it, such as by "
            "apt-get install libarchive13 or brew install libarchive"
        ) from error

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from paper_server import build_archives, serving

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def folder_named_by(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to the folder of {holding}")
    folder = Path(os.environ[variable]).resolve()
    assert folder.is_dir(), f"{variable} is set, but {folder} is not a folder"
    return folder


@pytest.fixture(scope="session")
def data_folder():
    return folder_named_by("LDLCC_DATA", "real crowd data sets")


@pytest.fixture(scope="session")
def more_data_folder():
    return folder_named_by("LDLCC_MORE_DATA", "further real crowd data sets")


@pytest.fixture(scope="session")
def further_data_folder():
    return folder_named_by("LDLCC_FURTHER_DATA", "the third batch of real crowd data sets")


@pytest.fixture(scope="session")
def question_data_folder():
    return folder_named_by("LDLCC_QUESTION_DATA", "real jobs with several questions")


@pytest.fixture(scope="session")
def samples_folder():
    return folder_named_by("LDLCC_SAMPLES", "sample exports")


@pytest.fixture
def paper_server(samples_folder, tmp_path, monkeypatch):
    """The paper's archives on a local server, and an empty cache."""
    folder = tmp_path / "server"
    folder.mkdir()
    build_archives(samples_folder / "originals", folder)
    with serving(folder) as server:
        for variable, value in server.environment.items():
            monkeypatch.setenv(variable, value)
        yield server

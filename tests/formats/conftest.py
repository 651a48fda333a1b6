import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a JSON value to a new file, and return its path."""

    def write(content, name="job.csv"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write

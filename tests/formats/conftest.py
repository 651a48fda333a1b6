import json
import re
import shlex

import pytest

from ldlcc_ref.formats import read_votes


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


@pytest.fixture(scope="session")
def advised():
    """The flags that a file's refusal advises, from the words `start` on, as keywords."""

    def keywords(path, start):
        with pytest.raises(ValueError) as error:
            read_votes(path)
        advice = re.search(rf"(?={start})(--\w+ ('[^']+'|[^\s;]*[^\s;,]) ?)+", str(error.value))
        assert advice, error.value
        words = shlex.split(advice[0])
        return {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}

    return keywords

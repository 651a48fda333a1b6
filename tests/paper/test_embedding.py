"""The package inside someone else's process."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import ldlcc_ref
import ldlcc_ref.paper

PAPER = Path(ldlcc_ref.paper.__file__).parent
JOB = """
import numpy as np, ldlcc_ref
rng = np.random.default_rng(0)
X, P = rng.normal(size=(5000, 8)), rng.dirichlet([1, 1, 1], 5000)
def run(): return ldlcc_ref.calibrate(X, P, epochs=3, threads=2).confidence
"""


def python(code, **options):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_several_threads_at_once_and_no_setting_changed():
    scope = {}
    exec(JOB, scope)
    expected = scope["run"]()
    before = threadpool_info(), dict(os.environ), np.geterr()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: scope["run"](), range(4)):
            np.testing.assert_array_equal(found, expected)
    scope["run"]()
    assert (threadpool_info(), dict(os.environ), np.geterr()) == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_forked_child():
    fork = """
import os
expected = run()
if os.fork() == 0:
    os._exit(7 if np.array_equal(run(), expected) else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(JOB + fork) == "7"


def test_the_paper_folder_works_alone_under_another_name(tmp_path):
    """Numba's cache is copied too, as `cp -a` would, and it names modules of ldlcc_ref."""
    job = """
rng = np.random.default_rng(0)
X, P = rng.normal(size=(200, 4)), rng.dirichlet([1, 1, 1], 200)
confidence = method.calibrate(method.standardize(X), P, epochs=20).confidence
answer = str([*confidence.tolist(), method.expected_calibration_error(confidence, X[:, 0] > 0)])
"""
    scope = {"np": np, "method": ldlcc_ref}
    exec(job, scope)
    shutil.copytree(PAPER, tmp_path / "vendor" / "borrowed")
    alone = """
import importlib, pkgutil, sys
import numpy as np
sys.modules["ldlcc_ref"] = None
from vendor import borrowed as method
for module in pkgutil.walk_packages(method.__path__, "vendor.borrowed."):
    importlib.import_module(module.name)
"""
    assert python(alone + job + "print(answer)", cwd=tmp_path) == scope["answer"]


def test_the_folder_lists_each_of_its_files():
    listed = set(re.findall(r"\w+\.py", ldlcc_ref.paper.__doc__))
    assert listed == {path.name for path in PAPER.glob("*.py")} - {"__init__.py"}


def test_a_small_job_loads_nothing_but_the_paper_and_not_its_fast_search():
    code = """
import sys, ldlcc_ref
ldlcc_ref.calibrate([[0], [1]], [[1], [1]], epochs=1)
print(*[name for name in sys.modules if name.startswith("ldlcc_ref.")])
"""
    loaded = python(code).split()
    assert {name.split(".")[1] for name in loaded} == {"paper", "version"}
    assert not [name for name in loaded if name.endswith(("search", "kdtree", "tiles"))]


def test_no_writable_cache_folder(tmp_path):
    """A file where each cache folder would go stops root too, as permissions would not."""
    shutil.copytree(PAPER, tmp_path / "paper", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "paper" / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "inside"))
    code = """
from paper import kernels, refine
print(refine([[0], [1]], [[1], [1]]).kept, kernels.mark_disagreement.stats.cache_path)
"""
    assert python(code, cwd=tmp_path, env=os.environ | homes) == "[ True  True] None"


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-40], bytes.swapcase])
def test_a_damaged_cache_file_fails_no_run_and_is_replaced(suffix, damage, tmp_path, monkeypatch):
    import numba

    from ldlcc_ref.paper.fast.jit import kernel

    def double(x):
        return 2 * x

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert kernel(double)(1) == 2
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert kernel(double)(2) == 4
    assert kernel(double)(3) == 6
    with numba.core.event.install_recorder("numba:compile") as compilations:
        assert kernel(double)(4) == 8
    assert not compilations.buffer


@pytest.mark.skipif(sys.platform == "win32", reason="this system cannot limit a file's size")
def test_a_full_disk_fails_no_run(tmp_path):
    """The cache's small index fits under the limit, and the compiled code does not."""
    code = """
import resource
from ldlcc_ref import nearest_neighbors
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
print(nearest_neighbors([[0], [1]], 1).tolist())
"""
    assert python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) == "[[1], [0]]"
    assert [path.suffix for path in tmp_path.rglob("*.nb*")] == [".nbi"]


def test_nothing_is_compiled_after_a_stage_first_reports_its_progress():
    code = """
from numba.core.event import install_recorder
from ldlcc_ref.aggregators import dawid_skene
votes, seen = ldlcc_ref.Votes.from_columns(*rng.integers(30, size=(3, 400))), {}
with install_recorder("numba:compiler_lock") as loads:
    def progress(stage, done, total):
        seen.setdefault(stage, set()).add(len(loads.buffer))
    ldlcc_ref.calibrate(X, P, epochs=3, batch_size=3000, progress=progress)
    dawid_skene(votes, progress=progress)
print({stage: len(counts) for stage, counts in seen.items()}, len(loads.buffer) > 0)
"""
    stages = ["neighbours", "training", "Dawid-Skene"]
    assert python(JOB + code) == f"{dict.fromkeys(stages, 1)} True"


def test_only_kernels_import_numba_and_a_saved_network_needs_none():
    code = """
import importlib, pkgutil, sys, ldlcc_ref
for module in pkgutil.walk_packages(ldlcc_ref.__path__, "ldlcc_ref."):
    if not module.name.endswith(("kernels", "jit", "__main__")):
        importlib.import_module(module.name)
from ldlcc_ref.paper.network import network_from_arrays
outputs = network_from_arrays({"sizes": [1, 2], "parameters": [1, 3, 0, 0]}).predict([[2]])
print(ldlcc_ref.confidence_from_outputs(outputs), "numba" in sys.modules)
"""
    assert python(code) == "[0.75] False"


def test_import_and_help_load_nothing_heavy():
    code = """
import contextlib, sys
from ldlcc_ref import *
from ldlcc_ref.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
print(sorted({"numba", "matplotlib", "pandas", "scipy.optimize", "scipy.sparse"} & {*sys.modules}))
"""
    assert python(code).splitlines()[-1] == "[]"

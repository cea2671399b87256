"""The kernels' disk cache, tried on a package of two files that uses the project's decorators."""

import os
import subprocess
import sys

import pytest

from tests.data import ROOT

HELPER = "from app.inference.jit import helper\n@helper\ndef value():\n    return {}\n"
KERNEL = """
from app.inference.jit import kernel
from package.helpers import value
@kernel
def run():
    return value()
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "package").mkdir()
    (folder / "kernels.py").write_text(KERNEL)
    (folder / "helpers.py").write_text(HELPER.format(1))
    return folder


def result_and_hits(package, **environment):
    script = "from package.kernels import run; print(run(), len(run.stats.cache_hits))"
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_a_changed_helper_outdates_the_kernels_that_call_it(package, tmp_path):
    volume = {"NUMBA_CACHE_DIR": str(tmp_path / "volume")}
    assert result_and_hits(package, **volume) == ["1", "0"]
    assert result_and_hits(package, **volume) == ["1", "1"]
    (package / "helpers.py").write_text(HELPER.format(22))
    assert result_and_hits(package, **volume) == ["22", "0"]


def test_kernels_run_with_no_writable_cache_folder(package):
    # Not even root can make a folder where a file is.
    (blocked := package / "__pycache__").touch()
    nowhere = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    assert result_and_hits(package, **nowhere) == ["1", "0"]

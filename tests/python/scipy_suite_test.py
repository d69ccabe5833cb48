"""Runs SciPy's own tests of the four functions against ours.

conda-forge's SciPy comes without its tests, so pip fetches a copy into the working folder.
"""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

VERSION = importlib.metadata.version("scipy")
COPY = Path(f"scipy-{VERSION}").absolute()
INSTALL = [sys.executable, "-m", "pip", "install", "--quiet", "--target", COPY, "hypothesis"]
if not COPY.exists() and subprocess.run([*INSTALL, f"scipy=={VERSION}"], check=False).returncode:
    pytest.skip("SciPy's tests could not be fetched.", allow_module_level=True)

RUNNER = Path(__file__).with_name("in_scipys_place.py")
WANTED = "gauss or median or label or distance_transform_edt or rank"


def test_scipys_own_tests_pass():
    files = [
        COPY / f"scipy/ndimage/tests/test_{name}.py"
        for name in ("filters", "measurements", "morphology")
    ]
    done = subprocess.run(
        [
            sys.executable,
            RUNNER,
            "-q",
            "-p",
            "no:cacheprovider",
            "--tb=short",
            "-rf",
            "-k",
            WANTED,
            *files,
        ],
        env=os.environ | {"PYTHONPATH": f"{COPY}:{os.environ.get('PYTHONPATH', '')}"},
        capture_output=True,
        text=True,
        check=False,
    )
    print(done.stdout[-6000:], done.stderr)
    assert done.returncode == 0
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) > 100

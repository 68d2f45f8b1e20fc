"""Benchmarks are too slow to run here, but a renamed module or function must not break one unnoticed."""

import subprocess
import sys

import pytest
from support import REPOSITORY

FOLDERS = sorted({file.parent for file in (REPOSITORY / "benchmarks").rglob("*.py")})


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_benchmark_imports(folder):
    """Each folder gets a process, since scripts import their neighbours by names that other folders use too."""
    modules = [".".join(file.relative_to(REPOSITORY).with_suffix("").parts) for file in sorted(folder.glob("*.py"))]
    program = f"import sys; sys.path.append({str(folder)!r}); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-c", program], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

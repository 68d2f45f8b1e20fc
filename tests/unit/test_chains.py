"""The flows run the chains that every other caller walks, and any change to their code is noticed."""

import subprocess
import sys
from pathlib import Path

import pytest

from slowwave import links, tasks
from slowwave.flows import nightly
from slowwave.release import code_digest


@pytest.mark.parametrize("name", ["DREAM", "REPAIR", "PROMOTE", "SWEEP", "RETRY"])
def test_a_flow_has_a_task_for_each_link_in_order(name):
    assert getattr(nightly, name).links == [getattr(tasks, link.__name__) for link in getattr(links, name).links]


def test_the_chains_and_the_digest_load_without_prefect():
    program = "import sys, slowwave.links, slowwave.release as r; r.code_digest(); sys.exit('prefect' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("module", [links, nightly, tasks])
def test_the_digest_follows_the_code_of_every_package(module, monkeypatch):
    before, read = code_digest(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * path.samefile(module.__file__))
    assert code_digest.__wrapped__() != before

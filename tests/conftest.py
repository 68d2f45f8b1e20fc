"""One PostgreSQL and one Prefect server serve all the tests of a process. Each test has workspaces of its own."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from host_programs import path_without_hosts
from hypothesis import settings
from support import Agent

from slowwave import services
from slowwave.agent.search.download import ImpatientEmbedder
from slowwave.notes.embedding import Embedder
from slowwave.settings import load_settings

os.environ["PATH"] = path_without_hosts(os.environ["PATH"])

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def home(worker_id):
    """SLOWWAVE_TEST_HOME names a home whose services outlive the run, which makes reruns quick."""
    kept = os.environ.get("SLOWWAVE_TEST_HOME")
    # Not under pytest's own folder, which is closed to the account that runs PostgreSQL for root.
    name = f"{kept}-{worker_id}" if kept else tempfile.mkdtemp(prefix="slowwave-test-", dir="/tmp")
    folder = Path(name.removesuffix("-master")).resolve()
    yield folder
    if not kept:
        with pytest.MonkeyPatch.context() as patch:
            _use(folder, patch)
            services.down(load_settings())
        shutil.rmtree(folder)


@pytest.fixture
def environment(home, monkeypatch):
    _use(home, monkeypatch)


@pytest.fixture(scope="module")
def module_environment(home):
    with pytest.MonkeyPatch.context() as patch:
        _use(home, patch)
        yield


@pytest.fixture
def agent(environment, tmp_path):
    return Agent(tmp_path / "agent")


def _use(home, patch):
    for name in list(os.environ):
        if name.startswith(("SLOWWAVE_", "PREFECT_", "OPENCLAW_", "ANTHROPIC_", "CLAUDE")):
            patch.delenv(name)
    patch.setenv("SLOWWAVE_HOME", str(home))
    # A search in this process waits for a download, or its results would depend on which tests ran before it.
    patch.setattr(ImpatientEmbedder, "load", Embedder.load)
    patch.setenv("OPENCLAW_STATE_DIR", str(home / "no-openclaw"))
    if url := os.environ.get("TEST_DATABASE_URL"):
        patch.setenv("SLOWWAVE_DATABASE_URL", url)

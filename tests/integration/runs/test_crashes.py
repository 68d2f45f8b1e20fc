"""A dream is killed outright. No byte of the user's is lost, and the next dream ends as an undisturbed one does."""

import itertools
import random
import subprocess
import sys

import pytest
from two_nights import before_the_second_night, outcome

from slowwave import files

# Forks a dream for each line of input, and kills it just before or after its Nth step, or after a delay.
KILLER = """
import os, signal, sys
from datetime import datetime
import psycopg
from slowwave.dream import open_dream

def dream(folder, now, kind, moment):
    passed = 0

    def step():
        nonlocal passed
        passed += 1
        if passed == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(owner, name):
        original = getattr(owner, name)
        def watched(*arguments, **options):
            step()
            result = original(*arguments, **options)
            step()
            return result
        setattr(owner, name, watched)

    with open_dream(folder, now, changes=True, for_run=True) as dream:
        if kind == "file":
            for name in ("open", "chmod", "fsync", "replace"):
                watch(os, name)
        elif kind == "commit":
            watch(psycopg.Transaction, "__exit__")
        else:
            signal.setitimer(signal.ITIMER_REAL, moment)
        dream.run("dream")

for line in sys.stdin:
    folder, now, kind, moment = line.split("\\t")
    if not (child := os.fork()):
        dream(folder, datetime.fromisoformat(now), kind, float(moment))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.fixture
def crash(environment, tmp_path, monkeypatch):
    """Kills one dream, checks what it left, and says whether the kill came before the dream's end."""
    # Loading the model in each child would take most of the time.
    monkeypatch.setenv("SLOWWAVE_EMBEDDING_MODEL", "none")
    folders = (tmp_path / str(n) for n in itertools.count())
    undisturbed = before_the_second_night(next(folders))
    old = undisturbed.file.read_bytes()
    undisturbed.run()

    def kill_at(kind, moment):
        agent = before_the_second_night(next(folders))
        notes = {path: path.read_bytes() for path in (agent.folder / "memory").glob("*.md")}
        print(agent.folder, agent.now.isoformat(), kind, moment, sep="\t", file=killer.stdin, flush=True)
        status = int(killer.stdout.readline())
        assert status <= 0
        assert agent.file.read_bytes() in (old, undisturbed.file.read_bytes())
        assert agent.run().status == "completed"
        assert outcome(agent) == outcome(undisturbed)
        assert {path: path.read_bytes() for path in notes} == notes
        assert list(agent.folder.rglob(f"*{files.TEMPORARY_SUFFIX}")) == []
        return status < 0

    with subprocess.Popen(
        [sys.executable, "-c", KILLER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as killer:
        yield kill_at


@pytest.mark.parametrize(("kind", "stride"), [("file", 2), ("commit", 7)])
def test_killed_at_some_steps(crash, kind, stride):
    kills = list(itertools.takewhile(lambda step: crash(kind, step), itertools.count(stride, stride)))
    assert len(kills) >= 5


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["file", "commit"])
def test_killed_at_every_step(crash, kind):
    assert len(list(itertools.takewhile(lambda step: crash(kind, step), itertools.count(1)))) >= 10


@pytest.mark.parametrize(("kills", "latest"), [(3, 0.1), pytest.param(200, 1, marks=pytest.mark.slow)])
def test_killed_at_random_moments(crash, kills, latest):
    chance = random.Random(0)
    attempts = (crash("timer", chance.uniform(0.001, latest)) for _ in range(2000))
    assert len(list(itertools.islice(filter(None, attempts), kills))) == kills

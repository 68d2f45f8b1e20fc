"""An editor that follows a file of rules, and an office with a filled MEMORY.md."""

import json
import shlex
import sys

import pytest
from answers import NOTE, WORDING, drop, keep

from slowwave.chain import ChainRun
from slowwave.flows import nightly

# Answers from a file of rules: each names its memories by a piece of their text.
EDITOR = """
import json, pathlib, sys
folder = pathlib.Path(sys.argv[1])
request = sys.stdin.read()
with (folder / "requests").open("a") as log:
    log.write(request + "\\n")
rules = json.loads((folder / "rules").read_text())
if isinstance(rules, str):
    print(rules) if rules else sys.exit(3)
    sys.exit()
def ids(pieces):
    return [m["id"] for m in json.loads(request)["memories"] if any(piece in m["text"] for piece in pieces)]
for rule in rules:
    if found := ids(rule["ids"]):
        print(json.dumps(rule | {"ids": found} | ({"by": ids([rule["by"]])[0]} if "by" in rule else {})))
"""


class Editor:
    def __init__(self, folder):
        self.folder = folder

    def says(self, rules):
        (self.folder / "rules").write_text(json.dumps(rules))

    @property
    def requests(self):
        log = self.folder / "requests"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def editor(environment, tmp_path, monkeypatch):
    (tmp_path / "editor.py").write_text(EDITOR)
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", shlex.join([sys.executable, f"{tmp_path}/editor.py", str(tmp_path)]))
    editor = Editor(tmp_path)
    editor.says([keep("9100", text=WORDING), drop("Friday")])
    return editor


@pytest.fixture
def office(agent):
    agent.note("2026-03-01.md", NOTE)
    with agent.open(changes=True, for_run=True) as dream:
        ChainRun(dream, nightly.PROMOTE).walk()
    assert len(agent.entries()) >= 5
    return agent

"""The manual's source, judge and target, as they are written there."""

import json
import re
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from support import START, codes

from slowwave import InputError, Judged, Workspace
from slowwave.chain import ChainRun
from slowwave.dream import open_dream
from slowwave.errors import ExtensionError
from slowwave.links import DREAM
from slowwave.scheduling.prefect.privacy import discreet

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "extend.md"
FIX = "The label printer needs a restart after each firmware update."


class Helpdesk:
    def __init__(self, folder):
        self.folder, self.name = folder, f"helpdesk-{uuid.uuid4().hex[:8]}"
        self.sql("CREATE TABLE prompts (agent, text)")
        self.sql("INSERT INTO prompts VALUES (?, 'You answer tickets.\n')", self.name)
        self.tickets({"7": {"updated": "1", "resolution": f"- {FIX}\n- The password is Xk29!fjq83Lz.\n"}})

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.folder / "prompts.db")) as database, database:
            return database.execute(query, values).fetchone()

    def tickets(self, tickets):
        (self.folder / "tickets.json").write_text(json.dumps(tickets))

    @property
    def prompt(self):
        return self.sql("SELECT text FROM prompts")[0]

    def run(self, dry=False):
        with open_dream(self.name, START, changes=not dry, for_run=True, dry=dry) as dream:
            return ChainRun(dream, DREAM).walk()


@pytest.fixture
def helpdesk(environment, tmp_path, monkeypatch):
    (tmp_path / "helpdesk.py").write_text("\n".join(re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text())))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("SLOWWAVE_EXTENSIONS", "helpdesk:extend")
    helpdesk = Helpdesk(tmp_path)
    helpdesk.workspace = Workspace.add(helpdesk.name, now=START)
    yield helpdesk
    helpdesk.workspace.remove()
    sys.modules.pop("helpdesk", None)


def test_a_ticket_reaches_the_prompt_and_can_be_taken_back(helpdesk):
    assert f"+- {FIX}" in helpdesk.run(dry=True).diff
    assert helpdesk.prompt == "You answer tickets.\n"
    result = helpdesk.workspace.dream()
    assert helpdesk.prompt.startswith("You answer tickets.\n") and f"\n- {FIX}\n" in helpdesk.prompt
    (memory,) = helpdesk.workspace.list()
    assert memory.sources[0].path == "tickets/7"
    assert helpdesk.workspace.explain("tickets/7:1").grounds["ticket"] == 3
    helpdesk.workspace.undo(result.run_id)
    assert helpdesk.prompt == "You answer tickets.\n"


def test_a_source_that_fails_loses_nothing_and_one_that_changes_is_read_again(helpdesk):
    helpdesk.run()
    (helpdesk.folder / "tickets.json").write_text("{")
    result = helpdesk.run()
    assert "The source 'tickets' could not be read" in result.failed_pages[0].error
    assert FIX in helpdesk.prompt
    helpdesk.tickets({"7": {"updated": "2", "resolution": "- The Leeds depot always closes at noon.\n"}})
    assert not codes(helpdesk.run())
    assert FIX not in helpdesk.prompt and "Leeds" in helpdesk.prompt


def refuse(*arguments, **options):
    raise KeyError(FIX)


@pytest.mark.parametrize(
    ("method", "fault", "told"),
    [
        ("TrustsTickets.judge", refuse, "KeyError"),
        ("TrustsTickets.judge", lambda *_: [], "one Judged for each"),
        ("TrustsTickets.judge", lambda _, path, all: [Judged(each, {"x": float("nan")}) for each in all], "finite"),
        ("TrustsTickets.hindsight", lambda *_: None, "AttributeError"),
        ("Prompts.read", lambda _: b"", "not bytes"),
        ("Prompts.write", refuse, "KeyError"),
    ],
)
def test_a_faulty_judge_or_target_is_named_and_the_next_run_makes_good(helpdesk, monkeypatch, method, fault, told):
    with monkeypatch.context() as patch:
        patch.setattr(f"helpdesk.{method}", fault)
        error = helpdesk.run().failed_pages[0].error
    assert f"{method} failed" in error and told in error
    assert helpdesk.prompt == "You answer tickets.\n"
    assert helpdesk.run().status == "completed" and FIX in helpdesk.prompt


def test_an_extensions_error_stays_out_of_a_prefect_that_holds_no_text(helpdesk):
    with (
        open_dream(helpdesk.name) as dream,
        pytest.raises(Exception, match="kept out of Prefect") as raised,
        discreet(dream.settings.model_copy(update={"text_in_prefect": False})),
    ):
        raise ExtensionError(FIX)
    assert FIX not in str(raised.value)


def test_forget_lists_the_documents_and_the_target_that_still_hold_the_text(helpdesk):
    helpdesk.run()
    helpdesk.sql("UPDATE prompts SET text = text || ?", f"{FIX}\n")
    result = helpdesk.workspace.forget(helpdesk.workspace.list()[0].id)
    assert [place.path for place in result.still_in] == ["MEMORY.md", "tickets/7"]
    assert helpdesk.prompt.count(FIX) == 1


def test_a_source_may_not_take_the_name_of_the_notes_folder(agent, helpdesk, monkeypatch):
    monkeypatch.setattr("helpdesk.extend", lambda workspace, parts: parts.sources.update(memory=None))
    with pytest.raises(InputError, match="not the notes folder's"):
        agent.run()


def test_an_extension_that_cannot_be_loaded_is_named(agent, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EXTENSIONS", "no_such_module:extend")
    with pytest.raises(InputError, match=r"no_such_module:extend.*SLOWWAVE_EXTENSIONS"):
        agent.run()

"""Random histories, checked against a small model of what becomes of a memory."""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support import Agent

NAMES = ["alder", "beech", "cedar"]
names = st.sampled_from(NAMES)

# Under the default policy, no evidence that these histories can gather moves a due time beyond these.
SURELY_FRESH = timedelta(days=80)
SURELY_STALE = timedelta(days=1500)
GRACE = timedelta(days=30)


@dataclass
class Expected:
    used_at: datetime
    status: str = "active"
    reason: str | None = None
    since: datetime | None = None
    pinned: bool = False
    needs_note: bool = True
    has_note: bool = True
    recalls: int = 0

    @property
    def protected(self):
        return self.reason in ("manual", "invalid")

    def become(self, status, reason, now):
        self.status, self.reason, self.since = status, reason, now
        self.follow_note(now)

    def follow_note(self, now):
        grounded = self.has_note or not self.needs_note
        if grounded and self.reason == "dangling":
            self.status, self.reason, self.used_at = "active", None, now
        elif self.status == "quarantined" and self.pinned:
            self.status, self.reason = "active", None
        elif self.status == "active" and not (grounded or self.pinned):
            self.status, self.reason, self.since = "quarantined", "dangling", now


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.agent = Agent(folder)
        self.agent.policy("[promotion]\nbudget_chars = 10")  # The model knows no entries, so none may fit.
        self.events = []

    def text(self, name):
        return f"The {name} logs dry in the shed."

    @initialize()
    def read_the_notes(self):
        for name in NAMES:
            self.agent.note(f"2026-03-01-{name}.md", f"- {self.text(name)}\n")
        self.agent.run("repair")
        self.ids = {name: self.agent.memory(name).id for name in NAMES}
        self.model = {name: Expected(self.agent.now) for name in NAMES}

    @rule(name=names)
    def delete_or_return_its_note(self, name):
        expected, file = self.model[name], f"2026-03-01-{name}.md"
        if expected.has_note:
            (self.agent.folder / "memory" / file).unlink()
        else:
            self.agent.note(file, f"- {self.text(name)}\n")
        self.agent.run("repair")
        expected.has_note = not expected.has_note
        expected.follow_note(self.agent.now)

    @rule(name=names)
    def upsert(self, name):
        action = {"action": "create", "id": self.ids[name], "text": self.text(name), "rationale": "again"}
        result, expected = self.agent.workspace.write([action]), self.model[name]
        assert bool(result.failures) == expected.protected
        if not expected.protected:
            expected.needs_note, expected.used_at = False, self.agent.now
            expected.become("active", None, self.agent.now)

    @rule(name=names, kind=st.sampled_from(["recall", "helpful", "unhelpful"]), late=st.sampled_from([0, 3, 60]))
    def give_evidence(self, name, kind, late):
        at, expected = self.agent.now - timedelta(days=late), self.model[name]
        about = {"hits": [{"id": self.ids[name]}]} if kind == "recall" else {"feedback": kind, "ids": [self.ids[name]]}
        self.events.append({"id": str(len(self.events)), "time": at, **about})
        self.agent.workspace.record(self.events[-1:])
        expected.recalls += kind == "recall"
        if kind != "unhelpful":
            expected.used_at = max(expected.used_at, at)
            if expected.reason == "stale" and at <= expected.since:
                expected.become("active", None, self.agent.now)

    @rule()
    def deliver_everything_again(self):
        assert self.agent.workspace.record(self.events).counts["recorded"] == 0

    @rule(name=names, reason=st.sampled_from(["manual", "invalid"]))
    def retire(self, name, reason):
        workspace, id = self.agent.workspace, self.ids[name]
        workspace.archive(id) if reason == "manual" else workspace.feedback(id, "invalid")
        if not self.model[name].protected:
            self.model[name].become("archived", reason, self.agent.now)

    @rule(name=names)
    def restore(self, name):
        self.agent.workspace.restore(self.ids[name])
        expected = self.model[name]
        expected.needs_note &= expected.has_note
        expected.used_at = self.agent.now
        expected.become("active", None, self.agent.now)

    @rule(name=names)
    def pin_or_unpin(self, name):
        expected = self.model[name]
        if expected.pinned:
            self.agent.workspace.unpin(self.ids[name])
            expected.used_at = self.agent.now
        else:
            self.agent.workspace.pin(self.ids[name])
        expected.pinned = not expected.pinned
        expected.follow_note(self.agent.now)

    @rule(days=st.sampled_from([1, 40, 200, 1600]))
    def wait_and_sweep(self, days):
        self.agent.wait(days=days)
        due = {name: self.agent.memory(id).due_at for name, id in self.ids.items()}
        self.agent.run("sweep", page_size=2)
        now = self.agent.now
        for name, expected in self.model.items():
            if expected.status == "quarantined" and now - expected.since > GRACE:
                expected.become("archived", "dangling", now)
            elif expected.status == "active" and not expected.pinned:
                assert SURELY_FRESH < due[name] - expected.used_at < SURELY_STALE
                if due[name] <= now:
                    expected.become("archived", "stale", now)

    @invariant()
    def the_store_agrees(self):
        found = {m.id: (m.status, m.reason, m.pinned, m.protected, m.recalls) for m in self.agent.memories()}
        assert found == {
            self.ids[name]: (e.status, e.reason, e.pinned, e.protected, e.recalls) for name, e in self.model.items()
        }


def test_the_store_follows_the_model(environment, tmp_path):
    folders = (tmp_path / str(n) for n in itertools.count())
    run_state_machine_as_test(
        lambda: Lifecycle(next(folders)), settings=settings(max_examples=20, stateful_step_count=25)
    )

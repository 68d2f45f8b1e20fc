"""What falls due, and the bounded, resumable sweep that archives it."""

from datetime import UTC, datetime, timedelta

import pytest
from support import codes

from slowwave.errors import InputError, NotFoundError


def fill(agent, count):
    """Memories that fall due together, in the order of their ids."""
    ids = [f"m{n:05}" for n in range(count)]
    actions = ({"action": "create", "id": id, "text": f"Locker {id} is in use.", "rationale": "test"} for id in ids)
    assert agent.workspace.write(actions).counts["created"] == count
    return ids


def archived(agent):
    return sorted(memory.id for memory in agent.workspace.list(status="archived"))


def retry(agent, run_id, page=None):
    return agent.run("retry", run_id=run_id, page=page)


def test_an_unused_memory_falls_due_at_a_local_midnight_after_some_months(agent):
    agent.policy(timezone="Asia/Tokyo")
    (id,) = fill(agent, 1)
    due_at = agent.memory(id).due_at
    assert (timedelta(days=90) < due_at - agent.now < timedelta(days=365), due_at.hour) == (True, 15)
    for agent.now, expected in [(due_at - timedelta(seconds=1), []), (due_at, [id])]:
        agent.run("sweep")
        assert archived(agent) == expected


def test_a_sweep_is_bounded_gives_reasons_spares_pins_and_can_be_reversed(agent):
    agent.policy("[retention]\nmax_per_run = 5\n[promotion]\nbudget_chars = 10")  # An entry would not fall due.
    ids = fill(agent, 40)
    for id in ids[:2]:
        agent.workspace.pin(id)
    agent.wait(days=150)
    agent.workspace.record([{"time": agent.now, "query": "q", "hits": [{"id": id} for id in ids[23:]]}])
    agent.wait(days=50)
    result = agent.run("sweep")
    assert [(d.memory_id, d.action, d.reason) for d in result.decisions] == [
        (id, "archived", "stale") for id in ids[2:7]
    ]
    assert result.counts["remaining"] == 16
    for id in ids[2:7]:
        assert agent.workspace.restore(id).memory.due_at > agent.now + timedelta(days=90)
    assert archived(agent) == []


def test_bounded_runs_continue_from_the_cursor_and_a_replay_changes_nothing(agent):
    agent.policy("[retention]\nmax_per_run = 100")
    fill(agent, 250)
    agent.wait(days=400)
    runs = [agent.run("sweep", page_size=40).counts for _ in range(3)]
    assert [(run["archived"], run["remaining"]) for run in runs] == [(100, 150), (100, 50), (50, 0)]
    before = agent.memories()
    assert (agent.run("sweep").counts["archived"], agent.memories()) == (0, before)


def test_what_falls_due_behind_the_cursor_is_not_left_there(agent):
    agent.policy("[retention]\nmax_per_run = 3")
    fill(agent, 4)
    agent.wait(days=400)
    agent.run("sweep")
    agent.create("The lift is out of order.", expires="2026-01-01")
    assert agent.run("sweep").counts["archived"] == 2


def test_no_page_starts_after_max_seconds(agent):
    agent.policy("[retention]\nmax_seconds = 0")
    fill(agent, 3)
    agent.wait(days=400)
    result = agent.run("sweep")
    assert (result.counts["archived"], result.counts["remaining"], codes(result)) == (0, 3, {"sweep_unfinished"})


@pytest.mark.parametrize(("change", "fault"), [({"scope": "other"}, "another workspace"), ({"version": 2}, "corrupt")])
def test_a_corrupt_or_foreign_cursor_is_refused(agent, change, fault):
    agent.policy("[retention]\nmax_per_run = 2")
    fill(agent, 4)
    agent.wait(days=400)
    agent.run("sweep")
    with agent.open() as dream:
        dream.store.save("sweep_cursor", dream.store.saved("sweep_cursor") | change)
    with pytest.raises(InputError, match=f"{fault}.*--restart"):
        agent.run("sweep")
    assert agent.run("sweep", restart=True).counts["archived"] == 2


def test_one_malformed_row_among_twenty_thousand_stops_nothing(agent):
    agent.policy("[retention]\nmax_per_run = 50000")
    fill(agent, 20_000)
    agent.sql("UPDATE lifecycle SET status = '?' WHERE workspace_id = %(workspace)s AND memory_id = 'm12345'")
    agent.wait(days=400)
    result = agent.run("sweep", page_size=100)
    assert (result.counts["archived"], result.counts["set_aside"], len(result.decisions)) == (19_999, 1, 101)
    assert "m12345" in result.warnings[0].message
    assert agent.sql(
        "SELECT count(*), max(size) FROM pages WHERE workspace_id = %(workspace)s AND stage = 'sweep'"
    ) == [{"count": 200, "max": 100}]
    agent.workspace.remove()


def test_the_demoted_age_from_their_demotion_and_the_promoted_not_at_all(agent):
    unused, used, pinned = agent.create("Alder burns fast.", "Beech burns slowly.", "Cedar smells sweet.")
    agent.run()
    agent.wait(days=730)
    assert agent.run("sweep").counts["archived"] == 0
    agent.policy("[promotion]\nbudget_chars = 10")
    assert (agent.run().counts["demoted"], archived(agent)) == (3, [])
    agent.workspace.pin(pinned)
    agent.wait(days=729)
    agent.recall("Beech burns slowly.")
    agent.wait(days=1)
    assert [(d.memory_id, d.reason) for d in agent.run("sweep", dry_run=True).decisions] == [(unused, "stale")]
    assert agent.memory(used).status == "active"


def test_an_unsearched_decision_stays_in_the_file(agent):
    agent.note("2026-03-01.md", "- Decision: amounts are stored in cents.\n")
    agent.run()
    agent.wait(days=120)
    agent.run()
    assert agent.entries() == ["Decision: amounts are stored in cents."]


def test_an_expiry_holds_through_its_local_day_and_a_pin_wins_with_a_warning(agent):
    agent.policy(timezone="America/New_York")
    agent.note("2026-03-01.md", "- Always use the stairs, never the lift. (expires 2026-04-10)\n")
    written, pinned = agent.create("The canteen is closed.", "The car park is closed.", expires="2026-04-10")
    agent.workspace.pin(pinned)
    agent.run()
    agent.now = datetime(2026, 4, 11, 3, 59, tzinfo=UTC)
    assert (agent.run("sweep").counts["archived"], len(agent.entries())) == (0, 3)
    agent.wait(minutes=1)
    assert codes(agent.run("sweep")) == {"expired_but_pinned"}
    assert (agent.entries(), agent.memory(written).reason) == (["The car park is closed."], "expired")
    agent.note("2026-03-01.md", "- Always use the stairs, never the lift. (expires 2026-05-10)\n")
    agent.run()
    assert agent.memory("stairs").promoted


def test_a_recall_or_a_new_sighting_reverses_an_archival_for_disuse(agent):
    late, after, sighted, unused = fill(agent, 4)
    agent.wait(days=200)
    agent.run("sweep")
    swept_at = agent.now
    agent.wait(days=2)
    agent.recall(f"Locker {late} is in use.", at=swept_at - timedelta(hours=1))
    agent.recall(f"Locker {after} is in use.", at=swept_at + timedelta(hours=1))
    agent.note("2026-01-01.md", f"- Locker {sighted} is in use.\n")
    agent.run("repair")
    agent.run("sweep")
    assert archived(agent) == [unused]


def test_a_changed_rule_is_announced_and_applied_only_when_accepted(agent):
    ids = fill(agent, 5)
    agent.policy("[retention]\nhalf_life_days = 10")
    agent.wait(days=50)
    agent.recall(f"Locker {ids[0]} is in use.")
    assert agent.memory(ids[0]).due_at > agent.now + timedelta(days=180)
    (warning,) = agent.run("sweep").warnings
    assert (warning.code, "4 would be due" in warning.message, archived(agent)) == ("policy_changed", True, [])
    result = agent.run("sweep", accept_policy=True, page_size=2)
    assert (result.counts["recomputed"], result.warnings, archived(agent)) == (5, [], ids[1:])


def test_a_retry_redoes_only_the_failed_page_against_current_evidence(agent):
    ids = fill(agent, 50)
    agent.wait(days=400)
    with agent.fault("lifecycle", "NEW.memory_id IN ('m00012', 'm00044')"):
        failed = agent.run("sweep", page_size=10)
        assert [page.id for page in retry(agent, failed.run_id, 2).failed_pages] == [2]
    assert [(page.id, page.ids) for page in failed.failed_pages] == [(2, ids[10:20]), (5, ids[40:])]
    assert (failed.status, failed.counts["archived"]) == ("failed", 30)
    agent.recall("Locker m00015 is in use.")
    assert retry(agent, failed.run_id, 2).counts["archived"] == 9
    assert archived(agent) == [id for id in ids[:40] if id != "m00015"]
    assert retry(agent, failed.run_id[:4]).counts["archived"] == 10
    assert [(r.status, r.failed_pages) for r in agent.workspace.runs() if r.verb == "sweep"] == [("completed", [])]
    assert codes(retry(agent, failed.run_id)) == {"nothing_to_retry"}
    with pytest.raises(NotFoundError, match="no page 99"):
        retry(agent, failed.run_id, 99)


@pytest.mark.parametrize(
    ("stage", "table", "when", "count"),
    [("embed", "memories", "NEW.embedding IS NOT NULL", "embedded"), ("repair", "sources", "NEW.settled", "dangling")],
)
def test_embedding_and_repair_pages_are_retried_alike(agent, stage, table, when, count):
    note = agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n")
    agent.run("repair")
    note.unlink()
    with agent.fault(table, when):
        failed = agent.run()
    assert [(page.stage, page.ids) for page in failed.failed_pages] == [(stage, [agent.memory("kiln").id])]
    assert retry(agent, failed.run_id).counts[count] == 1

"""Recalls and feedback: who gets the credit, and that it is given once."""

import json
import random
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from support import Agent, codes

from slowwave.pipeline.ingest.evidence.intake import record
from slowwave.store import lifecycle

PATH = "memory/2026-03-01.md"
NOTE = "# Workshop\n\n- The kiln cools for 12 hours.\n- Invoices go out on the 5th.\n- 周五不发布\n"


def tally(agent, fragment):
    id = agent.memory(fragment).id
    with agent.open() as dream:
        return lifecycle.read(dream.store, [id])[id].tally


def search(id, time, memory_id):
    return {"id": id, "time": time, "query": f"question {id}", "hits": [{"id": memory_id, "score": 0.7}]}


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("[lines 4-4] - The kiln cools for 12 hours.", PATH),
        ("- The kiln cools for 12 hours.", "./memory\\2026-03-01.md"),
        ("- The kiln cools for 12 hours.", "memory/renamed.md"),
        ("- The kiln cools for 12 hours.", "../../etc/passwd"),
        (NOTE, PATH),
        (" ".join(NOTE.split()), PATH),
    ],
)
def test_a_hit_finds_its_memory_by_text_and_the_query_picks_it_from_a_chunk(agent, text, path):
    agent.note("2026-03-01.md", NOTE)
    agent.recall(text, "how long does the kiln cool", path=path)
    assert {m.text: m.recalls for m in agent.memories() if m.recalls} == {"The kiln cools for 12 hours.": 1}


def test_credit_is_shared_in_any_script(agent):
    agent.note("2026-03-01.md", NOTE)
    agent.recall(NOTE, "周五可以发布吗", path=PATH)
    agent.recall(NOTE, "something else entirely", path=PATH)
    assert [tally(agent, text).credit for text in ("周五", "kiln")] == pytest.approx([4 / 3, 1 / 3])


def test_a_hit_that_no_note_holds_is_listed_and_credits_no_fragment(agent):
    agent.note("2026-03-01.md", "- Restart the billing database\n")
    result = agent.recall("- Restart the billing database only after the export has finished", path=PATH)
    assert (codes(result), result.counts["hits_not_found"]) == ({"source_not_found"}, 1)
    assert agent.memory("billing").recalls == 0


def test_days_are_the_workspaces_own(agent):
    agent.policy(timezone="Asia/Tokyo")
    (id,) = agent.create("Prices are stored in cents.")
    agent.workspace.record([search("a", "2026-03-01T14:50:00Z", id), search("b", "2026-03-01T15:10:00Z", id)])
    assert tally(agent, id).recall_days == 2


def test_helpful_feedback_outranks_many_retrievals_and_a_repeat_counts_once(agent):
    often, helpful = agent.create("The kiln cools for 12 hours.", "The oven warms for 20 minutes.")
    times = [agent.now - timedelta(hours=hours) for hours in range(30)]
    events = [search(f"a{i}", time, often) for i, time in enumerate(times)]
    events += [search(f"b{i}", time, helpful) for i, time in enumerate(times[:3])]
    events += [{"id": f"u{i}", "time": agent.now, "feedback": "unhelpful", "ids": [often]} for i in range(3)]
    events += [{"id": f"h{i}", "time": agent.now, "feedback": "helpful", "ids": [helpful]} for i in range(2)]
    assert agent.workspace.record([*events, events[-1]]).counts["duplicate"] == 1
    assert agent.workspace.record(events).counts["recorded"] == 0
    assert [(m.id, m.recalls, m.helpful, m.unhelpful) for m in agent.workspace.rank()] == [
        (helpful, 3, 2, 0),
        (often, 30, 0, 3),
    ]


def test_any_order_of_delivery_gives_the_same_state(agent):
    events = [search(f"s{i}", agent.now + timedelta(days=7 * i), "m") for i in range(8)]
    events += [
        {"id": kind, "time": agent.now + timedelta(days=20), "feedback": kind, "ids": ["m"]}
        for kind in ("helpful", "unhelpful")
    ]
    outcomes = []
    for seed in range(3):
        twin = Agent(agent.folder.with_name(f"twin-{seed}"))
        twin.create("Prices are stored in cents.", id="m")
        twin.wait(days=50)
        for event in random.Random(seed).sample(events, len(events)):
            twin.wait(days=seed)
            twin.workspace.record([event])
        outcomes.append((twin.memory("m"), tally(twin, "m")))
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_future_and_too_old_events_are_refused_with_a_reason(agent):
    (id,) = agent.create("Prices are stored in cents.")
    times = [agent.now + timedelta(hours=1), agent.now - timedelta(days=91), agent.now - timedelta(days=89)]
    result = agent.workspace.record(search(str(i), time, id) for i, time in enumerate(times))
    assert [(failure.line, failure.code) for failure in result.failures] == [(1, "future_time")]
    assert (codes(result), result.counts["too_old"], agent.memory(id).recalls) == ({"event_too_old"}, 1, 1)


def test_an_event_whose_receipt_made_room_is_refused_not_counted_twice(agent):
    agent.policy("[evidence]\nmax_receipts = 3")
    (id,) = agent.create("Prices are stored in cents.")
    events = [search(str(i), agent.now - timedelta(hours=i), id) for i in range(5)]
    agent.workspace.record(events)
    assert agent.run("sweep").counts["receipts_pruned"] == 2
    again = agent.workspace.record(events).counts
    assert (again["duplicate"], again["too_old"], agent.memory(id).recalls) == (3, 2, 5)


def test_invalid_feedback_retires_only_what_it_names_until_a_restore(agent):
    agent.note("2026-03-01.md", NOTE)
    agent.run()
    id, said_at = agent.memory("kiln").id, agent.now
    agent.workspace.feedback(id[:6], "invalid")
    assert "The kiln cools for 12 hours." not in agent.entries()
    agent.wait(days=1)
    agent.note("2026-03-11.md", "- The kiln cools for 12 hours.\n")
    agent.recall("- The kiln cools for 12 hours.")
    agent.workspace.feedback(id, "helpful")
    agent.run()
    assert [m.id for m in agent.memories() if m.status != "active"] == [id]
    agent.workspace.restore(id)
    assert agent.workspace.feedback(id, "invalid", time=said_at).memory.status == "active"


def test_one_malformed_line_is_reported_and_the_others_count(agent, tmp_path):
    (id,) = agent.create("Prices are stored in cents.")
    lines = [json.dumps(search(str(i), "2026-03-09T10:00:00Z", id)) for i in range(450)]
    lines[250:250] = ["", '{"id": "x", "time": ', '{"id": "y", "time": "2026-03-09T10:00:00", "hits": []}']
    file = tmp_path / "recalls.jsonl"
    file.write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    result = agent.workspace.record(file)
    assert [failure.line for failure in result.failures] == [252, 253]
    assert f"{file}, line 253: 'time'" in result.failures[1].message
    assert tally(agent, id).recalls == 450
    assert tally(agent, id).last_recalled_at == datetime(2026, 3, 9, 10, tzinfo=UTC)


def test_kept_plans_serve_only_their_own_workspace_and_outlast_a_rollback(agent):
    other = Agent(agent.folder.with_name("other"))
    for each in (agent, other):
        each.create("The kiln cools for 12 hours.", id="kiln")
    with agent.open(for_run=True) as ours, other.open() as theirs:
        theirs.store.connection = ours.store.connection

        def search(dream, ids):
            for id in ids:
                record(dream.session, dream.policy, [{"id": id, "time": agent.now, "hits": [{"id": "kiln"}]}])

        search(ours, "abcda")
        search(theirs, "abcdef")
        assert ours.store.value("SELECT count(*) FROM pg_prepared_statements")
        with agent.fault("lifecycle", "true"), pytest.raises(psycopg.Error):
            search(ours, "e")
        search(ours, "ea")
    assert (agent.memory("kiln").recalls, other.memory("kiln").recalls) == (5, 6)

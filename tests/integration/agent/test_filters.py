"""The time and metadata of writes, and the filters that use them."""

import json
from datetime import UTC, date, datetime

import pytest
from editing import edit, write
from support import Agent, slowwave

from slowwave import InputError

KILN, PRICES, CLAY = "The kiln cools for 12 hours.", "Prices are stored in cents.", "Imre delivers clay on Tuesdays."
JANUARY, FEBRUARY = datetime(2026, 1, 15, 9, tzinfo=UTC), datetime(2026, 2, 20, 23, 30, tzinfo=UTC)


def act(agent, action, **fields):
    result = agent.workspace.write([{"action": action, "rationale": "test", **fields}])
    return result.failures[0].code if result.failures else result.written[0].id


def found(agent, **filters):
    """The texts of the active memories that pass the filters, on which a list and a search must agree."""
    listed = {m.text for m in agent.workspace.list(status="active", **filters)}
    searched = agent.workspace.search(" ".join([KILN, PRICES, CLAY]), record=False, **filters)
    assert {m.text for m in searched} <= listed
    assert bool(searched) == bool(listed)
    return listed


def test_filters_choose_by_period_and_by_metadata(agent):
    agent.policy(timezone="Europe/Berlin")
    metadata = {"chat": "a%(workspace)s'{visible}", "turn": 7, "draft": True, "weight": 0.5, "parent": None}
    agent.create(KILN, time=JANUARY, metadata=metadata)
    agent.create(PRICES, time="2026-02-21T00:30:00", metadata={"chat": "b"})
    agent.note("2026-03-01.md", f"- {CLAY}\n")
    agent.run()
    assert [(m.time, m.metadata) for m in agent.memories()] == [
        (JANUARY, metadata),
        (FEBRUARY, {"chat": "b"}),
        (datetime(2026, 2, 28, 23, tzinfo=UTC), {}),
    ]
    assert found(agent, since=FEBRUARY) == {PRICES, CLAY}
    assert found(agent, until="2026-02-20") == {KILN}
    assert found(agent, since=date(2026, 2, 21), until=date(2026, 2, 21)) == {PRICES}
    assert found(agent, since="2026-03-01") == {CLAY}
    assert found(agent, metadata=metadata) == found(agent, metadata={"turn": "7", "draft": "true"}) == {KILN}
    assert found(agent, metadata={"chat": "b", "turn": 7}) == found(agent, metadata={"unknown": None}) == set()


def test_filters_apply_before_the_limit_and_only_results_are_recalled(agent):
    agent.create(*(f"The kiln on shelf {number} cools overnight." for number in range(200)))
    (id,) = agent.create("Imre once repaired a kiln, years ago, somewhere else.", metadata={"chat": "b"})
    assert [m.id for m in agent.workspace.search("kiln cools", limit=1, metadata={"chat": "b"}, record=False)] == [id]
    assert [m.id for m in agent.workspace.list(limit=1, metadata={"chat": "b"})] == [id]
    best, second = agent.workspace.search("Imre repaired kiln on shelf", limit=2, record=False)
    assert best.score > second.score
    assert [m.id for m in agent.workspace.search("Imre repaired kiln on shelf", min_score=best.score)] == [best.id]
    assert [m.id for m in agent.memories() if m.recalls] == [best.id]


def test_a_fact_that_is_stated_twice_is_found_by_either_occasion_and_shows_it(agent):
    agent.create(KILN, time=FEBRUARY, metadata={"chat": "b"})
    agent.create(KILN, time=JANUARY, metadata={"chat": "a"})
    assert [(m.time, m.metadata) for m in agent.memories()] == [(FEBRUARY, {"chat": "b"})]
    (match,) = agent.workspace.search("kiln", metadata={"chat": "a"})
    assert (match.time, match.metadata) == (JANUARY, {"chat": "a"})
    assert found(agent, since=FEBRUARY, metadata={"chat": "a"}) == set()


def test_they_survive_rewording_and_merging_until_they_are_replaced(agent):
    (kiln,), (prices,) = agent.create(KILN, time=JANUARY, metadata={"a": 1}), agent.create(PRICES, metadata={"b": 2})
    act(agent, "update", id=kiln, text="The kiln cools for 14 hours.")
    agent.workspace.reword(kiln, "The kiln cools for 16 hours.")
    assert [m.time for m in agent.workspace.list(metadata={"a": 1})] == [JANUARY] * 3
    both = "The kiln cools for 16 hours, and prices are in cents."
    id = act(agent, "merge", ids=[kiln, prices], text=both)
    assert agent.memory(id).metadata == {"a": 1, "b": 2}
    assert found(agent, until=JANUARY) == found(agent, metadata={"b": 2}) == {both}
    act(agent, "update", id=id, metadata={"c": 3})
    assert (agent.memory(id).metadata, found(agent, until=JANUARY)) == ({"c": 3}, {both})
    act(agent, "update", id=id, time=FEBRUARY)
    assert (agent.memory(id).metadata, found(agent, until=JANUARY)) == ({"c": 3}, set())


def test_a_duplicate_lends_its_metadata_for_as_long_as_it_is_merged(agent):
    agent.create("Dana prefers short replies.", metadata={"chat": "a"})
    agent.create("Dana prefers replies short.", metadata={"chat": "b"})
    agent.run()
    (duplicate,) = agent.workspace.list(status="archived")
    for chat in "ab":
        assert [m.id for m in agent.workspace.search("Dana", metadata={"chat": chat})] == [duplicate.successor_id]
    agent.workspace.restore(duplicate.id)
    assert [m.id for m in agent.workspace.search("Dana", metadata=duplicate.metadata)] == [duplicate.id]


def test_a_backdated_write_does_not_correct_a_later_one(agent):
    agent.create("The studio meeting is on Friday.", time=FEBRUARY)
    agent.create("The studio meeting is now on Monday.", time=JANUARY)
    agent.run()
    assert agent.memory("Friday").status == "active"


def test_an_entry_is_found_by_what_it_cites_here_and_after_an_import(agent, tmp_path):
    agent.create(KILN, time=JANUARY, metadata={"chat": "a"})
    agent.create(PRICES, metadata={"chat": "b"})
    edit(agent.workspace, write("Kiln cools for 12 hours.", "kiln"), write("Prices are in cents.", "Prices"))
    agent.workspace.export(tmp_path / "export.jsonl")
    copy = Agent(tmp_path / "copy")
    copy.workspace.import_(tmp_path / "export.jsonl")
    for each in (agent, copy):
        assert found(each, metadata={"chat": "a"}) == found(each, until=FEBRUARY) == {KILN, "Kiln cools for 12 hours."}


def test_messages_pass_their_time_and_metadata_to_what_is_drawn_from_them(agent):
    for chat, text, time in (("a", "I am allergic to peanuts.", JANUARY), ("b", PRICES, FEBRUARY)):
        agent.workspace.messages(chat, [{"role": "user", "content": text, "time": time}], metadata={"chat": chat})
    edit(agent.workspace, write("The owner is allergic to peanuts.", "peanuts"))
    listed = agent.workspace.list(metadata={"chat": "a"})
    assert "The owner is allergic to peanuts." in {m.text for m in listed}
    for memories in (listed, agent.workspace.search("peanuts and prices", until=JANUARY)):
        assert {(m.time, m.metadata["chat"]) for m in memories} == {(JANUARY, "a")}
    assert agent.workspace.list(until="2026-01-15T08:00:00Z") == []


def test_secrets_and_forgotten_text_do_not_stay_in_metadata(agent, tmp_path):
    assert act(agent, "create", text=KILN, metadata={"db_password": "Xk29!vbq7Lm"}) == "secret"
    ids = {"session_id": "3f2b8c1e-9d4a-4b7e-8a21-5c6d7e8f9a0b", "tokens": 1234, "key": "kiln", "user": "u_81723"}
    agent.create(PRICES, metadata=ids | {"asked": f"Is it true? {CLAY}", "swap": "me"})
    agent.workspace.forget(*agent.create(CLAY, metadata={"chat": "gone"}))
    agent.workspace.export(export := tmp_path / "export.jsonl")
    assert "Imre" not in export.read_text() and '"gone"' not in export.read_text()
    export.write_text(export.read_text().replace('"swap": "me"', '"db_password": "Xk29!vbq7Lm"'))
    copy = Agent(tmp_path / "copy")
    copy.workspace.import_(export)
    assert copy.memory("Prices").metadata.keys() == {*ids, "asked"}


@pytest.mark.parametrize(
    "metadata",
    [[1], {"a": {"b": 1}}, {"": 1}, {"a b": 1}, {"a": "x" * 1001}, {"a": "\0"}, {"a": float("nan")}, {"a": 10**400}],
)
def test_bad_metadata_is_refused(agent, metadata):
    assert act(agent, "create", text=KILN, metadata=metadata) == "malformed"
    with pytest.raises(InputError, match="'metadata'"):
        agent.workspace.list(metadata=metadata)


@pytest.mark.parametrize(
    "filters",
    [{"since": "yesterday"}, {"until": "0001-01-01"}, {"since": FEBRUARY, "until": JANUARY}, {"min_score": 2}],
)
def test_a_bad_filter_is_an_error(agent, filters):
    with pytest.raises(InputError):
        agent.workspace.search("kiln", **filters)


def test_the_command_line_filters_too(agent):
    agent.create(KILN, time=JANUARY, metadata={"Chat-id": "a=b"})
    agent.create(PRICES, time=JANUARY)
    agent.create(CLAY, metadata={"Chat-id": "a=b"})
    filters = "-w", agent.folder, "--until", "2026-01-15", "--metadata.Chat-id=a=b", "--json"
    for verb in (["list"], ["search", "kiln prices clay", "--min-score", "0.01"]):
        assert [m["text"] for m in json.loads(slowwave(*verb, *filters).stdout)] == [KILN]

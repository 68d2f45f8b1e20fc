import pytest
from support import Agent, codes

from slowwave.agent.search import terms
from slowwave.agent.search.scope import Scope
from slowwave.agent.search.terms import ByWording
from slowwave.errors import InputError
from slowwave.store.store import as_json

FACTS = [
    "Backups run at 02:00 on nas-01.lan.",
    "Backups of the wiki go to nas-02.lan.",
    "Ticket TCK-4512 is about the label printer.",
    "Ticket TCK-4521 is about the label printer.",
    "The router has the address 10.0.4.17.",
    "The switch has the address 10.0.17.4.",
    "Set MAX_RETRY_COUNT in /etc/courier/limits.conf before a release.",
    "Marta is allergic to peanuts.",
    "Lunch is ordered from Café Zoë.",
    "Резервные копии хранятся в подвале.",
    "Счета отправляем по пятницам.",
    "会议室在三楼，钥匙在前台。",
    "周五不发布新版本。",
    "猫每天喂两次。",
]


def texts(matches):
    return [match.text for match in matches]


def recalls(agent):
    return {memory.id: memory.recalls for memory in agent.memories() if memory.recalls}


def give_vectors(agent, by_id, model="synthetic"):
    agent.sql(
        "UPDATE memories m SET embedding = v.value::vector, embedding_model = %(model)s "
        "FROM jsonb_each_text(%(vectors)s) v WHERE m.workspace_id = %(workspace)s AND m.id = v.key",
        model=model,
        vectors=as_json({id: str(list(map(float, vector))) for id, vector in by_id.items()}),
    )


def test_identifiers_and_words_of_any_script_are_found(agent):
    agent.create(*FACTS)
    expected = {
        "tck-4512": "TCK-4512",
        "4521": "TCK-4521",
        "10.0.17.4": "switch",
        "10.0.4.17": "router",
        "nas-02": "wiki",
        "max_retry_count": "MAX_RETRY_COUNT",
        "limits.conf": "MAX_RETRY_COUNT",
        "cafe zoe": "Café",
        "ＴＣＫ－４５１２": "TCK-4512",
        "РЕЗЕРВНАЯ копия": "Резервные",
        "«пятница»": "Счета",
        "钥匙": "会议室",
        "什么时候不能发布？": "周五",
        "猫": "喂两次",
    }
    for query, fragment in expected.items():
        assert fragment in agent.workspace.search(query, limit=1)[0].text, query
        with agent.open() as dream:
            assert ByWording(Scope(dream.store, dream.session.today), query).best(1) == [agent.memory(fragment).id], (
                query
            )


def test_a_line_written_a_moment_ago_is_found_by_meaning(agent):
    agent.create(*FACTS)
    agent.note("2026-03-09.md", "# Day\n\n- The van is serviced every May.\n")
    found = agent.workspace.search("vehicle maintenance", limit=3)
    assert found[0].text == "The van is serviced every May."
    assert [(source.path, source.start_line) for source in found[0].sources] == [("memory/2026-03-09.md", 3)]
    assert 1 >= found[0].score > 0
    assert found.warnings == []


def test_exactly_what_is_returned_is_recorded(agent):
    agent.create(*FACTS)
    agent.workspace.archive(agent.memory("wiki").id)
    found = agent.workspace.search("backups and tickets", limit=3)
    assert recalls(agent) == {match.id: 1 for match in found}
    agent.workspace.search("backups and tickets", limit=3)
    assert list(recalls(agent).values()) == [2, 2, 2]


def test_without_recording_nothing_changes(agent):
    agent.create(*FACTS)
    agent.run()
    before = agent.sql("SELECT revision FROM workspaces WHERE id = %(workspace)s")
    assert agent.workspace.search("backups", record=False)
    assert recalls(agent) == {}
    assert agent.sql("SELECT revision FROM workspaces WHERE id = %(workspace)s") == before


def test_retired_memories_appear_only_when_asked_for(agent):
    lines = ["The gate code changes monthly.", "The gate is painted green.", "The gate locks at dusk."]
    agent.note("2026-03-09.md", "".join(f"- {line}\n" for line in lines))
    agent.run()
    agent.workspace.archive(agent.memory("monthly").id)
    agent.note("2026-03-09.md", f"- {lines[0]}\n- {lines[2]}\n")
    assert texts(agent.workspace.search("gate")) == [lines[2]]
    agent.run()
    assert texts(agent.workspace.search("gate")) == [lines[2]]
    found = agent.workspace.search("gate", archived=True)
    assert {match.text: match.status for match in found} == dict(
        zip(lines, ["archived", "quarantined", "active"], strict=True)
    )


def test_a_failure_to_record_is_a_warning(agent):
    agent.create(*FACTS)
    with agent.fault("evidence", "NEW.kind = 'recall'"):
        found = agent.workspace.search("peanuts", limit=1)
    assert texts(found) == ["Marta is allergic to peanuts."]
    assert codes(found) == {"recall_not_recorded"}
    assert recalls(agent) == {}


def test_a_search_does_not_wait_long_for_a_writer(agent, monkeypatch):
    monkeypatch.setattr("slowwave.agent.search.query._PATIENCE", "50ms")
    agent.create(*FACTS)
    agent.note("2026-03-09.md", "- The van is serviced every May.\n")
    with agent.open() as writer, writer.session.transaction():
        writer.store.lock_identities()
        found = agent.workspace.search("peanuts", limit=1)
    assert texts(found) == ["Marta is allergic to peanuts."]
    assert codes(found) == {"notes_not_read", "embedding_failed", "embedding_backlog", "recall_not_recorded"}


def test_a_backlog_is_matched_by_text_and_the_newest_go_first(agent, monkeypatch):
    monkeypatch.setattr("slowwave.agent.search.query.EMBEDDED_PER_SEARCH", 1)
    agent.create(*FACTS)
    agent.wait(minutes=1)
    agent.create("The van is serviced every May.")
    found = agent.workspace.search("vehicle maintenance", limit=1)
    assert texts(found) == ["The van is serviced every May."]
    assert found.warnings[0].message.startswith(f"{len(FACTS)} memories wait")
    assert texts(agent.workspace.search("peanuts", limit=1)) == ["Marta is allergic to peanuts."]


def test_without_the_model_text_still_matches(agent, monkeypatch):
    agent.create(*FACTS)
    monkeypatch.setenv("SLOWWAVE_EMBEDDING_MODEL", "no-such/model")
    found = agent.workspace.search("peanuts")
    assert texts(found) == ["Marta is allergic to peanuts."]
    assert codes(found) == {"model_unavailable"}


@pytest.mark.parametrize("size", [384, 3])
def test_vectors_of_another_model_are_replaced_in_pages_and_never_compared(agent, monkeypatch, size):
    monkeypatch.setattr("slowwave.agent.search.query.EMBEDDED_PER_SEARCH", 2)
    ids = agent.create(*FACTS[:5])
    with agent.open() as dream:
        (lure,) = dream.embedder.embed(["zebra"])
    give_vectors(agent, dict.fromkeys(ids, lure[:size]), model="an earlier model")
    searches = [agent.workspace.search("zebra") for _ in range(3)]
    assert not [match for found in searches for match in found if match.score > 0.2]
    assert [codes(found) for found in searches] == [{"embedding_backlog"}, {"embedding_backlog"}, set()]


def test_common_words_do_not_hide_a_match(agent, monkeypatch):
    monkeypatch.setattr(terms, "COMMON", 3)
    paint = agent.create(*(f"Shelf {n} holds paint." for n in range(5)))
    agent.create(*(f"Door {n} is blue." for n in range(5)))
    (both,) = agent.create("The paint is blue.")
    with agent.open() as dream:
        assert both in ByWording(Scope(dream.store, dream.session.today), "blue paint").best(1)
    for id in paint:
        agent.workspace.archive(id)
    with agent.open() as dream:
        assert ByWording(Scope(dream.store, dream.session.today), "paint").best(1) == [both]


def test_archived_matches_do_not_hide_a_worse_one(agent):
    for id in agent.create(*(f"Paint {n}." for n in range(4))):
        agent.workspace.archive(id)
    (active,) = agent.create("The paint for the fence is in the shed.")
    with agent.open() as dream:
        assert ByWording(Scope(dream.store, dream.session.today), "paint").best(1) == [active]


def test_a_neighbour_changes_no_result_or_score(agent, tmp_path):
    agent.create(*FACTS)
    alone = agent.workspace.search("backups of the label printer", record=False)
    Agent(tmp_path / "other").create(*(f"Backups of printer {n} run hourly." for n in range(20)))
    assert agent.workspace.search("backups of the label printer", record=False) == alone


def test_any_text_is_a_query(agent):
    agent.create(*FACTS, "The key " + "k" * 2000 + "-" + "9" * 1500 + " opens nothing.")
    for query in [
        "'; --",
        "%(workspace)s {visible} 100%",
        "a & !b | (c:*",
        "\\",
        "the",
        "🙂",
        "nul\0\udcff",
        "字" * 2000,
    ]:
        found = agent.workspace.search(query, limit=2)
        assert found.warnings == [], query


@pytest.mark.parametrize(
    ("query", "limit", "message"), [(" \n", 5, "empty"), ("x" * 2001, 5, "2,000"), ("x", 0, "from 1 to 1,000")]
)
def test_a_bad_search_is_refused(agent, query, limit, message):
    with pytest.raises(InputError, match=message):
        agent.workspace.search(query, limit=limit)


def test_an_empty_or_disabled_workspace_has_no_results(agent):
    assert agent.workspace.search("anything") == []
    agent.create(*FACTS)
    agent.policy("enabled = false")
    found = agent.workspace.search("peanuts")
    assert (found, codes(found)) == ([], {"workspace_disabled"})

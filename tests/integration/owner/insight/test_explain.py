import subprocess
import sys

import pytest
from support import codes

from slowwave import Workspace, reasons
from slowwave.errors import InputError, NotFoundError
from slowwave.model.state import Reason
from slowwave.model.statement import Refused
from slowwave.notes import embedding
from slowwave.owner.insight import explain
from slowwave.pipeline.rank.score import WEIGHTS
from slowwave.pipeline.report import phrases
from slowwave.text import body_hash

KILN = "The kiln must always cool for 12 hours before it is opened."
LABELS = "Labels are printed in A6."
SUPPLIER = "The clay supplier needs 10 days' notice for porcelain and stoneware orders."
SECRET = "EXAMPLE-not-real-123"


def bullets(*texts):
    return "".join(f"- {text}\n" for text in texts)


def told(agent, query):
    return "\n".join(agent.workspace.explain(query).lines())


def test_every_code_has_plain_words():
    assert set(phrases.PARTS) == {*WEIGHTS, "importance"}
    assert set(reasons.RETIREMENTS) == set(Reason)
    assert set(phrases.REFUSALS) == set(Refused)


def test_tells_a_promoted_memorys_whole_story(agent):
    agent.note("2026-03-01.md", bullets(LABELS, KILN))
    agent.recall(KILN, "kiln cooling")
    run = agent.run()

    answer = agent.workspace.explain("kiln must")

    assert (answer.promoted, answer.chosen, answer.verdict, answer.due_at) == (True, True, None, None)
    assert answer.score == pytest.approx(sum(answer.parts.values()))
    assert [(event.action, event.run_id) for event in answer.history] == [("promoted", run.run_id)]
    for words in ["It is in MEMORY.md", "memory/2026-03-01.md:2", "Recalled 1 time, by 1 query", "Never, while"]:
        assert words in "\n".join(answer.lines())


def test_rank_explain_dry_run_and_dream_give_the_same_verdict(agent):
    agent.policy("[promotion]\nmax_per_run = 1\nmin_unique_queries = 2")
    agent.note("2026-03-01.md", bullets(KILN, LABELS))
    for _ in range(5):
        agent.recall(KILN, "kiln cooling")
    agent.recall(LABELS, "label size")
    agent.recall(LABELS, "which paper")

    ranked = next(memory for memory in agent.workspace.rank() if memory.text == KILN)
    before = agent.workspace.explain(KILN)
    dry_run = agent.run(dry_run=True)
    agent.run()
    after = agent.workspace.explain(KILN)

    assert (ranked.verdict.rule, ranked.verdict.observed, ranked.verdict.threshold) == ("min_unique_queries", 1, 2)
    assert ranked.verdict == before.verdict == after.verdict == after.last_verdict
    assert before.parts == pytest.approx(ranked.parts)
    assert [decision.text for decision in dry_run.decisions] == agent.entries() == [LABELS]


def test_each_candidate_left_out_has_a_stored_rule_value_and_threshold(agent):
    duplicate = "Glaze always needs two coats."
    agent.policy("[promotion]\nmin_recalls = 1\nbudget_chars = 169")
    agent.note("2026-03-01.md", bullets(KILN, LABELS, SUPPLIER, duplicate))
    for text in (KILN, SUPPLIER, duplicate):
        agent.recall(text)
    agent.workspace.pin(agent.memory("kiln").id)
    agent.file.write_text(bullets(duplicate))
    agent.run()

    short, said, crowded = (agent.workspace.explain(text).last_verdict for text in (LABELS, duplicate, SUPPLIER))

    assert (short.rule, short.observed, short.threshold) == ("min_recalls", 0, 1)
    assert (said.rule, said.observed, said.threshold) == ("already_said", 1, 1)
    assert (crowded.rule, crowded.observed) == ("budget", len(bullets(SUPPLIER)))
    assert crowded.threshold == 169 - len(agent.file.read_text())
    assert f"Lost its place to\n  {agent.memory('kiln').id}  {KILN}" in told(agent, SUPPLIER)


def test_the_day_that_it_names_is_the_day_of_the_sweep(agent):
    agent.policy("[promotion]\nmin_recalls = 1\n[retention]\nhalf_life_days = 10", timezone="Asia/Tokyo")
    agent.note("2026-03-01.md", bullets(LABELS))
    agent.run()
    agent.wait(days=10)

    answer = agent.workspace.explain(LABELS)
    assert answer.fading.strength == pytest.approx(0.5)
    assert "On 2026-04-10, as stale" in told(agent, LABELS)

    agent.now = answer.due_at
    agent.run("sweep")
    assert "It is archived. It went unused for too long." in told(agent, LABELS)
    assert "2026-04-10  archived: It went unused" in told(agent, LABELS)


def test_finds_a_memory_by_prefix_text_entry_or_place(agent):
    agent.note(
        "2026-03-01.md", bullets(LABELS, "Labels are printed in A6 paper only for parcels.", "ПЕЧЬ стоит в сарае.")
    )
    agent.run()
    id = agent.memory(LABELS).id

    for query in (id, id[:6], "labels are printed in a6", f"- {LABELS}", "memory/2026-03-01.md:1"):
        assert agent.workspace.explain(query).id == id
    assert agent.workspace.explain("печь").text == "ПЕЧЬ стоит в сарае."
    assert len(agent.workspace.explain("are printed").memories) == 2
    for query in ("%", "' OR true --", "\0x", "memory/2026-03-01.md:9", "..."):
        with pytest.raises(NotFoundError):
            agent.workspace.explain(query)
    with pytest.raises(InputError, match="nothing to explain"):
        agent.workspace.explain(" ")


def test_a_place_may_be_given_as_an_editor_shows_it_and_may_be_an_entry(agent):
    note = agent.note("2026-03-01.md", bullets(KILN, SUPPLIER))
    agent.file.write_text("# Memory\n")
    agent.run()
    line = agent.file.read_text().splitlines().index(f"- {SUPPLIER}") + 1

    for query in ("./memory/2026-03-01.md:2", f"{note}:2", "2026-03-01.md:2", f"MEMORY.md:{line}"):
        assert agent.workspace.explain(query).text == SUPPLIER
    for query in ("MEMORY.md:0", "MEMORY.md:1", "MEMORY.md:99", "/elsewhere/memory/2026-03-01.md:2"):
        with pytest.raises(NotFoundError):
            agent.workspace.explain(query)


def test_a_failed_rule_and_a_past_due_day_are_told_as_such(agent):
    agent.note("2026-03-01.md", bullets(KILN))
    agent.workspace.undo(agent.run().run_id)
    agent.wait(days=400)

    story = told(agent, KILN)

    assert "FAILS   rejected            a person rejected it" in story
    assert "It fell due on 2026-" in story


def test_an_ambiguous_prefix_lists_the_matches(agent):
    agent.create(KILN, id="shop-1")
    agent.create(LABELS, id="shop-2")
    with pytest.raises(InputError, match=r"(?s)shop-1.*shop-2"):
        agent.workspace.explain("shop-")


def test_answers_for_refused_lines_and_never_shows_a_secret(agent):
    agent.note("2026-03-01.md", f"- Printer admin password: {SECRET}\n\n```\nmake clean && make all\n```\n")
    agent.run()

    assert told(agent, "make clean").startswith("memory/2026-03-01.md:3-5 was refused (code)")
    for query in (SECRET, "Printer admin", "memory/2026-03-01.md:1"):
        answer = agent.workspace.explain(query)
        assert [line.reason for line in answer.refused] == ["secret"]
        assert SECRET not in answer.model_dump_json() + "".join(answer.lines())
    with pytest.raises(NotFoundError) as refusal:
        agent.workspace.explain(f"token: {SECRET}4")
    assert SECRET not in str(refusal.value)


def test_a_forgotten_text_is_said_to_be_so(agent):
    agent.run()
    agent.sql("INSERT INTO tombstones VALUES (%(workspace)s, %(hash)s)", hash=body_hash(LABELS))
    agent.note("2026-03-01.md", bullets(LABELS))
    assert "forgotten on request" in told(agent, LABELS)


def test_answers_for_an_unread_note_and_stores_nothing(agent):
    agent.note("2026-03-01.md", bullets(KILN))

    answer = agent.workspace.explain("kiln")

    assert (answer.stored, answer.chosen) == (False, True)
    assert "The next dream would put it in MEMORY.md" in told(agent, "kiln")
    assert str(agent.folder) not in {known.folder for known in Workspace.all()}
    assert not agent.file.exists()
    agent.run()
    assert agent.memory("kiln").id == answer.id


def test_foresees_what_edits_will_do_and_changes_nothing(agent):
    agent.note("2026-03-01.md", bullets(KILN, LABELS, SUPPLIER))
    agent.run()
    agent.file.write_text(agent.file.read_text().replace(bullets(KILN), ""))
    agent.note("2026-03-01.md", bullets(KILN, SUPPLIER))
    before = agent.memories()

    assert agent.workspace.explain(KILN).verdict.rule == "rejected"
    assert "next dream  quarantined: Its line was removed" in told(agent, LABELS)
    assert agent.memories() == before


@pytest.mark.parametrize("limit", ["MOST_TO_COPY", "MOST_NOTES_TO_READ", "MOST_TO_EMBED"])
def test_a_large_workspace_or_backlog_is_answered_from_the_store_with_a_warning(agent, monkeypatch, limit):
    monkeypatch.setattr(explain, limit, 0)
    agent.create(KILN, LABELS)
    agent.note("2026-03-01.md", bullets(SUPPLIER))

    assert codes(agent.workspace.explain(KILN)) == {"store_behind"}
    assert not agent.workspace.explain(SUPPLIER).stored


def test_explaining_embeds_no_conversation(agent, monkeypatch):
    def embed(texts, *model, real=embedding.embed):
        embedded.extend(texts)
        return real(texts, *model)

    embedded = []
    monkeypatch.setattr(embedding, "embed", embed)
    agent.note("2026-03-01.md", bullets(KILN))
    agent.workspace.messages("chat", [{"role": "assistant", "content": "The glaze order went out this morning."}])

    assert agent.workspace.explain(KILN).chosen
    assert embedded == [KILN]


def test_a_memory_beyond_the_shortlist_has_the_score_that_rank_gives(agent, monkeypatch):
    monkeypatch.setattr("slowwave.pipeline.rank.ranking.SHORTLIST_SIZE", 1)
    pinned, *_ = agent.create(KILN, LABELS, SUPPLIER)
    agent.workspace.pin(pinned)

    ranked = next(memory for memory in agent.workspace.rank() if memory.text == LABELS)
    answer = agent.workspace.explain(LABELS)

    assert answer.verdict.rule == ranked.verdict.rule == "shortlist"
    assert answer.score == pytest.approx(ranked.score)


def test_imports_neither_prefect_nor_pandas(agent):
    agent.note("2026-03-01.md", "```\nmake clean\n```\n")
    script = "import sys, slowwave; slowwave.Workspace(sys.argv[1]).explain('make').lines(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, agent.folder], capture_output=True, text=True, check=True)
    assert not {"prefect", "pandas", "matplotlib"} & set(done.stdout.split())

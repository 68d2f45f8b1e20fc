"""From notes to memories: identity, refusals, and files as people really save them."""

import pytest
from support import Agent, as_ordinary_user, codes

from slowwave.chain import ChainRun
from slowwave.errors import InputError
from slowwave.flows import nightly
from slowwave.store.schema import WORKSPACE_TABLES

FACTS = "# Workshop\n\n- The kiln cools for 12 hours.\n- Invoices always go out on the 5th.\n"


def texts(agent):
    return sorted(memory.text for memory in agent.memories())


def refusals(agent):
    return {row["reason"] for row in agent.sql("SELECT reason FROM refusals WHERE workspace_id = %(workspace)s")}


def test_notes_at_any_depth_become_embedded_memories(agent):
    agent.note("2026-03-01.md", FACTS)
    agent.note("projects/glaze/recipes.md", "The blue glaze needs two coats.\n")
    result = agent.run()
    assert (result.counts["notes_read"], result.counts["staged"], result.counts["embedded"]) == (2, 3, 3)
    assert dict(agent.memory("blue glaze").sources[0]) == {
        "path": "memory/projects/glaze/recipes.md",
        "start_line": 1,
        "end_line": 1,
    }
    rows = agent.sql("SELECT DISTINCT vector_dims(embedding) AS size FROM memories WHERE workspace_id = %(workspace)s")
    assert rows == [{"size": 384}]


def test_unchanged_notes_are_not_parsed_again(agent):
    note = agent.note("2026-03-01.md", FACTS)
    agent.run()
    note.touch()
    assert agent.run().counts.get("notes_read", 0) == 0
    note.write_text(FACTS.replace("12", "14"))
    assert agent.run().counts["notes_read"] == 1


def test_the_night_reports_notes_that_a_search_read_first(agent):
    agent.note("2026-03-01.md", FACTS + "- The lift is out of order. (expires soon-ish)\n")
    agent.recall("- The kiln cools for 12 hours.")
    result = agent.run()
    assert (result.counts["notes_read"], result.counts["staged"]) == (1, 3)
    assert "bad_expiry" in codes(result)


def test_without_the_model_a_dream_finishes_and_warns(agent, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EMBEDDING_MODEL", "no-such-model")
    agent.note("2026-03-01.md", FACTS)
    result = agent.run()
    assert (result.status, codes(result), len(agent.entries())) == ("completed", {"model_unavailable"}, 2)
    monkeypatch.delenv("SLOWWAVE_EMBEDDING_MODEL")
    assert agent.run().counts["embedded"] == 2


@pytest.mark.parametrize("promoted", [True, False])
def test_a_line_that_moves_keeps_its_id_and_evidence(agent, promoted):
    agent.policy(f"[promotion]\nmax_per_run = {10 * promoted}")
    agent.note("2026-03-02.md", FACTS)
    agent.recall("- The kiln cools for 12 hours.")
    agent.run()
    before = agent.memory("kiln")
    agent.note("2026-03-02.md", "- Invoices always go out on the 5th.\n")
    agent.note("2026-03-01.md", "\n\n* The kiln  cools for **12** hours\n")
    agent.run()
    after = agent.memory("kiln")
    assert (after.id, after.recalls, after.status, after.promoted) == (before.id, 1, "active", promoted)
    assert [(source.path, source.start_line) for source in after.sources] == [("memory/2026-03-01.md", 3)]


def test_a_line_inserted_above_a_fact_inherits_nothing(agent):
    agent.note("2026-03-01.md", "- The kiln cools for 12 hours.\n")
    agent.recall("- The kiln cools for 12 hours.", path="memory/2026-03-01.md")
    agent.note("2026-03-01.md", "- Lunch was a cheese sandwich.\n- The kiln cools for 12 hours.\n")
    agent.recall("- The kiln cools for 12 hours.", path="memory/2026-03-01.md")
    assert (agent.memory("kiln").recalls, agent.memory("Lunch").recalls) == (2, 0)


def test_equal_bodies_are_two_memories_only_under_different_subjects(agent):
    agent.note("gear.md", "## Printer\n- It restarts nightly.\n\n## Router\n- It restarts nightly.\n")
    agent.run()
    printer, router = agent.memory("Printer"), agent.memory("Router")
    agent.note("gear.md", "## Label printer\n- It restarts nightly.\n\n## Router\n- It restarts nightly.\n")
    agent.run()
    assert {m.id: m.text for m in agent.memories()} == {
        printer.id: "Label printer: It restarts nightly.",
        router.id: "Router: It restarts nightly.",
    }


def test_placeholders_are_no_candidates_and_anchor_nothing(agent):
    agent.policy("[promotion]\nmax_per_run = 0")
    agent.note("2026-03-01.md", "- oven - use rack 2\n")
    agent.run()
    agent.policy()
    agent.note("2026-03-01.md", "## Ideas\n-\n## Todo\n- [ ]\n")
    agent.note("2026-03-02.md", "- 周五不发布\n")
    assert agent.recall("## Ideas\n-", path="memory/2026-03-01.md").counts["recalls"] == 0
    agent.run()
    assert agent.entries() == ["周五不发布"]
    assert (agent.memory("oven").status, agent.memory("oven").sources) == ("quarantined", [])


def test_a_placeholder_that_reached_the_store_is_neither_ranked_nor_kept(agent):
    (id,) = agent.create("Soon to be spoiled.")
    agent.sql("UPDATE memories SET text = '- [ ]' WHERE workspace_id = %(workspace)s")
    agent.run("promote")
    assert agent.entries() == []
    assert agent.workspace.audit().counts["invalid_rows"] == 1
    agent.run("repair")
    assert (agent.memory(id).status, agent.memory(id).reason) == ("archived", "junk")


def test_generated_blocks_and_our_own_reports_are_never_learned(agent):
    agent.policy('[report]\nmode = "both"')
    agent.note(
        f"{agent.now.date()}.md",
        "- Van is serviced in May.\n\n## Light Sleep\n<!-- openclaw:dreaming:light:start -->\n"
        "- Candidate: Van is serviced in May.\n  - confidence: 0.62\n  - status: staged\n"
        "<!-- openclaw:dreaming:light:end -->\n",
    )
    for _ in range(3):
        agent.run()
        assert [(m.text, m.sightings, m.recalls) for m in agent.memories()] == [("Van is serviced in May.", 1, 0)]
    assert "generated" in refusals(agent)


def test_copies_of_a_hand_written_line_are_echoes(agent):
    agent.file.write_text("- Use metric units.\n")
    for day in range(1, 21):
        agent.note(f"2026-02-{day:02}.md", "- Use metric units.\n")
    agent.run()
    assert (agent.file.read_text(), agent.memories(), refusals(agent)) == ("- Use metric units.\n", [], {"echo"})


def test_copies_of_a_promoted_line_add_nothing_and_do_not_keep_it_alive(agent):
    agent.note("2026-03-01.md", "- Use metric units.\n")
    agent.run()
    for day in range(2, 6):
        agent.note(f"2026-03-{day:02}.md", "- Use metric units.\n")
    agent.note("2026-03-01.md", "# Edited\n- Use metric units.\n")
    agent.run()
    memory = agent.memory("metric")
    assert (memory.sightings, [source.path for source in memory.sources]) == (1, ["memory/2026-03-01.md"])
    agent.note("2026-03-01.md", "# Edited\n")
    agent.run()
    assert agent.entries() == []


def test_machine_noise_does_not_crowd_out_a_fact(agent):
    agent.note("2026-03-01.md", "- poll finished, nothing new\n" * 200 + "- Supplier needs 10 days' notice.\n")
    agent.run()
    assert (agent.entries(), refusals(agent)) == (["Supplier needs 10 days' notice."], {"snapshot"})


def test_a_secret_reaches_no_table_or_file(agent):
    secret = "EXAMPLE-not-real-123"
    line = f"- Printer admin password: {secret}"
    note = agent.note("2026-03-01.md", f"{line}\n- Passwords rotate every 90 days.\n")
    results = [
        agent.recall(line, query=secret, path="memory/2026-03-01.md"),
        agent.workspace.write([{"action": "create", "text": line, "rationale": "asked"}]),
        agent.run(),
    ]
    stored = [agent.sql(f"SELECT t::text FROM {t} t WHERE workspace_id = %(workspace)s") for t in WORKSPACE_TABLES]
    written = [path.read_text() for path in agent.folder.rglob("*.md") if path != note]
    assert secret.casefold() not in repr([results, stored, written]).casefold()
    assert agent.entries() == ["Passwords rotate every 90 days."]
    assert "secret" in refusals(agent)


def test_a_file_name_is_not_trusted_as_a_clock(agent):
    agent.now = agent.now.replace(day=1)
    agent.note("2025-03-01.md", "- The mill needs ten days of notice.\n")
    agent.note("2027-03-01.md", "- Deliveries always use the side gate.\n")
    agent.note("2026-02-30.md", "- Prices are stored in cents.\n")
    result = agent.run()
    assert sum(warning.code == "note_date_doubtful" for warning in result.warnings) == 3
    assert {memory.status for memory in agent.memories()} == {"active"}
    (latest,) = agent.sql("SELECT max(day) AS day FROM evidence WHERE workspace_id = %(workspace)s")
    assert latest["day"] == agent.now.date()


def test_a_linked_notes_folder_is_read_and_a_loop_ends(agent):
    daily = agent.folder / "vault" / "daily"
    daily.mkdir(parents=True)
    (daily / "2026-03-01.md").write_text("- The kiln cools for 12 hours.\n")
    (daily / "2026-03-02.md").write_text("- Prices are stored in cents.\n")
    (daily / "again").symlink_to(daily)
    (agent.folder / "memory").rmdir()
    (agent.folder / "memory").symlink_to("vault/daily")
    assert agent.run().counts["notes_read"] == 2
    assert len(agent.entries()) == 2


def test_a_folder_without_notes_is_no_silent_success(agent):
    (agent.folder / "memory").rmdir()
    result = agent.run()
    assert (codes(result), result.counts["notes"], result.counts["candidates"]) == ({"notes_folder_missing"}, 0, 0)
    assert [path.name for path in agent.folder.iterdir()] == ["slowwave.toml"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("2026-03-01.md", "\ufeff" + FACTS),
        ("2026-03-01.md", FACTS.replace("\n", "\r\n")),
        ("2026-03-01.md", "---\ntags: [daily]\n---\n" + FACTS),
        ("2026-03-01.md", FACTS.replace("- ", "* ")),
        ("2026-03-01.md", FACTS + "\0"),
        ("2026_03_01.MD", FACTS),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(agent, name, content):
    agent.note(name, content)
    agent.run()
    assert texts(agent) == ["Invoices always go out on the 5th.", "The kiln cools for 12 hours."]


@pytest.mark.parametrize("content", [FACTS.encode("utf-16"), FACTS.encode() + b"caf\xe9\n", b"- x\n" * 600_000])
def test_a_note_that_cannot_be_taken_in_is_named_and_not_taken_for_deleted(agent, content):
    agent.note("2026-03-01.md", FACTS)
    agent.run()
    agent.note("2026-03-01.md", content)
    result = agent.run()
    (warning,) = result.warnings
    assert (result.status, warning.code, result.counts["dangling"]) == ("completed", "note_skipped", 0)
    assert "2026-03-01.md" in warning.message
    assert len(agent.entries()) == 2


@pytest.mark.parametrize("closed", ["memory/old/2026-03-01.md", "memory/old"])
def test_an_unreadable_note_fails_the_run_and_changes_nothing_about_its_memories(agent, closed):
    agent.note("old/2026-03-01.md", FACTS)
    agent.run("repair")
    before = agent.memories()
    agent.note("2026-03-02.md", "- Prices are stored in cents.\n")
    (agent.folder / closed).chmod(0)
    with agent.open(changes=True, for_run=True) as dream:
        assert dream.host  # It reads slowwave's home, which the other user may not.
        with as_ordinary_user(agent.folder):
            result = ChainRun(dream, nightly.REPAIR).walk()
    (agent.folder / closed).chmod(0o755)
    (page,) = result.failed_pages
    assert (result.status, page.ids, result.counts["dangling"]) == ("failed", [closed], 0)
    assert closed in page.error
    assert agent.memories() == [*before, agent.memory("cents")]


def test_a_disabled_workspace_is_neither_read_nor_stored(agent):
    agent.policy("enabled = false")
    agent.note("2026-03-01.md", FACTS)
    assert codes(agent.run()) == codes(agent.recall("- The kiln cools for 12 hours.")) == {"workspace_disabled"}
    with pytest.raises(InputError, match="enabled = true"):
        agent.create("Prices are stored in cents.")
    assert str(agent.folder) not in [known.folder for known in agent.workspace.all()]
    assert not agent.file.exists()


def test_the_planner_learns_of_a_new_workspace_that_fits_in_one_page(agent, tmp_path):
    Agent(tmp_path / "neighbour").create("The kiln cools for 12 hours.")
    agent.note("2026-03-01.md", "".join(f"- Locker {number} belongs to team {number}.\n" for number in range(150)))
    agent.sql("ANALYZE memories")
    agent.run("repair")
    (row,) = agent.sql("EXPLAIN (FORMAT JSON) SELECT FROM memories WHERE workspace_id = %(workspace)s")
    assert row["QUERY PLAN"][0]["Plan"]["Plan Rows"] > 50

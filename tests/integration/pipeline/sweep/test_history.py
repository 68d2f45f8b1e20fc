FACTS = ["Invoices always go out on the 5th.", "Always use metric units.", "The kiln must cool for 12 hours."]


def prune(agent, **options):
    return agent.run_only("sweep", ["prune history", "prune reports"], **options)


def run_ids(agent, table):
    column = "id" if table == "runs" else "run_id"
    return {row[column] for row in agent.sql(f"SELECT {column} FROM {table} WHERE workspace_id = %(workspace)s")}


def first_dream(agent):
    agent.policy("[history]\nkeep_days = 30")
    agent.note("2026-03-01.md", "".join(f"- {fact}\n" for fact in FACTS))
    return agent.run().run_id


def test_a_dream_prunes_what_is_past_its_time_and_no_memory(agent):
    old = first_dream(agent)
    agent.workspace.pin(agent.memory("metric").id)
    reports = agent.folder / ".slowwave-reports"
    (reports / "2020-01-01.md").write_text("My own thoughts on these reports.\n")
    agent.wait(days=29)
    recent = agent.run().run_id
    assert {old, None} <= run_ids(agent, "decisions")
    agent.wait(days=2)
    memories = agent.memories()

    agent.run(dry_run=True)
    assert old in run_ids(agent, "runs")
    assert (reports / "2026-03-10.md").exists()
    result = agent.run()

    assert run_ids(agent, "runs") == run_ids(agent, "pages") == {recent, result.run_id}
    assert not {old, None} & run_ids(agent, "decisions")
    assert sorted(path.stem for path in reports.glob("*.md")) == ["2020-01-01", "2026-04-08", "2026-04-10"]
    assert (result.counts["runs_pruned"], result.counts["reports_pruned"]) == (1, 1)
    assert agent.memories() == memories


def test_the_last_completed_dream_and_runs_with_failed_pages_are_kept(agent):
    old = first_dream(agent)
    agent.note("2026-03-02.md", "- Labels are always printed in A6.\n")
    with agent.fault("memories", "true"):
        failed = agent.run().run_id
    last = agent.run().run_id
    agent.wait(days=400)
    prune(agent)
    assert {old, failed, last} & run_ids(agent, "runs") == {failed, last}


def test_a_large_run_goes_in_pages_and_leaves_nothing(agent):
    old = first_dream(agent)
    agent.run()
    (row,) = agent.sql(
        "SELECT count(*) FROM decisions WHERE workspace_id = %(workspace)s AND run_id = %(run)s", run=old
    )
    agent.wait(days=31)
    result = prune(agent, page_size=1)
    pages = agent.sql(
        "SELECT 1 FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND stage = 'prune history'",
        run=result.run_id,
    )
    assert len(pages) >= result.counts["decisions_pruned"] == row["count"] >= 3
    assert old not in run_ids(agent, "decisions")


def test_a_failed_page_ends_the_stage_and_the_next_run_goes_on(agent):
    old = first_dream(agent)
    agent.run()
    agent.wait(days=31)
    with agent.fault("marks", "NEW.name = 'pruned_runs'"):
        assert len(prune(agent, page_size=1).failed_pages) == 1
    assert old in run_ids(agent, "runs")
    prune(agent)
    assert old not in run_ids(agent, "runs") | run_ids(agent, "decisions")

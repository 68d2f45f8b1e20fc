"""A dream shows in Prefect as its links in order, and no error in a page stops the links after it."""

import time

import pytest
from operating import PrefectApi, eventually

from slowwave.errors import SlowwaveError
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.rank.stage import stored_scores

LINKS = ["ingest", "repair", "consolidate", "rank", "promote", "sweep", "report"]
RULE, ALLERGY = "Always lock the side gate.", "The owner is allergic to walnuts | pecans."


@pytest.fixture
def noted(agent, monkeypatch):
    monkeypatch.setattr("slowwave.store.runs.retries.DELAYS", [0.01] * 3)
    agent.note("2026-03-01.md", f"- {RULE}\n- {ALLERGY}\n- Checked the mail, nothing new.\n")
    return agent


def ended_tasks(workspace):
    """Return the links in the order in which they started, and the pages."""

    def read():
        found = sorted(PrefectApi().tagged("task_runs", workspace), key=lambda task: task["start_time"] or "~")
        links = [task for task in found if " page " not in task["name"].partition(":")[0]]
        return len(links) == len(LINKS) and all(task["end_time"] for task in found) and (links, found)

    links, found = eventually(read)
    return links, [task for task in found if task not in links]


def inputs(task, kind):
    return [each["id"] for each in task["task_inputs"].get(kind, [])]


def test_each_link_is_a_task_after_the_one_before_with_its_counts_and_its_pages(noted):
    noted.run("sweep")  # A fault needs a workspace that the store knows.
    with noted.fault("pages", "NEW.stage = 'embed' AND NEW.error IS NULL"):
        result = noted.workspace.dream()

    links, pages = ended_tasks(result.workspace)
    assert [link["name"].partition(":")[0] for link in links] == LINKS
    assert [inputs(link, "wait_for") for link in links] == [[], *([link["id"]] for link in links[:-1])]
    assert [link["name"] for link in links if link["state_name"] != "Completed"] == ["consolidate: 1 page failed"]
    assert "2 promoted" in links[LINKS.index("promote")]["name"]
    assert {page["state_name"] for page in pages} == {"Completed", "Failed"}
    owners = {link["id"]: name for name, link in zip(LINKS, links, strict=True)}
    under = {page["name"].partition(" page")[0]: owners[inputs(page, "__parents__")[0]] for page in pages}
    assert under.items() >= {"hand edits": "ingest", "embed": "consolidate", "rank": "rank"}.items()


def test_rank_stores_the_scores_and_publishes_them_without_the_lines_that_are_held_back(noted):
    result = noted.workspace.dream()

    with noted.open() as dream:
        stored = stored_scores(dream.store)
    assert [(id, score) for id, score, _ in stored] == [(m.id, round(m.score, 3)) for m in noted.workspace.rank()]
    (table,) = (a["data"] for a in PrefectApi().tagged("artifacts", result.workspace) if a["description"] == "Ranking")
    assert (RULE in table, ALLERGY.replace("|", "\\|") in table, "the mail" in table) == (True, True, False)


def test_promotion_ranks_again_if_the_owner_acts_after_the_rank_link(noted, monkeypatch):
    from slowwave.pipeline.rank.stage import Ranker

    def rank_then_archive(ranker, page, rank=Ranker._rank):
        rank(ranker, page)
        noted.workspace.archive(noted.memory("side gate").id)

    monkeypatch.setattr(Ranker, "_rank", rank_then_archive)

    assert (noted.run().status, noted.entries()) == ("completed", [ALLERGY])


def test_a_bug_in_one_page_leaves_that_page_to_retry_and_the_later_links_run(noted, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("slowwave.notes.embedding.Embedder.embed", lambda *arguments: int("no number"))
        result = noted.run()

    (page,) = result.failed_pages
    assert (page.stage, "ValueError" in page.error, len(noted.entries())) == ("embed", True, 2)
    assert noted.run("retry", run_id=result.run_id).counts["embedded"] == len(page.ids)
    assert [run.status for run in noted.workspace.runs()] == ["completed", "completed"]


def failing_search(monkeypatch, times, errcode):
    """Make PostgreSQL raise this error the first few times that ingest looks for pages."""
    left = iter(range(times))

    def pages(ingest, real=Ingest._pages_of_a_run):
        if next(left, None) is not None:
            ingest.session.store.connection.execute(f"DO $$ BEGIN RAISE USING ERRCODE = '{errcode}'; END $$")
        yield from real(ingest)

    monkeypatch.setattr(Ingest, "_pages_of_a_run", pages)


def test_a_deadlock_while_finding_pages_is_tried_again(noted, monkeypatch):
    failing_search(monkeypatch, 3, "40P01")
    assert (noted.run().status, len(noted.entries())) == ("completed", 2)


def test_a_lasting_error_while_finding_pages_is_a_failed_page_whose_retry_finds_them(noted, monkeypatch):
    failing_search(monkeypatch, 1, "P0001")
    result = noted.run()
    assert ([page.stage for page in result.failed_pages], noted.memories()) == (["ingest"], [])

    assert noted.run("retry", run_id=result.run_id).counts["notes_read"] == 1
    assert [run.status for run in noted.workspace.runs()] == ["completed", "completed"]


@pytest.mark.parametrize(("retry_after", "status"), [(0.3, "completed"), (3600, "failed")])
def test_a_page_waits_as_long_as_a_server_asks_unless_that_is_very_long(noted, monkeypatch, retry_after, status):
    error, tries = SlowwaveError("Too many requests."), []
    error.transient, error.retry_after = True, retry_after

    def ingest(self, page, real=Ingest._ingest):
        tries.append(time.monotonic())
        if len(tries) == 1:
            raise error
        assert tries[1] - tries[0] >= retry_after
        real(self, page)

    monkeypatch.setattr(Ingest, "_ingest", ingest)
    assert noted.run().status == status

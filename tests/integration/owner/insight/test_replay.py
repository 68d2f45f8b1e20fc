import os
import runpy
from datetime import UTC, date, datetime

import pytest
from support import REPOSITORY, codes

from slowwave.errors import InputError
from slowwave.notes import embedding
from slowwave.store.schema import WORKSPACE_TABLES

KILN = "The kiln must always cool for 12 hours before it is opened."
LABELS = "Labels are printed in A6."
CHATTER = "Still waiting for the engineer to call back today."


def march(day, hour=12):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


def policy_file(agent, text):
    path = agent.folder.parent / "other.toml"
    path.write_text(text)
    return path


def everything(agent):
    rows = {
        table: agent.sql(f"SELECT t::text FROM {table} t WHERE workspace_id = %(workspace)s ORDER BY 1")
        for table in WORKSPACE_TABLES
    }
    return rows, {path: path.is_file() and path.read_bytes() for path in agent.folder.rglob("*")}


def test_measures_beside_newest_first_and_changes_nothing(agent, monkeypatch):
    agent.policy("[promotion]\nbudget_chars = 129")
    agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.note("2026-03-02.md", f"- {CHATTER}\n")
    agent.recall(KILN, at=march(3))
    agent.run()
    before = everything(agent)
    monkeypatch.setattr(embedding, "embed", lambda *_: pytest.fail("the stored embeddings were not reused"))

    replay = agent.workspace.replay()

    assert [(n.day.day, n.recalls, n.held, n.newest_first_held) for n in replay.nights] == [
        (1, 1, 1, 1),
        (2, 1, 1, 0),
        (3, 0, 0, 0),
    ]
    assert (replay.slowwave.held_share, replay.slowwave.churn) == (1, 0)
    assert (replay.newest_first.held_share, replay.newest_first.churn) == (0.5, 0.5)
    assert list(replay.frame()["chars"]) == [len(agent.file.read_text())] * 3
    assert everything(agent) == before


def test_no_night_sees_later_notes_or_evidence(agent):
    agent.policy("[promotion]\nmin_recalls = 1", timezone="Asia/Tokyo")
    agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.recall(KILN, at=march(2, 16))  # already the 3rd in Tokyo
    shorter = agent.workspace.replay().frame()
    agent.note("2026-03-05.md", f"- {LABELS}\n")
    agent.recall(LABELS, at=march(6))

    longer = agent.workspace.replay().frame()

    assert list(longer["entries"]) == [0, 0, 1, 1, 1, 2]
    assert longer[:3].equals(shorter)


def test_another_policy_shows_what_it_would_archive_too_soon(agent):
    agent.note("2026-03-01.md", f"- {LABELS}\n")
    agent.recall(LABELS, at=march(8))
    hasty = policy_file(agent, "[promotion]\nmin_recalls = 1\n[retention]\nhalf_life_days = 1")

    assert agent.workspace.replay().wanted_again == []
    replay = agent.workspace.replay(hasty)

    (wanted,) = replay.wanted_again
    assert (wanted.text, wanted.archived_on, wanted.wanted_on) == (LABELS, date(2026, 3, 6), date(2026, 3, 8))
    assert (replay.archived, replay.slowwave.held_share) == (1, 0)
    assert LABELS in "\n".join(replay.lines())


def test_written_memories_rewordings_and_hand_decisions_enter_when_they_were_made(agent):
    agent.now = march(1)
    (id,) = agent.create(LABELS)
    agent.now = march(2)
    longer = "Labels are printed in A5, on the matte paper."
    assert not agent.workspace.write([{"action": "update", "id": id, "text": longer, "rationale": "test"}]).failures
    agent.now = march(3)
    agent.workspace.archive(id)
    agent.now = march(4)
    agent.create(KILN)

    nights = agent.workspace.replay().nights

    assert [night.entries for night in nights] == [1, 1, 0, 1]
    assert nights[1].chars - nights[0].chars == len(longer) - len(LABELS)


def test_an_undated_note_enters_when_it_was_last_saved(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    os.utime(agent.note("shop.md", f"- {LABELS}\n"), (march(3).timestamp(),) * 2)

    replay = agent.workspace.replay()

    assert [night.entries for night in replay.nights] == [1, 1, 2]
    assert codes(replay) == {"no_recalls"}
    assert [night.entries for night in agent.workspace.replay(nights=2).nights] == [1, 2]


def test_a_freshly_copied_undated_note_does_not_push_the_history_out_of_the_nights(agent):
    agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.recall(KILN, at=march(2))
    agent.wait(days=100)
    os.utime(agent.note("shop.md", f"- {LABELS}\n"), (agent.now.timestamp(),) * 2)

    replay = agent.workspace.replay(nights=5)

    assert [night.day for night in replay.nights] == [date(2026, 3, 1), date(2026, 3, 2)]
    assert replay.slowwave.held_share == 1


def test_says_when_evidence_has_lost_its_note(agent):
    note = agent.note("2026-03-01.md", f"- {KILN}\n")
    agent.recall(KILN, at=march(2))
    note.unlink()
    assert "evidence_left_out" in codes(agent.workspace.replay())


def test_an_empty_workspace_has_nothing_to_replay(agent):
    assert "nothing to replay" in agent.workspace.replay().lines()[0]


def test_bad_input_is_refused_by_name(agent):
    with pytest.raises(InputError, match="no policy file"):
        agent.workspace.replay(agent.folder / "absent.toml")
    with pytest.raises(InputError, match="budget_chars"):
        agent.workspace.replay(policy_file(agent, "[promotion]\nbudget_char = 5"))
    with pytest.raises(InputError, match="one or more"):
        agent.workspace.replay(nights=0)
    agent.policy("enabled = false")
    with pytest.raises(InputError, match="disabled"):
        agent.workspace.replay()


@pytest.mark.parametrize(("days", "budget"), [(28, 2000), pytest.param(365, 10_000, marks=pytest.mark.slow)])
def test_simulated_nights_keep_the_budget_and_the_standing_rules_and_hold_still(environment, days, budget):
    benchmark = runpy.run_path(str(REPOSITORY / "benchmarks" / "simulated_year.py"))

    figures = benchmark["simulate"](days, budget)

    assert figures["nights_with_a_full_file"] >= 7
    assert benchmark["missed_targets"](figures) == [], figures

"""A ranking reuses what the last one made of each memory, and comes out as it would from nothing."""

import shutil
from importlib.resources import files

from slowwave.notes.judge.fitted import FittedJudge
from slowwave.pipeline.promote.entries import choose_entries
from slowwave.pipeline.rank.assessments import kept_assessments
from slowwave.pipeline.rank.ranking import rank

KILN = "The kiln must always cool for 12 hours."


def outcome(dream, known):
    ranking = rank(dream.session, dream.policy, dream.notebook, dream.judge, dream.file.read(), known=known)
    ranking = choose_entries(dream.session, dream.policy, ranking, dream.file.read(), [])
    return ranking.chosen, ranking.scores, ranking.verdicts, ranking.suggestions


def test_a_night_judges_only_what_changed(agent, monkeypatch):
    agent.note("2026-03-01.md", "- The owner is allergic to walnuts.\n- Checked the mail, nothing new.\n")
    agent.run()
    agent.run()
    judged = []
    monkeypatch.setattr(FittedJudge, "hindsight", lambda judge, candidate: judged.append(candidate.text) or {})
    agent.wait(days=1)
    agent.note("2026-03-02.md", f"- {KILN}\n")
    assert (agent.run(dry_run=True).counts["promoted"], judged) == (1, [KILN])


def test_whatever_changes_a_ranking_changes_it_despite_the_kept_assessments(agent):
    shutil.copytree(files("slowwave") / "example", agent.folder, dirs_exist_ok=True)
    agent.wait(days=70)
    agent.note("2026-05-18.md", "- The owner's wedding is on 2 June 2026.\n")
    (kiln,) = agent.create(KILN, expires="2026-05-25")
    agent.run()
    first, second, *_ = (memory for memory in agent.memories() if memory.promoted and memory.id != kiln)
    for change in (
        lambda: agent.workspace.feedback(first.id, "helpful"),
        lambda: agent.workspace.pin(second.id),
        lambda: agent.wait(days=10),
        lambda: agent.wait(days=10),
        lambda: agent.policy("[promotion]\nmin_recalls = 1"),
    ):
        agent.run_only("promote", ["promote"])
        with agent.open() as dream:
            known = kept_assessments(dream.store)
            before = outcome(dream, known)
        change()
        with agent.open() as dream:
            assert before != outcome(dream, known) == outcome(dream, {})


def test_assessments_that_cannot_be_read_are_made_again(agent):
    agent.create(KILN)
    with agent.open() as dream:
        dream.store.save("appraisals", '{"of": ["another", "release"]}')
    assert agent.run().counts["promoted"] == 1
    with agent.open() as dream:
        assert len(kept_assessments(dream.store)) == 1

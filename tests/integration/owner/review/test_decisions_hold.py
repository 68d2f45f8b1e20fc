"""A decision holds until the owner changes it, even when the file is full."""

import random

import pytest
from support import codes


def keep(agent, *texts):
    return agent.workspace.give_verdict("keep", [agent.id_of(text) for text in texts])


def state(agent):
    memories = {m.id: (m.status, m.promoted, m.pinned) for m in agent.memories()}
    return sorted(agent.entries()), memories, {(each.memory_id, each.kind) for each in agent.workspace.lessons()}


def test_kept_lines_take_the_room_of_unreviewed_ones_at_once_and_for_good(full):
    dropped, standing, *_ = full.entries()
    kept = {standing, *full.waiting[:3]}
    full.workspace.give_verdict("drop", [full.id_of(dropped)])
    assert not keep(full, *kept).warnings
    for step in (lambda: None, full.run, lambda: full.learn("Never pay cash.", "Always wear gloves.")):
        step()
        assert kept <= set(full.entries()) and dropped not in full.entries()
        assert len(full.file.read_text()) <= full.budget


def test_an_approved_suggestion_takes_room_too(agent):
    quoted = "Always order porcelain from Brennan in sacks of 25 kilos."
    agent.policy("[promotion]\nbudget_chars = 154")
    agent.note("2026-03-01.md", f"- Never fire stoneware above 1280 degrees.\n\n> {quoted}\n")
    agent.run()
    agent.workspace.review(approve=[agent.memory(quoted).id])
    assert agent.entries() == [quoted]


def test_when_the_owners_lines_exceed_the_budget_none_vanishes_and_the_owner_is_asked(full):
    first = full.entries()
    keep(full, *first)
    for result in (keep(full, *full.waiting), full.run()):
        listed = {full.memory(change.id).text for change in full.workspace.suggestions()}
        assert "owners_lines_exceed_budget" in codes(result) and listed
        assert set(first) <= set(full.entries()) and set(full.waiting) <= listed | set(full.entries())
        assert len(full.file.read_text()) <= full.budget
    entries = full.entries()
    full.policy("[promotion]\nbudget_chars = 100")
    assert "owners_lines_exceed_budget" in codes(full.run()) and full.entries() == entries
    full.policy()
    assert "owners_lines_exceed_budget" not in codes(full.run()) and set(full.waiting) <= set(full.entries())


def test_a_line_that_a_lesson_brought_in_does_not_flap(agent):
    kept, alike = (f"The {kind} report goes to the accountant." for kind in ("sales", "stock"))
    agent.note("2026-03-01.md", f"- {kept}\n- {alike}\n")
    agent.run()
    chance = agent.workspace.explain(alike).probability
    agent.policy(f"[promotion]\nmin_probability = {chance + (1 - chance) / 10}")
    agent.run()
    assert alike not in agent.entries()
    agent.workspace.give_verdict("keep", [agent.memory(kept).id])
    for night in range(3):
        agent.note(f"2026-03-0{night + 2}.md", "- ok\n")
        agent.run()
        assert sorted(agent.entries()) == [kept, alike]


def test_a_longer_wording_replaces_its_entry_in_a_full_file(full):
    old = full.entries()[0]
    new = f"{old} That holds on public holidays too, and for everyone who stands in for the owner."
    full.workspace.reword(full.id_of(old), new)
    for step in (lambda: None, full.run):
        step()
        assert new in full.entries() and old not in full.entries() and len(full.file.read_text()) <= full.budget


@pytest.mark.parametrize("removal", ["drop", "never", "archive"])
def test_taking_a_removal_back_restores_the_pin_the_keep_and_the_place(full, removal):
    pinned, kept, unreviewed = ids = [full.id_of(text) for text in full.entries()[:3]]
    full.workspace.pin(pinned)
    full.workspace.give_verdict("keep", [kept])
    before = state(full)
    full.workspace.give_verdict(removal, ids)
    assert not full.memory(unreviewed).promoted
    full.workspace.give_verdict("restore", ids)
    assert state(full) == before


def test_a_keep_outlasts_a_pin_that_is_taken_back(full):
    keep(full, text := full.waiting[0])
    before = state(full)
    full.workspace.pin(full.id_of(text))
    full.workspace.unpin(full.id_of(text))
    assert state(full) == before


def test_keeping_what_the_owners_own_text_says_adds_no_second_copy(full):
    full.policy()
    full.file.write_text(f"- {full.waiting[0]}\n{full.file.read_text()}")
    assert "already says" in keep(full, full.waiting[0]).warnings[0].message
    assert full.waiting[0] not in full.entries()


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_decisions_notes_dreams_and_undos_keeps_the_owners_word(full, seed):
    chance, runs = random.Random(seed), []
    texts = {full.id_of(text): text for text in [*full.entries(), *full.waiting]}
    news = [
        f"Never {act}." for act in ("pay cash", "lend the van", "skip the backup", "print in colour", "ship by air")
    ]
    kept, pinned, removed = set(), set(), {}
    steps = ["keep", "keep", "pin", "unpin", "reword", "drop", "never", "archive", "restore", "note", "dream", "undo"]
    for number in range(22):
        step, standing = chance.choice(steps), set(full.entries())
        id = chance.choice(sorted((removed if step == "restore" else texts.keys() - removed) or texts, key=texts.get))
        standing -= {texts[id]} if step == "reword" else set()
        if step == "note" and news:
            runs.append(full.learn(news.pop()).run_id)
        elif step == "undo" and runs:
            full.workspace.undo(runs.pop(chance.randrange(len(runs))))
        elif step in ("note", "dream", "undo"):
            runs.append(full.run().run_id)
            dreamt = full.file.read_bytes(), state(full)
            full.run()
            assert (full.file.read_bytes(), state(full)) == dreamt
        elif step == "reword":
            texts[id] = f"{texts[id][:-1]}, as rule {number} says."
            full.workspace.reword(id, texts[id])
            pinned.add(id)
        else:
            full.workspace.give_verdict(step, [id])
            if step in ("keep", "pin"):
                (kept if step == "keep" else pinned).add(id)
            elif step == "unpin":
                pinned.discard(id)
            elif step == "restore":
                removed.pop(id, None)
            else:
                removed[id] = step

        entries, context = set(full.entries()), (seed, number, step)
        wanted = {texts[id] for id in (kept | pinned) - removed.keys()}
        assert entries.isdisjoint(texts[id] for id in removed), context
        assert wanted & standing <= entries, context
        assert {m.id for m in full.memories() if m.pinned} - removed.keys() == pinned - removed.keys(), context
        assert len(full.file.read_text()) <= full.budget or entries <= wanted, context
        if step in ("keep", "pin", "reword") and texts[id] not in entries:
            lines = sum(len(text) + 3 for text in (entries & wanted) | {texts[id]})
            assert lines > full.budget - 104, context  # The markers, the stamp and the headings take the rest.

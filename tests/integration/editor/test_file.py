"""The block with sections: what fits into it, and what the owner may do to it."""

import random

from editing import DANA, IMRE, KILN, SECONDS, edit, write

WORDS = ["".join(chr(97 + int(digit)) for digit in f"{number:03}") for number in range(130)]


def fill(agent, count, **fields):
    facts = [f"The shelf that is called {word} holds the glazed pots for {word}." for word in WORDS[:count]]
    agent.note("2026-03-10.md", "".join(f"- {fact}\n" for fact in facts))
    edit(
        agent.workspace,
        *(write(fact.replace("The shelf", "Shelf"), fact, section="Shelves", **fields) for fact in facts),
    )


def block(agent):
    return agent.workspace.context().text


def test_entries_fill_six_thousand_characters_unless_the_owner_sets_a_budget(studio):
    studio.policy("[promotion]\nmax_per_run = 1")
    fill(studio, 130)
    assert 5900 < len(block(studio)) <= 6000
    studio.policy("[promotion]\nbudget_chars = 10000")
    studio.run()
    assert len(studio.entries()) == 134


def test_what_loses_its_room_stays_searchable_and_returns_when_it_is_recalled(studio, editor):
    studio.policy("[promotion]\nbudget_chars = 420")
    fill(studio, 6)
    before = studio.file.read_text()
    assert len(before) <= 420
    left_out = next(m for m in studio.memories() if m.section and not m.promoted)
    assert left_out.id in [found.id for found in studio.workspace.search(left_out.text, record=False)]
    studio.wait(days=400)
    studio.run()
    assert studio.memory(left_out.id).status == "active" and studio.file.read_text() == before
    studio.workspace.search(left_out.text, limit=1)
    studio.run()
    assert left_out.text in studio.entries()


def test_a_full_file_is_shown_as_full_and_a_rating_changes_what_fits(studio):
    studio.policy("[promotion]\nbudget_chars = 420")
    fill(studio, 6)
    studio.wait(days=1)
    studio.note("2026-03-11.md", "- Swept the floor.\n")
    request = studio.workspace.edit_request()
    outside = [entry.text for entry in request.entries if entry.in_file is False]
    assert request.room.needed > request.room.chars
    assert {entry.text for entry in request.entries} - set(outside) == set(studio.entries())
    edit(studio.workspace, {"action": "rate", "entry": outside[0], "importance": 9})
    assert outside[0] in studio.entries()


def test_a_section_that_has_not_come_up_for_months_is_reviewed_once(studio, editor):
    studio.note("2026-03-10.md", "- Swept the floor.\n")
    studio.run()
    studio.wait(days=120)
    for day in (1, 2):
        studio.note(f"2026-07-0{day}.md", f"- Fired batch {day}.\n")
        studio.run()
    assert [request.get("review") for request in editor.requests] == [None, ["Studio", "People"], None]


def test_an_entry_leaves_after_its_last_day(studio):
    studio.note("2026-03-10.md", "- The shop is shut through 20 March.\n")
    edit(studio.workspace, write("Shop shut through 2026-03-20.", "shut", until="2026-03-20"))
    assert "shut" in block(studio)
    studio.wait(days=10)
    studio.run()
    assert "shut" not in block(studio)


def test_the_owners_order_headings_and_lines_outlast_a_new_entry(studio):
    arranged = [
        "## Folk",
        f"* {IMRE['text']}",
        f"- {DANA['text']}",
        "- Odile minds the shop.",
        "## Studio",
        f"- {SECONDS['text']}",
        "- Kiln cools for 11 hours.",
    ]
    studio.file.write_text("\n".join(["<!-- slowwave:start -->", *arranged, "<!-- slowwave:end -->", ""]))
    studio.note("2026-03-10.md", "- Piet fixes the wheel.\n")
    edit(studio.workspace, write("Piet mends wheels.", "Piet", section="folk"))
    assert block(studio).splitlines() == [*arranged[:4], "- Piet mends wheels.", *arranged[4:]]
    assert studio.memory("11 hours").pinned and studio.memory("Odile").pinned


def test_a_section_goes_with_its_last_entry(studio):
    studio.workspace.give_verdict("drop", [studio.memory(entry["text"]).id for entry in (DANA, IMRE)])
    assert block(studio) == f"## Studio\n- {KILN['text']}\n- {SECONDS['text']}"


def test_a_pinned_line_takes_its_room_from_the_entries(studio):
    studio.policy("[promotion]\nbudget_chars = 420")
    fill(studio, 6)
    studio.workspace.pin(studio.memory("before anyone").id)
    studio.run()
    assert "before anyone" in studio.entries()[0] and len(studio.file.read_text()) <= 420


def test_through_random_nights_the_file_fits_settles_and_keeps_its_order(studio):
    chance = random.Random(7)
    studio.policy("[promotion]\nbudget_chars = 500\nbudget_lines = 14")
    for night in range(6):
        before, names = studio.entries(), WORDS[4 * night : 4 * night + 4]
        studio.note(f"2026-03-{11 + night}.md", "".join(f"- Pot {name} is glazed.\n" for name in names))
        actions = [
            write(
                f"Pot {name} is{' well' * chance.randrange(8)} glazed.",
                f"Pot {name}",
                section=chance.choice(["Studio", "Pots", "Shelves in the attic"]),
                importance=chance.randint(1, 10),
                replaces=[old] if chance.random() < 0.3 else [],
            )
            for name, old in zip(names, chance.sample(before, 4), strict=True)
        ]
        edit(studio.workspace, *actions)
        text, after = studio.file.read_text(), studio.entries()
        assert len(text) <= 500 and text.count("\n") <= 14
        assert [entry for entry in before if entry in after] == [entry for entry in after if entry in before]
        studio.wait(days=1)
        studio.run("promote")
        assert studio.file.read_text() == text


def grow(agent, editor, day, words):
    facts = [f"The shelf that is called {word} holds the glazed pots for {word}." for word in words]
    agent.wait(days=1)
    agent.note(f"2026-03-{day}.md", "".join(f"- {fact}\n" for fact in facts))
    editor.requests.clear()
    return [write(fact.replace("The shelf", "Shelf"), fact, section="Shelves") for fact in facts]


def tightenings(editor):
    return [request for request in editor.requests if request["task"] == "write" and not request["notes"]]


def test_a_full_file_is_tightened_as_a_whole_and_keeps_its_sources(studio, editor):
    studio.policy("[promotion]\nbudget_chars = 330")
    joined = write(f"Glazed pots: shelves {', '.join(WORDS[:5])}", section="Shelves", replaces=WORDS[:5])
    editor.says(*grow(studio, editor, 10, WORDS[:5]), joined)
    studio.run()
    assert editor.tasks == ["write", "check", "write", "check"]
    assert len(tightenings(editor)[0]["entries"]) == 9
    assert len(studio.entries()) == 5 and joined["text"] in studio.entries()
    assert [source.start_line for source in studio.memory(joined["text"]).sources] == [1, 2, 3, 4, 5]


def test_what_a_composed_file_leaves_out_gives_way_but_stays_stored(studio, editor):
    studio.policy("[promotion]\nbudget_chars = 440")
    first, second, *others = grow(studio, editor, 10, WORDS[:6])
    kept = [{"action": "rate", "entry": word, "importance": 5} for word in WORDS[2:6]]
    editor.says(first | {"importance": 8}, second | {"importance": 9}, *others, *kept)
    studio.run()
    assert not any("importance" in entry or "in_file" in entry for entry in tightenings(editor)[0]["entries"])
    assert first["text"] not in studio.entries() and {second["text"], others[0]["text"]} <= set(studio.entries())
    assert first["text"] in studio.workspace.context("Which shelf holds the glazed pots for aaa?").text


def test_an_answer_that_is_no_whole_file_lowers_nothing(studio, editor):
    studio.policy("[promotion]\nbudget_chars = 440")
    first, *others = grow(studio, editor, 10, WORDS[:6])
    editor.says(first | {"importance": 8}, *others, {"action": "rate", "entry": WORDS[5], "importance": 5})
    studio.run()
    assert tightenings(editor) and first["text"] in studio.entries()


def test_tightening_waits_for_new_notes_and_for_growth(studio, editor):
    editor.says(*grow(studio, editor, 10, WORDS[:20]))
    studio.run()
    assert not tightenings(editor)
    studio.policy("[promotion]\nbudget_chars = 900")
    studio.wait(days=1)
    editor.requests.clear()
    studio.run()
    assert not editor.requests
    for day, words, asked in ((12, WORDS[20:21], 1), (13, WORDS[21:23], 0), (14, WORDS[23:26], 1)):
        editor.says(*grow(studio, editor, day, words))
        studio.run()
        assert len(tightenings(editor)) == asked


def test_tightening_retires_nothing_and_sees_no_entry_with_a_last_day(studio, editor):
    studio.policy("[promotion]\nbudget_chars = 300")
    first, *others = grow(studio, editor, 10, WORDS[:3])
    editor.says(first | {"until": "2030-01-01"}, *others, {"action": "retire", "entry": "aab", "reason": "no room"})
    studio.run()
    assert [entry for entry in tightenings(editor)[0]["entries"] if "aaa" in entry["text"]] == []
    assert studio.memory("Shelf that is called aab").status == "active"

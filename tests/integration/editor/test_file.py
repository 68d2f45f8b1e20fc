"""The block with sections: what fits into it, and what the owner may do to it."""

import random

import pytest
from editing import DANA, IMRE, KILN, SECONDS, edit, keep, write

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
    edit(studio.workspace, keep(outside[0], importance=9))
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


def next_night(agent, *actions):
    agent.wait(days=1)
    agent.note(f"{agent.now:%Y-%m-%d}-floor.md", f"- Swept the floor on {agent.now:%A}.\n")
    return edit(agent.workspace, *actions)


def shelves(agent):
    return [word for word in WORDS if any(word in entry for entry in agent.entries())]


def test_merged_entries_keep_their_sources(studio):
    studio.policy("[promotion]\nbudget_chars = 330")
    fill(studio, 5)
    joined = write(f"Glazed pots: shelves {', '.join(WORDS[:5])}", section="Shelves", replaces=WORDS[:5])
    next_night(studio, joined)
    assert len(studio.entries()) == 5 and joined["text"] in studio.entries()
    assert [source.start_line for source in studio.memory(joined["text"]).sources] == [1, 2, 3, 4, 5]


def test_what_a_whole_file_leaves_out_gives_way_stays_stored_and_can_be_kept_again(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    assert shelves(studio) == WORDS[:4]
    next_night(studio, keep(*WORDS[4:8]))
    assert shelves(studio) == WORDS[4:8]
    assert "called aaa" in studio.workspace.context("Which shelf holds the glazed pots for aaa?").text
    next_night(studio, keep(*WORDS[:4]))
    assert shelves(studio) == WORDS[:4]


def test_who_the_owner_is_stays_though_a_whole_file_leaves_it_out(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8)
    next_night(studio, keep("Dana", importance=9))
    next_night(studio, keep(*WORDS[4:8]))
    assert DANA["text"] in studio.entries()


def test_an_answer_that_is_no_whole_file_lowers_nothing(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    next_night(studio, keep("Imre"))
    assert shelves(studio) == WORDS[:4]


def test_a_standing_rule_stays_whatever_an_answer_leaves_out_or_rates_down(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    next_night(studio, keep(*WORDS[4:8]))
    next_night(studio, keep("seconds", importance=1), write(SECONDS["text"], replaces=["seconds"], importance=1))
    next_night(studio, write("Never sell any seconds at the market.", replaces=["seconds"], kind="fact", importance=1))
    assert "Never sell any seconds at the market." in studio.entries()


def test_an_undone_answer_leaves_nothing_out_even_months_later(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    studio.workspace.undo(next_night(studio, keep(*WORDS[4:8])).run_id)
    studio.wait(days=200)
    studio.run()
    assert shelves(studio) == WORDS[:4]


def test_a_search_brings_back_what_was_left_out(studio):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    next_night(studio, keep(*WORDS[4:8]))
    studio.workspace.search("Shelves: Shelf that is called aaa", limit=1)
    studio.run()
    assert "aaa" in shelves(studio)


@pytest.mark.parametrize("voice", ["> ", "- "], ids=["outside words", "a refused entry"])
def test_neither_outside_words_nor_refused_entries_make_a_whole_file(studio, voice):
    studio.policy("[promotion]\nbudget_chars = 365")
    fill(studio, 8, importance=8)
    studio.note("2026-03-11.md", f"{voice}The last shelves matter most.\n")
    kept = WORDS[4:8] if voice == "> " else WORDS[7:8]
    edit(
        studio.workspace, keep(*kept), write("Shelves are " + "very " * 50 + "big.", "most"), findings={"big": "refuse"}
    )
    assert shelves(studio) == WORDS[:4]


def test_a_merge_cannot_drop_a_last_day(studio):
    studio.note("2026-03-10.md", "- The shop is shut through 20 March.\n")
    edit(studio.workspace, write("Shop is shut.", "shut", until="2026-03-20"))
    next_night(studio, write("Shop is shut; never sell seconds at the market.", replaces=["shut", "seconds"]))
    assert {"Shop is shut.", SECONDS["text"]} <= set(studio.entries())


def test_new_entries_and_sections_go_above_lesser_ones(studio):
    studio.note("2026-03-10.md", "- Odile founded it.\n- Piet fixes the wheel.\n- I am Wren, the assistant.\n")
    edit(
        studio.workspace,
        write("Piet mends wheels.", "Piet", section="People", importance=4),
        write("Odile founded it.", "Odile", section="People", importance=8),
        write("I am Wren.", "Wren", section="Agent", importance=9),
    )
    assert block(studio).replace("- ", "").splitlines() == [
        *["## Agent", "I am Wren."],
        *["## Studio", KILN["text"], SECONDS["text"]],
        *["## People", "Odile founded it.", DANA["text"], IMRE["text"], "Piet mends wheels."],
    ]

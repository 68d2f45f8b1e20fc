from datetime import date

import pytest

from slowwave.model.statement import Cue
from slowwave.notes.draft import MAX_LINE_CHARS
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.reader import MAX_NOTE_BYTES, MAX_NOTE_LINES, read_note

FACT = "Van is serviced in May."
CANDIDATE = (
    "- Candidate: Old line.\n  - confidence: 0.62\n  - evidence: memory/2026-06-15.md:3-3\n"
    "  - recalls: 0\n  - status: staged\n"
)
LIGHT = "## Light Sleep\n<!-- openclaw:dreaming:light:start -->\n"
SESSION = "# Session: 2026-03-02 08:12\n\n- **Session Key**: agent:main\n- **Source**: chat\n\n## Summary\n\n"


def texts(note):
    return [statement.text for statement in read_note(note).statements]


def reasons(note):
    return {refusal.reason for refusal in read_note(note).refusals}


def remarks(note):
    return [(remark.code, remark.line) for remark in read_note(note).remarks]


@pytest.mark.parametrize(
    "text",
    ["", "-", "- [ ]", "* [x]", "1.", "•", "> -", "---", "## Outcome", "Ideas\n=====", "<!-- x -->", "- …"],
)
def test_placeholders(text):
    assert is_placeholder(text)
    assert texts(text) == []


def test_a_range_of_placeholders_is_one_too_also_when_squashed():
    note = "## Ideas\n-\n## Todo\n- [ ]"
    assert is_placeholder(note)
    assert is_placeholder(" ".join(note.split()))
    assert texts(note) == []
    assert reasons(note) == {"placeholder"}


@pytest.mark.parametrize(
    ("note", "text"),
    [
        ("- 周五不发布", "周五不发布"),
        ("## Notes - real content", "real content"),
        ("#ops is the channel", "#ops is the channel"),
        (f"{FACT}\n---", FACT),
    ],
)
def test_short_content_is_no_placeholder(note, text):
    assert not is_placeholder(note)
    assert texts(note) == [text]


def test_only_the_whole_sentence_among_fragments_is_a_statement():
    note = "```\nmake clean && make all\n```\n## Outcome\n## Release\n- Always run `make lint` before tagging."
    assert texts(note) == ["Always run `make lint` before tagging."]
    assert reasons(note) == {"code", "placeholder"}


def test_an_item_stays_whole_with_its_lines_and_loses_only_bold():
    note = "# Day\n\n- **Pick** early. See [the plan](a.md)\n  and `**/*.py`.\n"
    (statement,) = read_note(note).statements
    assert statement.text == statement.body == "Pick early. See [the plan](a.md) and `**/*.py`."
    assert (statement.start_line, statement.end_line) == (3, 4)


@pytest.mark.parametrize(
    "parts",
    [
        ["The kiln cools for 12 hours.", "Glaze is mixed on Mondays."],
        ["The kiln is new. It cools for 12 hours.", "Glaze is mixed on Mondays."],
        ["Der Ofen kommt am 3. Mai. Deshalb ruht die Arbeit.", "Die Glasur wird montags gemischt."],
        ["Dr. Ruiz wants approx. 2.5 kg, e.g. From example.com/a.b on Fridays."],
        ["Run `make. Then` before every single release."],
        ["会议室在三楼。", "钥匙在前台。"],
        ["会议室在三楼\N{FULLWIDTH EXCLAMATION MARK}", "打印机在二楼。它每晚重启。"],
    ],
)
def test_prose_is_cut_where_both_sides_read_alone(parts):
    assert texts(("" if parts[0][0] == "会" else " ").join(parts)) == parts


def test_wrapped_prose_keeps_the_lines_of_each_sentence():
    found = read_note("The monthly report always reaches\nInes by Friday. Glaze is mixed\non Mondays.").statements
    assert [(each.start_line, each.end_line) for each in found] == [(1, 2), (2, 3)]


def test_lines_that_their_author_ended_stand_separately():
    assert texts("**Cause:** a full disk.\n**Fix:** rotate the logs.") == [
        "Cause: a full disk.",
        "Fix: rotate the logs.",
    ]
    assert texts("Kiln cools overnight\nGlaze is mixed on Mondays") == [
        "Kiln cools overnight",
        "Glaze is mixed on Mondays",
    ]


def test_a_table_row_carries_its_headers():
    (row,) = read_note("| Host | Port | Note |\n|---|---|---|\n| **nas** | 22 | |").statements
    assert (row.text, row.body, row.start_line) == ("Host: nas; Port: 22", "nas | 22", 3)


def test_a_short_parent_that_no_child_borrows_is_kept():
    assert texts("- Use metric units\n  - Ines asked for this.") == [
        "Use metric units",
        "Ines asked for this.",
    ]


@pytest.mark.parametrize(
    ("note", "cues"),
    [
        ("1. [ ] Call the roofer", {Cue.BULLET, Cue.NUMBERED, Cue.OPEN_TASK}),
        ("- Roof\n  - [x] Call the roofer", {Cue.BULLET, Cue.NESTED, Cue.DONE_TASK}),
        ("## Check 07:00\n- 07:02 gate opened", {Cue.BULLET, Cue.TIMED_HEADING, Cue.STARTS_WITH_TIME}),
        ("Agreed:\n- **Units:** metric", {Cue.BULLET, Cue.AFTER_LEAD_IN, Cue.LABELLED}),
        (f"> The kiln cools for hours. {FACT}", {Cue.PROSE, Cue.QUOTE, Cue.LATER, Cue.LAST}),
        (
            "## 07:00\n- cpu 4%, load 2\n- disk: 61%\n- All quiet.",
            {Cue.BULLET, Cue.TIMED_HEADING, Cue.BESIDE_SNAPSHOT},
        ),
    ],
)
def test_cues(note, cues):
    assert set(read_note(note).statements[-1].cues) == cues


@pytest.mark.parametrize(
    "note",
    [
        "- Lift is out of order. (expires 2026-04-10)",
        "- Lift is out of order (expires 2026-04-10).",
        "Lift is out of order. (expires 2026-04-10)",
    ],
)
def test_an_expiry_leaves_the_text(note):
    (statement,) = read_note(note).statements
    assert (statement.text, statement.expires) == ("Lift is out of order.", date(2026, 4, 10))


def test_an_expiry_holds_for_its_whole_line_only():
    found = read_note(f"Lift is out of order. Parcels go to door 2. (expires 2026-04-10)\n{FACT}").statements
    assert [each.expires for each in found] == [date(2026, 4, 10), date(2026, 4, 10), None]


@pytest.mark.parametrize("when", ["soon", "2026-02-30", "04/10/2026"])
def test_an_unparsable_expiry_keeps_the_entry_and_warns(when):
    note = f"\n- Lift is out of order. (expires {when})"
    assert [each.expires for each in read_note(note).statements] == [None]
    assert remarks(note) == [("bad_expiry", 2)]


@pytest.mark.parametrize(
    ("noise", "reason"),
    [
        ("<!-- slowwave:start -->\n- Old line.\n<!-- slowwave:end -->", "generated"),
        ("<!-- slowwave:report:start -->\n## Dream\n\nOld line.\n<!-- slowwave:report:end -->", "generated"),
        (f"{LIGHT}{CANDIDATE}<!--OPENCLAW:dreaming:light:end-->", "generated"),
        (f"# Light Sleep\n\n{CANDIDATE}", "generated"),
        ("<!-- openclaw-memory-promotion:memory:a.md:1:1 -->\n- Old line.", "generated"),
        ("- Old line. [score=0.945 recalls=4 avg=0.910 source=memory/2026-06-01.md:7-7]", "generated"),
        ("~~~\nOld line.\n~~~", "code"),
        ("# Log\n\n    make clean", "code"),
        ('{"level": "info", "items": [1, 2]}', "code"),
        ("2026-03-01 10:00:01 ERROR lost the link\n2026-03-01 10:00:02 INFO link is back", "code"),
        ("user: is it bin day\nassistant: Not today.", "transcript"),
        ("**User:** Is it bin day?\n\nOr tomorrow?\n\n**Assistant:** Not today.", "transcript"),
        ("[10:15] Ana: hi\n[10:16] Bo: hello\n[10:16] Ana: lunch?\n[10:17] Bo: yes", "transcript"),
        (
            f"{SESSION}user: hi\nassistant: So:\n\n## Plan\n- Lunch.\nuser: ok\n\n- More.\n\n## Mine",
            "transcript",
        ),
        ("poll finished, nothing new\n" * 200, "snapshot"),
        ("- poll finished, nothing new\n" * 200, "snapshot"),
        ("".join(f"- 09:{n}0 poll found {n} items\n" for n in range(6)), "snapshot"),
        ("".join(f"## Ronde {n}:00\n- File : {n} tickets\n- Rien à signaler.\n" for n in (8, 9)), "snapshot"),
        ("".join(f"## Run {n}\n- Disk: {n}%\n- Errors: 0\n" for n in range(3)), "snapshot"),
        ("## Check 07:00\n- **web:** load 0.28, memory 66%\n- **db:** disk 64%", "snapshot"),
    ],
    ids=lambda value: value[:24],
)
def test_noise_is_refused_and_the_facts_around_it_are_kept(noise, reason):
    note = f"- Supplier needs 10 days' notice.\n\n{noise}\n\n- {FACT}\n"
    assert texts(note) == ["Supplier needs 10 days' notice.", FACT]
    assert reason in reasons(note)


@pytest.mark.parametrize("noise", ["poll finished, nothing new\n" * 200, "user: hi\nassistant: Hello.\n"], ids=len)
def test_noise_that_touches_a_fact_does_not_take_it_along(noise):
    assert texts(f"- {FACT}\n{noise}") == texts(f"{noise}- {FACT}") == [FACT]


@pytest.mark.parametrize(
    ("part", "count"),
    [
        ("- Locker {n} belongs to team {n}.\n", 300),
        ("Locker {n} belongs to team {n}.\n", 300),
        ("- Locker {n} belongs to\n  the night shift.\n", 9),
        ("- 0{n}:15 is when bus {n} leaves.\n", 9),
        ("## Room {n}\n- Seats: {n}\n", 9),
        ("## Host {n}\n- Port: 22\n", 9),
        ("- Shares: Ana 50%, Bo 30%, Cy 20%\n", 1),
    ],
)
def test_sibling_facts_are_no_snapshot(part, count):
    assert len(texts("## Visit 09:00\n" + "".join(part.format(n=n) for n in range(count)))) == count


def test_fields_named_like_chat_roles_are_facts():
    assert texts("- **User:** Ana\n- **Bot:** @helper") == ["User: Ana", "Bot: @helper"]


@pytest.mark.parametrize(
    ("broken", "code", "line"),
    [
        (f"{LIGHT}- old\n\n## My notes\n", "lost_end_marker", 2),
        (f"{LIGHT}{CANDIDATE}", "lost_end_marker", 2),
        ("<!-- slowwave:start -->\n- Old line.\n", "lost_end_marker", 1),
        ("```sh\nmake all\n\nmake install\n", "unclosed_fence", 1),
        ("```sh\nmake all\n## Later\n", "unclosed_fence", 1),
        ("<!-- draft\n", "unclosed_comment", 1),
    ],
)
def test_a_lost_ending_does_not_swallow_the_rest(broken, code, line):
    note = f"{broken}\n- {FACT}\n\n```sh\nls\n```\n"
    assert texts(note) == [FACT]
    assert remarks(note) == [(code, line)]


def test_an_unclosed_fence_does_not_pair_with_the_next_opening():
    assert texts(f"```\nmake\n\n## Van\n- {FACT}\n\n```\nls\n```\n") == [FACT]


def test_a_mentioned_marker_neither_fences_nor_survives_as_one():
    note = f"- Ours start at `<!-- slowwave:start -->`.\n- {FACT}\n- They end at `<!-- slowwave:end -->`."
    assert texts(note) == [
        "Ours start at `<! -- slowwave:start -->`.",
        FACT,
        "They end at `<! -- slowwave:end -->`.",
    ]


@pytest.mark.parametrize(
    "note",
    [
        f"---\ntitle: Day\ntags:\n  - van\n---\n- {FACT}",
        f"---\n- {FACT}\n---",
        f"# Day\r\n\r\n* {FACT}\r\n",
        f"•{FACT}",
        f"– {FACT}",
        f"1) {FACT}",
        f"    - {FACT}",
        "- Van is\0 serviced in May.\0",
        f"<!-- one\n\n- two -->\n- {FACT} <!-- three -->",
        f"<details>\n- {FACT}\n</details>",
    ],
)
def test_ordinary_files_read_like_clean_ones(note):
    assert texts(note) == [FACT]


@pytest.mark.parametrize(
    ("line", "code"),
    [("x" * (MAX_LINE_CHARS + 1), "line_too_long"), ("> " * 500 + "deep", "nested_too_deep")],
    ids=["long", "deep"],
)
def test_a_line_past_a_limit_is_refused_alone(line, code):
    note = f"{line}\n- {FACT}"
    assert (texts(note), reasons(note), remarks(note)) == ([FACT], {"too_long"}, [(code, 1)])


def test_nesting_up_to_the_limit_loses_nothing():
    assert len(texts("".join(f"{'  ' * n}- Level {n} is here.\n" for n in range(40)))) == 40


@pytest.mark.parametrize("note", ["é" * (MAX_NOTE_BYTES // 2 + 1), "a\n" * (MAX_NOTE_LINES + 1)], ids=len)
def test_a_note_past_a_limit_is_refused_whole(note):
    assert (texts(note), remarks(note)) == ([], [("note_too_long", 1)])


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Never do any of these:\n- Push to the main branch.", ["Never do any of these: Push to the main branch."]),
        ("Don't:\n- Deploy on Fridays.", ["Don't: Deploy on Fridays."]),
        ("## Things we must never do\n- Give out the address.", ["Things we must never do: Give out the address."]),
        ("## Rejected ideas\n### Shop\nIt uses a queue.", ["Rejected ideas: Shop: It uses a queue."]),
        ("## 禁止事项\n- 在周五发布新版本。", ["禁止事项: 在周五发布新版本。"]),
        ("Avoid:\n\n| Tool | Job |\n|---|---|\n| ftp | uploads |", ["Avoid: Tool: ftp; Job: uploads"]),
        (
            "- Never deploy on Fridays.\n  - Nobody is on call then.",
            ["Never deploy on Fridays.", "Nobody is on call then."],
        ),
        ("## Never do these!\n- Email the client.", ["Never do these: Email the client."]),
        ("## Anti-patterns\n- Store money as floats.", ["Anti-patterns: Store money as floats."]),
        ("## Foods to avoid\n### Safe instead\n- Oat milk", ["Foods to avoid: Safe instead: Oat milk"]),
        ("# Why it never ran\n## Decisions\n- Always take a snapshot.", ["Always take a snapshot."]),
        ("## Do's and don'ts\n- Always run the linter.", ["Always run the linter."]),
        ("## Don't forget\n- Backups run at 02:00.", ["Backups run at 02:00."]),
    ],
)
def test_a_title_that_reverses_its_items_stays_with_them(note, expected):
    assert texts(note) == expected


def test_struck_out_words_are_dropped():
    note = "- ~~Rent is paid to Mr Hall.~~\n- Rent is ~~900~~ 950 euros.\n- Type `~~a~~` for ~5 or ~6 items."
    assert texts(note) == ["Rent is 950 euros.", "Type `~~a~~` for ~5 or ~6 items."]

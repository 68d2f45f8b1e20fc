"""What stands in MEMORY.md, and that nothing else in the file ever changes."""

import os
from contextlib import nullcontext

import pytest
from support import codes

from slowwave import files
from slowwave.chain import ChainRun
from slowwave.errors import FileError, InputError
from slowwave.flows import nightly
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS

START, END = MEMORY_MARKERS
ITEMS = "flour salt yeast sugar butter honey rye oats cocoa milk eggs figs plums seeds malt spelt lard nuts tea rum"
FACTS = [f"The {item} is always kept on shelf {n} of the cold store." for n, item in enumerate(ITEMS.split())]


def bullets(texts):
    return "".join(f"- {text}\n" for text in texts)


def test_a_fact_seen_once_is_promoted_and_a_second_run_changes_no_byte(agent):
    agent.note("2026-03-01.md", bullets(FACTS))
    assert agent.run().counts["promoted"] == 20
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in agent.folder.rglob("*.md")}
    assert agent.run().counts["promoted"] == 0
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in agent.folder.rglob("*.md")} == before
    agent.wait(days=400)
    agent.run()
    assert agent.file.read_bytes() == before[agent.file][0]


def test_candidates_wait_on_max_per_run(agent):
    agent.policy("[promotion]\nmax_per_run = 8")
    agent.note("2026-03-01.md", bullets(FACTS))
    runs = [agent.run().counts for _ in range(4)]
    assert [(run["promoted"], run["waiting"]) for run in runs] == [(8, 12), (8, 4), (4, 0), (0, 0)]


def test_ingestion_is_not_use(agent):
    agent.policy("[promotion]\nbudget_lines = 8")
    agent.note("2026-03-01.md", "- The mill needs ten days of notice for any order of rye flour.\n")
    for _ in range(3):
        agent.wait(days=1)
        agent.recall("- The mill needs ten days of notice for any order of rye flour.", f"mill {agent.now}")
    agent.note("2026-03-13.md", bullets(FACTS[:10]))
    agent.run()
    assert len(agent.entries()) == 5
    assert agent.memory("mill").promoted
    assert sum(memory.recalls for memory in agent.memories()) == 3


def test_rank_a_dry_run_and_a_real_run_share_one_rule(agent):
    agent.policy("[promotion]\nmax_per_run = 1\nmin_unique_queries = 2")
    agent.note("2026-03-01.md", "- Always lock the side gate.\n- Labels are printed in A6.\n")
    for _ in range(9):
        agent.recall("- Always lock the side gate.", "gate", score=1)
    for query in ("label size", "printing labels"):
        agent.recall("- Labels are printed in A6.", query, score=0.3)
    labels, gate = agent.workspace.rank()
    assert (labels.chosen, gate.chosen) == (True, False)
    assert (gate.verdict.rule, gate.verdict.observed, gate.verdict.threshold) == ("min_unique_queries", 1, 2)
    assert agent.run(dry_run=True).decisions == agent.run().decisions
    assert agent.entries() == ["Labels are printed in A6."]


def test_fragments_are_not_facts_however_often_they_are_recalled(agent):
    pieces = ["```\nmake clean && make all\n```", "## Outcome", "- Always run `make lint` before tagging."]
    agent.note("2026-03-01.md", "\n\n".join(pieces))
    for piece in pieces * 5:
        agent.recall(piece, path="memory/2026-03-01.md")
    agent.run()
    assert agent.file.read_text() == f"{START}\n- Always run `make lint` before tagging.\n<!-- sw:2bfb2d -->\n{END}\n"


def test_sightings_are_not_recalls(agent):
    agent.policy("[promotion]\nmin_recalls = 3")
    for day in range(1, 7):
        agent.note(f"2026-03-0{day}.md", "- The side gate locks at dusk.\n")
    agent.run()
    (gate,) = agent.workspace.rank()
    assert (gate.sightings, gate.promoted) == (6, False)
    assert (gate.verdict.rule, gate.verdict.observed, gate.verdict.threshold) == ("min_recalls", 0, 3)


def test_the_budget_holds_and_the_demoted_stay_active(agent):
    agent.policy("[promotion]\nbudget_chars = 300")
    demoted = 0
    for night in range(10):
        agent.note(f"{agent.now.date()}.md", bullets(FACTS[2 * night : 2 * night + 2]))
        for query in range(night**2):
            agent.recall(FACTS[2 * night], f"question {query}")
        demoted += agent.run().counts["demoted"]
        assert 0 < len(agent.file.read_text()) <= 300
        agent.wait(days=1)
    assert demoted > 0
    assert FACTS[18] in agent.entries()
    assert {memory.status for memory in agent.memories()} == {"active"}


def test_hand_written_text_that_fills_the_budget_gets_the_exact_remedy(agent):
    agent.policy("[promotion]\nbudget_chars = 300")
    agent.note("2026-03-01.md", bullets(FACTS[:2]))
    agent.file.write_text("My own words. " * 30)
    (warning,) = agent.run().warnings
    assert (warning.code, agent.file.read_text()) == ("budget_full", "My own words. " * 30)
    enough = warning.message.split("slowwave.toml to ")[1].split()[0]
    agent.policy(f"[promotion]\nbudget_chars = {enough}")
    assert (codes(agent.run()), len(agent.entries())) == (set(), 1)


def test_cjk_is_measured_in_characters_and_never_cut(agent):
    entry = "会议室在三楼。钥匙在前台。"
    agent.note("2026-03-01.md", f"- {entry}\n")
    whole = len(f"{START}\n- {entry}\n<!-- sw:000000 -->\n{END}\n")
    for budget, expected in [(whole - 1, []), (whole, [entry])]:
        agent.policy(f"[promotion]\nbudget_chars = {budget}")
        agent.run()
        assert agent.entries() == expected


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        ("\ufeff# Mine\r\n\r\ntrailing space \r\n", "\r\n\tand no last break"),
        (f"Ours lies between `{START}` and its end.\n```\n{START}\n{END}\n```\n", "\n\x0c\u2028\n\n\n"),
    ],
)
def test_bytes_outside_the_markers_never_change(agent, head, tail):
    newline = "\r\n" if "\r" in head else "\n"
    agent.file.write_bytes(f"{head}{START}{newline}{END}{tail}".encode())
    agent.note("2026-03-01.md", bullets(FACTS[:1]))
    agent.run()
    block = newline.join([START, f"- {FACTS[0]}", "<!-- sw:569e04 -->", END])
    assert agent.file.read_bytes().decode() == f"{head}{block}{tail}"


@pytest.mark.parametrize(
    ("content", "line"), [(f"a\n{START}\nb\n", 2), (f"{END}\n", 1), (f"{START}\n{END}\nb\n{START}\n{END}\n", 4)]
)
def test_broken_markers_are_an_error_that_names_the_line(agent, content, line):
    agent.file.write_text(content)
    agent.note("2026-03-01.md", bullets(FACTS[:1]))
    with pytest.raises(InputError, match=f"MEMORY.md, line {line}:"):
        agent.run()
    assert (agent.file.read_text(), agent.workspace.runs()[0].status) == (content, "failed")


def test_note_text_cannot_close_the_block_or_reach_a_terminal(agent):
    agent.note("2026-03-01.md", f"- Summaries must never contain `{END}` or \x1b.\n")
    agent.create(f"Always end with\n{END}\nand \x1b[31m nothing else.")
    agent.run()
    assert len(agent.entries()) == 2
    assert (agent.file.read_text().count(END), "\x1b" in agent.file.read_text()) == (1, False)


def test_an_edit_between_planning_and_writing_survives(agent, monkeypatch):
    agent.file.write_text("# Mine\n")
    agent.note("2026-03-01.md", bullets(FACTS[:2]))
    write_file = files.write_file

    def edit_first(*arguments, **options):
        monkeypatch.setattr(files, "write_file", write_file)
        with agent.file.open("a") as file:
            file.write("- Spare key is at reception.\n")
        write_file(*arguments, **options)

    monkeypatch.setattr(files, "write_file", edit_first)
    assert agent.run().status == "completed"
    assert agent.file.read_text().startswith("# Mine\n- Spare key is at reception.\n")
    assert len(agent.entries()) == 2


@pytest.mark.parametrize("step", ["intent", "fsync", "replace", "commit"])
def test_a_failure_at_any_step_leaves_a_whole_file_and_the_next_run_converges(agent, monkeypatch, step):
    agent.file.write_text("".join(f"My line {n}.\n" for n in range(50)))
    agent.note("2026-03-01.md", bullets(FACTS[:3]))
    agent.run()
    old = agent.file.read_text()
    agent.note("2026-03-01.md", bullets(FACTS[1:5]))

    def refuse(*arguments):
        raise OSError(28, "No space left on device")

    def run_with(*failing):
        with agent.open(for_run=True) as dream, monkeypatch.context() as patch:
            for name in failing:
                patch.setattr(os, name, refuse)
            return ChainRun(dream, nightly.PROMOTE).walk()

    faults = {"intent": ("marks", "NEW.name = 'publishing'"), "commit": ("decisions", "NEW.action = 'promoted'")}
    with agent.fault(*faults[step]) if step in faults else nullcontext():
        assert run_with(*[step] * (step not in faults)).status == "failed"
    interrupted = agent.file.read_text()
    agent.run()
    assert interrupted == (agent.file.read_text() if step == "commit" else old)
    assert sorted(agent.entries()) == sorted(FACTS[1:5]) == sorted(m.text for m in agent.memories() if m.promoted)
    assert not any(memory.pinned for memory in agent.memories())
    assert files.leftover_temporaries(agent.folder) == []


def test_a_target_that_cannot_be_read_is_an_error_not_an_empty_file(agent):
    agent.file.mkdir()
    agent.create("Prices are stored in cents.")
    assert "could not be read" in agent.run("promote").failed_pages[0].error
    with pytest.raises(FileError):
        agent.workspace.rank()


def test_a_moved_folder_takes_over_its_block_without_pinning_it(agent):
    agent.note("2026-03-01.md", bullets(FACTS[:3]) + "\n## Printer\n- It only takes 62 mm rolls.\n")
    agent.run()
    before = agent.file.read_bytes()
    agent.folder = agent.folder.rename(agent.folder.with_name("moved"))
    agent.file = agent.folder / "MEMORY.md"
    agent.run()
    assert agent.file.read_bytes() == before
    assert [(m.promoted, m.pinned, len(m.sources)) for m in agent.memories()] == [(True, False, 1)] * 4


@pytest.mark.parametrize(
    ("mode", "separate", "inline"),
    [("separate", True, False), ("inline", False, True), ("both", True, True), ("none", False, False)],
)
def test_report_modes(agent, mode, separate, inline):
    agent.policy(f'[report]\nmode = "{mode}"')
    note = agent.note("2026-03-10.md", bullets(FACTS[:2]))
    agent.run()
    report = agent.folder / "memory/dreaming/slowwave/2026-03-10.md"
    assert (report.exists() and "| Promoted | 2 |" in report.read_text()) == separate
    assert ("| Promoted | 2 |" in note.read_text()) == inline
    assert note.read_text().startswith(bullets(FACTS[:2]))
    agent.wait(days=1)
    agent.run()
    assert not (agent.folder / "memory/2026-03-11.md").exists()

"""Over histories of notes that are written, corrected, taken back and pruned, with hand edits in between."""

import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support import Agent

FACTS = [
    "Backups run at 02:00.",
    "The backup runs at 02:00",
    "Standup is at 09:30.",
    "Standup is now at 10:15.",
    "Reports use template blue.",
    "Reports now use template green, not blue.",
    "Invoices go out on the 5th of each month.",
    "Always run `make lint` before tagging.",
    "Never deploy on a Friday.",
    "The lift is out of order. (expires 2026-03-12)",
    "Ana is allergic to peanuts.",
    "The audit starts tomorrow.",
    "周五不发布",
    "poll finished, nothing new",
]
EDITS = {
    "none": lambda text: text,
    "reformat": lambda text: text.replace("\n- ", "\n\n* "),
    "add": lambda text: text.replace(
        "<!-- slowwave:end", "### Mine\nThe spare key is at reception.\n<!-- slowwave:end"
    ),
    "reword": lambda text: text.replace(".\n", ", says Ana.\n", 1),
    "delete": lambda text: text.replace("\n- ", "\n> ", 1),
    "write above": lambda text: f"# Notes\r\n{text}",
}

nights = st.lists(
    st.fixed_dictionaries(
        {
            "days": st.sampled_from([1, 3, 40, 200]),
            "note": st.integers(1, 3),
            "lines": st.lists(st.sampled_from(FACTS), min_size=3, max_size=9, unique=True) | st.just([]),
            "budget": st.sampled_from([130, 200, 10_000]),
            "edit": st.sampled_from(list(EDITS)),
        }
    ),
    min_size=2,
    max_size=4,
)
few = settings(
    max_examples=8,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
    phases=[Phase.generate],
)


def new_agent(tmp_path):
    return Agent(Path(tempfile.mkdtemp(dir=tmp_path)))


def live(agent, night):
    agent.wait(days=night["days"])
    agent.policy(f"[promotion]\nbudget_chars = {night['budget']}\n[history]\nkeep_days = 3650")
    agent.note(f"2026-03-0{night['note']}.md", "".join(f"- {line}\n" for line in night["lines"]))
    if agent.file.exists():
        agent.file.write_bytes(EDITS[night["edit"]](agent.file.read_bytes().decode()).encode())


def content(agent):
    return agent.file.read_bytes() if agent.file.exists() else None


def listing(agent):
    """Ids differ between folders, and only a dream makes suggestions."""
    return sorted(memory.model_dump_json(exclude={"id", "successor_id", "suggested"}) for memory in agent.memories())


@few
@given(nights)
def test_a_plan_applied_equals_the_run_that_it_planned(environment, tmp_path, nights):
    planner, dreamer = new_agent(tmp_path), new_agent(tmp_path)
    for night in nights:
        live(planner, night)
        live(dreamer, night)
        planned = planner.workspace.plan(tmp_path / "plan")
        applied = planner.workspace.apply(tmp_path / "plan")
        dreamt = dreamer.run()
        assert content(planner) == content(dreamer)
        assert listing(planner) == listing(dreamer)
        assert applied.counts["skipped"] == 0
        for name in ("promoted", "demoted", "archived", "dangling"):
            assert planned.counts[name] == applied.counts[name] == dreamt.counts[name]


@few
@given(nights)
def test_a_run_undone_restores_the_file_and_the_statuses(environment, tmp_path, nights):
    agent = new_agent(tmp_path)
    for night in nights[:-1]:
        live(agent, night)
        agent.run()
    live(agent, nights[-1])
    earlier_content = content(agent)
    # What is read is evidence, and is not undone.
    agent.run_only("dream", ["ingest", "import", "hand edits", "withhold", "embed"])
    earlier = {m.id: (m.status, m.reason, m.promoted, m.pinned) for m in agent.memories()}
    result = agent.workspace.undo(agent.run().run_id)
    assert content(agent) == earlier_content
    assert {m.id: (m.status, m.reason, m.promoted, m.pinned) for m in agent.memories()} == earlier
    assert not result.counts.get("skipped")

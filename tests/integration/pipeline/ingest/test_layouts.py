import pytest
from support import codes

from slowwave.errors import InputError

FACTS = [
    "Marta is allergic to cobalt glaze.",
    "Clay is always ordered from Brightwell.",
    "The kiln must cool for 12 hours before anyone opens it.",
    "Invoices are due in 30 days.",
    "Олег предпочитает получать счета в формате PDF.",
    "温室的网关每周日凌晨重启。",
    "The studio is closed on Mondays.",
    "Never fire porcelain on the bottom shelf.",
]
MEASURES = {"chars": len, "lines": lambda text: text.count("\n"), "bytes": lambda text: len(text.encode())}


def write(agent, path, text):
    (agent.folder / path).parent.mkdir(parents=True, exist_ok=True)
    (agent.folder / path).write_bytes(text.encode())
    return agent.folder / path


def bullets(facts):
    return "".join(f"- {fact}\n" for fact in facts)


def paths(agent):
    return {source.path for memory in agent.memories() for source in memory.sources}


@pytest.mark.parametrize(
    ("folder", "target"), [("docs/journal", "AGENTS.md"), ("notes", ".claude/CLAUDE.md"), (".", "MEMORY.md")]
)
def test_notes_and_target_may_be_elsewhere(agent, folder, target):
    agent.policy(f'[notes]\nfolder = "{folder}"\n[promotion]\ntarget = "{target}"')
    write(agent, f"{folder}/studio.md", bullets(FACTS[:2]))
    file = write(agent, target, "# Rules\n\n- Always answer in English.\n")
    for _ in range(2):  # the second would read the first one's target and report
        result = agent.run()
        assert paths(agent) == {f"{folder}/studio.md".removeprefix("./")}
    assert file.read_text().startswith("# Rules\n\n- Always answer in English.\n")
    assert all(fact in file.read_text() for fact in FACTS[:2])
    assert agent.file.exists() == (target == "MEMORY.md")
    assert result.report.startswith(str(agent.folder / ".slowwave-reports"))


def test_excluded_notes_are_not_read(agent):
    agent.policy('[notes]\nexclude = ["private/", "*-draft.md", "memory/todo.md"]')
    for name, fact in zip(["a.md", "private/b.md", "deep/c-draft.md", "todo.md"], FACTS, strict=False):
        agent.note(name, bullets([fact]))
    agent.run()
    assert paths(agent) == {"memory/a.md"}


def test_a_note_that_is_excluded_later_is_no_longer_read(agent):
    agent.note("a.md", bullets(FACTS[:1]))
    agent.note("private/b.md", bullets(FACTS[1:2]))
    agent.run()
    agent.policy('[notes]\nexclude = ["private"]')
    agent.run()
    assert paths(agent) == {"memory/a.md"}
    assert agent.memory("Brightwell").status == "quarantined"


def test_a_new_target_gets_the_entries(agent):
    agent.note("a.md", bullets(FACTS[:2]))
    agent.run()
    agent.policy('[promotion]\ntarget = "CLAUDE.md"')
    agent.run()
    assert all(fact in (agent.folder / "CLAUDE.md").read_text() for fact in FACTS[:2])
    assert agent.entries() == []


@pytest.mark.parametrize(
    "setting", ['promotion.target = "../MEMORY.md"', 'promotion.target = "rules.txt"', 'notes.folder = "../notes"']
)
def test_a_path_outside_the_workspace_or_of_another_kind_is_refused(agent, setting):
    agent.policy(setting)
    with pytest.raises(InputError, match=setting.split()[0]):
        agent.run()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("unit", "limit"), [("chars", 220), ("lines", 9), ("bytes", 240)])
def test_each_budget_holds_for_the_whole_file(agent, unit, limit, newline):
    def size():
        return MEASURES[unit](agent.file.read_bytes().decode())

    own = "# Память\n\n- Отвечай кратко.\n".replace("\n", newline)
    write(agent, "MEMORY.md", own)
    agent.note("a.md", bullets(FACTS))
    agent.run()
    assert size() > limit
    agent.policy(f"[promotion]\nbudget_{unit} = {limit}")
    assert agent.run().counts["demoted"]
    assert size() <= limit
    assert dict(agent.workspace.status().workspaces[0].budget) == {"unit": unit, "used": size(), "limit": limit}
    assert len(agent.entries()) >= 2
    assert agent.file.read_bytes().startswith(own.encode())
    assert {memory.status for memory in agent.memories()} == {"active"}


@pytest.mark.parametrize(("unit", "limit"), [("chars", 100), ("lines", 8), ("bytes", 100)])
def test_a_file_that_is_full_of_own_text_is_left_alone(agent, unit, limit):
    agent.policy(f"[promotion]\nbudget_{unit} = {limit}")
    own = "- A rule of my own.\n" * 8
    write(agent, "MEMORY.md", own)
    agent.note("a.md", bullets(FACTS))
    result = agent.run()
    assert "budget_full" in codes(result)
    assert any(f"promotion.budget_{unit}" in warning.message for warning in result.warnings)
    assert agent.file.read_text() == own


@pytest.mark.parametrize(("paths", "folder"), [(["Daily notes/a.md"], "Daily notes"), (["a.md", "People/b.md"], ".")])
def test_a_vault_without_a_memory_folder_is_told_the_line_that_reads_its_notes(agent, paths, folder):
    (agent.folder / "memory").rmdir()
    for number, path in enumerate([*paths, ".obsidian/help.md"]):
        (agent.folder / path).parent.mkdir(exist_ok=True)
        (agent.folder / path).write_text(f"- Always lock gate {number}.\n")
    (warning,) = agent.run().warnings
    line = warning.message.split("`")[1]
    assert line == f'notes.folder = "{folder}"'
    agent.policy(line)
    assert agent.run().counts["notes"] == len(paths)

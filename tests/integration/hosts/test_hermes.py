import pytest
from support import Agent

from slowwave.errors import InputError

RULE = "Refunds over 50 euros are always paid back within ten days."


@pytest.mark.parametrize(
    ("place", "content"),
    [("copy", "Uses Debian.\n§\nLikes tea."), (".hermes/memories", "Uses Debian."), (".hermes/memories", None)],
)
def test_a_memory_file_of_hermes_is_refused_by_name_and_left_alone(environment, tmp_path, place, content):
    agent = Agent(tmp_path / place)
    agent.note("2026-03-09.md", f"- {RULE}\n")
    if content:
        agent.file.write_text(content)
    with pytest.raises(InputError, match="Hermes Agent"):
        agent.run()
    assert (agent.file.read_text() if agent.file.exists() else None) == content

    agent.policy('promotion.target = "SLOWWAVE.md"')
    agent.run()
    assert RULE in (agent.folder / "SLOWWAVE.md").read_text()


def test_a_section_sign_beside_a_block_is_only_text(agent):
    agent.note("2026-03-09.md", f"- {RULE}\n")
    agent.run()
    agent.file.write_text(f"§\n{agent.file.read_text()}")
    assert agent.run().status == "completed" and agent.entries() == [RULE]

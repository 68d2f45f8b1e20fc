import shutil
from pathlib import Path

from support import FIXTURES, slowwave

SAMPLE = FIXTURES / "openclaw" / "2026.9.6" / "2-promoted" / "workspace"


def test_adopt_shows_the_diff_and_asks_first(agent):
    shutil.copytree(SAMPLE, agent.folder, dirs_exist_ok=True)
    before = agent.file.read_bytes()
    declined = slowwave("adopt", "-w", agent.folder, stdin="n\n", status=2)
    assert "-## Promoted From Short-Term Memory" in declined.stderr
    assert "characters would be freed" in declined.stderr
    assert (agent.file.read_bytes(), agent.memories()) == (before, [])
    result = agent.cli("adopt", stdin="y\n")
    assert result["counts"]["adopted"] == len(agent.entries()) == 3
    assert Path(result["earlier_file"]).read_bytes() == before

import pytest

from slowwave.policy import load_policy

INDEX = "# Memory\n- [Tabs](tabs.md) — indent with tabs\n"


@pytest.mark.parametrize(
    ("files", "workspace", "index"),
    [
        ({"MEMORY.md": INDEX}, ".", "MEMORY.md"),
        ({"MEMORY.md": "Prose.\n", "tabs.md": "---\nname: tabs\ntype: feedback\n---\n"}, ".", "MEMORY.md"),
        ({".claude/projects/-app/memory/tabs.md": ""}, ".claude/projects/-app/memory", "MEMORY.md"),
        ({"memory/MEMORY.md": INDEX}, ".", "memory/MEMORY.md"),
        ({"MEMORY.md": INDEX, "slowwave.toml": 'notes.folder = "."\npromotion.target = "MEMORY.md"'}, ".", "MEMORY.md"),
        ({"MEMORY.md": INDEX, "slowwave.toml": 'layout = "notes"'}, ".", None),
        ({"MEMORY.md": INDEX, "memory/2026-03-01.md": ""}, ".", None),
        ({"MEMORY.md": "- The owner is Ines.\n", "AGENTS.md": ""}, ".", None),
    ],
)
def test_auto_memory_is_recognised_and_its_index_is_never_the_target(tmp_path, files, workspace, index):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    promotion = load_policy(tmp_path / workspace).promotion
    assert promotion.loaded_beside == ([index] if index else [])
    assert (promotion.target == "MEMORY.md") == (index is None)

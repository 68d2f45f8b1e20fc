"""The manual's examples work as they are written."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import COMMAND

from slowwave.interfaces.cli.commands import app
from slowwave.policy import load_policy

ROOT = Path(__file__).parents[2]
PAGES = {str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}


def tokens(page):
    return MarkdownIt().enable("table").parse(PAGES[page].read_text(encoding="utf-8"))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def test_the_quickstart_gives_the_files_that_it_shows(environment, tmp_path):
    path = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(blocks("docs/quickstart.md", "sh"))
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    first, second = blocks("docs/quickstart.md", "markdown")
    assert first in done.stdout
    assert (tmp_path / "agent" / "MEMORY.md").read_text() == second


def test_the_python_examples_run(agent):
    program = "".join(blocks("docs/how-to/schedule.md", "python") + blocks("docs/how-to/connect.md", "python"))
    done = subprocess.run([sys.executable, "-c", program], cwd=agent.folder, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        f"{agent.workspace.info().name} completed 1",
        "completed 1 ['Invoices go out on the 5th.']",
    ], done.stderr


def test_the_example_actions_and_events_are_taken(agent, tmp_path):
    agent.note("2026-03-01.md", "- Backups run at 02:00.\n")
    for take, lines in zip(["write", "record"], blocks("docs/how-to/connect.md", "json"), strict=True):
        (tmp_path / "lines.jsonl").write_text(lines)
        result = getattr(agent.workspace, take)(tmp_path / "lines.jsonl")
        assert (result.failures, result.warnings) == ([], [])
    assert agent.memory("Backups").recalls == 1


def test_the_example_policy_is_taken(tmp_path):
    (tmp_path / "slowwave.toml").write_text(*blocks("docs/how-to/connect.md", "toml"))
    assert load_policy(tmp_path).promotion.target == "CLAUDE.md"


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))["reference"]()
    assert PAGES["docs/reference.md"].read_text(encoding="utf-8") == generated, "Run `make docs`."


def test_every_command_that_is_shown_parses():
    lines = (line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines())
    commands = [re.split(r" [|>&#]", line)[0] for line in lines if line.startswith("slowwave ")]
    assert commands
    for command in commands:
        app.parse_args(shlex.split(command)[1:], exit_on_error=False)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    inline = (child for token in tokens(page) for child in token.children or [])
    targets = filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline))
    for target in (target for target in targets if "://" not in target):
        name, _, anchor = target.partition("#")
        file = PAGES[page].parent / name if name else PAGES[page]
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], target

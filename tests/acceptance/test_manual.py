"""The manual's examples work as they are written, and what it names exists.

Together with the generated reference, this is what a program may rely on. `integration/test_extensions.py` runs the
examples of extensions, and `integration/test_client.py` runs those for applications.
"""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from cyclopts import MissingArgumentError
from markdown_it import MarkdownIt
from operating import as_own_servers
from serving import serving
from support import COMMAND, REPOSITORY

from slowwave import Workspace
from slowwave.editor.answer import read_answer
from slowwave.interfaces.cli.commands import app, run
from slowwave.policy import load_policy
from slowwave.results import EditRequest
from slowwave.settings import Settings

FILES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").rglob("*.md"))]
PAGES = {str(file.relative_to(REPOSITORY)): file for file in FILES}
# The reference is generated from the code, and the changelog also names what is gone.
WRITTEN = [page for page in PAGES if page not in ("docs/reference.md", "CHANGELOG.md")]


def tokens(page):
    return MarkdownIt().enable("table").parse(PAGES[page].read_text(encoding="utf-8"))


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def inline_code(page):
    return [child.content for token in tokens(page) for child in token.children or [] if child.type == "code_inline"]


def commands_in(texts):
    """Return the arguments of each `slowwave` command, also of one after a prompt, in a crontab or in `$(...)`."""
    command = r"(?m)(?:^|^\$ |\* |\$\(|bin/)slowwave ([^|>&#)\n]+)"
    return [shlex.split(arguments) for text in texts for arguments in re.findall(command, text)]


def shell(script, folder):
    """Run a script with the installed command on its PATH, and return what it printed."""
    variables = os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "no_proxy": "*"}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_quickstart_gives_the_files_that_it_shows(environment, tmp_path):
    printed = shell("".join(blocks("docs/quickstart.md", "sh")), tmp_path)
    first, second = blocks("docs/quickstart.md", "markdown")
    assert first in printed
    assert (tmp_path / "agent" / "MEMORY.md").read_text() == second


def test_the_http_example_gives_a_user_their_context(environment, tmp_path):
    script = blocks("docs/how-to/serve.md", "sh")[0].partition("\n")[2]  # The first line starts the server.
    wait = "for _ in $(seq 300); do api GET /dream | grep -q '\"idle\"' && break; sleep 1; done\n"
    script = script.replace("api GET /context", f"{wait}api GET /context").replace("curl ", "curl --fail -w '\\n' ")
    with as_own_servers(tmp_path / "home"), serving() as address:
        *answers, context = map(
            json.loads, shell(script.replace("http://127.0.0.1:4218", address), tmp_path).splitlines()
        )
    assert any(isinstance(found, list) and "peanuts" in found[0]["text"] for found in answers)
    assert "- Alice is allergic to peanuts." in context["text"]


def test_the_commands_for_plans_replay_and_moving_run(agent, tmp_path, monkeypatch):
    agent.now = None
    agent.note("2026-03-01.md", "- Never deploy on a Friday.\n")
    monkeypatch.chdir(agent.folder)
    Path("other.toml").write_text("promotion.budget_chars = 500")
    for arguments in commands_in(blocks("docs/how-to/review.md", "sh")):
        assert run(arguments) == 0, arguments
    assert agent.entries() == ["Never deploy on a Friday."]

    new = shutil.copytree(agent.folder, tmp_path / "new", ignore=shutil.ignore_patterns(".*"))
    places = {"old": str(agent.folder), "~/new-folder": str(new)}
    for arguments in commands_in(blocks("docs/how-to/your-data.md", "sh")):
        assert run([places.get(word, word) for word in arguments]) == 0, arguments
    assert Workspace(new).list() == agent.memories()


def test_explain_prints_what_is_shown(agent, monkeypatch, capsys):
    shutil.copy(REPOSITORY / "slowwave/example/memory/2026-05-04.md", agent.folder / "memory")
    monkeypatch.chdir(agent.folder)
    (shown,) = [block for block in blocks("docs/how-to/review.md", "console") if "slowwave explain" in block]
    assert run(*commands_in([shown])) == 0
    assert shown.partition("\n")[2] in capsys.readouterr().out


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


def test_the_example_conversation_is_found_and_forgotten(agent, monkeypatch, capsys):
    monkeypatch.chdir(agent.folder)
    Path("chat.jsonl").write_text(blocks("docs/how-to/conversations.md", "json")[0])
    examples = {words[0]: words for words in commands_in(blocks("docs/how-to/conversations.md", "sh"))}
    assert run(examples["messages"]) == run(examples["search"]) == 0
    assert "said by owner on 2026-03-02, in conversation dinner-plans" in capsys.readouterr().out
    assert run([*examples["forget-conversation"], "--yes"]) == 0
    assert agent.workspace.conversations() == []


def test_the_examples_of_an_editors_requests_and_answers_are_read():
    write, written, check, checked = blocks("docs/how-to/editor.md", "json")
    for request, text in ((write, written), (check, checked)):
        answer = read_answer(text)
        assert (answer.fault(EditRequest.model_validate_json(request).task), answer.refused) == (None, [])


def test_the_example_policy_is_taken(tmp_path):
    (tmp_path / "slowwave.toml").write_text(*blocks("docs/how-to/connect.md", "toml"))
    assert load_policy(tmp_path).promotion.target == "CLAUDE.md"


def test_the_reference_is_current():
    generated = runpy.run_path(str(REPOSITORY / "docs" / "generate_reference.py"))["reference"]()
    assert PAGES["docs/reference.md"].read_text(encoding="utf-8") == generated, "Run `make docs`."


def test_every_command_in_a_block_parses():
    commands = commands_in(block for page in WRITTEN for block in blocks(page, "sh", "console", "text"))
    assert commands
    for arguments in commands:
        app.parse_args(arguments, exit_on_error=False)


def test_every_command_in_a_sentence_parses_but_may_leave_out_its_arguments():
    commands = commands_in(code for page in WRITTEN for code in inline_code(page))
    assert commands
    for arguments in commands:
        with suppress(MissingArgumentError):
            app.parse_args([re.sub(r"^N$", "1", word) for word in arguments], exit_on_error=False)


def test_the_methods_settings_and_policy_keys_that_are_named_exist():
    named = " ".join(code for page in WRITTEN if page != "CONTRIBUTING.md" for code in inline_code(page))
    reference = PAGES["docs/reference.md"].read_text(encoding="utf-8")
    methods = set(re.findall(r"\bWorkspace\.(\w+)", named))
    settings = {name.lower() for name in re.findall(r"\bSLOWWAVE_(\w+)", named)}
    keys = set(re.findall(r"(?<![\w./])(?:promotion|retention|evidence|consolidation|history)\.(?!md|py)\w+", named))
    assert methods and methods <= set(dir(Workspace))
    assert settings and settings <= set(Settings.model_fields)
    assert keys and keys <= set(re.findall(r"(?m)^\| `([\w.]+)` \|", reference))


def test_the_benchmarks_that_are_named_exist():
    text = "".join(PAGES[page].read_text(encoding="utf-8") for page in WRITTEN)
    named = {name.replace(".", "/") for name in re.findall(r"python -m (benchmarks\.[a-z_.]+[a-z])", text)}
    named |= set(re.findall(r"python (benchmarks/\S+)\.py", text))
    files = {name: [REPOSITORY / f"{name}.py", REPOSITORY / name / "__main__.py"] for name in named}
    assert named and [name for name in named if not any(file.exists() for file in files[name])] == []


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

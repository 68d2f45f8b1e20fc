"""The hosts are stand-in programs here. The slow acceptance tests have the programs themselves."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import stand_in_editor
from auto_memory import AutoMemory
from host_programs import PROGRAMS, path_without_hosts
from support import Agent, codes, slowwave

from slowwave import Workspace
from slowwave.hosts import editors
from slowwave.hosts.editor_steps import add_editor
from slowwave.hosts.setup import Setup
from slowwave.owner.transfer.connection import connect
from slowwave.settings import load_settings

REFUNDS = "Refunds over 50 euros are always paid back within ten days."
INVOICES = "Invoices must be paid within 14 days."
BACKUPS = "Backups must always run at 02:00 on the basement server."
KEY = "key-hunter2"

# It notes each call, and prints what the real program would, or else what the test has told it to.
PROGRAM = f"""#!{sys.executable}
import json, os, pathlib, sys
sys.path.append({str(Path(stand_in_editor.__file__).parent)!r})
import stand_in_editor
me, request = pathlib.Path(sys.argv[0]), json.load(sys.stdin)
with me.with_suffix(".calls").open("a") as log:
    print(json.dumps(dict(arguments=sys.argv[1:], variables=dict(os.environ), request=request)), file=log)
if me.with_suffix(".says").exists():
    stdout, stderr, status = json.loads(me.with_suffix(".says").read_text())
    print(stdout), print(stderr, file=sys.stderr), sys.exit(status)
answer = stand_in_editor.answer(request)
if me.name == "claude":
    print(json.dumps(dict(type="result", result=answer, usage=dict(input_tokens=600, output_tokens=7))))
else:
    print(answer), print('slowwave-editor: {{"tokens_in": 600, "tokens_out": 7}}', file=sys.stderr)
"""


class Host:
    def __init__(self, name, program, agent):
        self.name, self.program, self.agent = name, program, agent
        agent.now = None
        program.write_text(PROGRAM)
        program.chmod(0o755)

    def connect(self, dry_run=False, **options):
        return connect(self.name, lambda name: self.agent.run(), lambda: None, dry_run=dry_run, **options)

    def editor_steps(self, **options):
        return [step for step in self.connect(dry_run=True, **options).steps if "the editor" in step]

    def says(self, stdout="", stderr="", status=1):
        self.program.with_suffix(".says").write_text(json.dumps([stdout, stderr, status]))

    def learns(self, fact):
        if isinstance(self.agent, AutoMemory):
            self.agent.topic(fact.split()[0].lower(), "A rule", fact)
        else:
            self.agent.note(f"{fact.split()[0].lower()}.md", f"- {fact}\n")

    @property
    def calls(self):
        log = self.program.with_suffix(".calls")
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def was_sent(self, fact):
        return fact in json.dumps([call["request"] for call in self.calls])


@pytest.fixture
def hosts(environment, tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    (state := tmp_path / "state").mkdir()
    agent, memory = Agent(state / "workspace"), AutoMemory(tmp_path / ".claude/projects/shop/memory")
    (state / "openclaw.json").write_text("{agents: {defaults: {model: 'acme/large'}}}")
    variables = {"OPENCLAW_STATE_DIR": state, "CLAUDE_CONFIG_DIR": tmp_path / ".claude"}
    for name, value in (variables | {"ANTHROPIC_API_KEY": KEY, "ACME_API_KEY": KEY}).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    both = [Host("claude-code", programs / "claude", memory), Host("openclaw", programs / "openclaw", agent)]
    both[0].learns(REFUNDS), both[1].learns(INVOICES)
    yield {each.name: each for each in both}
    for each in both:
        Workspace.disconnect(each.name)
    for known in Workspace.all():
        if known.folder and Path(known.folder).is_relative_to(tmp_path):
            Workspace(known.name).remove()


@pytest.fixture(params=["claude-code", "openclaw"])
def host(hosts, request):
    return hosts[request.param]


def test_no_test_finds_the_machines_own_host(environment, tmp_path):
    assert not any(map(shutil.which, PROGRAMS))
    for name in ("claude", "other"):
        (tmp_path / name).touch(0o755)
    path = path_without_hosts(str(tmp_path))
    assert shutil.which("other", path=path) and not shutil.which("claude", path=path)


def test_the_hosts_model_edits_from_the_first_dream_until_disconnect(host, monkeypatch):
    (step,) = host.editor_steps()
    assert re.search(r"send it new notes.*\n.*first night takes about [\d,]+ tokens", step) and KEY not in step
    assert not host.calls

    assert not codes(host.connect()) & {"editor_not_set", "editor_failed"}
    assert host.calls[0]["request"]["notes"] == [] and len(host.calls) > 1
    assert not host.editor_steps()
    assert not any(KEY in file.read_text() for file in host.agent.folder.rglob("*") if file.is_file())
    assert (load_settings().home / "connections/editors.json").stat().st_mode & 0o077 == 0

    host.learns(BACKUPS)
    with monkeypatch.context() as runner:
        for name in ("OPENCLAW_STATE_DIR", "CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY", "ACME_API_KEY"):
            runner.delenv(name)
        runner.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
        runner.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
        assert host.agent.run().counts["editor_tokens"] % 607 == 0
    first, last = ({**call["variables"], "TMPDIR": ""} for call in (host.calls[0], host.calls[-1]))
    assert first == last and list(last.values()).count(KEY) == 1
    with host.agent.open() as opened:
        assert stand_in_editor.edited(BACKUPS) in opened.file.text()

    calls = host.calls
    assert "Stop sending notes" in Workspace.disconnect(host.name).steps[0]
    host.learns("Visitors must always sign the book at the door.")
    host.agent.run()
    assert host.calls == calls and not (load_settings().home / "connections/editors.json").exists()


def test_notes_go_only_to_the_model_of_their_own_host(hosts, agent):
    claude, openclaw = hosts.values()
    claude.connect(), openclaw.connect()
    agent.note("2026-03-01.md", f"- {BACKUPS}\n")
    agent.run()
    sent = [[each.was_sent(fact) for fact in (REFUNDS, INVOICES, BACKUPS)] for each in (claude, openclaw)]
    assert sent == [[True, False, False], [False, True, False]]

    Workspace.disconnect("claude-code")
    assert list(editors.stored(load_settings())) == [openclaw.agent.folder]
    calls = openclaw.calls
    openclaw.agent.workspace.remove()
    openclaw.agent.run()
    assert openclaw.calls == calls


def test_each_of_openclaws_agents_has_its_own_model_and_key(hosts, tmp_path, monkeypatch):
    host, other = hosts["openclaw"], Agent(tmp_path / "other")
    other.now = None
    other.note("2026-03-01.md", f"- {BACKUPS}\n")
    entries = {"main": {"default": True}, "health": {"workspace": str(other.folder), "model": {"primary": "own/small"}}}
    config = {"agents": {"defaults": {"model": "acme/large"}, "entries": entries}, "models": {"key": "${NAMED}"}}
    (tmp_path / "state/openclaw.json").write_text(json.dumps(config))
    monkeypatch.setenv("NAMED", KEY)
    assert [re.search(r"\(now (.*?)\)", step)[1] for step in host.editor_steps()] == ["acme/large", "own/small"]
    host.connect()
    other.run()
    (call, *_) = (call for call in host.calls if BACKUPS in json.dumps(call["request"]))
    assert call["arguments"] == ["slowwave-editor", "health"]
    assert [name for name, value in call["variables"].items() if value == KEY] == ["NAMED"]


def test_no_editor_leaves_it_out_and_takes_an_earlier_one_back(hosts):
    host = hosts["claude-code"]
    assert "the editor" not in slowwave("connect", host.name, "--no-editor", "--dry-run").stdout
    host.connect(editor=False)
    assert not host.calls
    host.connect()
    assert editors.stored(load_settings())
    assert "Stop sending notes" in host.connect(editor=False).steps[0]
    assert not editors.stored(load_settings())


def test_the_owners_editor_is_kept(hosts, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_COMMAND", """echo '{"action": "done"}'""")
    assert any("editor that you have set" in line for line in hosts["openclaw"].connect().advice)
    assert not hosts["openclaw"].calls and not editors.stored(load_settings())


def test_a_long_history_is_said_to_take_several_nights(hosts, monkeypatch):
    monkeypatch.setenv("SLOWWAVE_EDITOR_MAX_TOKENS", "20000")
    assert "nights" not in hosts["openclaw"].editor_steps()[0]
    hosts["openclaw"].agent.note("2026-03-01.md", f"- {BACKUPS}\n" * 2000)
    (step,) = hosts["openclaw"].editor_steps()
    nights, tokens = re.search(r"about (\d+) nights and ([\d,]+) tokens", step).groups()
    assert "first night takes about 20,000 tokens" in step
    assert int(nights) > 2 and int(tokens.replace(",", "")) == pytest.approx(int(nights) * 20_000, abs=25_000)


def claude_result(**fields):
    return "claude-code", {"stdout": json.dumps({"type": "result", "is_error": True, "result": KEY} | fields)}


def openclaw_report(**fields):
    return "openclaw", {"stderr": f"a log line\nslowwave-editor: {json.dumps({'message': KEY} | fields)}"}


@pytest.mark.parametrize(
    ("name", "says", "cause"),
    [
        (*claude_result(api_error="no_credential"), "not logged in"),
        (*claude_result(api_error_status=401), "valid key or login. Log in with `claude`"),
        (*claude_result(api_error="max_output_tokens"), "cut off"),
        (*claude_result(stop_reason="refusal"), "declined"),
        (*claude_result(is_error=False, result='{"action": "done"}', num_turns=2), "only the end"),
        (*claude_result(is_error=False, result='{"greeting": "Hello"}'), "did not follow"),
        ("claude-code", {"stderr": "error: unknown option '--safe-mode'"}, "is up to date"),
        (*openclaw_report(status=429, labels="LLM_COMPLETION_OUTPUT_REJECTED 429"), "rate limit"),
        (*openclaw_report(labels="LLM_ISOLATED_UNSUPPORTED"), "without tools"),
        (*openclaw_report(labels="LLM_COMPLETION_FAILED"), "lack a key"),
    ],
)
def test_a_failed_test_says_why_and_sets_nothing(hosts, name, says, cause):
    hosts[name].says(**says)
    setup = Setup()
    add_editor(setup, load_settings(), name, {hosts[name].agent.folder: "shop"})
    setup.steps[0].do()
    (warning,) = setup.warnings
    assert cause in warning.message and KEY not in warning.message and not editors.stored(load_settings())


def test_the_judge_stays_in_charge_until_the_program_is_found_and_passes(hosts):
    host, away = hosts["openclaw"], hosts["openclaw"].program.with_name("away")
    host.program.rename(away)
    assert "not on the path" in host.connect(dry_run=True).warnings[0].message
    away.rename(host.program)
    host.says(status=1)
    assert "editor_not_set" in codes(host.connect())
    assert len(host.calls) == 1 and INVOICES in (host.agent.folder / "SLOWWAVE.md").read_text()

    host.program.with_suffix(".says").unlink()
    assert "editor_not_set" not in codes(host.connect())
    host.program.rename(away)
    (failure,) = (each for each in host.agent.run().warnings if each.code == "editor_failed")
    assert "is gone. Run `slowwave connect openclaw`" in failure.message

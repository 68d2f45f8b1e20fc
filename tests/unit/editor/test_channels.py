import json
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from slowwave.editor.channels import EditorError, Reply, configured_channel
from slowwave.editor.channels import server as server_channel
from slowwave.errors import InputError
from slowwave.services import processes
from slowwave.services.processes import wait_until
from slowwave.settings import load_settings

PRIVATE = "hunter2"
REQUEST = json.dumps({"instructions": "Edit.", "hand_written": f"Zoë {PRIVATE}", "memories": []}, ensure_ascii=False)
ANSWER = '{"action": "write", "text": "Zoë", "cites": ["1"]}\n{"action": "done"}\n'
DRAFT = '{"action": "retire", "entry": "e1"}'
LONG_REQUEST = json.dumps({"instructions": "Edit.", "notes": "word " * 6000})
KEY = f"key-{PRIVATE}"


@pytest.fixture
def editor(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLOWWAVE_", "PREFECT_", "OPENAI_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SLOWWAVE_HOME", str(tmp_path))

    def configure(**settings):
        with monkeypatch.context() as patch:
            for name, value in settings.items():
                patch.setenv(f"SLOWWAVE_EDITOR_{name.upper()}", str(value))
            return configured_channel(load_settings())

    return configure


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        with suppress(ConnectionError):
            self.server.behaviour(self)

    def reply(self, status, body, **headers):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "X-Request-Id": PRIVATE, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(editor, monkeypatch):
    """It also stands in for OpenAI, so that no test can reach the real one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url, server.requests, server.over = f"{server.origin}/v1", [], threading.Event()
        server.behaviour = answers({"content": ANSWER})
        monkeypatch.setattr(server_channel, "OPENAI_URL", f"{server.origin}/openai")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


def replies(status, body, **headers):
    return lambda handler: handler.reply(status, body, **headers)


def answers(message, finish_reason="stop", **more):
    return replies(200, {"choices": [{"message": message, "finish_reason": finish_reason}], **more})


def fails(status, **labels):
    return replies(status, {"error": {"message": f"{REQUEST} {KEY}", **labels}})


def keeps_silent(handler):
    handler.server.over.wait()


def sends_blanks(handler):
    handler.reply(200, "")
    while not handler.server.over.wait(0.01):
        handler.wfile.write(b"\n")


def counts_up_to(context):
    """Like Ollama, which drops the start of a prompt that does not fit. A token has four characters."""

    def behaviour(handler):
        tokens = min(len(handler.server.requests[-1][2]["messages"][0]["content"]) // 4, context)
        answers({"content": ANSWER}, usage={"prompt_tokens": tokens, "completion_tokens": 7})(handler)

    return behaviour


def all_end(pids):
    started = []
    for pid in pids.read_text().split():
        with suppress(psutil.NoSuchProcess):
            started.append(psutil.Process(int(pid)))
    return wait_until(lambda: not any(map(processes.is_alive, started)), 30)


def with_children(pids):
    """A command that never answers, and has a child in its group and one that has left it."""
    leaver = f"{sys.executable} -c 'import os, time; os.setsid(); print(flush=True); time.sleep(600)' > {pids}.left"
    return (
        f"trap '' TERM; sleep 600 & one=$!; {leaver} & until [ -s {pids}.left ]; do sleep 0.01; done; "
        f"echo $$ $one $! > {pids}.new; mv {pids}.new {pids}; wait"
    )


def failure(channel, message, request=REQUEST, should_stop=None):
    with pytest.raises(EditorError, match=message) as caught:
        channel.ask(request, should_stop)
    error = caught.value
    assert (error.__cause__, error.__context__) == (None, None)
    assert PRIVATE.encode() not in pickle.dumps(error)
    return pickle.loads(pickle.dumps(error))


def test_there_is_no_editor_unless_the_operator_names_one(editor, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert editor() is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": f"cat {PRIVATE}", "model": "m"}, "both set"),
        ({"url": f"http://u:{PRIVATE}@localhost/v1"}, "belongs in 'editor_key'"),
        ({"url": f"http://localhost/v1?key={PRIVATE}"}, "belongs in 'editor_key'"),
        ({"key": f"{PRIVATE}\nmore"}, "one line"),
        ({"timeout_seconds": 0}, "editor_timeout_seconds"),
    ],
)
def test_bad_settings_are_explained(editor, settings, message):
    with pytest.raises(InputError, match=message) as caught:
        editor(**settings)
    assert PRIVATE not in str(caught.value)


def test_names_tell_editors_apart_and_hold_nothing_private(editor):
    editors = [
        editor(command=f"/opt/{PRIVATE}/claude -p --key {PRIVATE}"),
        editor(command="claude -p"),
        editor(command=f"KEY={PRIVATE} claude"),
        editor(model="m", key=KEY),
        editor(model="m", url=f"http://localhost/{PRIVATE}"),
    ]
    assert [each.name.split()[0] for each in editors] == ["claude", "claude", "command", "m", "m"]
    assert len({each.name for each in editors}) == len(editors)
    assert PRIVATE not in repr([(each, each.name) for each in editors])


def test_a_pipeline_takes_a_request_larger_than_its_pipes(editor):
    request = f"{REQUEST}\n" * 10_000
    assert editor(command="tee /dev/stderr | tr E X").ask(request) == Reply(
        request.replace("E", "X"), None, None, False
    )


def test_a_command_sees_no_mention_of_a_file(editor, tmp_path):
    request = json.dumps({"hand_written": r"See @notes.md and C:\@old."})
    editor(command=f"tee {tmp_path}/seen").ask(request)
    seen = (tmp_path / "seen").read_text()
    assert "@" not in seen
    assert json.loads(seen) == json.loads(request)


def test_a_command_need_not_read_and_its_thinking_is_removed(editor):
    assert editor(command=f"echo '<think>{DRAFT}</think>{ANSWER}'").ask(REQUEST * 10_000).text == ANSWER


def test_a_command_starts_in_an_empty_folder_that_is_then_removed(editor, tmp_path):
    editor(command=f"(pwd; ls -A) > {tmp_path}/seen; tee request").ask(REQUEST)
    (folder,) = (tmp_path / "seen").read_text().splitlines()
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("command", "message", "transient"),
    [
        ("tee /dev/stderr; exit 3", "status 3", True),
        ("true", "was empty", True),
        ("kill -9 $$", "signal 9", True),
        (f"./missing --key {PRIVATE}", "missing or cannot be run", False),
        ("./missing | cat", "only to stderr", True),
        (r"cat; printf '\377'", "not UTF-8", False),
        (f"yes {PRIVATE}", "more than 4,000,000 bytes", False),
    ],
)
def test_a_commands_failure_is_explained(editor, capfd, command, message, transient):
    assert failure(editor(command=command), message).transient is transient
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("waits", [True, False])
def test_no_child_outlives_the_command(editor, tmp_path, waits):
    command = f"trap '' TERM; sleep 600 & echo $! > {tmp_path}/pid; cat"
    if waits:
        assert not failure(editor(command=f"{command}; wait", timeout_seconds=1), "within 1 s").transient
    else:
        assert editor(command=command).ask(REQUEST).text == f"{REQUEST}\n"
    assert all_end(tmp_path / "pid")


def test_a_stopped_run_ends_the_command_and_its_children(editor, tmp_path):
    pids = tmp_path / "pids"
    assert not failure(editor(command=with_children(pids)), "was stopped", should_stop=pids.exists).transient
    assert all_end(pids)


def test_the_command_and_its_children_die_with_a_killed_parent(editor, tmp_path):
    pids = tmp_path / "pids"
    program = "import sys; from slowwave.editor.channels import CommandChannel as C; C(600, sys.argv[1]).ask('{}')"
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", program, with_children(pids)], env=variables) as parent:
        has_started = wait_until(pids.exists, 120)
        parent.kill()
    assert has_started and all_end(pids)


def test_a_stopped_run_does_not_wait_for_the_server(editor, server):
    server.behaviour = keeps_silent
    failure(editor(model="m", url=server.url), "was stopped", should_stop=lambda: bool(server.requests))


def test_a_model_gets_the_request_and_its_key(editor, server):
    server.behaviour = answers({"content": ANSWER}, usage={"prompt_tokens": 30, "completion_tokens": 7})
    assert editor(model="m", url=server.url + "/", key=KEY + "\n").ask(REQUEST) == Reply(ANSWER, 30, 7, False)
    ((path, headers, body),) = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert body == {"model": "m", "messages": [{"role": "user", "content": REQUEST}]}


def test_a_local_server_gets_nothing_from_the_environment(editor, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}\nX-Gateway-Key: {KEY}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.origin}/other")
    monkeypatch.setenv("HTTP_PROXY", server.origin)
    editor(model="m", url=server.url).ask(REQUEST)
    ((path, headers, _),) = server.requests
    assert path == "/v1/chat/completions"  # A proxy is sent the whole URL.
    assert "Authorization" not in headers
    assert PRIVATE not in str(headers)


def test_openais_key_serves_for_openai_alone(editor, server, monkeypatch):
    failure(editor(model="m"), "no key")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    editor(model="m").ask(REQUEST)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    failure(editor(model="m"), "does not follow OPENAI_BASE_URL")
    failure(editor(model="m", url=server_channel.OPENAI_URL), "no key")
    ((path, headers, _),) = server.requests
    assert (path, headers["Authorization"]) == ("/openai/chat/completions", f"Bearer {KEY}")


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "thinking", "text": DRAFT}, {"type": "text", "text": ANSWER}],
        f"<think>\n{DRAFT}\n</think>\n{ANSWER}",
        f"Here are the changes:\n```jsonl\n{ANSWER}```\nAnything else?",
        json.dumps([json.loads(line) for line in ANSWER.splitlines()], indent=2),
    ],
)
def test_a_models_answer_comes_as_json_lines(editor, server, content):
    server.behaviour = answers({"content": content, "reasoning_content": DRAFT})
    assert editor(model="m", url=server.url).ask(REQUEST) == Reply(ANSWER)


@pytest.mark.parametrize("context", [2050, 4096, 7168])
def test_a_prompt_that_the_server_truncated_is_noticed(editor, server, context):
    server.behaviour = counts_up_to(context)
    cause = f"read only {context:,} tokens.*OLLAMA_CONTEXT_LENGTH"
    assert not failure(editor(model="m", url=server.url), cause, LONG_REQUEST).transient
    assert json.loads(server.requests[-1][2]["messages"][0]["content"]).items() > json.loads(LONG_REQUEST).items()


def test_a_prompt_that_only_happens_to_have_a_contexts_size_is_answered(editor, server):
    server.behaviour, channel = counts_up_to(32_768), editor(model="m", url=server.url)
    assert channel.ask(LONG_REQUEST).text == ANSWER and len(server.requests) == 1
    reply = channel.ask(json.dumps({"notes": "x" * (4 * 4096 - 13)}))
    assert reply.text == ANSWER and reply.tokens_in > 2 * 4096 and len(server.requests) == 3


@pytest.mark.parametrize(
    ("header", "seconds"), [("42", 42), ("1.5", 1.5), ("-3", 0), ("soon", None), ("inf", None), ("", None)]
)
def test_the_wait_that_a_server_asks_for_is_passed_on(editor, server, header, seconds):
    server.behaviour = replies(429, {"error": {"code": 429}}, Retry_After=header)
    error = failure(editor(model="m", url=server.url), "rate limit")
    assert (error.transient, error.retry_after) == (True, seconds)


def test_the_wait_may_be_given_as_a_date(editor, server):
    server.behaviour = replies(503, "", Retry_After=formatdate(time.time() + 3600, usegmt=True))
    assert 3000 < failure(editor(model="m", url=server.url), "busy").retry_after <= 3600


@pytest.mark.parametrize("status", [403, 200])
def test_a_refusal_by_moderation_is_not_blamed_on_the_key(editor, server, status):
    details = {"reasons": ["violence"], "flagged_input": PRIVATE, "provider_name": "p", "model_slug": "m"}
    server.behaviour = replies(status, {"error": {"code": 403, "message": PRIVATE, "metadata": details}})
    error = failure(editor(model="m", url=server.url), "content filter, declined")
    assert not error.transient and "key" not in str(error).lower()


@pytest.mark.parametrize(
    ("behaviour", "message", "transient"),
    [
        (fails(429, code="rate_limit_exceeded"), "rate limit", True),
        (fails(429, code="insufficient_quota"), "quota", False),
        (fails(429, code="project_spend_limit_exceeded"), "quota", False),
        (fails(402), "quota", False),
        (fails(401, code=KEY), "valid key", False),
        (fails(403), "moderation refused these notes, or the account may not use", False),
        (fails(200, code=429), "rate limit", True),
        (fails(404), "SLOWWAVE_EDITOR_MODEL", False),
        (fails(400, code="context_length_exceeded"), "too long", False),
        (fails(400, code=400, type="exceed_context_size_error"), "too long", False),
        (fails(400), "status 400", False),
        (replies(503, f"<html>{PRIVATE}"), "status 503", True),
        (replies(307, "", Location="/elsewhere"), "Redirects", False),
        (replies(200, f"<html>{PRIVATE}"), "other than a chat completion", False),
        (replies(200, {"choices": [PRIVATE]}), "other than a chat completion", False),
        (replies(200, {"choices": []}), "without an answer", True),
        (fails(200), "without an answer", True),
        (answers({"content": PRIVATE}, "error"), "without an answer", True),
        (answers({"refusal": PRIVATE}), "declined", False),
        (answers({"content": PRIVATE}, "content_filter"), "declined", False),
        (replies(200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), "declined", False),
        (answers(None, "content_filter: OTHER"), "declined", False),
        (answers({"content": None}), "was empty", True),
        (answers({"content": " \n"}), "was empty", True),
        (answers({"content": ANSWER}, "length"), "cut off", False),
        (answers({"content": None}, "length"), "cut off", False),
        (answers({"content": f"<think>{PRIVATE}\n{ANSWER}"}), "only thinking or prose", True),
        (answers({"content": f"Not JSON, {PRIVATE}."}), "only thinking or prose", True),
        (answers({"content": f'{{"text": "{PRIVATE}\n{ANSWER}'}), "broken or unfinished", True),
        (replies(200, PRIVATE * 600_000), "more than 4,000,000 bytes", False),
        (replies(200, f"{PRIVATE}\r\n", Transfer_Encoding="chunked"), "connection .* failed", True),
        (lambda handler: None, "connection .* failed", True),
    ],
)
def test_a_servers_failure_is_explained_after_one_attempt(editor, server, caplog, behaviour, message, transient):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "openai")
    server.behaviour = behaviour
    assert failure(editor(model="m", url=f"{server.origin}/{PRIVATE}", key=KEY), message).transient is transient
    assert len(server.requests) == 1
    assert PRIVATE not in caplog.text


@pytest.mark.parametrize("behaviour", [keeps_silent, sends_blanks])
def test_a_slow_server_is_given_up(editor, server, behaviour):
    server.behaviour = behaviour
    assert not failure(editor(model="m", url=server.url, timeout_seconds=0.3), "within 0.3 s").transient


def test_a_fault_in_the_environment_is_not_quoted(editor, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"{PRIVATE}://127.0.0.1:{server.server_port}")
    assert not failure(editor(model="m", url=server.url), "proxy").transient


def test_a_missing_library_is_named(editor, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(EditorError, match="its extra `editor`"):
        editor(model="m", url=server.url).ask(REQUEST)

import json
import logging
import os
import pickle
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from slowwave.editor import channels
from slowwave.editor.channels import EditorError, Reply, configured_channel
from slowwave.errors import InputError
from slowwave.services import processes
from slowwave.services.processes import wait_until
from slowwave.settings import load_settings

PRIVATE = "hunter2"
REQUEST = json.dumps({"instructions": "Edit.", "hand_written": f"Zoë {PRIVATE}", "memories": []}, ensure_ascii=False)
ANSWER = '{"action": "keep", "ids": ["1bc60d02d413d112"], "text": "Zoë"}\n'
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
        monkeypatch.setattr(channels, "OPENAI_URL", f"{server.origin}/openai")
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


def failure(channel, message):
    with pytest.raises(EditorError, match=message) as caught:
        channel.ask(REQUEST)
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
    request = REQUEST * 10_000
    assert editor(command="tee /dev/stderr | tr E X").ask(request) == Reply(
        request.replace("E", "X"), None, None, False
    )


def test_a_command_sees_no_mention_of_a_file(editor):
    request = json.dumps({"hand_written": r"See @notes.md and C:\@old."})
    seen = editor(command="cat").ask(request).text
    assert "@" not in seen
    assert json.loads(seen) == json.loads(request)


def test_a_command_need_not_read_or_say_anything(editor):
    assert editor(command="true").ask(REQUEST * 10_000).text == ""


def test_a_command_starts_in_an_empty_folder_that_is_then_removed(editor):
    (folder,) = editor(command="pwd; ls -A; cat > request").ask(REQUEST).text.splitlines()
    assert not Path(folder).exists()


@pytest.mark.parametrize(
    ("command", "message", "transient"),
    [
        ("tee /dev/stderr; exit 3", "status 3", True),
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
    command = f"trap '' TERM; sleep 600 & echo $! > {tmp_path}/pid; echo done"
    if waits:
        assert not failure(editor(command=f"{command}; wait", timeout_seconds=1), "within 1 s").transient
    else:
        assert editor(command=command).ask(REQUEST).text == "done\n"
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        assert wait_until(lambda: not processes.is_alive(child), 30)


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
    failure(editor(model="m", url=channels.OPENAI_URL), "no key")
    ((path, headers, _),) = server.requests
    assert (path, headers["Authorization"]) == ("/openai/chat/completions", f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("content", "finish_reason", "text", "cut_off"),
    [
        (ANSWER[:20], "length", ANSWER[:20], True),
        (None, "length", "", True),
        ([{"type": "thinking", "text": "Hm."}, {"type": "text", "text": ANSWER}], None, ANSWER, False),
        ("Not JSON at all.", "stop", "Not JSON at all.", False),
    ],
)
def test_what_a_model_says_is_passed_on(editor, server, content, finish_reason, text, cut_off):
    server.behaviour = answers({"content": content}, finish_reason)
    assert editor(model="m", url=server.url).ask(REQUEST) == Reply(text, None, None, cut_off)


@pytest.mark.parametrize(
    ("behaviour", "message", "transient"),
    [
        (fails(429, code="rate_limit_exceeded"), "rate limit", True),
        (fails(429, code="insufficient_quota"), "quota", False),
        (fails(429, code="project_spend_limit_exceeded"), "quota", False),
        (fails(402), "quota", False),
        (fails(401, code=KEY), "valid key", False),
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
    with pytest.raises(EditorError, match=r"slowwave\[editor\]"):
        editor(model="m", url=server.url).ask(REQUEST)

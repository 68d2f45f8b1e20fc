"""The two ways in which a dream asks the editor: a command, or a model behind an OpenAI-compatible server.

Servers and commands echo the request in their errors, and Prefect stores exceptions. So an `EditorError` quotes nothing
that came back, and is raised outside any `except` block, where it would keep the cause as its context.
"""

import logging
import os
import re
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import BaseModel, ValidationError

from slowwave.errors import SlowwaveError
from slowwave.settings import Settings
from slowwave.text import digest

OPENAI_URL = "https://api.openai.com/v1"
MAX_REPLY_BYTES = 4_000_000

_PIPE_BYTES = 65_536
_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10
_PLAIN_HEADERS = {"accept", "content-type", "user-agent"}
_NEVER_PROXIED = ("localhost", "127.0.0.1", "[::1]")
_CLIENT_LOGGERS = ("openai._base_client", "httpx2", "httpcore2.http11")
_TRY_BY_HAND = "To see what it says, run it yourself with the file from `slowwave edit --request FILE` as its input."


@dataclass(frozen=True)
class Reply:
    text: str = field(repr=False)
    tokens_in: int | None
    tokens_out: int | None
    cut_off: bool
    """The model ran out of room, so the last line may be unfinished."""


class Channel(Protocol):
    @property
    def name(self) -> str:
        """Safe to show and to use in a cache key: it holds no key, arguments or URL, but changes with the last two."""

    def ask(self, request: str) -> Reply:
        """One attempt, with the request's JSON. Raises only `EditorError`."""


class EditorError(SlowwaveError):
    """The editor gave no answer. If the cause is transient, asking again may help."""

    code = "editor_failed"

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


def without_attachments(request: str) -> str:
    """The same JSON, in which Claude Code takes no @path from a note for a file to read and send."""
    return request.replace("@", r"\u0040")


def configured_channel(settings: Settings) -> Channel | None:
    """Never fails: what is missing shows when the channel is asked."""
    if settings.editor_command:
        return CommandChannel(settings.editor_command, settings.editor_timeout_seconds)
    if settings.editor_model:
        key = settings.editor_key.get_secret_value() if settings.editor_key else None
        return ModelChannel(settings.editor_model, settings.editor_url, key, settings.editor_timeout_seconds)
    return None


@dataclass(frozen=True)
class CommandChannel:
    command: str = field(repr=False)
    timeout_seconds: float

    @property
    def name(self) -> str:
        # Only a plain first word: in `KEY=... program`, even that is secret.
        program = re.match(r"\s*(?:[\w.~/-]*/)?([\w.-]+)(?:\s|$)", self.command)
        return f"{program[1] if program else 'command'} ({digest(self.command)[:8]})"

    def ask(self, request: str) -> Reply:
        request = without_attachments(request)
        try:
            # An agent's program loads instructions and memory from the folder that it starts in.
            with tempfile.TemporaryDirectory(prefix="slowwave-editor-", ignore_cleanup_errors=True) as folder:
                output = self._run(request.encode(errors="replace"), folder)
            return Reply(output.decode("utf-8-sig"), tokens_in=None, tokens_out=None, cut_off=False)
        except UnicodeDecodeError:
            fault = EditorError("The editor's command printed text that is not UTF-8. Make it print UTF-8.")
        except OSError as error:
            fault = EditorError(
                f"The editor's command could not be run: {error.strerror}. Check /bin/sh and the temporary folder."
            )
        raise fault

    def _run(self, request: bytes, folder: str) -> bytes:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            self.command,
            shell=True,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=folder,
            start_new_session=True,
        ) as process:
            try:
                output, complained = self._exchange(process, request)
            finally:
                with suppress(ProcessLookupError, PermissionError):  # None is left, or none that is ours to end.
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode in (126, 127):
            raise EditorError(
                "The editor's command names a program that is missing or cannot be run. It starts in an empty "
                "folder, so give absolute paths in SLOWWAVE_EDITOR_COMMAND."
            )
        if status := process.returncode:
            ending = f"ended with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise EditorError(f"The editor's command {ending}. {_TRY_BY_HAND}", transient=True)
        if complained and not output.strip():  # A pipeline's status is only that of its last program.
            raise EditorError(f"The editor's command wrote only to stderr. {_TRY_BY_HAND}", transient=True)
        return output

    def _exchange(self, process: subprocess.Popen[bytes], request: bytes) -> tuple[bytes, bool]:
        """Its stdout, and whether it wrote to stderr. `communicate` would read without bound."""
        assert process.stdin and process.stdout and process.stderr
        deadline = time.monotonic() + self.timeout_seconds
        unsent, output, complained = memoryview(request), bytearray(), False
        os.set_blocking(process.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            while True:
                ended = process.poll() is not None
                ready = selector.select(0 if ended else _POLL_SECONDS)
                if ended and not ready:  # A child that it left behind may hold the pipes open for ever.
                    return bytes(output), complained
                for pipe, _ in ready:
                    if pipe.fileobj is process.stdin:
                        try:
                            unsent = unsent[os.write(pipe.fd, unsent) :]
                        except BrokenPipeError:  # It need not read the request.
                            unsent = unsent[:0]
                        if not unsent:
                            selector.unregister(process.stdin)
                            process.stdin.close()
                    elif not (chunk := os.read(pipe.fd, _PIPE_BYTES)):
                        selector.unregister(pipe.fileobj)
                    elif pipe.fileobj is process.stdout:
                        output += chunk
                    else:
                        complained = True
                _check_bounds(output, deadline, self.timeout_seconds)


@dataclass(frozen=True)
class ModelChannel:
    model: str
    url: str | None = field(repr=False)
    key: str | None = field(repr=False)
    timeout_seconds: float

    @property
    def name(self) -> str:
        return f"{self.model} ({digest(self.url)[:8]})" if self.url else self.model

    def ask(self, request: str) -> Reply:
        return _read_completion(self._fetch(request.encode(errors="replace").decode()))

    def _fetch(self, request: str) -> bytes:
        try:
            import httpx2
            import openai
        except ImportError as error:
            raise EditorError(
                "SLOWWAVE_EDITOR_MODEL needs the openai library. Install it with `pip install 'slowwave[editor]'`."
            ) from error
        try:
            with _client_logs_muted():
                return self._post(request)
        except EditorError:
            raise
        except openai.APIStatusError as error:
            fault = _status_fault(error.status_code, f"{error.code} {error.type}")
        except (openai.APIConnectionError, httpx2.HTTPError) as error:  # The second, once the reply has begun.
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ReadTimeout):
                fault = _too_slow(self.timeout_seconds)
            else:
                fault = EditorError(
                    f"The connection to the editor's server failed ({type(cause).__name__}). "
                    "Check that the server runs, its certificate, and SLOWWAVE_EDITOR_URL.",
                    transient=True,
                )
        except Exception as error:  # Its message may quote a header or a proxy's password.
            fault = EditorError(
                f"The openai library failed ({type(error).__name__}). "
                "Check SLOWWAVE_EDITOR_URL, and the OPENAI_*, proxy and certificate variables."
            )
        raise fault

    def _post(self, request: str) -> bytes:
        import openai

        url, key = self._destination()
        deadline = time.monotonic() + self.timeout_seconds
        with openai.OpenAI(
            base_url=url,
            api_key=key or "unsent",  # Without one, the library takes OPENAI_API_KEY, whatever the URL.
            max_retries=0,
            timeout=openai.Timeout(self.timeout_seconds, connect=min(_CONNECT_SECONDS, self.timeout_seconds)),
            # A redirect or a proxy would carry the notes to somewhere that the operator did not name.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, mounts={f"all://{host}": None for host in _NEVER_PROXIED}
            ),
        ) as client:
            # The library makes headers of several OPENAI_* variables, which are meant for OpenAI alone.
            foreign = set() if url == OPENAI_URL else {name.lower() for name in client.default_headers}
            headers: dict[str, str | openai.Omit] = dict.fromkeys(foreign - _PLAIN_HEADERS, openai.omit)
            headers["authorization"] = f"Bearer {key}" if key else openai.omit
            with client.chat.completions.with_streaming_response.create(
                model=self.model, messages=[{"role": "user", "content": request}], extra_headers=headers
            ) as response:
                # The library's time-out is for each read, and a busy server may send blanks to keep the line open.
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    _check_bounds(body, deadline, self.timeout_seconds)
                return bytes(body)

    def _destination(self) -> tuple[str, str | None]:
        """The URL and its key."""
        url = (self.url or OPENAI_URL).rstrip("/")
        if url != OPENAI_URL:
            return url, self.key
        # Then OPENAI_API_KEY is another server's, and its user may not expect the notes to go to OpenAI.
        diverted = (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).rstrip("/") != OPENAI_URL
        if diverted and not self.url:
            raise EditorError("The editor does not follow OPENAI_BASE_URL. Name its server in SLOWWAVE_EDITOR_URL.")
        if key := self.key or (None if diverted else os.environ.get("OPENAI_API_KEY", "").strip()):
            return url, key
        raise EditorError(
            "The editor has no key for OpenAI. Set SLOWWAVE_EDITOR_KEY, or SLOWWAVE_EDITOR_URL for another server."
        )


# The library's own types are not validated, and demand fields that compatible servers leave out.
class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


def _read_completion(body: bytes) -> Reply:
    completion = None
    with suppress(ValidationError):
        completion = _Completion.model_validate_json(body)
    if completion is None:
        raise EditorError(
            "The editor's server sent something other than a chat completion. "
            "Check that SLOWWAVE_EDITOR_URL is its OpenAI-compatible address, which usually ends in /v1."
        )
    # A gateway that has already sent status 200 can report its model's failure only in the body.
    if not completion.choices or completion.choices[0].finish_reason == "error":
        raise EditorError(
            "The editor's server replied without an answer. If that lasts, check its log and SLOWWAVE_EDITOR_URL.",
            transient=True,
        )
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise EditorError("The editor's model declined to answer. If that lasts, set another SLOWWAVE_EDITOR_MODEL.")
    content = choice.message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text")
    return Reply(text, usage.prompt_tokens, usage.completion_tokens, cut_off=choice.finish_reason == "length")


def _status_fault(status: int, labels: str) -> EditorError:
    """`labels` are the code and the type of the server's error."""
    transient = False
    # OpenAI gives an empty account the status of a rate limit.
    if status == 402 or re.search("insufficient_quota|spend_limit|credit_balance|billing", labels):
        advice = "The account's quota is used up. Add credit, or raise its limit."
    elif status == 413 or re.search("context_(length|size)", labels):
        advice = "The request is too long for the model. Enlarge its context, or set another SLOWWAVE_EDITOR_MODEL."
    elif status in (401, 403):
        advice = "It wants a valid key that may use this model. Check SLOWWAVE_EDITOR_KEY."
    elif status == 404:
        advice = "Check SLOWWAVE_EDITOR_MODEL, and SLOWWAVE_EDITOR_URL, which usually ends in /v1."
    elif status == 429:
        advice, transient = "Its rate limit was reached. Try again later.", True
    elif status in (408, 409) or status >= 500:
        advice, transient = "It is busy or at fault. Try again later.", True
    elif status < 400:
        advice = "Redirects are not followed. Set SLOWWAVE_EDITOR_URL to the final address."
    else:
        advice = "Check SLOWWAVE_EDITOR_KEY, and that SLOWWAVE_EDITOR_MODEL is a chat model with enough context."
    return EditorError(f"The editor's server answered with status {status}. {advice}", transient)


@contextmanager
def _client_logs_muted() -> Iterator[None]:
    """In this thread only. They hold the URL, the reply's headers, and the bytes of a malformed reply."""
    thread = threading.get_ident()

    def from_another_thread(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    loggers = [logging.getLogger(name) for name in _CLIENT_LOGGERS]
    for logger in loggers:
        logger.addFilter(from_another_thread)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(from_another_thread)


def _check_bounds(received: bytearray, deadline: float, timeout_seconds: float) -> None:
    if len(received) > MAX_REPLY_BYTES:
        raise EditorError(
            f"The editor sent more than {MAX_REPLY_BYTES:,} bytes, and was stopped. Make it send only its answer."
        )
    if time.monotonic() > deadline:
        raise _too_slow(timeout_seconds)


def _too_slow(seconds: float) -> EditorError:
    return EditorError(
        f"The editor did not answer within {seconds:g} s. Raise SLOWWAVE_EDITOR_TIMEOUT_SECONDS, or use a faster one."
    )

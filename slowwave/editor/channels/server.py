"""An editor that is a model behind an OpenAI-compatible server."""

import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field

from slowwave.editor.channels.channel import Channel, Reply
from slowwave.editor.channels.completions import read_completion, read_error
from slowwave.editor.channels.faults import EditorError, too_slow
from slowwave.editor.channels.limits import POLL_SECONDS, Limits
from slowwave.text import digest

OPENAI_URL = "https://api.openai.com/v1"

_CONNECT_SECONDS = 10
_PLAIN_HEADERS = {"accept", "content-type", "user-agent"}
_NEVER_PROXIED = ("localhost", "127.0.0.1", "[::1]")
_CLIENT_LOGGERS = ("openai._base_client", "httpx2", "httpcore2.http11")


@dataclass(frozen=True)
class ServerChannel(Channel):
    model: str
    url: str | None = field(repr=False)
    key: str | None = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.model} ({digest(self.url)[:8]})" if self.url else self.model

    def _send(self, request: str, limits: Limits) -> Reply:
        """Wait for another thread, because nothing can interrupt the library while it waits for the server."""
        outcome = Future[Reply]()

        def fetch() -> None:
            try:
                outcome.set_result(self._fetch(request.encode(errors="replace").decode(), limits))
            except Exception as error:
                outcome.set_exception(error)

        limits.check()
        threading.Thread(target=fetch, daemon=True).start()
        while not wait([outcome], POLL_SECONDS).done:
            limits.check()
        return outcome.result()

    def _fetch(self, request: str, limits: Limits) -> Reply:
        try:
            import httpx2
            import openai
        except ImportError as error:
            raise EditorError(
                "SLOWWAVE_EDITOR_MODEL needs the openai library. Install slowwave again, with its extra `editor`."
            ) from error
        try:
            with _client_logs_muted():
                return self._post(request, limits)
        except EditorError:
            raise
        except openai.APIStatusError as error:
            fault = read_error(error.status_code, error.body, error.response.headers)
        except (openai.APIConnectionError, httpx2.HTTPError) as error:  # The second, once the reply has begun.
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, httpx2.ReadTimeout):
                fault = too_slow(self.timeout_seconds)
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

    def _post(self, request: str, limits: Limits) -> Reply:
        import openai

        url, key = self._destination()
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
                    limits.check(len(body))
                return read_completion(bytes(body), response.headers)

    def _destination(self) -> tuple[str, str | None]:
        """Return the server's URL and the key that may be sent to it."""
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


@contextmanager
def _client_logs_muted() -> Iterator[None]:
    """Drop this thread's client logs, which hold the URL, the reply's headers, and the bytes of a malformed reply."""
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

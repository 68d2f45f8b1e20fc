"""What every way of reaching an editor shares: it gives a whole answer in JSON Lines, or says why it has none."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from slowwave.editor.channels.faults import SMALLER_PAGES, RequestError, cut_off
from slowwave.editor.channels.limits import Limits
from slowwave.editor.replies import as_json_lines

_CONTEXT_STEP = 1024
"""The size of a model's context is usually a multiple of this many tokens, and never less."""
_MOST_CHARS_PER_TOKEN = 5
_PADDING = ', "padding": "This field only makes the request longer, and means nothing."}'


@dataclass(frozen=True)
class Reply:
    text: str = field(repr=False)
    tokens_in: int | None = None
    tokens_out: int | None = None
    cut_off: bool = False
    """The model ran out of room. `Channel.ask` never returns such a reply."""


@dataclass(frozen=True)
class Channel(ABC):
    timeout_seconds: float

    @property
    @abstractmethod
    def name(self) -> str:
        """Safe to show and to use in a cache key: it holds no key, arguments or URL, but changes with the last two."""

    @abstractmethod
    def _send(self, request: str, limits: Limits) -> Reply:
        """Return what the model wrote, as it wrote it."""

    def ask(self, request: str, should_stop: Callable[[], bool] | None = None) -> Reply:
        """Send the request's JSON and return the answer, one JSON object on each line.

        Raises only `EditorError`, and does so promptly once `should_stop` returns true. Retrying is up to the caller.
        """
        reply = self._send(request, Limits(self.timeout_seconds, should_stop))
        if _may_be_truncated(request, reply.tokens_in):
            # A server that truncates counts the same number of tokens for a longer request.
            longer = request.rstrip().removesuffix("}") + _PADDING
            again = self._send(longer, Limits(self.timeout_seconds, should_stop))
            if again.tokens_in == reply.tokens_in:
                raise RequestError(
                    f"The editor's server read only {reply.tokens_in:,} tokens of the request and dropped the rest, "
                    f"so its answer does not count. Enlarge the model's context (for Ollama, start it with "
                    f"OLLAMA_CONTEXT_LENGTH=32768), or {SMALLER_PAGES}."
                )
            reply = replace(
                reply,
                tokens_in=(reply.tokens_in or 0) + (again.tokens_in or 0),
                tokens_out=(reply.tokens_out or 0) + (again.tokens_out or 0),
            )
        if reply.cut_off:
            raise cut_off()
        return replace(reply, text=_answer_in(reply.text))


def _may_be_truncated(request: str, tokens: int | None) -> bool:
    """Whether the server's count is too low for the request, or within a few tokens of a context's size."""
    if tokens is None or tokens + 1 < _CONTEXT_STEP:
        return False
    return tokens * _MOST_CHARS_PER_TOKEN < len(request) or (tokens + 1) % _CONTEXT_STEP <= 5


def _answer_in(text: str) -> str:
    if not text.strip():
        raise RequestError("The editor's reply was empty. If that lasts, choose another model.", transient=True)
    if not (answer := as_json_lines(text)):
        raise RequestError(
            "The editor's reply held only thinking or prose, and no answer. If that lasts, choose a better model.",
            transient=True,
        )
    if not all(map(_is_json, answer.splitlines())):
        raise RequestError(
            "The editor's answer held broken or unfinished JSON, so none of it counts. "
            f"If that lasts, choose a more capable model, or {SMALLER_PAGES}.",
            transient=True,
        )
    return answer


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True

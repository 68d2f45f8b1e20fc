"""Reads what an OpenAI-compatible server sent: a chat completion, or an error."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from pydantic import BaseModel, ValidationError

from slowwave.editor.channels.channel import Reply
from slowwave.editor.channels.faults import EditorError, Remedies, blocked, status_fault

_REMEDIES = Remedies(
    key="Check SLOWWAVE_EDITOR_KEY.",
    model="Check SLOWWAVE_EDITOR_MODEL, and SLOWWAVE_EDITOR_URL, which usually ends in /v1.",
)


# The library's own types are not validated, and demand fields that compatible servers leave out.
class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: object = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: object = None


def read_completion(body: bytes, headers: Mapping[str, str]) -> Reply:
    """Return the model's reply from a response with status 200, or raise `EditorError` if it holds none."""
    completion = None
    with suppress(ValidationError):
        completion = _Completion.model_validate_json(body)
    if completion is None:
        raise EditorError(
            "The editor's server sent something other than a chat completion. "
            "Check that SLOWWAVE_EDITOR_URL is its OpenAI-compatible address, which usually ends in /v1."
        )
    choice = completion.choices[0] if completion.choices else _Choice(finish_reason="error")
    # A gateway that has already sent status 200 can report its model's failure only in the body.
    error = choice.error or completion.error
    if isinstance(error, dict) and error.get("code") in range(400, 600):
        raise read_error(int(error["code"]), error, headers)
    if error or choice.finish_reason == "error":
        raise EditorError(
            "The editor's server replied without an answer. If that lasts, check its log and SLOWWAVE_EDITOR_URL.",
            transient=True,
        )
    message, usage = choice.message or _Message(), completion.usage or _Usage()
    # Gemini adds the filter's name to the reason.
    if message.refusal or (choice.finish_reason or "").startswith("content_filter"):
        raise blocked(_REMEDIES)
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content if part.type == "text")
    return Reply(text, usage.prompt_tokens, usage.completion_tokens, cut_off=choice.finish_reason == "length")


def read_error(status: int, error: object, headers: Mapping[str, str]) -> EditorError:
    """Explain the server's `error` object. Its message is not read, since that may quote the notes."""
    labels = []
    if isinstance(error, dict):
        details = error.get("metadata")  # OpenRouter marks a refusal by its moderation here.
        labels = [error.get("code"), error.get("type"), *(details if isinstance(details, dict) else ())]
    return status_fault(status, " ".join(map(str, labels)), _REMEDIES, _seconds_until(headers.get("retry-after", "")))


def _seconds_until(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        seconds = mktime_tz(date) - time.time() if date else float(retry_after)
        return max(seconds, 0) if math.isfinite(seconds) else None
    return None

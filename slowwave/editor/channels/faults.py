"""Why an editor gave no answer, and what its owner can do about it.

Servers and commands echo the request in their errors, and Prefect stores exceptions. So an `EditorError` quotes nothing
that came back, and is raised outside any `except` block, where it would keep the cause as its context.
"""

import re
from dataclasses import dataclass

from slowwave.errors import SlowwaveError

SMALLER_PAGES = "lower SLOWWAVE_EDITOR_PAGE_TOKENS"


class EditorError(SlowwaveError):
    """The editor gave no answer. If the cause is transient, asking again may help, after `retry_after` seconds."""

    code = "editor_failed"

    def __init__(self, message: str, transient: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after


class RequestError(EditorError):
    """The editor gave no answer, and the cause may lie in what this one request holds, or in its size."""


@dataclass(frozen=True, slots=True)
class Remedies:
    """Sentences that tell the owner where this editor's key and model are set."""

    key: str
    model: str


def cut_off() -> EditorError:
    return RequestError(
        f"The editor's answer was cut off, so none of it counts. Let its model write more, or {SMALLER_PAGES}."
    )


def blocked(remedies: Remedies) -> EditorError:
    return RequestError(
        "The editor's model, or its provider's content filter, declined to answer about these notes. "
        f"Leave the note out with `notes.exclude`, or choose another model. {remedies.model}"
    )


def too_slow(seconds: float) -> EditorError:
    return RequestError(
        f"The editor did not answer within {seconds:g} s. Raise SLOWWAVE_EDITOR_TIMEOUT_SECONDS, or use a faster one."
    )


def status_fault(status: int, labels: str, remedies: Remedies, retry_after: float | None = None) -> EditorError:
    """Explain an HTTP status. The `labels` are the code, the type and the details' names in the server's error."""
    transient = False
    if re.search("flagged_input|moderation|content_filter|content_policy", labels):
        return blocked(remedies)
    # OpenAI gives an empty account the status of a rate limit.
    if status == 402 or re.search("insufficient_quota|spend_limit|credit_balance|billing", labels):
        advice = "The account's quota is used up. Add credit, or raise its limit."
    elif status == 413 or re.search("context_(length|size)", labels):
        advice = f"The request is too long for the model. Enlarge its context, or {SMALLER_PAGES}."
    elif status == 401:
        advice = f"It wants a valid key or login. {remedies.key}"
    elif status == 403:
        advice = (
            "Its moderation refused these notes, or the account may not use this model. "
            f"The provider's log tells which. {remedies.model}"
        )
    elif status == 404:
        advice = f"It has no such model or address. {remedies.model}"
    elif status == 429:
        advice, transient = "Its rate limit was reached. Try again later.", True
    elif status in (408, 409) or status >= 500:
        advice, transient = "It is busy or at fault. Try again later.", True
    elif status < 400:
        advice = "Redirects are not followed. Set SLOWWAVE_EDITOR_URL to the final address."
    else:
        advice = f"It needs a valid key, and a chat model with enough context. {remedies.key} {remedies.model}"
    message = f"The editor's server answered with status {status}. {advice}"
    kind = RequestError if status in (400, 403, 413, 422) else EditorError
    return kind(message, transient, retry_after if transient else None)

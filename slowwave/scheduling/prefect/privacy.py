"""Keeping memory text out of Prefect's states, logs and events, from which nothing could take it back."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.settings import get_current_settings

from slowwave.errors import ExtensionError, PageError, SlowwaveError
from slowwave.home import Home
from slowwave.settings import Settings

WITHHELD = "The cause is kept out of Prefect, as it may quote a memory; `slowwave runs` shows it."


class WithheldError(SlowwaveError):
    """Stands in for an error whose message slowwave did not write."""

    original: Exception

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self.args


def withheld(error: Exception, message: str) -> WithheldError:
    stand_in = WithheldError(message)
    stand_in.original = error
    return stand_in


def allows_text(settings: Settings) -> bool:
    """Return whether memory text may go to Prefect. Within a user's own flow, their profile may choose the server."""
    if settings.text_in_prefect is not None:
        return settings.text_in_prefect
    url = get_current_settings().api.url
    return url is not None and Home(settings.home).is_local_api_url(url)


def where_to_read(settings: Settings) -> str:
    """Say where the full cause is, for a message that leaves it out because it may quote a memory."""
    return "The run's artifacts say more." if allows_text(settings) else "`slowwave runs` says more."


@contextmanager
def discreet(settings: Settings) -> Iterator[None]:
    """Replace an error that may quote a memory by one that does not, unless the settings allow text in Prefect."""
    try:
        yield
    except Exception as error:
        if allows_text(settings):
            raise
        if isinstance(error, SlowwaveError) and not isinstance(error, PageError | ExtensionError):
            raise error from None  # Its cause may quote rows.
        raise withheld(error, f"{type(error).__name__}. {WITHHELD}") from None


@contextmanager
def disclosed() -> Iterator[None]:
    """Raise the original of an error that `discreet` replaced inside a task."""
    try:
        yield
    except WithheldError as error:
        raise error.original from None

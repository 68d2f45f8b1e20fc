"""Keeping memory text out of Prefect's states, logs and events, from which nothing could take it back."""

from collections.abc import Iterator
from contextlib import contextmanager

from slowwave.errors import ExtensionError, PageError, SlowwaveError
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


def where_to_read(settings: Settings) -> str:
    """Say where the full cause is, for a message that leaves it out because it may quote a memory."""
    return "The run's artifacts say more." if settings.text_in_prefect else "`slowwave runs` says more."


@contextmanager
def discreet(settings: Settings) -> Iterator[None]:
    """Replace an error that may quote a memory by one that does not, unless the settings allow text in Prefect."""
    try:
        yield
    except Exception as error:
        if settings.text_in_prefect:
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

"""The user's own functions, told of each run once it has ended."""

import pkgutil
import threading
from collections.abc import Callable, Iterator
from functools import partial

from slowwave.results import Notice, RunResult
from slowwave.settings import Settings
from slowwave.text import one_line

Hook = Callable[[RunResult], object]

registered: list[Hook] = []


def call_hooks(result: RunResult, settings: Settings) -> Iterator[Notice]:
    """Each gets a copy of its own. Yields a warning for each that failed."""
    named: list[tuple[str, Hook]] = [(getattr(h, "__qualname__", type(h).__name__), h) for h in registered]
    named += [(name, partial(_call_by_name, name)) for name in settings.hooks]
    for name, hook in named:
        if error := attempt(partial(hook, result.model_copy(deep=True)), settings.hook_timeout_seconds):
            message = one_line(f"The hook {name} failed, which changes nothing about the run: {error!r}")
            yield Notice(code="hook_failed", message=message)


def attempt(delivery: Callable[[], object], seconds: float) -> BaseException | None:
    """What went wrong, if anything. A delivery that hangs is left behind, and does not keep the process alive."""
    errors: list[BaseException] = []

    def deliver() -> None:
        try:
            delivery()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=deliver, daemon=True)
    thread.start()
    thread.join(seconds)
    return TimeoutError(f"not done after {seconds:g} s") if thread.is_alive() else next(iter(errors), None)


def _call_by_name(name: str, result: RunResult) -> object:
    return pkgutil.resolve_name(name)(result)

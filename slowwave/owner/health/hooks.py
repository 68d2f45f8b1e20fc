"""Call the user's own functions with the result of each run."""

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
    """Call each hook with its own copy of the result, and yield a warning for each that fails."""
    named: list[tuple[str, Hook]] = [(getattr(h, "__qualname__", type(h).__name__), h) for h in registered]
    named += [(name, partial(_call_by_name, name)) for name in settings.hooks]
    for name, hook in named:
        if error := attempt(partial(hook, result.model_copy(deep=True)), settings.hook_timeout_seconds):
            message = one_line(f"The hook {name} failed, which changes nothing about the run: {error!r}")
            yield Notice(code="hook_failed", message=message)


def attempt(delivery: Callable[[], object], seconds: float) -> BaseException | None:
    """Call `delivery` and return its error, if any. A call that hangs is abandoned, and the process can still exit."""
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

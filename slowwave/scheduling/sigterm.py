"""On SIGTERM, a run stops after its current page. The signal is then passed on to the program that called slowwave."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Protocol

from slowwave.home import Home
from slowwave.services.usage import Usage
from slowwave.settings import load_settings

caught = threading.Event()
"""Set by a run that stops for a SIGTERM which was meant for the whole program."""

exits_anyway = threading.Event()
"""Set by the command line, which prints where the run stopped and then exits."""


class Stoppable(Protocol):
    stop_requested: bool


_listening: ContextVar[list[Stoppable]] = ContextVar("listening")
"""What a SIGTERM stops: a run, or a worker and the run in its thread."""


@contextmanager
def finishing_the_page(work: Stoppable) -> Iterator[None]:
    """On SIGTERM, ask the work to stop after its current page. Prefect's own handler would break the page off."""
    with ExitStack() as stack:
        if not (listening := _listening.get([])):
            stack.callback(_listening.reset, _listening.set(listening))
        listening.append(work)
        stack.callback(listening.pop)
        if listening[0].stop_requested:
            work.stop_requested = True
        if threading.current_thread() is threading.main_thread():
            handler = partial(_stop, listening, Usage(Home(load_settings().home)))
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, handler))
        yield


def _stop(listening: list[Stoppable], usage: Usage, number: int, frame: object) -> None:
    for work in listening:
        work.stop_requested = True
    if not usage.is_shutting_down():  # `slowwave down` means to stop the run, and not the program around it.
        caught.set()


@contextmanager
def passing_on() -> Iterator[None]:
    try:
        yield
    finally:
        if caught.is_set() and threading.current_thread() is threading.main_thread():
            caught.clear()
            if not exits_anyway.is_set():
                signal.raise_signal(signal.SIGTERM)

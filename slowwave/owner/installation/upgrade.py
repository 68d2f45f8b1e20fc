"""Brings up to date what an earlier release left outside the home: the plugins' copies and the user service."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from slowwave.errors import SlowwaveError
from slowwave.home import Home
from slowwave.hosts.registry import CONNECTORS
from slowwave.owner.transfer.connection import connector
from slowwave.results import Notice
from slowwave.services import user_service
from slowwave.services.startup import Startup
from slowwave.settings import Settings


def finish_upgrade(settings: Settings) -> list[Notice]:
    """Update the copies, if another installation ran `up` last. A fault is a warning, and stops nothing else."""
    home, warnings = Home(settings.home), list[Notice]()
    if not Startup(home).is_upgraded():
        return []
    for host in CONNECTORS:
        with _reporting(warnings.append, f"The plugin in {host}"):
            for step in connector(host).refresh(settings):
                step.do()
    with _reporting(warnings.append, "The user service"):
        if (service := user_service.installed(home)) and not service.is_current():
            service.install()
    return warnings


@contextmanager
def _reporting(warn: Callable[[Notice], None], subject: str) -> Iterator[None]:
    try:
        yield
    except (SlowwaveError, OSError) as error:
        message = f"{subject} is still that of the earlier release. Run `slowwave connect` again. {error}"
        warn(Notice(code="upgrade_unfinished", message=message))

"""Starts, finds and stops the services: PostgreSQL and Prefect (local, or the user's own), the runner and HTTP."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from slowwave.errors import ServiceError
from slowwave.home import Home, api_url, ui_url
from slowwave.services import http_server, own_servers, runner
from slowwave.services.daemon import Daemon
from slowwave.services.postgres import Postgres
from slowwave.services.prefect_server import CLIENT_ENVIRONMENT, USER, PrefectServer
from slowwave.services.processes import one_at_a_time, wait_until
from slowwave.services.startup import Startup
from slowwave.services.usage import PATIENCE, RUNNER, Usage, shut_down
from slowwave.services.watch import ensure_watching

if TYPE_CHECKING:
    from slowwave.settings import Settings

_SECONDS_TO_COME_BACK = 6


@dataclass(frozen=True)
class Addresses:
    """The services' addresses and whether each is running. It has no passwords, so it is safe to show."""

    database_url: str
    prefect_api_url: str
    ui_url: str
    prefect_running: bool
    runner_running: bool
    login: str | None  # None with the user's own Prefect server.
    server_url: str | None  # None while the HTTP server is not running.


@contextmanager
def database(settings: Settings, *, stoppable: bool = False) -> Iterator[str]:
    """Yield the database's URL, starting the local server if needed. `down` stops a `stoppable` process too."""
    home = Home(settings.home)
    url = own_servers.libpq_url(settings.database_url) if settings.database_url else None
    with _in_use(settings, stoppable=stoppable):
        if url is None:
            postgres = Postgres(home)
            with _explaining_system_errors():
                ensure_watching(home)
                postgres.ensure_running(settings.programs_folder)
            url = postgres.url()
        yield url


@contextmanager
def prefect(settings: Settings) -> Iterator[dict[str, str]]:
    """Yield the environment variables that a Prefect client needs, starting the local server if needed."""
    with _in_use(settings, stoppable=False):
        if settings.prefect_api_url:
            own_servers.check_prefect(settings.prefect_api_url)
            yield {**CLIENT_ENVIRONMENT, "PREFECT_API_URL": settings.prefect_api_url}
        else:
            yield _local_prefect(settings)


def regain_prefect(settings: Settings, api_url: str) -> None:
    """Wait for a Prefect server that stopped answering. The local one is restarted, unless `down` stopped it."""
    if settings.prefect_api_url:
        own_servers.check_prefect(api_url, patience=_SECONDS_TO_COME_BACK)
    elif not wait_until(PrefectServer(Home(settings.home)).daemon.pid_file.exists, _SECONDS_TO_COME_BACK):
        raise ServiceError("It was stopped. Run this again.")
    elif _local_prefect(settings)["PREFECT_API_URL"] != api_url:
        raise ServiceError("It is back on another port. Run this again.")


def has_prefect(settings: Settings) -> bool:
    """Return whether the user has set a Prefect server, or the local one has ever been started."""
    return bool(settings.prefect_api_url or Home(settings.home).last_port())


def is_prefect_asleep(settings: Settings) -> bool:
    """Return whether the local Prefect server sleeps. The runner has then copied its switches into the store."""
    return not settings.prefect_api_url and PrefectServer(Home(settings.home)).is_asleep()


def addresses(settings: Settings) -> Addresses:
    """Return the services' addresses and whether each is running, without starting any."""
    home = Home(settings.home)
    with _explaining_system_errors():
        if settings.database_url:
            database_url = own_servers.without_password(own_servers.libpq_url(settings.database_url))
        else:
            database_url = Postgres(home).url()
        if own := settings.prefect_api_url:
            api, ui = own_servers.without_password(own), own_servers.prefect_ui_url(own)
            prefect_running, login = own_servers.prefect_fault(own) is None, None
        else:
            server = PrefectServer(home)
            prefect_running = server.is_asleep() or server.is_ready()
            will_move = _port_is_fixed(settings) and not server.daemon.is_running()
            port = settings.port if will_move else home.last_port() or settings.port
            api, ui = api_url(port), ui_url(port)
            login = f"Log in as {USER}:PASSWORD, with the password in {server.password_file}"
        runner_running = Daemon(home.path, RUNNER).is_running()
        server_url = http_server.url(home.path)
    return Addresses(database_url, api, ui, prefect_running, runner_running, login, server_url)


def keep_up(settings: Settings) -> None:
    """Keep the local servers running until `down`, even when they are idle."""
    with _in_use(settings, stoppable=False), _explaining_system_errors():
        Usage(Home(settings.home)).kept_up.touch(mode=0o600)


def up(settings: Settings) -> None:
    """Start the servers and the runner, and return once the schedules are in place."""
    with prefect(settings) as client_environment, _explaining_system_errors():
        keep_up(settings)
        startup = Startup(Home(settings.home))
        startup.wanted.touch(mode=0o600)
        if not Daemon(settings.home, RUNNER).is_running():
            startup.save_variables(settings)
            startup.record_release()
        with http_server.starting(settings.home, runner.portable_environment(settings) | client_environment):
            runner.ensure_running(settings, client_environment)


def down(settings: Settings, *, patience: float = PATIENCE) -> list[str]:
    """Stop all services and return their names. Running commands get `patience` seconds to finish their page."""
    home = Home(settings.home)
    with _explaining_system_errors():
        if not home.services.exists():
            return []
        home.private_folder("services")
        startup = Startup(home)
        with one_at_a_time(startup.lock):
            startup.wanted.unlink(missing_ok=True)
            return shut_down(home, patience)


def _local_prefect(settings: Settings) -> dict[str, str]:
    home = Home(settings.home)
    server = PrefectServer(home)
    with _explaining_system_errors():
        ensure_watching(home)
        postgres = Postgres(home) if server.needs_postgres(own_database=bool(settings.database_url)) else None
        if postgres:
            postgres.ensure_running(settings.programs_folder)
        server.ensure_running(settings.port, port_is_fixed=_port_is_fixed(settings), postgres=postgres)
        return server.client_environment()


def _port_is_fixed(settings: Settings) -> bool:
    return "port" in settings.model_fields_set


@contextmanager
def _in_use(settings: Settings, *, stoppable: bool) -> Iterator[None]:
    with ExitStack() as stack:
        # Only the entry is wrapped, since an OSError from the caller's block is not the services' fault.
        with _explaining_system_errors():
            stack.enter_context(Usage(Home(settings.home)).hold(settings.idle_minutes * 60, stoppable=stoppable))
        yield


@contextmanager
def _explaining_system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ServiceError(
            f"Cannot manage the services: {error}. Check the permissions and the free space of SLOWWAVE_HOME."
        ) from error

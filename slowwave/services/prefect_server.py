"""The one long-lived local Prefect server, on loopback and behind a generated password."""

import os
import secrets
import signal
import socket
from base64 import b64encode
from contextlib import closing

from slowwave.errors import ServiceError
from slowwave.home import HOST, LOCAL_URL_VARIABLE, Home, api_url, read_state, ui_url, write_state
from slowwave.services.daemon import START_SECONDS, Daemon
from slowwave.services.postgres import Postgres
from slowwave.services.processes import find, one_at_a_time, python_calling, say, wait_until

USER = "slowwave"
COMMAND = python_calling("slowwave.deployments.server")
OWN_REQUEST_HEADER = "x-slowwave-poll"
"""Marks the requests of the runner and of health checks, which do not keep the server awake."""
_ANY_PORT = 0
CLIENT_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "false",
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",
}


class PrefectServer:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.daemon = Daemon(home.path, "prefect")
        self.password_file = self.daemon.file("password")
        self._sleep_file = self.daemon.file("asleep")
        self._use_file = self.daemon.file("used")
        self._database_file = self.daemon.file("database")

    def is_asleep(self) -> bool:
        """Return whether the server sleeps, or has been woken and does not answer yet."""
        return find(read_state(self._sleep_file)) is not None

    def record_sleep(self) -> None:
        write_state(self._sleep_file, read_state(self.daemon.pid_file))
        self.daemon.forget_ready()  # Its silence while it wakes must not be taken for a hang.

    def record_use(self) -> None:
        self._use_file.touch(mode=0o600)

    def last_use(self) -> float:
        """Return the time of the last request from anyone but the runner."""
        return self._use_file.stat().st_mtime if self._use_file.exists() else 0

    def is_ready(self) -> bool:
        """Return whether the server answers. Asking wakes it."""
        port = self.home.last_port()
        return port is not None and self.daemon.is_running() and self._answers(port)

    def needs_postgres(self, *, own_database: bool) -> bool:
        """Return whether Prefect keeps its data in the local PostgreSQL. With a user's own database, it uses SQLite."""
        if self.daemon.is_running():
            return read_state(self._database_file) == "postgres"
        return not own_database

    def ensure_running(self, port: int, *, port_is_fixed: bool, postgres: Postgres | None) -> None:
        if self.daemon.has_been_ready() and self.is_ready():
            return
        with one_at_a_time(self.daemon.file("lock")):
            if self.daemon.has_been_ready() and not self.is_ready():
                say("The Prefect server has stopped answering, so it is started again.")
                self.daemon.stop(signal.SIGKILL)
            if self._await_ready():
                return
            if not read_state(self.password_file):
                write_state(self.password_file, secrets.token_urlsafe(24))
            # Prefect takes seconds to bind its port, in which another program may take it.
            for _ in range(3):
                wanted = port if port_is_fixed else self.home.last_port() or port
                chosen = _claim_port(wanted if port_is_fixed or _is_free(wanted) else _ANY_PORT)
                self._start(chosen, postgres)
                if self._await_ready():
                    return
                if _is_free(chosen):
                    break
            raise ServiceError(f"The Prefect server did not start. {self.daemon.log_tail()}")

    def client_environment(self) -> dict[str, str]:
        port = self.home.last_port()
        assert port is not None, "the server was started"
        self.home.private_folder("prefect")
        return {
            **CLIENT_ENVIRONMENT,
            "PREFECT_API_URL": api_url(port),
            LOCAL_URL_VARIABLE: api_url(port),
            "PREFECT_UI_URL": ui_url(port),
            "PREFECT_API_AUTH_STRING": self._auth_string(),
            **self.home.prefect_variables,
        }

    def _start(self, port: int, postgres: Postgres | None) -> None:
        say(f"Starting Prefect at {ui_url(port)} in the background; `slowwave down` stops it.")
        write_state(self.home.port_file, str(port))
        write_state(self._database_file, "postgres" if postgres else "sqlite")
        # No CSRF tokens: the password travels in a header that no other site can make a browser send.
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "PG"))},
            **self.client_environment(),
            "PREFECT_SERVER_API_AUTH_STRING": self._auth_string(),
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": ui_url(port),
            # Relative, so the UI also works as localhost and through a tunnel.
            "PREFECT_SERVER_UI_API_URL": "/api",
            # By default Prefect copies its UI within site-packages, which may be read-only.
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(self.home.private_folder("prefect") / "ui"),
            "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            # Prefect's record of registered blocks would outlive a database that was replaced.
            "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
        }
        if postgres:
            environment["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = postgres.url("prefect", "postgresql+asyncpg")
        self.daemon.start([*COMMAND, self.home.path], environment)

    def _await_ready(self) -> bool:
        if not wait_until(lambda: not self.daemon.is_running() or self.is_ready(), START_SECONDS):
            raise ServiceError(
                "The Prefect server does not answer. Run `slowwave down`, then this again. " + self.daemon.log_tail()
            )
        if process := self.daemon.process():
            self.daemon.record_ready(process)
            self._sleep_file.unlink(missing_ok=True)
        return process is not None

    def _auth_string(self) -> str:
        return f"{USER}:{read_state(self.password_file).strip()}"

    def _answers(self, port: int) -> bool:
        """Return whether our server answers on this port. The request needs the password, so another home's fails."""
        from http.client import HTTPConnection, HTTPException  # It loads OpenSSL, which a sleeping server can spare.

        headers = {
            "Authorization": f"Basic {b64encode(self._auth_string().encode()).decode()}",
            OWN_REQUEST_HEADER: "1",
        }
        try:
            with closing(HTTPConnection(HOST, port, timeout=10)) as connection:
                connection.request("GET", "/api/admin/version", headers=headers)
                status = connection.getresponse().status
        except (OSError, HTTPException):
            return False
        return status == 200


def _bind(port: int) -> int:
    with socket.create_server((HOST, port)) as probe:
        return int(probe.getsockname()[1])


def _is_free(port: int) -> bool:
    try:
        _bind(port)
    except OSError:
        return False
    return True


def _claim_port(port: int) -> int:
    try:
        return _bind(port)
    except OSError as error:
        raise ServiceError(
            f"The Prefect server cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Set SLOWWAVE_PORT to a free port, or unset it to let slowwave choose one."
        ) from error

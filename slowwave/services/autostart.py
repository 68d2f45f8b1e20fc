"""Brings the services back without their owner: after a reboot, a crash or an upgrade.

Plugins call this often, so it imports little.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from slowwave.home import Home
from slowwave.services import http_server
from slowwave.services.daemon import START_SECONDS, Daemon
from slowwave.services.prefect_server import OWN_REQUEST_HEADER
from slowwave.services.processes import lock_file, one_at_a_time, python_calling, say, try_exclusive, wait_until
from slowwave.services.startup import Startup
from slowwave.services.usage import PATIENCE, RUNNER, shut_down

PROGRAM = [sys.executable, "-P", "-m", "slowwave"]
"""Runs this installation's command line, whatever PATH is."""

_STARTER = "starter"


def start_if_needed(home: Home) -> None:
    """Start the services in the background, if `up` started them and something other than `down` has ended them."""
    if _are_lost(home) or _are_outdated(home):
        starter = Daemon(home.path, _STARTER)
        with lock_file(starter.file("lock")) as descriptor:
            if try_exclusive(descriptor) and not starter.is_running():
                # A process of its own, so that a caller that is killed cannot leave the services half stopped.
                starter.start([*python_calling(__name__), home.path])


def restart_if_outdated(home: Home, *, wait: bool = True) -> None:
    """Restart services that run an earlier release. Call it before opening the store, which migrates the tables."""
    if not _are_outdated(home):
        return
    say("slowwave has been upgraded, so its services are restarted...")
    start_if_needed(home)
    if wait:
        starter = Daemon(home.path, _STARTER)
        wait_until(starter.is_running, 1)  # Another command may be about to start it.
        wait_until(lambda: not starter.is_running(), 3 * START_SECONDS)
        if _are_lost(home):
            say(f"They did not start again. Run `slowwave up`. {starter.log_tail()}")


def run_as_service(home: Home) -> NoReturn:
    """Replace this process with `up --foreground`, which gets the saved variables."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Its sign-in link must not reach the system's log.
    os.execve(sys.executable, [*PROGRAM, "up", "--foreground"], Startup(home).environment())


def main() -> None:
    home = Home(Path(sys.argv[1]))
    startup = Startup(home)
    with one_at_a_time(startup.lock):
        environment = startup.environment()
        if (runner := Daemon(home.path, RUNNER).process()) and startup.is_upgraded():
            if subprocess.run([*PROGRAM, "--version"], check=False).returncode != 0:
                return  # The installation is incomplete, so the services that run are better than none.
            # The runner has all the variables of the owner's shell, not only the saved ones.
            environment = {name: value for name, value in runner.environ().items() if OWN_REQUEST_HEADER not in value}
            startup.wanted.touch(mode=0o600)
            shut_down(home, PATIENCE)
        if _are_lost(home):
            # The output is dropped, since it holds a sign-in link.
            subprocess.run([*PROGRAM, "up"], env=environment, stdout=subprocess.DEVNULL, check=False)


def _are_lost(home: Home) -> bool:
    return Startup(home).wanted.exists() and not (Daemon(home.path, RUNNER).is_running() and http_server.url(home.path))


def _are_outdated(home: Home) -> bool:
    return Daemon(home.path, RUNNER).is_running() and Startup(home).is_upgraded()

"""Keeps tests away from the machine's own agent programs and service manager, which `connect` would find and use."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

PROGRAMS = ("claude", "openclaw", "systemctl", "loginctl", "launchctl")
REAL_HOSTS = os.environ.get("TEST_HOSTS_PATH", "")
"""Like PATH: the folders of the hosts that were installed for the slow tests, and of the Node that they need."""


def path_without_hosts(path):
    return os.pathsep.join(map(_without_hosts, path.split(os.pathsep)))


@cache
def _without_hosts(folder):
    """The folder itself if it holds none of those programs, or else one with links to its other programs."""
    if not any(os.path.lexists(Path(folder, name)) for name in PROGRAMS):
        return folder
    links = tempfile.mkdtemp(prefix="slowwave-test-path-")
    atexit.register(shutil.rmtree, links)
    for program in Path(folder).absolute().iterdir():
        if program.name not in PROGRAMS:
            Path(links, program.name).symlink_to(program)
    return links

"""Stand-ins for the service managers' programs, which only record how they were called."""

import os
import shlex


class Managers:
    def __init__(self, folder, monkeypatch, *names):
        """Put these programs on PATH, and make HOME a scratch folder."""
        self._programs, self._log = folder / "managers", folder / "managers.log"
        self._programs.mkdir()
        self._log.touch()
        monkeypatch.setenv("HOME", str(folder / "user"))
        monkeypatch.setenv("PATH", str(self._programs), prepend=os.pathsep)
        for name in names:
            self.add(name)

    def add(self, name, refusing="nothing"):
        """The program fails if it is given the argument `refusing`."""
        record = f'echo {name} "$@" >> {shlex.quote(str(self._log))}'
        refuse = f'case " $* " in *" {refusing} "*) echo "Access denied" >&2; exit 1;; esac'
        (self._programs / name).write_text(f"#!/bin/sh\n{record}\n{refuse}\n")
        (self._programs / name).chmod(0o755)

    @property
    def calls(self):
        return self._log.read_text().splitlines()


def command_of(unit):
    """The words of a systemd unit's ExecStart."""
    (line,) = [line for line in unit.read_text().splitlines() if line.startswith("ExecStart=")]
    return [word.replace("%%", "%").replace("$$", "$") for word in shlex.split(line.removeprefix("ExecStart="))]

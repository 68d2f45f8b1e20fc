import os
import plistlib
import shutil
import subprocess
import sys

import pytest
from service_managers import Managers, command_of

from slowwave.home import Home
from slowwave.hosts.setup import Setup
from slowwave.owner.transfer.service_steps import add_service, service_removal
from slowwave.services import user_service
from slowwave.services.startup import Startup
from slowwave.settings import Settings


@pytest.fixture
def odd_home(tmp_path):
    return Home(tmp_path / "O'Neil's 100% \"$HOME\" & \\ ünï")


def connected(home):
    setup = Setup()
    add_service(setup, home, "the host")
    for step in setup.steps:
        step.do()
    return setup


def test_systemd_gets_a_unit_that_lingers_and_holds_no_secret(odd_home, tmp_path, monkeypatch):
    managers = Managers(tmp_path, monkeypatch, "systemctl", "loginctl")
    monkeypatch.setenv("SLOWWAVE_EDITOR_KEY", "sesame")
    setup = connected(odd_home)

    unit = user_service.installed(odd_home).file
    _, home, path, *program = command_of(unit)
    assert (len(setup.steps), setup.warnings, setup.advice) == (1, [], [])
    assert (home, program[0]) == (f"SLOWWAVE_HOME={odd_home.path}", sys.executable)
    assert path.startswith(f"PATH={tmp_path / 'managers'}:") and "sesame" not in unit.read_text()
    assert "enable-linger" in managers.calls[1]
    assert managers.calls[-1] == f"systemctl --user enable --now {unit.name}"
    monkeypatch.setenv("PATH", "/opt/another-shell", prepend=os.pathsep)
    assert not connected(odd_home).steps


def test_the_path_that_is_saved_for_a_reboot_outlasts_a_version_managers_link(tmp_path, monkeypatch):
    (tmp_path / "for-this-shell").symlink_to(tmp_path / "node-22")
    monkeypatch.setenv("PATH", str(tmp_path / "for-this-shell"))
    home = Home(tmp_path / "home")
    home.private_folder("services")
    Startup(home).save_variables(Settings(home=home.path))
    assert Startup(home).environment()["PATH"] == str(tmp_path / "node-22")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd's checker")
def test_systemd_reads_the_unit_without_complaint(odd_home, tmp_path, monkeypatch):
    Managers(tmp_path, monkeypatch, "systemctl", "loginctl")
    connected(odd_home)
    command = ["systemd-analyze", "verify", "--user", "--man=no", user_service.installed(odd_home).file]
    # It only reads files. With a runtime folder of its own, it cannot find a running manager either.
    variables = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "XDG_RUNTIME_DIR": str(tmp_path)}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and "slowwave" not in done.stderr, done.stderr


def test_launchd_gets_a_job_that_is_restarted_only_after_a_failure(odd_home, tmp_path, monkeypatch):
    managers = Managers(tmp_path, monkeypatch, "launchctl")
    connected(odd_home)

    file = user_service.installed(odd_home).file
    job = plistlib.loads(file.read_bytes())
    assert (job["Label"], job["RunAtLoad"], job["KeepAlive"]) == (file.stem, True, {"SuccessfulExit": False})
    assert f"SLOWWAVE_HOME={odd_home.path}" in job["ProgramArguments"]
    assert managers.calls == [f"launchctl bootstrap gui/{os.geteuid()} {file}"]
    assert not connected(odd_home).steps


@pytest.mark.parametrize("programs", [("systemctl", "loginctl"), ("launchctl",)])
def test_each_home_has_a_service_of_its_own(programs, tmp_path, monkeypatch):
    Managers(tmp_path, monkeypatch, *programs)
    first, second = Home(tmp_path / "first"), Home(tmp_path / "second")
    connected(first), connected(second)
    (removal,) = service_removal(first)
    removal.do()
    assert (user_service.installed(first), user_service.installed(second).is_current()) == (None, True)


def test_the_owner_hears_what_the_machine_refuses(odd_home, tmp_path, monkeypatch):
    managers = Managers(tmp_path, monkeypatch)
    setup = connected(odd_home)
    assert not setup.steps and "the plugin in the host starts slowwave" in setup.advice[0]

    managers.add("systemctl", refusing="enable")
    managers.add("loginctl", refusing="enable-linger")
    (warning,) = connected(odd_home).warnings
    assert (warning.code, user_service.installed(odd_home)) == ("service_not_installed", None)
    assert "Access denied" in warning.message

    managers.add("systemctl")
    assert "sudo loginctl enable-linger" in connected(odd_home).advice[0]

"""One installation's life: connected, rebooted, asleep, upgraded and uninstalled. The tests run in this order."""

import json
import signal
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from auto_memory import AutoMemory
from operating import NEVER_SOON, PrefectApi, eventually, own_home
from service_managers import Managers, command_of
from support import slowwave

from slowwave import Workspace, services
from slowwave.home import Home
from slowwave.services import processes, user_service
from slowwave.services.daemon import Daemon
from slowwave.services.prefect_server import PrefectServer
from slowwave.settings import load_settings


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def site(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    with own_home(home) as path, pytest.MonkeyPatch.context() as patch:
        managers = Managers(folder, patch, "systemctl", "loginctl")
        patch.setenv("CLAUDE_CONFIG_DIR", str(config := folder / "config"))
        patch.setenv("SLOWWAVE_SLEEP_MINUTES", "0.1")
        memory = AutoMemory(config / "projects/shop/memory")
        memory.file.write_text(memory.topic("refunds", "Who approves", "Refunds always need the owner's approval."))
        memory.policy(NEVER_SOON)
        (config / "settings.json").write_text('{"theme": "dark"}')
        before = contents(config)
        asked = slowwave("connect", "claude-code", "--no-editor", stdin="y\n").stderr
        yield SimpleNamespace(
            home=Home(path), config=config, memory=memory, managers=managers, before=before, asked=asked
        )


def running(site):
    daemons = (Daemon(site.home.path, file.stem) for file in site.home.services.glob("*.pid"))
    return {daemon.name: process for daemon in daemons if (process := daemon.process())}


def cut_the_power(site):
    """Kill every process of the home, which leaves their pid files and sockets behind."""
    killed = [each for process in running(site).values() for each in (process, *process.children(recursive=True))]
    processes.send(killed, signal.SIGKILL)
    eventually(lambda: not any(map(processes.is_alive, killed)))


def is_up():
    found = services.addresses(load_settings())
    return found.runner_running and found.server_url


def test_after_a_reboot_the_service_starts_with_an_empty_environment_and_ends_at_down(site):
    assert "Install the user service" in site.asked
    cut_the_power(site)
    command = command_of(user_service.installed(site.home).file)
    with subprocess.Popen(command, env={}, cwd="/", stdout=subprocess.PIPE) as service:
        try:
            eventually(lambda: "foreground" in running(site))
            assert is_up() and running(site)["runner"].environ()["SLOWWAVE_SLEEP_MINUTES"] == "0.1"
        finally:
            slowwave("down")
        assert service.wait(120) == 0
        assert service.stdout.read() == b""  # `up` prints a sign-in link, and the manager would log it.

    slowwave("autostart")
    assert running(site) == {}
    slowwave("up")
    assert site.managers.calls[-1].startswith("systemctl --user start slowwave-")


def test_autostart_does_nothing_until_a_crash_and_then_starts_everything(site):
    slowwave("autostart")
    assert "starter" not in running(site)
    cut_the_power(site)
    slowwave("autostart")
    eventually(lambda: is_up() and "starter" not in running(site))


def test_prefect_and_the_runner_sleep_and_wake_for_a_request_and_for_a_new_schedule(site):
    server, before = PrefectServer(site.home), running(site)
    eventually(server.is_asleep)
    assert not json.loads(slowwave("status", "--all", "--json").stdout)["warnings"] and server.is_asleep()
    assert httpx.get(services.addresses(load_settings()).ui_url, timeout=180, trust_env=False).status_code == 200

    api = PrefectApi()
    eventually(server.is_asleep)
    connected = (policy := site.memory.folder / "slowwave.toml").read_text()
    policy.write_text(connected.replace(NEVER_SOON, 'schedule = "* * * * *"'))
    eventually(lambda: not server.is_asleep())
    scheduled = {"state": {"type": {"any_": ["COMPLETED"]}}, "deployment_id": {"is_null_": False}}
    eventually(lambda: api.find("flow_runs", flow_runs=scheduled), seconds=300)
    policy.write_text(connected)
    assert all(running(site)[name] == before[name] for name in ("prefect", "runner"))


def test_the_sleeping_runner_outlasts_a_dead_server_and_a_typo_in_the_settings(site):
    server, runner = PrefectServer(site.home), Daemon(site.home.path, "runner")
    eventually(server.is_asleep)
    before = runner.process()
    site.home.settings_file.write_text("concurrency =")
    try:
        eventually(lambda: "cannot wake" in runner.log_tail())
        server.daemon.stop(signal.SIGKILL)
    finally:
        site.home.settings_file.unlink()
    eventually(server.is_asleep)
    assert runner.process() == before


def test_the_first_command_after_an_upgrade_restarts_the_services_and_updates_the_plugin(site):
    plugin, before = site.config / "slowwave/bridge.py", running(site)
    current = plugin.read_bytes()
    plugin.write_text("# An earlier release's.\n")
    (site.home.services / "release").unlink()  # The earlier releases have no such file.

    assert "upgraded" in slowwave("workspace", "list").stderr

    assert is_up() and plugin.read_bytes() == current
    assert not any(processes.is_alive(before[name]) for name in ("prefect", "runner", "server"))


def test_uninstall_asks_first_and_leaves_the_owners_files_and_a_backup(site):
    before = running(site)
    refused = slowwave("uninstall", stdin="n\n", status=2)
    assert "Disconnect claude-code" in refused.stderr and is_up()

    done = slowwave("uninstall", "--yes")

    (backup,) = contents(site.home.path)
    assert f"The backup {backup}" in done.stdout
    assert contents(site.config) == site.before
    assert user_service.installed(site.home) is None and not any(map(processes.is_alive, before.values()))
    assert "nothing to remove" in slowwave("uninstall").stdout
    assert [each.folder for each in Workspace.restore_backup(backup).workspaces] == [str(site.memory.folder)]

"""Records how the services were started, so that they can be started the same way after a reboot or an upgrade."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from slowwave import release
from slowwave.home import Home, read_state, write_state
from slowwave.services import runner
from slowwave.services.processes import lasting_path

if TYPE_CHECKING:
    from slowwave.settings import Settings

_COMMON_VARIABLES = r"SLOWWAVE_\w+|HF_\w+|PYTHONPATH|HOME|TZ|LANG|LC_\w+|(?i:\w+_proxy)|SSL_CERT_\w+"
# These may hold credentials, so each group is saved only if the setting that needs it is set.
_VARIABLES_BY_SETTING = {
    "database_url": r"PG\w+",
    "prefect_api_url": r"PREFECT_\w+",
    "editor_model": r"OPENAI_\w+",
    "editor_command": r"\w+_API_KEY|\w+_BASE_URL",
}


@dataclass(frozen=True)
class Startup:
    home: Home

    @property
    def wanted(self) -> Path:
        """Return the file that exists from `up` until `down`. A crash or a reboot leaves it."""
        return self.home.services / "wanted"

    @property
    def lock(self) -> Path:
        """Return the lock that is held while the services are stopped or started again as a whole."""
        return self.home.services / "startup.lock"

    @property
    def variables_file(self) -> Path:
        return self.home.services / "variables.json"

    def save_variables(self, settings: Settings) -> None:
        """Save, in a private file, the environment variables that scheduled dreams need."""
        from slowwave.hosts.registry import SETTING_VARIABLES  # The small processes that wait need not load this.

        needed = [names for setting, names in _VARIABLES_BY_SETTING.items() if getattr(settings, setting)]
        pattern = re.compile("|".join([_COMMON_VARIABLES, *SETTING_VARIABLES.values(), *needed]))
        kept = {name: value for name, value in runner.portable_environment(settings).items() if pattern.fullmatch(name)}
        write_state(self.variables_file, json.dumps(kept | {"PATH": lasting_path()}, indent=2))

    def environment(self) -> dict[str, str]:
        """Return this process's environment, with the saved variables in place of its own settings."""
        others = {name: value for name, value in os.environ.items() if not name.startswith(("SLOWWAVE_", "PREFECT_"))}
        saved: dict[str, str] = json.loads(read_state(self.variables_file) or "{}")
        return others | saved | {"SLOWWAVE_HOME": str(self.home.path)}

    def record_release(self) -> None:
        write_state(self._release_file, release.identity())

    def is_upgraded(self) -> bool:
        """Return whether this installation differs from the one that last ran `up`, and its schema is no older."""
        recorded, installed = read_state(self._release_file), release.identity()
        return recorded != installed and recorded.partition(" ")[0] <= installed.partition(" ")[0]

    @property
    def _release_file(self) -> Path:
        return self.home.services / "release"

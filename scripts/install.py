"""For the Makefile: install this clone, with the named extras, into the environment whose Python runs it.

uv takes a fraction of pip's time, but reads none of pip's settings, so those that name a mirror are passed on.
"""

import ast
import os
import subprocess
import sys

PIP = [sys.executable, "-m", "pip"]
UV = [sys.executable, "-m", "uv", "pip"]

VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "constraint": "UV_CONSTRAINT",
    "cert": "SSL_CERT_FILE",
}
HARMLESS = {"timeout", "default-timeout", "disable-pip-version-check", "require-virtualenv", "break-system-packages"}
AS_PIP_DOES = {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_COMPILE_BYTECODE": "1", "UV_NO_CONFIG": "1"}


def pip_settings() -> dict[str, str]:
    """Those that hold for `pip install`. A later section overrides an earlier one."""
    lines = subprocess.check_output([*PIP, "config", "list"], text=True).splitlines()
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for key, _, value in (line.partition("=") for line in lines)
        if key.startswith(section)
    }


def variables_for_uv(settings: dict[str, str]) -> dict[str, str]:
    """Not options, as an address may hold a password."""
    settings = settings | {"constraint": f"constraints.txt {settings.get('constraint', '')}"}
    return AS_PIP_DOES | {
        VARIABLES[key]: value if key == "cert" else ("," if key == "find-links" else " ").join(value.split())
        for key, value in settings.items()
        if key in VARIABLES and value
    }


def main(extras: str) -> int:
    settings, project = pip_settings(), ["--editable", f".[{extras}]"]
    pip_install = [*PIP, "install", "--constraint", "constraints.txt"]
    if others := sorted(settings.keys() - VARIABLES.keys() - HARMLESS):
        print(f"Installing with pip, which takes minutes, as uv would not follow its settings: {', '.join(others)}.")
    else:
        print("Installing slowwave and its libraries with uv.", flush=True)
        uv_install, environment = [*UV, "install", "--python", sys.executable], os.environ | variables_for_uv(settings)
        if not (subprocess.call([*pip_install, "uv"]) or subprocess.call([*uv_install, *project], env=environment)):
            return 0
        print("That failed, for the reason above. Trying pip, which takes minutes.")
    sys.stdout.flush()
    return subprocess.call([*pip_install, *project])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

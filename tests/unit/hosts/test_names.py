"""Only the package `hosts` names a host. The rest of the source reaches one through `Host` or the registry."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
FOLDERS = ["slowwave", "flows", "tasks", "deployments"]
HOST_NAME = re.compile(rb"openclaw|claude", re.IGNORECASE)

EXCEPTIONS = {
    # A public setting, and the first line of its entry in the reference.
    "slowwave/settings.py": rb'    openclaw_state_dir: .*\n    """.*',
    # The name of a language model, which must not be taken for a secret.
    "slowwave/notes/language/secret_shapes.py": rb"gpt\|claude\|llama",
}


def test_no_source_file_outside_hosts_names_a_host():
    files = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*") if file.is_file())
    sources = {str(file.relative_to(ROOT)): file.read_bytes() for file in files if "__pycache__" not in file.parts}
    for name in EXCEPTIONS.keys() & sources.keys():
        sources[name] = re.sub(EXCEPTIONS[name], b"", sources[name], count=1)
    naming = [name for name, content in sources.items() if HOST_NAME.search(name.encode() + content)]
    assert [name for name in naming if not name.startswith("slowwave/hosts/")] == []

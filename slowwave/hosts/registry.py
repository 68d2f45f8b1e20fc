"""What the layers below `hosts` know about the hosts. Any module may import this one, so it loads only plain rules."""

from typing import Literal

from slowwave.hosts import hermes
from slowwave.hosts.claude_code import layout
from slowwave.hosts.openclaw import envelopes, markers, notices

CONNECTORS = {"openclaw": "slowwave.hosts.openclaw.connection", "claude-code": "slowwave.hosts.claude_code.connection"}
"""For each name that `connect` takes, the module that is its `setup.Connector`."""
EDITORS = {"openclaw": "slowwave.hosts.openclaw.editor", "claude-code": "slowwave.hosts.claude_code.editor"}
"""For each of those names, the module that is its `editors.HostModel`."""
PROMOTING_HOST = "OpenClaw"
"""How messages name the host that has dreams of its own, whose entries and searches slowwave takes over."""
SETTING_VARIABLES = {"openclaw_state_dir": "OPENCLAW_STATE_DIR"}
"""The settings that are also read from a host's own environment variable."""
LOADED_FILES = ("USER.md", "IDENTITY.md", "SOUL.md", "AGENTS.md", "TOOLS.md", "CLAUDE.md")
"""The files in a workspace that a host loads beside the memory file."""
project_files = layout.project_files
refuse_foreign_file = hermes.refuse_memory_file
WARNINGS = notices.WARNINGS
STANDING_WARNINGS = notices.STANDING_WARNINGS

Layout = Literal["notes", "claude-code"]
LAYOUT_CHARS = layout.CONTEXT_CHARS
keys_for_layout = layout.policy_keys

# These recognise the text that a host has generated.
BLOCK_NAME = markers.BLOCK_NAME
ENTRY_MARKER = markers.ENTRY_MARKER
ENTRY_ANNOTATIONS = markers.ANNOTATIONS
generated_lines = markers.generated_lines
advice_on_room = markers.advice_on_room
SHARED_SESSION = envelopes.SHARED_SESSION
typed_by_user = envelopes.typed_by_user
without_notices = envelopes.without_notices

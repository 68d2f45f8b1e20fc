"""Recognises what OpenClaw wraps around a message, in its database and in the sessions that it saves as notes."""

import re

ADDED = re.compile(
    r"(?s)<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|<<<EXTERNAL_UNTRUSTED_CONTENT\b.*?(?:<<<END_EXTERNAL_UNTRUSTED_CONTENT\b[^>]*>>>|\Z)"
    r"|<(slowwave|file|active_memory_plugin|relevant-memories)\b[^>\n]*>.*?(?:</\1>|\Z)"
    r"|(?m:^)Context: ⟦openclaw:ctx⟧\n.*"
    r"|(?m:^)[^\n]+⟦openclaw:ctx⟧\n(?:```json\n.*?\n```|.*?(?:\n\n|\Z))"
    r"|(?m:^)(?:System(?: \(untrusted\))?: \[|\[Replying to)[^\n]*"
)
"""What OpenClaw and its plugins add to a message: context, quoted messages, attached files and system events."""
SHARED_SESSION = re.compile(r"(?im)^\W*session key\W+\S*:(?:group|channel|cron|hook|subagent):|\"is_group_chat\": true")
"""Matches in a saved session whose user turns may be anyone's, or no person's."""

_METADATA = re.compile(r"[^\n]{0,60}\(untrusted[^()\n]{0,40}\):\s*```json\n.*?\n```", re.DOTALL)
_ENVELOPE = re.compile(r"^\[[^\[\]\n]{0,160}\d{4}-\d\d-\d\d \d\d:\d\d[^\[\]\n]{0,20}\] ", re.MULTILINE)
_SENDER = re.compile(r"\"(?:name|sender)\": \"(?!\d+\")([^\"\n]{1,60})\"")
_NOTICE = re.compile(
    r"^(?:\[(?:message_id:|media attached|Queued messages|Replying to|User sent media|Audio\]).*"
    r"|To send an image back.*|Queued #\d+|Current time: .*|NO_REPLY|HEARTBEAT_OK|✅ New session started.*)$"
    r"|\[\[reply_to[^\]]{0,40}\]\]|^ou_\w+: ",
    re.MULTILINE,
)
_EVENT = re.compile(r"\s*System(?: \(untrusted\))?: ")
_PROMPT = re.compile(
    r"A new session was started via|Pre-compaction memory flush|Read HEARTBEAT\.md|You are running a boot check"
    r"|A scheduled reminder has been triggered|\[cron:|\[Subagent Context\]|An async command"
)


def typed_by_user(text: str) -> tuple[str, str]:
    """Return the sender's name, if it is given, and the words that a person typed in a saved user turn.

    The host and its plugins put events and instructions first, so only what follows the envelope was typed.
    """
    blocks = list(_METADATA.finditer(text))
    names = [name for block in blocks for name in _SENDER.findall(block[0])]
    if blocks:
        text = text[blocks[-1].end() :]
    if envelope := _ENVELOPE.search(text):
        text = text[envelope.start() :]
    if _EVENT.match(text) or _PROMPT.search(text):
        return "", ""
    return names[-1] if names else "", without_notices(_ENVELOPE.sub("", ADDED.sub("", text)))


def without_notices(text: str) -> str:
    """Return a turn without the host's own notices and directives."""
    return _NOTICE.sub("", text).strip()

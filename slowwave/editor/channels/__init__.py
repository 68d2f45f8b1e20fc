"""The ways in which a dream reaches its editor: a command, or a model behind an OpenAI-compatible server."""

from slowwave.editor.channels.channel import Channel, Reply
from slowwave.editor.channels.command import CommandChannel, without_attachments
from slowwave.editor.channels.faults import EditorError
from slowwave.editor.channels.server import ServerChannel
from slowwave.settings import Settings

__all__ = ["Channel", "EditorError", "Reply", "configured_channel", "without_attachments"]


def configured_channel(settings: Settings) -> Channel | None:
    """Return the editor that the settings name. This never fails: what is missing shows when it is asked."""
    if settings.editor_command:
        return CommandChannel(settings.editor_timeout_seconds, settings.editor_command)
    if settings.editor_model:
        key = settings.editor_key.get_secret_value() if settings.editor_key else None
        return ServerChannel(settings.editor_timeout_seconds, settings.editor_model, settings.editor_url, key)
    return None

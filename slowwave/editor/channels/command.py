"""An editor that is a shell command: it reads the request on stdin and prints the answer."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field

from slowwave.editor.channels.channel import Channel, Reply
from slowwave.editor.channels.faults import EditorError, RequestError
from slowwave.editor.channels.limits import Limits
from slowwave.editor.channels.process import Output, run_program
from slowwave.text import digest

_TRY_BY_HAND = "To see what it says, run it yourself with the file from `slowwave edit --request FILE` as its input."
_NOT_RUNNABLE = (126, 127)


@dataclass(frozen=True)
class CommandChannel(Channel):
    command: str = field(repr=False)

    @property
    def name(self) -> str:
        # Only a plain first word is shown: in `KEY=... program`, even that is secret.
        program = re.match(r"\s*(?:[\w.~/-]*/)?([\w.-]+)(?:\s|$)", self.command)
        return f"{program[1] if program else 'command'} ({digest(self.command)[:8]})"

    def _send(self, request: str, limits: Limits) -> Reply:
        output = run_program(["/bin/sh", "-c", self.command], os.environ, without_attachments(request), limits)
        if output.status in _NOT_RUNNABLE:
            raise EditorError(
                "The editor's command names a program that is missing or cannot be run. It starts in an empty "
                "folder, so give absolute paths in SLOWWAVE_EDITOR_COMMAND."
            )
        return Reply(printed_text(output, _TRY_BY_HAND))


def without_attachments(request: str) -> str:
    """Return the same JSON with each @ escaped, as an agent's program may take @path for a file to read and send."""
    return request.replace("@", r"\u0040")


def printed_text(output: Output, remedy: str) -> str:
    """Return what a command printed. If it failed, raise `EditorError` with the remedy."""
    if status := output.status:
        ending = f"ended with status {status}" if status > 0 else f"was ended by signal {-status}"
        raise RequestError(f"The editor's command {ending}. {remedy}", transient=True)
    if output.stderr and not output.stdout.strip():  # A pipeline's status is only that of its last program.
        raise RequestError(f"The editor's command wrote only to stderr. {remedy}", transient=True)
    with suppress(UnicodeDecodeError):
        return output.stdout.decode("utf-8-sig")
    raise EditorError("The editor's command printed text that is not UTF-8. Make it print UTF-8.")

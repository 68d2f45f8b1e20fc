"""The commands that bring in, list and forget conversations."""

from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from slowwave.interfaces.cli.app import DECIDE, DEFAULTS, EVIDENCE, LOOK, Common, File, Yes, app
from slowwave.interfaces.cli.output import confirm, remark, show, table
from slowwave.interfaces.cli.summaries import show_input, status_label
from slowwave.results import Conversation, ForgetResult
from slowwave.text import counted

ConversationId = Annotated[str, Parameter(help="The conversation's id.")]


@app.command(group=EVIDENCE)
def messages(conversation: ConversationId, file: File, /, *, common: Common = DEFAULTS) -> int:
    """Store messages of a conversation, one on each line. Search finds them at once."""
    return show_input(common.workspace.messages(conversation, file), common.json)


@app.command(group=LOOK)
def conversations(*, common: Common = DEFAULTS) -> None:
    """List the stored conversations, latest first."""
    show(common.workspace.conversations(), common.json, _conversation_lines)


def _conversation_lines(found: list[Conversation]) -> Iterator[str]:
    rows = ((f"{it.first_day}", f"{it.last_day}", f"{it.passages:,}", it.source, it.id) for it in found)
    yield from table(["FROM", "TO", "PASSAGES", "SOURCE", "ID"], rows) if found else ["No conversation is stored."]


@app.command(group=DECIDE)
def forget_conversation(conversation: ConversationId, /, *, yes: Yes = False, common: Common = DEFAULTS) -> None:
    """Delete a conversation for good, with the entries that were drawn from it."""
    workspace = common.workspace
    if drawn := workspace.would_forget_conversation(conversation):
        for line in table(["ID", "STATUS", "TEXT"], ((it.id, status_label(it), it.full_text) for it in drawn)):
            remark(line)
    confirm(f"Forget the conversation{' and these' * bool(drawn)} for good? It cannot be undone.", yes)
    if risk := workspace.risk_of_forgetting_conversation(conversation):
        confirm(f"{risk} Go on anyway?", yes)
    show(workspace.forget_conversation(conversation, risk_trust=bool(risk)), common.json, _forgotten_lines)


def _forgotten_lines(result: ForgetResult) -> Iterator[str]:
    yield f"Forgot the conversation: {counted(len(result.ids), 'passage or entry', 'passages and entries')}."
    if result.still_in:
        yield "Your own files still hold some of it. slowwave does not edit them:"
        yield from (f"  {place.path}:{place.line}" for place in result.still_in)

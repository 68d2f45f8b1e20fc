"""Asks Claude Code's model as the editor. This module is its `editors.HostModel`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from slowwave.editor.channels import EditorError, Reply
from slowwave.editor.channels.command import printed_text
from slowwave.editor.channels.faults import Remedies, RequestError, blocked, cut_off, status_fault
from slowwave.editor.channels.process import Output
from slowwave.editor.replies import as_json_lines
from slowwave.hosts.claude_code.plugin import bridge
from slowwave.hosts.editors import Invocation, variables_like
from slowwave.settings import Settings

# Safe mode loads no memory, plugin or hook, so the call counts as no recall. It leaves no transcript either.
_ARGUMENTS = (
    *("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
    *("--output-format", "json", "--system-prompt", "Follow the instructions in the JSON request."),
)
# These choose the login and the model. Other CLAUDE_* variables describe the session from which `connect` was run.
_VARIABLES = (
    r"ANTHROPIC_\w+|DISABLE_\w+"
    r"|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|CLIENT_\w+|DISABLE_NONESSENTIAL_TRAFFIC|MAX_OUTPUT_TOKENS)"
)
_CLOUD_VARIABLES = {
    "CLAUDE_CODE_USE_BEDROCK": r"AWS_\w+",
    "CLAUDE_CODE_USE_VERTEX": r"CLOUD_ML_REGION|GCLOUD_PROJECT|(GOOGLE|VERTEX)_\w+",
    "CLAUDE_CODE_USE_FOUNDRY": r"AZURE_\w+",
}
_REMEDIES = Remedies(
    key="Log in with `claude`, or after a change of key run `slowwave connect claude-code` again.",
    model="The model is the one in Claude Code's own settings.",
)
_TRY_BY_HAND = "Check that `claude -p Hello` works, and that Claude Code is up to date."


class _Usage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(BaseModel):
    type: Literal["result"]
    result: str = ""
    is_error: bool = False
    num_turns: int = 1
    stop_reason: str | None = None
    api_error: str | None = None
    api_error_status: int | None = None
    api_error_type: str | None = None
    usage: _Usage = _Usage()


def invocation(settings: Settings, folder: Path) -> Invocation:
    clouds = [pattern for switch, pattern in _CLOUD_VARIABLES.items() if os.environ.get(switch)]
    variables = variables_like("|".join([_VARIABLES, *clouds]))
    if os.environ.get("CLAUDE_CONFIG_DIR"):  # Naming even the default folder would make it look for another login.
        variables["CLAUDE_CONFIG_DIR"] = str(bridge.config_folder())
    return Invocation("Claude Code's default model", "claude", _ARGUMENTS, variables)


def read_reply(output: Output) -> Reply:
    if (result := _result_in(output.stdout.decode(errors="replace"))) is None:
        return Reply(printed_text(output, _TRY_BY_HAND))
    if result.is_error:
        raise _fault(result)
    if result.num_turns > 1 and result.result:  # It had the model go on after a cut, and gives only the last piece.
        raise RequestError("Claude Code gave only the end of the editor's answer, so none counts.", transient=True)
    usage = result.usage
    tokens_in = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return Reply(result.result, tokens_in, usage.output_tokens)


def _result_in(printed: str) -> _Result | None:
    """With its setting `verbose`, Claude Code prints an array of all messages, of which the result is one."""
    for line in as_json_lines(printed).splitlines():
        with suppress(ValidationError):
            return _Result.model_validate_json(line)
    return None


def _fault(result: _Result) -> EditorError:
    if result.stop_reason == "refusal":
        return blocked(_REMEDIES)
    if result.api_error == "max_output_tokens":
        return cut_off()
    if result.api_error == "no_credential":
        return EditorError(f"Claude Code is not logged in. {_REMEDIES.key}")
    if result.api_error_status:
        return status_fault(result.api_error_status, f"{result.api_error} {result.api_error_type}", _REMEDIES)
    return RequestError(f"Claude Code got no answer from its model. {_TRY_BY_HAND}", transient=True)

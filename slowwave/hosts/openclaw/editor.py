"""Asks an OpenClaw agent's model as the editor, through the plugin. This module is its `editors.HostModel`."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from slowwave.editor.channels import EditorError, Reply
from slowwave.editor.channels.command import printed_text
from slowwave.editor.channels.faults import Remedies, status_fault
from slowwave.editor.channels.process import Output
from slowwave.hosts.editors import Invocation, variables_like
from slowwave.hosts.openclaw import profiles
from slowwave.hosts.openclaw.profiles import at
from slowwave.settings import Settings

_COMMAND = "slowwave-editor"
"""The plugin's `editor.js` adds this command to OpenClaw."""
# The last two are for models that OpenClaw reaches through another program's login.
_VARIABLES = r"OPENCLAW_(HOME|INCLUDE_ROOTS|LOAD_SHELL_ENV|NO_AUTO_UPDATE)|CLAUDE_CONFIG_DIR|CODEX_HOME"
_DEFAULT_PROVIDER = "openai"
_KEY_PREFIXES = {"google": "GEMINI|GOOGLE", "amazon": "AWS"}
"""For the providers whose variables do not start with their name."""
_REMEDIES = Remedies(
    key="Check `openclaw models status`, or after a change of key run `slowwave connect openclaw` again.",
    model="The model is the agent's own, in OpenClaw's settings.",
)
_TRY_BY_HAND = "Check `openclaw doctor`, and run `slowwave connect openclaw` again."


class _Report(BaseModel):
    """What the plugin says of its call. Its `message` is not read, since that may quote the notes."""

    tokens_in: int | None = None
    tokens_out: int | None = None
    status: int | None = None
    labels: str | None = None
    """The error's codes, if the call failed."""


def invocation(settings: Settings, folder: Path) -> Invocation:
    profile, agent = next(
        (profile, id)
        for profile in profiles.installed(settings)
        for id, own in profile.agents(profile.config()).items()
        if own == folder
    )
    config = profile.config()
    model = profiles.model_of(config, agent)
    provider = re.split(r"\W", model or _DEFAULT_PROVIDER)[0]
    named = re.findall(r"\b[A-Z][A-Z0-9_]+\b", json.dumps([at(config, key) for key in ("models", "env", "secrets")]))
    keys = rf"({_KEY_PREFIXES.get(provider, provider.upper())})_\w+"
    places = {"OPENCLAW_STATE_DIR": str(profile.state), "OPENCLAW_CONFIG_PATH": str(profile.config_file)}
    variables = variables_like("|".join([_VARIABLES, keys, *named])) | places
    label = f"the model of OpenClaw's agent {agent}" + (f" (now {model})" if model else "")
    return Invocation(label, "openclaw", (_COMMAND, agent), variables)


def read_reply(output: Output) -> Reply:
    report = _Report()
    for line in re.findall(rf"(?m)^{_COMMAND}: (.*)", output.stderr.decode(errors="replace")):
        with suppress(ValidationError):
            report = _Report.model_validate_json(line)
    if report.labels is not None:
        raise _fault(report.status, report.labels)
    return Reply(printed_text(output, _TRY_BY_HAND), report.tokens_in, report.tokens_out)


def _fault(status: int | None, labels: str) -> EditorError:
    if status:
        return status_fault(status, labels, _REMEDIES)
    if "LLM_COMPLETION_NOT_AUTHORIZED" in labels:
        return EditorError("OpenClaw does not let the plugin ask this model. Check its `plugins.entries.slowwave.llm`.")
    if "LLM_ISOLATED_UNSUPPORTED" in labels:
        return EditorError("OpenClaw cannot ask this agent's model without tools. Set SLOWWAVE_EDITOR_MODEL instead.")
    if "LLM_COMPLETION_OUTPUT_REJECTED" in labels:
        return EditorError(
            "OpenClaw's model could not be reached, declined, or said nothing. "
            "If that lasts, check `openclaw models status --probe`.",
            transient=True,
        )
    return EditorError(f"OpenClaw could not prepare its model, which may lack a key or login. {_REMEDIES.key}")

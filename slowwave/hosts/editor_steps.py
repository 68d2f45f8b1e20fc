"""The steps with which `connect` makes a host's own model the editor, and `disconnect` takes that back."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from slowwave.editor.channels import EditorError, configured_channel
from slowwave.hosts import editors
from slowwave.hosts.editor_cost import describe_cost
from slowwave.hosts.editors import HostChannel, HostEditor, Invocation
from slowwave.hosts.setup import Setup, Step
from slowwave.results import Notice
from slowwave.services.processes import lasting_path
from slowwave.settings import Settings

_COMMON_VARIABLES = (
    r"HOME|USER|LOGNAME|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|DO_NOT_TRACK"
    r"|(?i:(HTTPS?|ALL|NO)_PROXY)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
)
_JUDGE_STAYS = "The judge stays in charge"
_DONE = {"action": "done"}
_TRIAL = {
    "task": "write",
    "instructions": f"This is a test, so there are no notes. Answer with only this line: {json.dumps(_DONE)}",
    "known": "",
    "entries": [],
    "notes": [],
}


def add_editor(setup: Setup, settings: Settings, host: str, names: Mapping[Path, str]) -> None:
    """Add a step for each model that is not yet the editor of its workspaces, whose `names` are given by folder."""
    if own := configured_channel(settings):
        setup.advice.append(f"The editor that you have set, {own.name}, stays.")
        return
    stored = editors.stored(settings)
    lacking: dict[Invocation, dict[Path, str]] = defaultdict(dict)
    for folder, name in names.items():
        invocation = editors.host_model(host).invocation(settings, folder)
        editor = _found_on_path(host, invocation)
        if folder not in stored or editor not in (None, stored[folder]):
            lacking[invocation][folder] = name
    for invocation, served in lacking.items():
        if editor := _found_on_path(host, invocation):
            test = partial(_test_and_set, setup, settings, invocation.model, editor, list(served))
            setup.steps.append(Step(_describe(settings, invocation, editor, served), test))
        else:
            message = (
                f"`{invocation.program}` is not on the path, so {invocation.model} cannot be the editor. "
                f"{_JUDGE_STAYS} until you put it there and run `slowwave connect {host}` again."
            )
            setup.warnings.append(Notice(code="editor_not_set", message=message))


def editor_removal(settings: Settings, host: str) -> list[Step]:
    """Return one step that takes back the host's editors, or none if it has none."""

    def remove() -> None:
        kept = {folder: editor for folder, editor in editors.stored(settings).items() if editor.host != host}
        editors.store(settings, kept)

    if not any(editor.host == host for editor in editors.stored(settings).values()):
        return []
    return [Step(f"Stop sending notes to the model of {host}, and delete the variables that were kept for it", remove)]


def _found_on_path(host: str, invocation: Invocation) -> HostEditor | None:
    path = lasting_path()  # The program's own link is not resolved, because an update moves its target.
    if (program := shutil.which(invocation.program, path=path)) is None:
        return None
    variables = editors.variables_like(_COMMON_VARIABLES) | invocation.variables
    return HostEditor(host, [program, *invocation.arguments], variables, path)


def _describe(settings: Settings, invocation: Invocation, editor: HostEditor, names: Mapping[Path, str]) -> str:
    kept = ", ".join(["your path, home and proxy", *invocation.variables])
    lines = [
        f"Test {invocation.model}, and make it the editor of {', '.join(names.values())} (or give --no-editor):",
        f"Dreams run {editor.command[0]} with no tools, on your account.",
        "They send it new notes and conversations, the present entries and the files that the agent loads, without "
        "secrets, forgotten text or excluded notes.",
        describe_cost(settings, names),
        f"For scheduled dreams, a private file in {settings.home} keeps {kept}.",
    ]
    return "\n  ".join(lines)


def _test_and_set(setup: Setup, settings: Settings, model: str, editor: HostEditor, folders: list[Path]) -> None:
    """The test runs the command just as a scheduled dream will, and sends no note."""
    try:
        answer = HostChannel(settings.editor_timeout_seconds, editor).ask(json.dumps(_TRIAL)).text
        if json.loads(answer.splitlines()[-1]).get("action") != _DONE["action"]:
            raise EditorError("It did not follow the test's instructions. Choose a more capable model.")
    except EditorError as error:
        stays = "The earlier editor stays" if editors.stored(settings).keys() >= set(folders) else _JUDGE_STAYS
        message = f"The test of {model} failed. {error} {stays} until `slowwave connect {editor.host}` passes it."
        setup.warnings.append(Notice(code="editor_not_set", message=message))
    else:
        editors.store(settings, editors.stored(settings) | dict.fromkeys(folders, editor))

"""Write reference.md from the code: `make docs`. To change its words, change the help text or docstring."""

import ast
import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from cyclopts import App, Argument
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from slowwave import AsyncClient, Client, Workspace, errors, notices, policy, reasons, settings
from slowwave.agent.writes.actions import Action
from slowwave.agent.writes.messages import PostedMessage
from slowwave.client.operations import Operations
from slowwave.interfaces.cli.commands import app
from slowwave.interfaces.web import limits
from slowwave.interfaces.web.app import create_app
from slowwave.pipeline.ingest.evidence.events import Event, Hit
from slowwave.pipeline.report import phrases

PAGE = Path(__file__).with_name("reference.md")
_SHARED_GROUP = "Workspace"


def reference() -> str:
    sections = {
        "Commands": _commands(),
        "Policy": [_doc(policy), _keys(policy.Policy)],
        "Settings": [_doc(settings), _keys(settings.Settings)],
        "Actions": [_doc(Action), _keys(Action)],
        "Messages": [_doc(PostedMessage), _keys(PostedMessage)],
        "Events": [_doc(Event), _keys(Event), "### Hits", _doc(Hit), _keys(Hit)],
        "HTTP": _http(),
        "Python": _methods(),
        "Client": _client(),
        "Errors": [_doc(errors), _table(["Class", "Code", "Exit status", "Meaning"], _errors())],
        "Warnings": [_doc(notices), _codes(notices.WARNINGS)],
        "Refusals": ["Why a line of a note is no memory.", _codes(phrases.REFUSALS)],
        "Grounds": ["What the judge weighs.", _codes(phrases.GROUNDS)],
        "Parts": ["What the score adds up.", _codes(phrases.PARTS)],
        "Reasons": ["Why a memory is quarantined or archived.", _codes(reasons.RETIREMENTS)],
    }
    blocks = ["# Reference", "`make docs` generates this page from the code."]
    blocks.append(" · ".join(f"[{title}](#{title.lower()})" for title in sections))
    for title, section in sections.items():
        blocks += [f"## {title}", *section]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _commands() -> Iterator[str]:
    commands = sorted(_leaves(app, "slowwave"), key=lambda leaf: leaf[0])
    shared = {_spelling(a): a for _, command in commands for a in _arguments(command) if _is_shared(a)}
    yield "A command that shows `[COMMON]` takes these options."
    yield _options(shared.values())
    for words, command in commands:
        arguments = _arguments(command)
        own = [argument for argument in arguments if not _is_shared(argument)]
        usage = [_spelling(a) if a.required else f"[{_spelling(a)}]" for a in own]
        yield f"### {words}"
        yield f"`{' '.join([words, *usage, *['[COMMON]'] * (own != arguments)])}`"
        yield _doc(command.default_command)
        yield _options(own)


def _leaves(command: App, words: str) -> Iterator[tuple[str, App]]:
    if command.default_command:
        yield words, command
    for name in command:
        if not name.startswith("-"):
            yield from _leaves(command[name], f"{words} {name}")


def _arguments(command: App) -> list[Argument]:
    arguments = command.assemble_argument_collection(default_parameter=app.default_parameter)
    return [argument for argument in arguments if argument.parse and not argument.children]


def _is_shared(argument: Argument) -> bool:
    return any(getattr(group, "name", group) == _SHARED_GROUP for group in argument.parameter.group)


def _spelling(argument: Argument) -> str:
    if not argument.name.startswith("-"):
        return argument.name.upper()
    value = "" if argument.hint is bool else " VALUE..." if argument.parameter.consume_multiple else " VALUE"
    return ", ".join(argument.names) + value


def _options(arguments: Iterable[Argument]) -> str:
    rows = []
    for argument in arguments:
        meaning = f"{argument.parameter.help} {_choices(argument.hint)}"
        default = argument.field_info.default
        if type(default) is int and str(default) not in meaning:
            meaning += f" By default {default}."
        rows.append([f"`{_spelling(argument)}`", meaning])
    return _table(["Argument", "Meaning"], rows)


def _keys(model: type[BaseModel]) -> str:
    return _table(["Key", "Default", "Meaning"], _fields(model))


def _fields(model: type[BaseModel], prefix: str = "") -> Iterator[list[str]]:
    meanings = _attribute_docstrings(model)
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from _fields(type(field.default), f"{prefix}{name}.")
        elif name in meanings:
            yield [f"`{prefix}{name}`", _default(field), f"{meanings[name]} {_choices(field.annotation)}"]
        else:
            raise ValueError(f"{model.__name__}.{name} has no docstring. Write its meaning on the line below it.")


def _attribute_docstrings(model: type) -> dict[str, str]:
    """Pydantic could collect these, but would then read the source at every start of the command."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = text
    return found


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory not in (None, list):
        return "varies"  # by machine or with other settings, as its docstring tells
    value = field.get_default(call_default_factory=True)
    return "unset" if value is None else f"`{json.dumps(value, default=str)}`"


def _choices(hint: Any) -> str:
    values = [v for part in (hint, *get_args(hint)) if get_origin(part) is Literal for v in get_args(part)]
    return f"One of {', '.join(f'`{value}`' for value in values)}." if len(values) > 1 else ""


def _http() -> Iterator[str]:
    routes = [
        (f"{method.upper()} {path}", route)
        for path, routes in create_app().openapi()["paths"].items()
        for method, route in routes.items()
    ]
    yield "A refusal is `{error: {code, message}}`. Lists take `limit` and `offset`, and a `Link` header leads on."
    yield _table(
        ["Route", "For", "Meaning"], ([f"`{line}`", *route["tags"], route["description"]] for line, route in routes)
    )
    yield _doc(limits)
    yield _table(
        ["Limit", "Value"],
        [
            ["Bytes in a body", f"{limits.MAX_BODY_BYTES:,}"],
            ["Items in a batch", f"{limits.MAX_BATCH:,}"],
            ["Requests a minute, for each token", "`serve_requests_per_minute`"],
            ["Requests under way", f"{limits.MAX_REQUESTS_AT_ONCE:,}"],
            ["Dreams that wait", f"{limits.MAX_WAITING_DREAMS:,}"],
        ],
    )


def _methods() -> Iterator[str]:
    yield f"`Workspace{_signature(Workspace).removesuffix(' -> None')}`"
    yield _doc(Workspace)
    for name, method in inspect.getmembers(Workspace, inspect.isroutine):
        if not name.startswith("_"):
            owner = "workspace" if "self" in inspect.signature(method).parameters else "Workspace"
            yield f"### Workspace.{name}"
            yield f"`{owner}.{name}{_signature(method)}`"
            yield _doc(method)


def _client() -> Iterator[str]:
    for client in (Client, AsyncClient):
        yield f"`{client.__name__}{_signature(client).removesuffix(' -> None')}`"
        yield _doc(client)
    for name, operation in sorted(vars(Operations).items()):
        if not name.startswith("_"):
            signature = re.sub(r"-> Generator\[Request \| Pause, Any, (.*)\]$", r"-> \1", _signature(operation.steps))
            yield f"### Client.{name}"
            yield f"`client.{name}{signature}`"
            yield _doc(operation)


def _signature(function: Any) -> str:
    """Without modules' names, and the same in every version of Python."""
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?=\w)|(?<=\()self(?:, )?", "", str(inspect.signature(function)))
    text = re.sub(r"(: |-> )'([^']*)'", r"\1\2", text)
    return re.sub(r"Union\[((?:[^][]|\[[^][]*\])*)\]", lambda union: union[1].replace(", ", " | "), text)


def _errors() -> Iterator[list[str]]:
    for error in vars(errors).values():
        if inspect.isclass(error) and issubclass(error, errors.SlowwaveError):
            yield [f"`{error.__name__}({error.__base__.__name__})`", f"`{error.code}`", error.exit_status, _doc(error)]


def _codes(meanings: Mapping[str, str]) -> str:
    return _table(["Code", "Meaning"], ([f"`{code}`", meaning] for code, meaning in sorted(meanings.items())))


def _doc(thing: object) -> str:
    return inspect.getdoc(thing) or ""


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(" ".join(str(cell).split()).replace("|", r"\|") for cell in row) for row in [header, *rows]]
    if len(lines) == 1:
        return ""
    head, *body = (f"| {line} |" for line in lines)
    return "\n".join([head, "|---" * len(header) + "|", *body])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

"""What a program may rely on. A line of the fixture may be added, and never changed or removed."""

import inspect
from pathlib import Path

import slowwave
from slowwave import Workspace, errors, flows
from slowwave.interfaces.cli.commands import app

PINNED = Path(__file__).parents[1] / "fixtures" / "public_interface.txt"


def parameters(name, function):
    yield name
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"{name}({parameter.name}{default}) {place}"


def python_names():
    yield from (f"slowwave.{name}" for name in slowwave.__all__)
    for name, error in inspect.getmembers(errors, inspect.isclass):
        yield f"errors.{name} is a {error.__base__.__name__}"
    yield from parameters("Workspace", Workspace)
    for name, method in inspect.getmembers(Workspace, callable):
        if not name.startswith("_"):
            yield from parameters(f"Workspace.{name}", method)
    for name in flows.__all__:
        yield from parameters(f"flows.{name}", getattr(flows, name).fn)


def flags(command, words):
    if command.default_command:
        yield words
        for argument in command.assemble_argument_collection(default_parameter=app.default_parameter):
            if argument.parse and not argument.children:
                yield from (f"{words} {name}" for name in argument.names)
    else:
        for name in command:
            if not name.startswith("-"):
                yield from flags(command[name], f"{words} {name}")


def test_the_public_names_and_flags_are_the_pinned_ones():
    assert sorted([*python_names(), *flags(app, "slowwave")]) == PINNED.read_text().splitlines()

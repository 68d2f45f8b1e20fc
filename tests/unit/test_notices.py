"""The catalogue of warnings holds exactly the codes that the source raises."""

import ast
from pathlib import Path

import pytest

from slowwave.notices import WARNINGS

ROOT = Path(__file__).parents[2]
FOLDERS = ["slowwave", "flows", "tasks", "deployments"]


def raised_codes(sources):
    """A function that hands its parameter `code` to a call that raises a warning is followed to its own callers."""
    trees = [ast.parse(source) for source in sources]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    # Each has the position of the code. A method's name has a dot.
    raisers = {".warn": 0, "Notice": 0, "Remark": 0, "LogWarning": 0}
    relays = dict(functions_with_a_code(trees))
    waiting, codes = list(raisers), set()
    for name in waiting:
        for call in (call for call in calls if callee(call) == name):
            match code_of(call, raisers[name]):
                case ast.Constant(value=code):
                    codes.add(code)
                case ast.Name(id="code") if call in relays:
                    relay, position = relays[call]
                    if relay not in raisers:
                        raisers[relay] = position
                        waiting.append(relay)
                case None | ast.Attribute(attr="code") | ast.Subscript(slice=ast.Constant(value="code")):
                    pass  # It passes on a warning that was raised elsewhere.
                case _:
                    raise ValueError(f"Write the code as a literal in {ast.unparse(call)}")
    return codes


def functions_with_a_code(trees):
    for function in (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
        if "code" in names:
            is_method = names[0] == "self"
            relay = ("." * is_method + function.name, names.index("code") - is_method)
            yield from ((node, relay) for node in ast.walk(function) if isinstance(node, ast.Call))


def callee(call):
    return f".{call.func.attr}" if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", None)


def code_of(call, position):
    named = (keyword.value for keyword in call.keywords if keyword.arg == "code")
    return call.args[position] if position < len(call.args) else next(named, None)


def test_the_catalogue_has_every_code_that_is_raised_and_no_other():
    files = (file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py"))
    files = (file for file in files if file.parent.name != "client")  # It only passes on the server's codes.
    assert raised_codes(file.read_text(encoding="utf-8") for file in files) == set(WARNINGS)


def test_a_code_is_found_however_it_is_raised():
    source = """
def side_work(run, code):
    run.warn(code, "It failed.")

side_work(run, "relayed")
run.warn("direct", "It failed.")
Notice(code="named", message="It failed.")
run.warn(earlier.code, earlier.message)
"""
    assert raised_codes([source]) == {"relayed", "direct", "named"}


def test_a_computed_code_cannot_slip_past():
    with pytest.raises(ValueError, match="literal"):
        raised_codes(['run.warn(f"{stage}_failed", "It failed.")'])

"""The command with which anyone, the agent included, can be the editor."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from slowwave import files
from slowwave.editor.channels import without_attachments
from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DEFAULTS, RUN, Common, app
from slowwave.interfaces.cli.output import show
from slowwave.interfaces.cli.summaries import show_run
from slowwave.interfaces.cli.verbs.runs import SkipReview
from slowwave.results import EditRequest


@app.command(group=RUN)
def edit(
    file: Annotated[
        str, Parameter(allow_leading_hyphen=True, help="The editor's answer in JSON Lines, or - for stdin.")
    ],
    /,
    *,
    request: Annotated[bool, Parameter(help="Write what the editor is asked to FILE, or - for stdout.")] = False,
    skip_review: SkipReview = False,
    common: Common = DEFAULTS,
) -> int:
    """Check an editor's answer against the notes, and apply what passes. Or, with --request, write the question."""
    if request:
        _write_request(common.workspace.edit_request(), file, common.json)
        return 0
    content = sys.stdin.buffer.read() if file == "-" else files.read_bytes(Path(file)) if Path(file).is_file() else None
    if content is None:
        raise InputError(f"There is no file {file}. Name the editor's answer, or give --request to write the question.")
    return show_run(common.workspace.edit(files.decode(content, Path(file)), skip_review=skip_review), common.json)


def _write_request(request: EditRequest, file: str, as_json: bool) -> None:
    content = without_attachments(request.model_dump_json()).encode() + b"\n"
    if file == "-":
        sys.stdout.buffer.write(content)
        return
    path = Path(file)
    earlier = None if path.is_dir() else files.read_bytes(path)
    if path.is_dir() or (earlier and not earlier.startswith((b'{"task":', b'{"instructions":'))):
        raise InputError(f"{path} exists and is not a request, so it was left as it is. Choose another name.")
    files.write_file(path, content, replacing=earlier)
    told = f"Wrote a request to {request.task} to {path}. Give the answer to `slowwave edit`."
    if request.task == "none":
        told = "Nothing is left to edit."
    show({"path": str(path), "task": request.task}, as_json, lambda _: [told])

"""The note lines that a `create` cites."""

from slowwave import files
from slowwave.errors import FileError, InputError
from slowwave.notes.reader import read_note
from slowwave.promotion.document import split_lines
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.writes.actions import Citation, Refusal

SQL = queries_beside(__file__)


def cite(session: Session, memory_id: str, citation: Citation) -> None:
    """Only a note that ingest has read can be cited, so the path cannot lead out of the workspace."""
    folder, place = session.workspace.folder, f"{citation.path}:{citation.start_line}-{citation.end_line}"
    if folder is None or not session.store.value(SQL["is_note"], path=citation.path):
        raise Refusal("source_not_found", f"{citation.path} is not a note of this workspace. Correct the path.")
    try:
        text = files.decode(files.read_bytes(folder / citation.path) or b"", folder / citation.path)
    except (FileError, InputError) as error:
        raise Refusal("source_not_found", str(error)) from error
    lines = split_lines(text.removeprefix("\ufeff"))
    statements = read_note("".join(lines[citation.start_line - 1 : citation.end_line])).statements
    if not statements or citation.end_line > len(lines):
        raise Refusal("source_not_found", f"{place} holds no statement. Cite the lines on which the fact stands.")
    body = " ".join(statement.body for statement in statements)
    session.store.execute(SQL["cite"], id=memory_id, body=body, **citation.model_dump())

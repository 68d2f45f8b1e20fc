"""Adopt: take over what OpenClaw promoted.

The store takes the entries in, the file is copied, and only then is it rewritten. So wherever a crash comes,
every entry is in the file, or in both the store and the copy.
"""

import difflib
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from slowwave import embedding, files
from slowwave.errors import ConflictError, InputError, ModelUnavailableError
from slowwave.hosts.openclaw.config import warn_if_still_promoting
from slowwave.hosts.openclaw.entries import WHY, sort_entries
from slowwave.hosts.openclaw.sections import Split, split_promoted
from slowwave.ingest.stage import catch_up
from slowwave.memory_file.document import split_lines
from slowwave.memory_file.file import amend, publish, read_target
from slowwave.notes.secrets import secret_lines
from slowwave.results import AdoptedEntry, AdoptResult, Outcome
from slowwave.runs.run import Run
from slowwave.session import Session
from slowwave.store.store import Lock

_OPENCLAW_TARGET = "MEMORY.md"
_HIDDEN = "(a line with a secret, not shown)"


def adopt(session: Session, expected_digest: str | None = None) -> AdoptResult:
    session.require_enabled()
    if session.workspace.folder is None or session.target is None:
        raise InputError(f"The workspace '{session.workspace.name}' has no folder. Give -w OpenClaw's workspace.")
    paths = [session.target, session.workspace.folder / _OPENCLAW_TARGET]
    with Run(session, "adopt").recorded(), session.store.holding(Lock.FILE):
        read_target(session)  # broken markers end it before anything changes
        before = {path: _text(session, path) for path in paths}
        path = next((path for path, text in before.items() if split_promoted(text).rest != text), session.target)
        digest = hashlib.sha256(before[path].encode()).hexdigest()[:8]
        if expected_digest not in (None, digest):
            raise ConflictError(f"{path} was edited after the diff was made. Nothing was changed; run adopt again.")
        split = split_promoted(before[path])
        copy = path.with_name(f"{path.name}.before-adopt-{digest}") if split.rest != before[path] else None
        entries = _take_over(session, path, before[path].encode(), split, copy) if copy else []
        changed = {other: _text(session, other) for other in dict.fromkeys([path, session.target])}
        warn_if_still_promoting(session)
    secrets = {entry.line - 1 for entry in entries if entry.outcome == "secret"}
    return AdoptResult(
        run_id=None if session.store.scratch else session.run_id,
        dry_run=session.store.scratch,
        file=str(path),
        digest=digest,
        counts=dict.fromkeys(get_args(Outcome), 0) | Counter(entry.outcome for entry in entries),
        entries=entries,
        characters_freed=len(before[path]) - len(changed[path]),
        diff="\n".join(
            line
            for other, text in changed.items()
            for line in _diff(other, before[other], text, secrets if other == path else set())
        ),
        earlier_file=str(copy) if copy else None,
        warnings=session.warnings,
    )


def _take_over(session: Session, path: Path, content: bytes, split: Split, copy: Path) -> list[AdoptedEntry]:
    catch_up(session)
    embed = _has_model(session)
    with session.transaction():
        sorted_ = sort_entries(session, split.entries, embed=embed)
    if session.read_file(copy) != content:
        session.write_file(copy, content, replacing=None)
    session.write_file(path, split.rest.encode(), replacing=content)
    # They go straight into the block, so that the agent is not without them until the next dream.
    entering = dict.fromkeys(sorted_.eligible, WHY)
    publish(session, lambda _, document, foreign: amend(session, document, foreign, entering, {}))
    entries = [
        AdoptedEntry(line=entry.line, outcome=outcome, text="" if outcome in ("secret", "forgotten") else entry.text)
        for entry, outcome in zip(split.entries, sorted_.outcomes, strict=True)
    ]
    for entry in entries:
        if entry.outcome == "secret":
            session.warn(
                "secret_not_adopted",
                f"{path.name}, line {entry.line}: this entry holds a secret, so it is not stored. The earlier file, "
                f"{copy.name}, keeps it; move it somewhere safe.",
            )
    return entries


def _has_model(session: Session) -> bool:
    try:
        embedding.load(session.settings.embedding_model, session.settings.model_folder)
    except ModelUnavailableError as error:
        session.warn("model_unavailable", f"{error} The entries are judged by their wording alone.")
        return False
    return True


def _text(session: Session, path: Path) -> str:
    return files.decode(session.read_file(path) or b"", path)


def _diff(path: Path, before: str, after: str, secrets: set[int]) -> Iterator[str]:
    return difflib.unified_diff(_shown(before, secrets), _shown(after, set()), path.name, path.name, n=1, lineterm="")


def _shown(text: str, secrets: set[int]) -> list[str]:
    lines = [line.rstrip("\r\n") for line in split_lines(text)]
    hidden = secrets.union(secret_lines(lines))
    return [_HIDDEN if index in hidden else line for index, line in enumerate(lines)]

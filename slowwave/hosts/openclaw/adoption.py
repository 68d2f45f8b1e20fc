"""Take over the entries that OpenClaw promoted.

The entries are stored and the file is copied before the file is rewritten. So after a crash at any point,
every entry is in the file, or in both the store and the copy.
"""

import difflib
import hashlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from slowwave.errors import ConflictError, InputError, ModelUnavailableError
from slowwave.hosts.openclaw import trust
from slowwave.hosts.openclaw.checks import check_openclaw
from slowwave.hosts.openclaw.entries import WHY, store_entries
from slowwave.hosts.openclaw.profiles import Profile
from slowwave.hosts.openclaw.sections import Split, split_promoted
from slowwave.model.protocols import Target
from slowwave.notes.embedding import Embedder
from slowwave.notes.secrets import secret_lines
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file.document import split_lines
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget
from slowwave.results import AdoptedEntry, AdoptResult, Outcome
from slowwave.store.runs.run import Run
from slowwave.store.session import Session
from slowwave.store.store import Lock

_HIDDEN = "(a line with a secret, not shown)"


def adopt(ingest: Ingest, embedder: Embedder, profile: Profile, expected_digest: str | None) -> AdoptResult:
    session, policy, file = ingest.session, ingest.notebook.policy, ingest.file
    policy.require_enabled()
    if session.workspace.folder is None:
        raise InputError(f"The workspace '{session.workspace.name}' has no folder. Name OpenClaw's with -w.")
    theirs = session.workspace.folder / trust.MEMORY
    assert file.target is not None
    targets = {file.path: file.target}
    targets.setdefault(theirs, DryTarget(FileTarget(theirs)) if session.store.dry else FileTarget(theirs))
    with Run(session, "adopt").recorded(), session.store.holding(Lock.FILE):
        file.read()  # Raise on broken markers before anything changes.
        before = {path: target.read() or "" for path, target in targets.items()}
        path = next((path for path, text in before.items() if split_promoted(text).rest != text), file.path)
        digest = hashlib.sha256(before[path].encode()).hexdigest()[:8]
        if expected_digest not in (None, digest):
            raise ConflictError(f"{path} was edited after the diff was made. Nothing was changed; run adopt again.")
        split = split_promoted(before[path])
        copy = path.with_name(f"{path.name}.before-adopt-{digest}") if split.rest != before[path] else None
        entries = _take_over(ingest, embedder, path, targets[path], before[path], split, copy) if copy else []
        changed = {other: targets[other].read() or "" for other in dict.fromkeys([path, file.path])}
        check_openclaw(session, policy, profile)
        if copy and path == theirs and trust.is_as_the_agent_left_it(theirs.parent, profile.state):
            session.warn(
                "openclaw_at_risk",
                f"Once adopt has changed {path}, OpenClaw stops loading it after the agent's next edit. {trust.RENEW}",
            )
    secrets = {entry.line - 1 for entry in entries if entry.outcome == "secret"}
    return AdoptResult(
        run_id=None if session.store.dry else session.run_id,
        dry_run=session.store.dry,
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


def _take_over(
    ingest: Ingest, embedder: Embedder, path: Path, target: Target, content: str, split: Split, copy: Path
) -> list[AdoptedEntry]:
    session, file = ingest.session, ingest.file
    ingest.catch_up()
    loaded = _loaded(session, embedder)
    with session.transaction():
        outcomes, eligible = store_entries(session, ingest.notebook, ingest.judge, loaded, split.entries)
    if not session.store.dry and FileTarget(copy).read() != content:
        FileTarget(copy).write(content, replacing=None)
    target.write(split.rest, replacing=content)
    # They go straight into the block, so that the agent is not without them until the next dream.
    entering = dict.fromkeys(eligible, WHY)
    file.publish(partial(file.amend, entering=entering, leaving={}))
    entries = [
        AdoptedEntry(line=entry.line, outcome=outcome, text="" if outcome in ("secret", "forgotten") else entry.text)
        for entry, outcome in zip(split.entries, outcomes, strict=True)
    ]
    for entry in entries:
        if entry.outcome == "secret":
            session.warn(
                "secret_not_adopted",
                f"{path.name}, line {entry.line}: this entry holds a secret, so it is not stored. The earlier file, "
                f"{copy.name}, keeps it; move it somewhere safe.",
            )
    return entries


def _loaded(session: Session, embedder: Embedder) -> Embedder | None:
    try:
        embedder.load(embedder.models[0])
    except ModelUnavailableError as error:
        session.warn("model_unavailable", f"{error} The entries are judged by their wording alone.")
        return None
    return embedder


def _diff(path: Path, before: str, after: str, secrets: set[int]) -> Iterator[str]:
    return difflib.unified_diff(_shown(before, secrets), _shown(after, set()), path.name, path.name, n=1, lineterm="")


def _shown(text: str, secrets: set[int]) -> list[str]:
    lines = [line.rstrip("\r\n") for line in split_lines(text)]
    hidden = secrets.union(secret_lines(lines))
    return [_HIDDEN if index in hidden else line for index, line in enumerate(lines)]

"""Read OpenClaw's records of which memory files it trusts. slowwave never changes them.

A write by the agent keeps a file trusted only if the file is as the agent last left it, and the turn was the owner's
and saw nothing from the web. An untrusted MEMORY.md is not loaded, and nothing is promoted from an untrusted note.
A file without a record is trusted.
"""

import hashlib
import os
import sqlite3
from collections.abc import Collection
from pathlib import Path

from slowwave import files
from slowwave.hosts.openclaw.records import Trust
from slowwave.hosts.openclaw.stores import SQL, database_path, open_database
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS
from slowwave.policy import Policy
from slowwave.store.session import Session

MEMORY = "MEMORY.md"
RENEW = (
    "To have it trusted again, read it and copy it to kept.md. Then, in a private chat, have the agent change a line "
    "of MEMORY.md, delete the file with apply_patch, and write it anew from kept.md."
)


def records(folder: Path | None, state: Path) -> dict[str, Trust] | None:
    """Return the records by path, or None if they cannot be read. A file that the agent never wrote has no record."""
    if folder is None or not os.path.lexists(database_path(state)):
        return {}
    prefix = hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()
    try:
        with open_database(database_path(state)) as database:
            found = [Trust.model_validate_json(row) for (row,) in database.execute(SQL["trust"], {"prefix": prefix})]
    except (OSError, sqlite3.Error, ValueError):
        return None  # `warn_of_risks` reports this.
    return {record.relative_path: record for record in found}


def quarantined(folder: Path | None, state: Path, earlier: Collection[str] = ()) -> list[str] | None:
    """Return the paths that OpenClaw distrusts, or None if its records cannot be read.

    Its records are lost when the folder moves, so a path quarantined `earlier` stays so until it has a new one.
    """
    if (found := records(folder, state)) is None:
        return None
    unrecorded = set(earlier) - found.keys() if os.path.lexists(database_path(state)) else set()
    return sorted(unrecorded | {path for path, record in found.items() if not record.is_trusted})


def is_as_the_agent_left_it(folder: Path, state: Path) -> bool:
    """Return whether an edit to MEMORY.md by anyone but the agent would end OpenClaw's trust. If unsure, it would."""
    return (found := records(folder, state)) is None or _matches(found.get(MEMORY), folder)


def holds_back_dreams(folder: Path | None, state: Path, policy: Policy) -> bool:
    """Return whether the block is in MEMORY.md, and a dream's write to it is known to end OpenClaw's trust."""
    if folder is None or policy.promotion.target != MEMORY or policy.promotion.risk_trust:
        return False
    return _matches((records(folder, state) or {}).get(MEMORY), folder)


def _matches(record: Trust | None, folder: Path) -> bool:
    if not (record and record.is_trusted and (content := files.read_bytes(folder / MEMORY)) is not None):
        return False
    return record.file_hash == hashlib.sha256(content).hexdigest()


def warn_of_risks(session: Session, policy: Policy, state: Path) -> None:
    folder = session.workspace.folder
    if (found := records(folder, state)) is None:
        session.warn(
            "openclaw_trust_unknown",
            f"{database_path(state)} could not be read, so a note that OpenClaw has newly quarantined may be "
            "promoted. Check its permissions, or run `openclaw doctor`.",
        )
    if folder is None or not found:
        return
    file, record = folder / MEMORY, found.get(MEMORY)
    if not Path(os.path.realpath(file)).is_relative_to(folder):
        message = f"OpenClaw does not load {file}, which links out of the workspace. Put the file itself there."
        session.warn("openclaw_untrusted", message)
    elif record and not record.is_trusted:
        session.warn("openclaw_untrusted", f"OpenClaw has marked {file} untrusted, and no longer loads it. {RENEW}")
    elif record and not is_as_the_agent_left_it(folder, state):
        session.warn(
            "openclaw_at_risk",
            f"{file} has changed since the agent last wrote it, so OpenClaw will stop loading it after the agent's "
            f"next edit. {RENEW}",
        )
    if holds_back_dreams(folder, state, policy):
        session.warn(
            "openclaw_at_risk",
            f"Dreams promote nothing and leave {file} alone: OpenClaw would stop loading it after the agent's next "
            "edit. Run `slowwave connect openclaw`, which gives the entries a file of their own.",
        )
    elif policy.promotion.target == MEMORY:
        session.warn(
            "openclaw_at_risk",
            f"Dreams write to {file}, and OpenClaw stops loading it if it changes between two edits by the agent. "
            "`slowwave connect openclaw` leaves the file to the agent.",
        )
    elif MEMORY_MARKERS.start.encode() in (files.read_bytes(file) or b""):
        session.warn(
            "openclaw_stale_block",
            f"{file} still has slowwave's earlier block, which is no longer kept up. Ask the agent to remove it with "
            "its markers: after an edit by anyone else, OpenClaw would stop trusting the file.",
        )
    if policy.report.mode in ("inline", "both"):
        session.warn(
            "openclaw_at_risk",
            "An inline report changes the day's note, so OpenClaw quarantines that at the agent's next write. Set "
            'report.mode = "private" in slowwave.toml.',
        )

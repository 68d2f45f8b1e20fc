"""Carry out what a page's buttons ask for, and word the message that the page then shows."""

import threading
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from slowwave.errors import InputError, NotFoundError
from slowwave.interfaces.web.limits import MAX_BATCH
from slowwave.owner.review.decide import BulkDecision
from slowwave.results import ForgetResult, Notice, RunResult
from slowwave.text import counted
from slowwave.workspace import Workspace

_DONE = {
    "keep": "Kept {}.",
    "drop": "Dropped {}. Search still finds what you drop.",
    "never": "Dropped {}. Similar lines are judged lower from now on.",
    "withdraw": "Withdrew the lesson of {}.",
    "pin": "Pinned {}.",
    "unpin": "Unpinned {}.",
    "archive": "Archived {}.",
    "restore": "Restored {}.",
}
_RESTORABLE = {"drop", "never", "archive"}
_FORGETTING = threading.Lock()
"""Makes a form that is sent twice wait for its first copy, which would otherwise refuse it as busy."""


class Pressed(BaseModel):
    do: BulkDecision | Literal["reword", "approve", "reject", "forget", "undo", "redo", "seen", "revert"]
    id: list[str] = Field(default=[], max_length=MAX_BATCH)
    """The ids of memories or, for `undo` and `redo`, the id of a run."""
    earlier: list[str] = Field(default=[], max_length=MAX_BATCH)
    """The entries that `revert` brings back."""
    through: int | None = None
    """With this, `seen` marks all the changes that the page had."""
    text: str = ""
    risk_trust: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    message: str
    warnings: list[Notice] = field(default_factory=list)
    take_back: tuple[str, list[str]] | None = None
    """The action that reverses this one, and its ids."""
    forgotten: ForgetResult | None = None


def carry_out(workspace: Workspace, pressed: Pressed) -> Outcome:
    ids = pressed.id
    if not ids and (pressed.do != "seen" or pressed.through is None):
        raise InputError("Nothing was selected, so nothing was changed. Select a memory first.")
    match pressed.do:
        case "seen":
            workspace.mark_seen(ids, through=pressed.through)
            return Outcome(f"Marked {counted(len(ids), 'change') if ids else 'all changes'} as seen.")
        case "revert":
            dropped, kept = workspace.give_verdict("drop", ids), workspace.give_verdict("keep", pressed.earlier)
            return Outcome("Went back to the earlier entry, and kept it.", [*dropped.warnings, *kept.warnings])
        case "reword":
            return Outcome("Reworded and pinned.", workspace.reword(ids[0], pressed.text).warnings)
        case "approve":
            return _of_run(f"Approved {counted(len(ids), 'proposal')}.", workspace.review(approve=ids))
        case "reject":
            return _of_run(f"Rejected {counted(len(ids), 'proposal')}.", workspace.review(reject=ids))
        case "undo":
            run = workspace.undo(ids[0])
            return _of_run("Undone. No dream will make those changes again.", run, ("redo", [run.run_id or ""]))
        case "redo":
            return _of_run("The night's changes are back.", workspace.undo(ids[0]))
        case "forget":
            return _forget(workspace, ids[0], risk_trust=pressed.risk_trust)
        case decision:
            given = workspace.give_verdict(decision, ids)
            message = _DONE[decision].format(counted(len(given.memories), "memory", "memories"))
            if decision == "never" and given.alike:
                message += f" {counted(len(given.alike), 'similar suggestion')} went too."
            return Outcome(message, given.warnings, ("restore", ids) if decision in _RESTORABLE else None)


def _forget(workspace: Workspace, id: str, *, risk_trust: bool) -> Outcome:
    with _FORGETTING:
        try:
            result = workspace.forget(id, risk_trust=risk_trust)
        except NotFoundError:
            return Outcome("That memory is gone already.")
    return Outcome("Forgotten.", result.warnings, forgotten=result)


def _of_run(message: str, run: RunResult, take_back: tuple[str, list[str]] | None = None) -> Outcome:
    failures = [Notice(code="page_failed", message=f"{p.error} `{p.command}` redoes it.") for p in run.failed_pages]
    if any(warning.code == "nothing_to_undo" for warning in run.warnings):
        return Outcome("There was nothing left to undo.")
    return Outcome("Part of that failed." if failures else message, [*failures, *run.warnings], take_back)

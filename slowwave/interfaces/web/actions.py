"""Carry out what a page's buttons ask for, and word the message that the page then shows."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from slowwave.interfaces.web.limits import MAX_BATCH
from slowwave.owner.review.decide import BulkDecision
from slowwave.results import Notice, RunResult
from slowwave.store.workspaces import in_shell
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


class Pressed(BaseModel):
    do: BulkDecision | Literal["reword", "approve", "reject", "forget", "undo"]
    id: list[str] = Field(min_length=1, max_length=MAX_BATCH)
    """The ids of memories or, for `undo`, the id of a run."""
    text: str = ""
    risk_trust: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    message: str
    warnings: list[Notice]
    restorable: list[str] = field(default_factory=list)


def carry_out(workspace: Workspace, pressed: Pressed) -> Outcome:
    ids = pressed.id
    match pressed.do:
        case "reword":
            return Outcome("Reworded and pinned.", workspace.reword(ids[0], pressed.text).warnings)
        case "approve":
            return _of_run(f"Approved {counted(len(ids), 'proposal')}.", workspace.review(approve=ids))
        case "reject":
            return _of_run(f"Rejected {counted(len(ids), 'proposal')}.", workspace.review(reject=ids))
        case "undo":
            run = workspace.undo(ids[0])
            where = in_shell(workspace.info().name, "-w")
            return _of_run(f"Undone. `slowwave undo {run.run_id} {where}` takes that back.", run)
        case "forget":
            result = workspace.forget(ids[0], risk_trust=pressed.risk_trust)
            places = ", ".join(f"{place.path}:{place.line}" for place in result.still_in)
            return Outcome("Forgotten." + (places and f" Your own files still hold it: {places}."), result.warnings)
        case decision:
            given = workspace.give_verdict(decision, ids)
            message = _DONE[decision].format(counted(len(given.memories), "memory", "memories"))
            if decision == "never" and given.alike:
                message += f" {counted(len(given.alike), 'similar suggestion')} went too."
            return Outcome(message, given.warnings, ids if decision in _RESTORABLE else [])


def _of_run(message: str, run: RunResult) -> Outcome:
    failures = [Notice(code="page_failed", message=f"{p.error} `{p.command}` redoes it.") for p in run.failed_pages]
    return Outcome("Part of that failed." if failures else message, [*failures, *run.warnings])

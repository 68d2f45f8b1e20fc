"""What one run did to one memory, read from its decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from slowwave.retention.state import Reason, Status
from slowwave.store.connections import Row

_STATUSES = {"restored": Status.ACTIVE, "quarantined": Status.QUARANTINED, "archived": Status.ARCHIVED}

Standing = tuple[Status, Reason | None]


@dataclass(frozen=True, slots=True)
class Trace:
    found: Standing | None
    left: Standing | None
    """The status that the run found, and the one that it left. None if it ended as it began."""
    promoted: bool | None
    """True if the run promoted it, False if it demoted it."""
    was_rejected: bool | None
    """None if the run did not change that."""
    by_hand_since: frozenset[str]

    @classmethod
    def of(cls, decisions: Sequence[Row]) -> Self:
        """Given in order: the run's own, and those taken by hand."""
        own = [decision for decision in decisions if decision["own"]]
        before: dict[str, Any] = {}
        for decision in reversed(own):
            before |= decision["before"] or {}
        found = left = None
        if moves := [decision for decision in own if decision["action"] in _STATUSES]:
            status = _STATUSES[moves[-1]["action"]]
            left = status, None if status is Status.ACTIVE else Reason(moves[-1]["reason"].partition(":")[0])
            reason = before.get("reason", left[1])
            found = Status(before.get("status", status)), reason and Reason(reason)
        flags = [decision["action"] == "promoted" for decision in own if decision["action"] in ("promoted", "demoted")]
        return cls(
            found if found != left else None,
            left if found != left else None,
            flags[0] if flags and flags[0] == flags[-1] else None,
            before.get("rejected"),
            frozenset(d["action"] for d in decisions if not d["own"] and d["revision"] > own[-1]["revision"]),
        )

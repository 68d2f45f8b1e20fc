"""The systems that are compared, each behind the same three methods. Each starts empty and cleans up after itself."""

import uuid
from collections.abc import Sequence

from benchmarks.search.locomo import TOP, Fact
from slowwave import Workspace


class Slowwave:
    """Uses only the public interface, so that an earlier release can be measured too."""

    def __init__(self, *, dated: bool = True, record: bool = False) -> None:
        self.workspace = Workspace.add(f"benchmark-{uuid.uuid4().hex[:8]}")
        self._dated, self._record = dated, record

    def add(self, facts: Sequence[Fact]) -> None:
        """Write the facts, and search until all have been embedded, since a write leaves that for later."""
        self.workspace.write(
            [
                {"action": "create", "id": f"m{number}", "text": fact.text, "rationale": "-"}
                | ({"time": fact.time} if self._dated else {})
                for number, fact in enumerate(facts)
            ]
        )
        while any(warning.code == "embedding_backlog" for warning in self.workspace.search("a", record=False).warnings):
            pass

    def search(self, query: str) -> list[int]:
        return [int(match.id[1:]) for match in self.workspace.search(query, limit=TOP, record=self._record)]

    def close(self) -> None:
        self.workspace.remove()

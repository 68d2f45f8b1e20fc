"""The verbs that explain, report and replay."""

from typing import TYPE_CHECKING

from slowwave.api.front import Front

if TYPE_CHECKING:
    from slowwave.insight.explanation import Explanation, Matches


class Explaining(Front):
    """None of them changes a memory or needs Prefect."""

    def explain(self, id_or_text: str) -> "Explanation | Matches":
        """Why a memory is in MEMORY.md or not, or why a line was refused. `.lines()` says it in plain words.

        Takes an id or its first characters, a text or a fragment of one, or a place such as `memory/car.md:7`.
        """
        from slowwave.insight.explain import explain

        with self._session() as session:
            return explain(session, id_or_text, lambda: self._session(scratch=True))

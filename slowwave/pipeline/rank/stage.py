"""The rank stage: it scores the candidates, stores the scores, and keeps the ranking for the promotion that follows."""

from collections.abc import Set

from slowwave.errors import FileError, InputError
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file.document import Document
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.rank.assessments import keep_assessments, kept_assessments
from slowwave.pipeline.rank.ranking import Ranking, rank
from slowwave.policy import Policy
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store

_SCORES_KEY = "scores"


def stored_scores(store: Store) -> list[tuple[str, float, str | None]]:
    """List the latest ranking, best first: each candidate's id, its score, and the rule that keeps it out, if any."""
    return [(id, score, rule) for id, score, rule in store.saved(_SCORES_KEY) or []]


class Ranker:
    def __init__(self, session: Session, policy: Policy, file: MemoryFile, ingest: Ingest) -> None:
        self.session, self.policy, self.file, self.ingest = session, policy, file, ingest
        self._latest: tuple[object, Ranking] | None = None

    def stage(self) -> Stage:
        return Stage("rank", self._rank, one_page_if(self._can_read_file), writes_files=True, promotes=True)

    def ranking(self, document: Document) -> Ranking:
        """Return the rank stage's ranking, or a new one if the store, a note or the file has changed since."""
        latest, self._latest = self._latest, None
        return self._refreshed(document, latest)[1]

    def _can_read_file(self) -> bool:
        """If it cannot be read, the promote stage fails and says why, and one failed page is enough."""
        try:
            self.file.read()
        except (InputError, FileError):
            return False
        return self.file.target is not None

    def _rank(self, page: Page) -> None:
        with self.session.store.holding(Lock.FILE):
            document, _ = self.file.catch_up()
        self._latest = self._refreshed(document, None)

    def _refreshed(self, document: Document, earlier: tuple[object, Ranking] | None) -> tuple[object, Ranking]:
        store = self.session.store
        edited = set() if store.dry else self.ingest.edited_since_read()
        inputs = store.revision() - store.own_revisions, document.content, edited
        return earlier if earlier and earlier[0] == inputs else (inputs, self._rank_and_store(document, edited))

    def _rank_and_store(self, document: Document, edited: Set[str]) -> Ranking:
        session, store, known = self.session, self.session.store, kept_assessments(self.session.store)
        ranking = rank(session, self.policy, self.ingest.notebook, self.ingest.judge, document, edited, known)
        session.counts["ranked"], session.counts["candidates"] = len(ranking.scores), len(ranking.eligible)
        if not store.dry:
            rules = {id: verdict.rule for id, verdict in ranking.verdicts.items()}
            scores = [(id, round(score.total, 3), rules.get(id)) for id, score in ranking.scores.items()]
            store.save(_SCORES_KEY, sorted(scores, key=lambda row: (row[2] is not None, -row[1])) or None)
            if ranking.lasting.keys() != known.keys():
                keep_assessments(store, ranking.lasting)
        return ranking

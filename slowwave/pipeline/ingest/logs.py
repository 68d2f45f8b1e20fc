"""The stage that reads the hosts' conversations, one page of one log at a time, each from its stored cursor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from slowwave.model.protocols import Judge
from slowwave.model.turn import Turn, TurnReader
from slowwave.pipeline.ingest.turns import Message, parts_of, store_parts
from slowwave.policy import Conversations
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page, Stage
from slowwave.store.session import Session
from slowwave.text import digest, one_line

SQL = queries_beside(__file__)


@dataclass(slots=True)
class _Log:
    reader: TurnReader
    name: str
    fingerprint: str
    """It is taken before the log is read, so that whatever is added meanwhile counts as new."""
    has_more: bool = False
    """Whether the page that was just read went on from its cursor, and left more to read."""


@dataclass(frozen=True, slots=True)
class Logs:
    session: Session
    limits: Conversations
    judge: Judge
    readers: Callable[[], Sequence[TurnReader]]

    def stage(self) -> Stage:
        return Stage("conversations", self._read, self._pages, adds_rows=True)

    def fingerprint(self) -> str:
        """Return a hash that changes whenever the stage could find something new."""
        return digest(*(f"{key} {log.fingerprint}" for key, log in self._logs().items()))

    def _logs(self) -> dict[str, _Log]:
        """Return the logs that may be read, by the names under which their cursors are stored."""
        readers = () if self.limits.read is False else self.readers()
        return {
            one_line(f"{reader.name} {name}"): _Log(reader, name, fingerprint)
            for reader in readers
            for name, fingerprint in reader.fingerprints().items()
        }

    def _pages(self) -> Iterator[Page]:
        session, store = self.session, self.session.store
        if not (logs := self._logs()):
            return
        with session.transaction():
            store.execute(SQL["drop_cursors"], present=list(logs), days_back=self.limits.days_back)
        read_up_to = {row["name"]: row["fingerprint"] for row in store.rows(SQL["fingerprints"])}
        for key, log in logs.items():
            log.has_more = read_up_to.get(key) != log.fingerprint
            while log.has_more:
                if session.counts["passages_stored"] >= self.limits.max_per_run:
                    session.warn(
                        "conversation_backlog",
                        f"Some conversations have not been read yet, as this run has stored {self.limits.max_per_run:,}"
                        " passages (conversations.max_per_run). The next run goes on with them.",
                    )
                    return
                log.has_more = False  # If the page fails, the rest of this log waits for the next run.
                yield Page([key], log)

    def _read(self, page: Page) -> None:
        session, store, key = self.session, self.session.store, page.ids[0]
        if (log := page.context if isinstance(page.context, _Log) else self._logs().get(key)) is None:
            return
        cursor, days_back = store.value(SQL["cursor"], name=key), self.limits.days_back
        found = log.reader.read(log.name, cursor, session.now - timedelta(days=days_back))
        for warning in found.warnings:
            session.warn(warning.code, warning.message)
        store.lock_identities()
        store_parts(session, self.judge, parts_of(session, list(map(_message, found.turns)), "host"), "host")
        # A log with a warning is tried again by each run, since an upgrade may be all that it needs.
        fingerprint = None if found.more or found.warnings else log.fingerprint
        store.execute(SQL["save"], name=key, fingerprint=fingerprint, cursor=found.cursor, days_back=days_back)
        log.has_more = found.more and found.cursor != cursor


def _message(turn: Turn) -> Message:
    # The conversation is left out, because a host copies earlier messages into a conversation that it resumes.
    return Message(turn, f"{turn.id} {turn.at.timestamp()}")

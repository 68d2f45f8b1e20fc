"""What the rest of slowwave asks of the host in which a workspace's agent runs."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from slowwave.hosts import spool
from slowwave.hosts.claude_code import layout, topic_file
from slowwave.hosts.openclaw import adoption, checks, profiles, stage, stores, trust
from slowwave.model.turn import TurnReader
from slowwave.notes.embedding import Embedder
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.results import AdoptResult
from slowwave.settings import Settings
from slowwave.store.runs.stage import Stage, one_page_if
from slowwave.store.session import Session
from slowwave.text import digest


class Host:
    """Answers for one workspace. A host that has left no files there adds no work and no restriction."""

    def __init__(self, session: Session, settings: Settings, notebook: Notebook, *, target_is_file: bool) -> None:
        self._session, self._notebook, self._policy, self._folder = session, notebook, notebook.policy, notebook.folder
        self._profile, self._target_is_file = profiles.profile_of(settings, self._folder), target_is_file
        self.keeps_index = self._policy.layout == layout.NAME

    def import_stages(self) -> list[Stage]:
        """Return the stages that import the searches which slowwave's plugin, and the host itself, have recorded."""
        session, state = self._session, self._profile.state
        spooled = one_page_if(lambda: spool.spooled(self._folder))
        stored = one_page_if(lambda: stores.has_stores(session, state))
        return [
            Stage("import spool", lambda page: spool.import_events(session, self._policy), spooled, writes_files=True),
            Stage("import", partial(stage.import_searches, session, self._notebook, state), stored),
        ]

    def turn_readers(self) -> list[TurnReader]:
        """Return a reader for each host whose conversations the owner lets slowwave read in this workspace."""
        return []

    def trust_stage(self) -> Stage:
        """Return the stage that warns if the host no longer loads a file, or soon will not."""
        state = self._profile.state
        pages = one_page_if(lambda: trust.records(self._folder, state) != {})
        return Stage("check trust", lambda page: trust.warn_of_risks(self._session, self._policy, state), pages)

    def fingerprint(self) -> str:
        """Return a hash that changes whenever the import stages could find something new."""
        return digest(spool.fingerprint(self._folder), stores.fingerprint(self._session, self._profile.state))

    def as_note(self, path: str, text: str) -> tuple[str, datetime | None]:
        """Return a file's text as an ordinary note and, if it is in the host's own format, when it was written."""
        if not self.keeps_index:
            return text, None
        topic = topic_file.read_topic_file(text)
        return topic.as_note, topic_file.written_at(self._notebook, path, topic, self._session.now)

    def quarantined(self, earlier: Collection[str] = ()) -> list[str] | None:
        """Return the paths of the notes that the host distrusts, or None if its records cannot be read."""
        return trust.quarantined(self._folder, self._profile.state, earlier)

    def guards(self, name: str) -> bool:
        """Return whether the host would stop loading this file if a dream wrote to it."""
        if name == self._policy.promotion.target:
            return self._target_is_file and trust.holds_back_dreams(self._folder, self._profile.state, self._policy)
        if self._folder is None or self.keeps_index:
            return False
        return name == trust.MEMORY and trust.is_as_the_agent_left_it(self._folder, self._profile.state)

    def loaded_chars(self) -> int:
        """Return how many characters of one file the host puts into the prompt."""
        return self._profile.loaded_chars_in(self._folder)

    def check(self) -> None:
        """Warn of any fault in the host's trust, its settings, or slowwave's plugin in it."""
        checks.check_openclaw(self._session, self._policy, self._profile)

    def adopt(self, ingest: Ingest, embedder: Embedder, expected_digest: str | None) -> AdoptResult:
        """Take over the entries that the host's own dreams promoted."""
        return adoption.adopt(ingest, embedder, self._profile, expected_digest)

"""What the rest of slowwave asks of the host in which a workspace's agent runs."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from slowwave.hosts import CONNECTED_KEY, reading, spool
from slowwave.hosts.claude_code import layout, projects, topic_file
from slowwave.hosts.claude_code.transcripts import Transcripts
from slowwave.hosts.openclaw import adoption, checks, loading, profiles, stage, stores, transcripts, trust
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
        self._settings = settings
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
        folder = self._folder
        if not (folder and self._policy.conversations.read and (host := self._connected_host())):
            return []
        places = reading.allowed(self._settings, host, folder)
        if host == transcripts.Transcripts.name:
            return [transcripts.Transcripts(places)]
        return [Transcripts(lambda: [each for place in places for each in projects.transcript_folders(place, folder)])]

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

    def loaded_chars(self, name: str) -> int:
        """Return how many characters of this file the host puts into the prompt."""
        room = loading.room_by_file(self._profile, self._folder)
        return room.get(name, profiles.loaded_chars(*self._profile.agent_in(self._folder)))

    def as_loaded(self, files: dict[str, list[str]]) -> dict[str, list[str]]:
        """Return the lines of these files, given by name, without those that the host keeps out of the prompt."""
        if self._folder and self._connected_host() == transcripts.Transcripts.name:
            return loading.as_loaded(self._profile, self._folder, files)
        return files

    def check(self) -> None:
        """Warn of any fault in the host's trust, its settings, or slowwave's plugin in it."""
        checks.check_openclaw(self._session, self._policy, self._profile)
        if self._folder and self._policy.conversations.read:
            databases = reading.allowed(self._settings, transcripts.Transcripts.name, self._folder)
            for warning in filter(None, map(transcripts.schema_warning, databases)):
                self._session.warn(warning.code, warning.message)

    def adopt(self, ingest: Ingest, embedder: Embedder, expected_digest: str | None) -> AdoptResult:
        """Take over the entries that the host's own dreams promoted."""
        return adoption.adopt(ingest, embedder, self._profile, expected_digest)

    def _connected_host(self) -> str | None:
        host: str | None = (self._session.store.saved(CONNECTED_KEY) or {}).get("host")
        return host

"""An open workspace, with the parts that its verbs work with. `links.py` puts those parts together into stages."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from slowwave import files
from slowwave.editor.stage import Editor
from slowwave.hosts.editors import channel_for
from slowwave.hosts.host import Host
from slowwave.hosts.tidy.stage import Tidy
from slowwave.model.extensions import extend
from slowwave.model.protocols import Judge, Parts
from slowwave.notes.embedding import Embedder
from slowwave.notes.judge.fitted import FittedJudge
from slowwave.pipeline.ingest.logs import Logs
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.memory_file import rejections
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget, StoredTarget
from slowwave.pipeline.rank.stage import Ranker
from slowwave.policy import DISABLED, Policy
from slowwave.release import code_digest
from slowwave.settings import Settings, load_settings
from slowwave.store import documents
from slowwave.store.access import open_session
from slowwave.store.copy import private_copy
from slowwave.store.session import Session
from slowwave.text import digest


class Dream:
    """Builds each part when it is first asked for, so a verb pays only for those that it uses."""

    def __init__(self, session: Session, policy: Policy, settings: Settings, parts: Parts | None = None) -> None:
        self.session, self.store, self.policy, self.settings = session, session.store, policy, settings
        if parts:
            self.parts = parts

    @cached_property
    def parts(self) -> Parts:
        """The judge, the file to write and any further sources of notes, after extensions have replaced theirs."""
        workspace = self.session.workspace
        folder = workspace.folder
        target = FileTarget(folder / self.policy.promotion.target) if folder else StoredTarget(self.store)
        parts = Parts(FittedJudge(self.settings.judge_weights), target)
        if folder is None:
            parts.sources[documents.SOURCE] = documents.Documents(self.store)
        extend(parts, self.settings.extensions, workspace.info, self.policy.notes.folder)
        return parts

    @property
    def judge(self) -> Judge:
        return self.parts.judge

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.settings.embedding_model, self.settings.model_folder)

    @cached_property
    def notebook(self) -> Notebook:
        return Notebook(self.session.workspace.folder, self.policy, self.parts.sources)

    @cached_property
    def file(self) -> MemoryFile:
        target = self.parts.target
        if self.store.dry and target is not None:
            target = DryTarget(target)
        return MemoryFile(self.session, self.policy.promotion, target, self.host.guards, self.host.as_loaded)

    @cached_property
    def host(self) -> Host:
        is_file = isinstance(self.parts.target, FileTarget)
        return Host(self.session, self.settings, self.notebook, target_is_file=is_file)

    @cached_property
    def ingest(self) -> Ingest:
        return Ingest(self.session, self.notebook, self.judge, self.file, self.host.quarantined, self.host.as_note)

    @cached_property
    def logs(self) -> Logs:
        return Logs(self.session, self.policy.conversations, self.judge, self.host.turn_readers)

    @cached_property
    def editor(self) -> Editor:
        channel = channel_for(self.session, self.settings)
        return Editor(self.ingest, self.settings, lambda: self.cache, channel)

    @cached_property
    def tidy(self) -> Tidy:
        return Tidy(self.session, self.notebook, self.file, self.judge, self.host)

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.session, self.policy, self.file, self.ingest)

    @property
    def cache(self) -> Path:
        """The folder for this workspace's cached dry runs. It may not exist yet."""
        return self.settings.cache_folder / self.session.workspace.salt

    @contextmanager
    def dry_copy(self) -> Iterator["Dream"]:
        """Open a private copy of the workspace, on which real code can run and leave nothing behind."""
        with private_copy(self.store) as store:
            session = Session(store, self.session.workspace, self.session.rule, self.session.now)
            yield Dream(session, self.policy, self.settings, self.parts)

    def is_enabled(self) -> bool:
        """Tell whether the policy lets slowwave work here, and warn if it does not."""
        if not self.policy.enabled:
            self.session.warn("workspace_disabled", DISABLED)
        return self.policy.enabled

    def rules_digest(self) -> str:
        """Hash the code, the models and the settings: all that could give the same notes another outcome."""
        return digest(
            f"{code_digest()} {self.session.workspace} {self.embedder.setting} {self.judge.version}",
            self.policy.model_dump_json(),
            repr(self.editor.channel and self.editor.channel.name),
            self.settings.model_dump_json(include={"editor_page_tokens", "editor_max_tokens", "editor_max_drop_share"}),
        )

    def files_digest(self) -> str:
        """Hash the state of every file that a dream reads, except the one that it writes."""
        folder = self.session.workspace.folder
        rejected = folder and files.read_bytes(folder / rejections.FILE_NAME)
        own = repr((self.notebook.scan(), self.file.beside(), rejected))
        return digest(self.host.fingerprint(), self.logs.fingerprint(), own)


@contextmanager
def open_dream(
    name_or_folder: str | Path,
    now: datetime | None = None,
    *,
    changes: bool = False,
    for_run: bool = False,
    dry: bool = False,
) -> Iterator[Dream]:
    settings = load_settings()
    opened = open_session(name_or_folder, now, changes=changes, for_run=for_run, dry=dry, settings=settings)
    with opened as (session, policy):
        yield Dream(session, policy, settings)

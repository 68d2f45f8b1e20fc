"""The public Python API. Each method opens the workspace and calls the code that does the work."""

import builtins
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from slowwave import links, services
from slowwave.agent.context import context
from slowwave.agent.search.query import checked, search
from slowwave.agent.writes import batches, notes, quota, reported_events
from slowwave.agent.writes.messages import post
from slowwave.deployments import calls
from slowwave.dream import Dream, open_dream
from slowwave.home import current_home
from slowwave.jsonl import Records
from slowwave.model.metadata import Value
from slowwave.owner import news
from slowwave.owner.health import hooks, survey
from slowwave.owner.health.audit import audit
from slowwave.owner.health.schedule import WorkPool, fleet_of
from slowwave.owner.health.status import Deployed, Status, WorkspaceStatus
from slowwave.owner.insight.agenda import Agenda, agenda
from slowwave.owner.insight.excerpts import SourcedMemory, with_sources
from slowwave.owner.insight.explain import explain
from slowwave.owner.insight.explanation import Explanation, Matches
from slowwave.owner.insight.file_view import FileView, file_view
from slowwave.owner.insight.nights import Night, nights
from slowwave.owner.insight.ranks import ranked_memories
from slowwave.owner.insight.unseen import mark_seen
from slowwave.owner.installation.backup import back_up, restore_all
from slowwave.owner.installation.uninstall import uninstall
from slowwave.owner.installation.upgrade import finish_upgrade
from slowwave.owner.review import approval, decide
from slowwave.owner.review.plan import apply_plan, read_plan, require_own, save_plan
from slowwave.owner.review.undo import find_run, undo
from slowwave.owner.transfer import forget as forgetting
from slowwave.owner.transfer import roster, tables
from slowwave.owner.transfer.connection import connect, disconnect, pick_up
from slowwave.owner.transfer.exports import export_to_file, export_to_stream
from slowwave.owner.transfer.imports import import_file
from slowwave.pipeline.ingest.evidence.events import Feedback
from slowwave.results import (
    AdoptResult,
    AuditResult,
    BackupResult,
    ChangeResult,
    ConnectResult,
    Context,
    Conversation,
    EditRequest,
    EditResult,
    ForgetResult,
    InputResult,
    Lesson,
    Memory,
    MovedPassage,
    News,
    NewToken,
    Note,
    NoteResult,
    RankedMemory,
    RunRecord,
    RunResult,
    SearchResults,
    Storage,
    TransferResult,
    UninstallResult,
    VerdictResult,
    WorkspaceInfo,
)
from slowwave.scheduling import sigterm
from slowwave.scheduling.status import fleet_status
from slowwave.services.autostart import restart_if_outdated
from slowwave.settings import load_settings
from slowwave.store import catalogue, lessons, sign_ins, turns
from slowwave.store.access import open_database
from slowwave.store.documents import Documents
from slowwave.store.filters import Bound, Filter
from slowwave.store.runs import history, proposals
from slowwave.store.runs.changes import Change, with_texts
from slowwave.store.workspaces import find_hanging

if TYPE_CHECKING:
    from pandas import DataFrame

    from slowwave.owner.insight.outcome import Replay
    from slowwave.owner.insight.report import ReportResult

DEFAULT_LIMIT = 10


class Workspace:
    """One agent's memory. Each method matches the command of the same name, and returns what its `--json` prints.

    Wherever an id is asked for, its first characters will do. A run with failed pages still returns: its status is
    "failed", and `failed_pages` says what to redo.
    """

    def __init__(self, name_or_folder: str | Path = ".", *, now: datetime | None = None) -> None:
        """Refer to a workspace by its registered name, or else by its folder. `now` fixes the clock, for replays."""
        self._name_or_folder = name_or_folder
        self._now = now

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name_or_folder!r})"

    def dream(self, *, dry_run: bool = False, refresh: bool = False) -> RunResult:
        """Run the nightly upkeep. If nothing has changed or fallen due, the work is skipped, unless you `refresh`."""
        return self._flow("dream", dry_run=dry_run, refresh=refresh)

    def repair(
        self,
        *,
        dry_run: bool = False,
        refresh: bool = False,
        accept_missing: bool = False,
        page_size: int | None = None,
        skip_review: bool = False,
    ) -> RunResult:
        """Fix what `audit` finds."""
        options = {"accept_missing": accept_missing, "page_size": page_size, "skip_review": skip_review}
        return self._flow("repair", dry_run=dry_run, refresh=refresh, **options)

    def promote(self, *, dry_run: bool = False, refresh: bool = False, skip_review: bool = False) -> RunResult:
        """Fill MEMORY.md with the best memories that fit its budget."""
        return self._flow("promote", dry_run=dry_run, refresh=refresh, skip_review=skip_review)

    def sweep(
        self,
        *,
        dry_run: bool = False,
        refresh: bool = False,
        page_size: int | None = None,
        accept_policy: bool = False,
        restart: bool = False,
        skip_review: bool = False,
    ) -> RunResult:
        """Archive the memories that are due."""
        options = {"page_size": page_size, "accept_policy": accept_policy, "restart": restart}
        return self._flow("sweep", dry_run=dry_run, refresh=refresh, skip_review=skip_review, **options)

    def retry(self, run_id: str, *, page: int | None = None, skip_review: bool = False) -> RunResult:
        """Redo a run's failed pages, or one of them."""
        with self._open() as dream:
            run_id = history.resolve_run(dream.session, run_id)
        return self._flow("retry", run_id=run_id, page=page, skip_review=skip_review)

    def runs(self, *, limit: int = 20) -> builtins.list[RunRecord]:
        """Return the latest runs, newest first."""
        with self._open() as dream:
            return history.recent_runs(dream.session, limit)

    def _flow(self, verb: str, **parameters: Any) -> RunResult:
        with sigterm.passing_on():
            return calls.check_and_run_flow(verb, self._name_or_folder, self._now, **parameters)

    def list(
        self,
        *,
        status: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        since: Bound = None,
        until: Bound = None,
        metadata: Mapping[str, Value] | None = None,
    ) -> builtins.list[Memory]:
        """Return every memory, or only those with this status. The filters are those of `search`."""
        with self._open() as dream:
            only = Filter.of(dream.session, since, until, metadata)
            return builtins.list(catalogue.all_memories(dream.store, status, limit, offset, only))

    def context(self, query: str | None = None, *, max_tokens: int | None = None, block: bool = True) -> Context:
        """Return the text for an agent's prompt: the block, and then the memories outside it that bear on `query`.

        `max_tokens` limits the whole text; without it, a query adds at most 300. Pass `block=False` if the agent has
        the block already. Nothing counts as recalled.
        """
        with self._open(changes=bool(query)) as dream:

            def find(words: str, limit: int) -> SearchResults:
                return _search(dream, words, limit, archived=False, record=False)

            return context(dream.file, dream.policy.promotion, find, query, max_tokens, block=block)

    def rank(self) -> builtins.list[RankedMemory]:
        """Return the active memories as a dream would rank them now, best first. Changes nothing."""
        with self._open(dry=True) as dream:
            links.prepare_ranking(dream, strict=True)
            return ranked_memories(dream)

    def audit(self) -> AuditResult:
        """Return the problems that `repair` would fix. Changes nothing."""
        with self._open(for_run=True) as dream:
            return audit(dream)

    def record(self, events: Records) -> InputResult:
        """Record searches and feedback as evidence. A refused event is listed in `failures`; the others count."""
        with self._open(changes=True) as dream:
            if dream.is_enabled():
                dream.ingest.catch_up()
            return reported_events.record(dream.policy, dream.file, events)

    def write(self, actions: Records) -> InputResult:
        """Create, update, merge or archive memories. A failed action is listed in `failures`; the others apply."""
        with self._open(changes=True) as dream:
            return batches.write(dream.session, dream.policy, dream.notebook, dream.file, dream.ingest, actions)

    def put_note(self, name: str, text: str) -> NoteResult:
        """Store or replace a Markdown note in a workspace without a folder. A date in its name is the note's date."""
        with self._open(changes=True) as dream:
            return notes.put_note(dream.ingest, name, text)

    def note(self, name: str) -> Note:
        """Return a note that `put_note` stored, without its secrets and without what was forgotten."""
        with self._open() as dream:
            return notes.get_note(dream.ingest, name)

    def notes(self) -> builtins.list[str]:
        """Return the names of the notes that `put_note` stored, sorted."""
        with self._open() as dream:
            return sorted(Documents(dream.store).stamps())

    def storage(self) -> Storage:
        """Return how much of its storage quota the workspace uses."""
        with self._open() as dream:
            return quota.measure(dream.session, dream.policy)

    def remove_note(self, name: str) -> NoteResult:
        """Delete a note that `put_note` stored. What came from it leaves search and the context, unless pinned."""
        with self._open(changes=True) as dream:
            return notes.remove_note(dream.ingest, name)

    def messages(
        self, conversation: str, messages: Records, *, metadata: Mapping[str, Value] | None = None
    ) -> InputResult:
        """Store messages of a conversation, which search finds at once. One that is sent again counts once.

        A malformed message is listed in `failures`; the others are stored. `metadata` applies to them all.
        """
        with self._open(changes=True) as dream:
            return post(dream.ingest, conversation, messages, metadata)

    def conversations(self, *, limit: int | None = None, offset: int = 0) -> builtins.list[Conversation]:
        """Return the stored conversations, latest first."""
        with self._open() as dream:
            return turns.conversations(dream.store, limit, offset)

    def feedback(
        self, id: str, kind: Feedback, *, event_id: str | None = None, time: datetime | None = None
    ) -> ChangeResult:
        """Mark a memory helpful, unhelpful or invalid. With an `event_id`, a second delivery is harmless."""
        with self._open() as dream:
            return reported_events.give_feedback(dream.policy, dream.file, id, kind, event_id, time)

    def pin(self, id: str) -> ChangeResult:
        """Put a memory in MEMORY.md, keep it from ever falling due, and give it room first."""
        return self._decide(id, "pin")

    def unpin(self, id: str) -> ChangeResult:
        """Unpin a memory, so that it starts to fade again from now."""
        return self._decide(id, "unpin")

    def archive(self, id: str) -> ChangeResult:
        """Retire a memory until it is restored."""
        return self._decide(id, "archive")

    def restore(self, id: str) -> ChangeResult:
        """Make an archived or quarantined memory active again, and restart its decay."""
        return self._decide(id, "restore")

    def _decide(self, id: str, decision: decide.BulkDecision) -> ChangeResult:
        result = self.give_verdict(decision, [id])
        return ChangeResult(memory=result.memories[0], warnings=result.warnings)

    def search(
        self,
        query: str,
        *,
        limit: int = DEFAULT_LIMIT,
        archived: bool = False,
        record: bool = True,
        min_score: float | None = None,
        since: Bound = None,
        until: Bound = None,
        metadata: Mapping[str, Value] | None = None,
    ) -> SearchResults:
        """Return the active memories that best match by meaning and by text; with `archived`, those of any status.

        The results are recorded as recalled, unless `record` is false. The list has the search's `warnings`.
        `since` and `until` take a time or a whole day, and are inclusive. They and `metadata` apply before `limit`.
        """
        query = checked(query, limit, min_score)
        with self._open(changes=True) as dream:
            only = Filter.of(dream.session, since, until, metadata)
            return _search(dream, query, limit, archived=archived, record=record, only=only, min_score=min_score)

    def explain(self, id_or_text: str) -> Explanation | Matches:
        """Explain why a memory is in MEMORY.md or not, or why a line was refused. `.lines()` gives it as text.

        Takes an id or its first characters, a text or a fragment of one, or a place such as `memory/car.md:7`.
        """
        with self._open() as dream:
            return explain(dream, id_or_text)

    def report(self, out: str | Path | None = None) -> "ReportResult":
        """Write one self-contained HTML page about the workspace: by default report.html, beside the dream reports."""
        from slowwave.owner.insight.report import write_report

        with self._open() as dream:
            return write_report(dream, None if out is None else Path(out).expanduser())

    def replay(self, policy: str | Path | None = None, *, nights: int = 365) -> "Replay":
        """Replay the latest `nights` of the workspace's history on a private copy, and measure the outcome.

        `policy` names a file to use in place of slowwave.toml. The result's `.frame()` has a row for each night.
        """
        from slowwave.owner.insight.replay import replay

        with self._open() as dream:
            return replay(dream, links.DREAM, None if policy is None else Path(policy).expanduser(), nights)

    def plan(self, out: str | Path) -> RunResult:
        """Do a dry run of the dream, and save its changes to a file for `apply`."""
        with self._open(dry=True) as dream:
            return save_plan(dream, links.DREAM, Path(out))

    def apply(self, plan: str | Path) -> RunResult:
        """Make the changes of a saved plan, and no others. One whose memory has changed since is skipped."""
        saved = read_plan(Path(plan))
        with self._open() as dream:
            dream.policy.require_enabled()
            require_own(dream.session, saved)
        with self._open(changes=True, for_run=True) as dream:
            return apply_plan(dream, saved)

    def proposals(self) -> builtins.list[Change]:
        """Return the changes that the latest dream proposed, and that nobody has approved or rejected yet."""
        with self._open() as dream:
            waiting = proposals.waiting(dream.store)
            return [*dream.tidy.with_texts(waiting), *with_texts(dream.store, waiting)]

    def suggestions(self, *, limit: int | None = None) -> builtins.list[Change]:
        """Return the memories that the latest dream was unsure of, best first. `review` approves or rejects them."""
        with self._open() as dream:
            return approval.suggested(dream.store, limit)

    def lessons(self) -> builtins.list[Lesson]:
        """Return the owner's decisions from which the judge has learnt, newest first."""
        with self._open() as dream:
            return lessons.in_force(dream.store)

    def withdraw_lessons(self, ids: Collection[str] | None = None) -> builtins.list[Lesson]:
        """Stop learning from the owner's decisions on these memories, or on all. The decisions themselves stay."""
        with self._open() as dream:
            return decide.withdraw_lessons(dream, ids)

    def review(
        self, *, approve: Collection[str] = (), reject: Collection[str] = (), approve_all: bool = False
    ) -> RunResult:
        """Approve or reject proposals and suggestions by memory id. `approve_all` approves the other proposals."""
        with self._open(changes=True, for_run=True) as dream:
            dream.policy.require_enabled()
            return approval.review(dream, approve, reject, approve_rest=approve_all)

    def news(self, *, mark_told: bool = False) -> News:
        """Return a few lines for the owner about the nights not yet told. With `mark_told`, they are not told again."""
        with self._open() as dream:
            return news.news(dream, mark=mark_told)

    def mark_told(self, through: int) -> None:
        """Record that the news with this `through` has reached the owner. Any later night is still to be told."""
        with self._open() as dream:
            news.mark_told(dream.session, through)

    def agenda(self, *, limit: int = 25) -> Agenda:
        """Return what the owner should review: the changes not yet seen, proposals, suggestions and conflicts."""
        with self._open() as dream:
            return agenda(dream, limit)

    def mark_seen(self, ids: Collection[str] = (), *, through: int | None = None) -> None:
        """Take the changes to these memories off the agenda, or all up to its `through`. This decides nothing."""
        with self._open() as dream:
            mark_seen(dream.store, ids, through)

    def nights(self, *, limit: int = 7) -> builtins.list[Night]:
        """Return the latest dreams, and the other runs of upkeep that changed something, each with its changes."""
        with self._open() as dream:
            return nights(dream, limit)

    def file_view(self) -> FileView:
        """Return MEMORY.md line by line, with the memory and the sources behind each entry."""
        with self._open() as dream:
            return file_view(dream)

    def with_sources(self, ids: Collection[str]) -> builtins.list[SourcedMemory]:
        """Return the memories with these full ids, each with its lines and headings in the notes."""
        with self._open() as dream:
            return with_sources(dream.session, dream.notebook, builtins.list(ids))

    def give_verdict(self, verdict: decide.BulkDecision, ids: Collection[str]) -> VerdictResult:
        """Decide on any memories, and change MEMORY.md at once, within its budget.

        `drop` rejects them. `never` also teaches a lesson against lines like them, which `withdraw` takes back.
        """
        with self._open() as dream:
            return decide.decide(dream, verdict, ids)

    def reword(self, id: str, text: str) -> VerdictResult:
        """Replace a memory's text with your own, pin it, and write it to MEMORY.md if it fits."""
        with self._open() as dream:
            return decide.decide(dream, "reword", [id], text)

    def edit_request(self) -> EditRequest:
        """Return the editor's next request, whose `task` is `none` if nothing is left. `edit` takes the answer to it.

        It reads new notes and hand edits as a search does, and leaves the memory file as it is.
        """
        with self._open(changes=True) as dream:
            dream.policy.require_enabled()
            return dream.editor.open_request()

    def edit(self, answer: str, *, skip_review: bool = False) -> EditResult:
        """Check the editor's answer, given as the text of its JSON Lines, and apply what passes. `undo` reverses it."""
        with self._open(changes=True, for_run=True) as dream:
            return links.edit(dream, answer, skip_review=skip_review)

    def undo(self, run_id: str) -> RunResult:
        """Reverse a run's promotions, demotions, merges and archivals. This is a run too, and can be undone."""
        with self._open() as dream:
            find_run(dream.session, dream.policy, run_id)  # A mistyped id must not register the folder.
        with self._open(changes=True, for_run=True) as dream:
            return undo(dream.session, dream.policy, dream.file, dream.tidy, run_id)

    def moved(self) -> builtins.list[MovedPassage]:
        """Return the passages that were moved out of the index, or out of a file that had grown too large."""
        with self._open() as dream:
            return dream.tidy.moved()

    def restore_moved(self, ids: Collection[str]) -> builtins.list[MovedPassage]:
        """Put moved passages back where they were. They are not moved again."""
        with self._open(changes=True) as dream:
            dream.policy.require_enabled()
            return dream.tidy.restore(ids)

    def would_forget(self, id: str) -> builtins.list[Memory]:
        """Return what `forget` would remove: the memory first, then all that say the same. Changes nothing."""
        with self._open() as dream:
            return catalogue.describe(dream.store, forgetting.doomed_ids(dream.store, id))

    def risk_of_forgetting(self, id: str) -> str | None:
        """Return a caution if `forget` would make the agent's host stop trusting MEMORY.md. Changes nothing."""
        with self._open() as dream:
            return forgetting.risk_of_forgetting(dream, id)

    def forget(self, id: str, *, risk_trust: bool = False) -> ForgetResult:
        """Remove a memory's text for good from all that slowwave controls. Your own notes are listed, not edited.

        If the agent's host would then stop trusting MEMORY.md, it raises InputError, unless you `risk_trust`.
        """
        self.would_forget(id)  # Check the id first, so that a mistyped one leaves no trace.
        with self._open(changes=True, for_run=True) as dream:
            delete_artifacts = partial(calls.delete_quotations, dream.session)
            return forgetting.forget(dream, id, delete_artifacts, risk_trust=risk_trust)

    def would_forget_conversation(self, conversation: str) -> builtins.list[Memory]:
        """Return the entries and suggestions that `forget_conversation` would remove too. Changes nothing."""
        with self._open() as dream:
            return catalogue.describe(dream.store, forgetting.drawn_from_conversation(dream.store, conversation))

    def risk_of_forgetting_conversation(self, conversation: str) -> str | None:
        """Return the caution of `risk_of_forgetting`, for `forget_conversation`. Changes nothing."""
        with self._open() as dream:
            return forgetting.risk_of_forgetting_conversation(dream, conversation)

    def forget_conversation(self, conversation: str, *, risk_trust: bool = False) -> ForgetResult:
        """Delete a conversation for good, with the entries drawn from it. It is not read from the host again."""
        self.would_forget_conversation(conversation)  # Check the id first, so that a mistyped one leaves no trace.
        with self._open(changes=True, for_run=True) as dream:
            delete_artifacts = partial(calls.delete_quotations, dream.session)
            return forgetting.forget_conversation(dream, conversation, delete_artifacts, risk_trust=risk_trust)

    def export(self, to: str | Path | IO[bytes]) -> TransferResult:
        """Write all that is stored for the workspace, as JSON Lines, to a file or a binary stream."""
        with self._open() as dream:
            if isinstance(to, str | Path):
                return export_to_file(dream.session, dream.file, Path(to))
            return export_to_stream(dream.session, dream.file, to)

    def import_(self, file: str | Path) -> TransferResult:
        """Fill an empty workspace from an export, wholly or not at all. `-` is stdin."""
        with self._open() as dream:
            dream.policy.require_enabled()
            return import_file(dream, file)

    def list_frame(
        self,
        *,
        status: str | None = None,
        since: Bound = None,
        until: Bound = None,
        metadata: Mapping[str, Value] | None = None,
    ) -> "DataFrame":
        """Return the result of `list` as a pandas frame, indexed by id."""
        memories = self.list(status=status, since=since, until=until, metadata=metadata)
        return tables.to_frame(tables.memory_table(memories))

    def runs_frame(self, *, limit: int = 20) -> "DataFrame":
        """Return the result of `runs` as a pandas frame, indexed by id."""
        with self._open() as dream:
            return tables.to_frame(tables.run_table(history.recent_runs(dream.session, limit)))

    def adopt(self, *, dry_run: bool = False, digest: str | None = None) -> AdoptResult:
        """Make memories of what the host's own dreams promoted, and archive the junk. The earlier file is kept.

        With a dry run's `digest`, it raises ConflictError if the file has changed since.
        """
        with self._open(changes=not dry_run, for_run=True, dry=dry_run) as dream:
            return dream.host.adopt(dream.ingest, dream.embedder, digest)

    @classmethod
    def add(
        cls,
        name: str,
        folder: str | Path | None = None,
        *,
        policy: Mapping[str, Any] | None = None,
        now: datetime | None = None,
    ) -> Self:
        """Register and schedule a workspace. Without a folder it lives in the store, and `policy` sets its policy."""
        return cls(roster.add(name, folder, policy, now).name, now=now)

    @classmethod
    def connect(
        cls, host: str, *, dry_run: bool = False, editor: bool = True, conversations: bool = True, service: bool = True
    ) -> ConnectResult:
        """Set up every agent of a host on this machine, as `slowwave connect HOST` does. Finished steps are skipped.

        The host's own model becomes the editor, and is sent the notes, unless `editor` is false. Dreams read the host's
        conversations unless `conversations` is false. A user service starts slowwave after a reboot, unless `service`
        is false.
        """
        return connect(
            host,
            lambda name: cls(name).dream(),
            cls.up,
            dry_run=dry_run,
            editor=editor,
            conversations=conversations,
            service=service,
        )

    @staticmethod
    def disconnect(host: str, *, dry_run: bool = False) -> ConnectResult:
        """Put back the settings that `connect` changed, and end the dreams that it scheduled. The memories stay."""
        return disconnect(host, dry_run=dry_run)

    @staticmethod
    def backup(file: str | Path) -> BackupResult:
        """Write every workspace, with its notes, to one private ZIP file."""
        return back_up(Path(file).expanduser())

    @staticmethod
    def restore_backup(file: str | Path) -> BackupResult:
        """Bring back every workspace of a backup. One that has memories here is left alone, with a warning."""
        return restore_all(Path(file).expanduser())

    @staticmethod
    def uninstall(*, dry_run: bool = False, backup: bool = True) -> UninstallResult:
        """Disconnect every host, and remove what slowwave made. A last backup stays, unless `backup` is false."""
        return uninstall(dry_run=dry_run, backup=backup)

    @staticmethod
    def all() -> builtins.list[WorkspaceInfo]:
        """Return the workspaces that were added, and the other folders that slowwave has been run on."""
        return [each.info for each in roster.all_known()]

    def info(self) -> WorkspaceInfo:
        """Return the workspace's name and folder, and whether it is scheduled."""
        return roster.find(self._name_or_folder).info

    def policy(self) -> dict[str, Any]:
        """Return every policy key with its current value."""
        return roster.policy_keys(roster.find(self._name_or_folder))

    def create_token(self, *, label: str = "") -> NewToken:
        """Create an HTTP API token that can access only this workspace."""
        return roster.create_token(roster.find(self._name_or_folder), label)

    def pause(self) -> WorkspaceStatus:
        """Switch the workspace's scheduled dreams off. Missed ones are not run later, and do not count as overdue."""
        return calls.switch(roster.find(self._name_or_folder), self._now, on=False)

    def resume(self) -> WorkspaceStatus:
        """Switch a paused workspace's scheduled dreams on again."""
        return calls.switch(roster.find(self._name_or_folder), self._now, on=True)

    def remove(self) -> None:
        """Delete all that slowwave has stored for the workspace, in Prefect too. Its folder is not touched."""
        roster.remove(roster.find(self._name_or_folder), calls.delete_history)

    def status(self) -> Status:
        """Return the status of the services and this workspace, or of all workspaces if "." is not one."""
        found = roster.find(self._name_or_folder)
        if self._name_or_folder == "." and not roster.is_workspace(found):
            return self.status_all(now=self._now)
        unasked = calls.refresh_pauses([found])
        with self._open() as dream:
            return survey.survey([survey.examine(dream)], unasked)

    def health(self) -> WorkspaceStatus:
        """Return this workspace's part of `status`, with nothing about the services or other workspaces."""
        with self._open() as dream:
            return survey.examine(dream)

    @staticmethod
    def status_all(*, now: datetime | None = None, limit: int | None = None, offset: int = 0) -> Status:
        """Return the status of the services and of every known workspace, sorted by name."""
        known = roster.all_known()[offset:][:limit]
        unasked = calls.refresh_pauses(known)
        find_hanging(known)
        return survey.survey([survey.examine_or_warn(each, now) for each in known], unasked)

    @staticmethod
    def status_fleet(*, now: datetime | None = None) -> Status:
        """Return the status of the services, the fleet's queue, and up to 100 overdue or failed workspaces."""
        return fleet_status(calls.refresh_pauses(), now)

    @classmethod
    def dream_all(
        cls, *, dry_run: bool = False, refresh: bool = False, now: datetime | None = None
    ) -> builtins.list[RunResult]:
        """Run a dream for each added workspace that is not paused. One that cannot run gets the status "failed"."""
        if not dry_run:
            pick_up()
        added = [each for each in roster.all_known() if each.scheduled]
        calls.refresh_pauses(added)
        with sigterm.passing_on():
            return builtins.list(calls.dream_each(roster.unpaused(added), dry_run=dry_run, refresh=refresh, now=now))

    @staticmethod
    def add_hook(hook: hooks.Hook) -> hooks.Hook:
        """Register a function to call with the result of each run that ends in this process. Also a decorator."""
        hooks.registered.append(hook)
        return hook

    @staticmethod
    def remove_hook(hook: hooks.Hook) -> None:
        """Unregister a function that `add_hook` registered."""
        hooks.registered.remove(hook)

    @classmethod
    def up(cls) -> Status:
        """Start the services, the HTTP server and the runner, which stay until `down`. Returns once they are ready."""
        restart_if_outdated(current_home())
        with open_database() as connection:  # A database fault is reported here, not in the runner's log.
            unfinished = finish_upgrade(load_settings())
            services.up(load_settings())
            status = cls.status_fleet() if fleet_of(connection) else cls.status_all()
            link = status.server_url and sign_ins.create_link(connection, status.server_url)
        return status.model_copy(update={"sign_in_url": link, "warnings": [*unfinished, *status.warnings]})

    @staticmethod
    def deploy(work_pool: str | None, *, database_secret: str | None = None, fleet: bool | None = None) -> Deployed:
        """Hand every added workspace to the workers of a Prefect work pool; with None, back to the local runner.

        With `fleet`, one schedule serves all workspaces. If `fleet` is left out, the earlier choice stays.
        """
        return calls.deploy(WorkPool(name=work_pool, database_secret=database_secret) if work_pool else None, fleet)

    @staticmethod
    def down() -> builtins.list[str]:
        """Let running pages finish, stop the runner and the local servers, and return the names of those that ran."""
        return services.down(load_settings())

    def _open(
        self, *, changes: bool = False, for_run: bool = False, dry: bool = False
    ) -> AbstractContextManager[Dream]:
        return open_dream(self._name_or_folder, self._now, changes=changes, for_run=for_run, dry=dry)


def _search(dream: Dream, query: str, limit: int, **options: Any) -> SearchResults:
    if not dream.is_enabled():
        return SearchResults(warnings=dream.session.warnings)
    return search(dream.session, dream.policy, dream.embedder, dream.ingest, query, limit, **options)

"""The editor's stages: follow the notes, ask and take answers in, and archive what was replaced or retired."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from slowwave.editor.answer import Action, Answer
from slowwave.editor.asking import Asking
from slowwave.editor.channels import Channel
from slowwave.editor.desk import Desk
from slowwave.editor.doubts import follow_notes
from slowwave.editor.notes import Notes
from slowwave.editor.outcome import fresh_desk, take_answer
from slowwave.editor.paging import unread_notes
from slowwave.editor.request import next_request
from slowwave.editor.round import Numbers, Round, Ticket
from slowwave.errors import InputError, PageError
from slowwave.model import state as states
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.pipeline.repair.losses import losses_are_suspect
from slowwave.results import EditRequest, RefusedEdit
from slowwave.settings import Settings
from slowwave.store import edits, entries, lifecycle, readings
from slowwave.store.merges import supersede
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.store import Lock
from slowwave.text import digest

NOTHING_LEFT = EditRequest(task="none", instructions="Nothing is left to edit. Send no answer.")

_NEXT_NUMBERS = "editor_numbers"
_LAST_ANSWER = "editor_last_answer"
_HIGHEST_FIRST_NUMBER = 5000


class Exchange(BaseModel):
    """An answer with the ticket that it was read against. A plan holds these in place of asking again."""

    ticket: Ticket
    actions: list[Action]


class Editor:
    def __init__(self, ingest: Ingest, settings: Settings, cache: Callable[[], Path], channel: Channel | None) -> None:
        self.channel = channel
        self.given: Answer | list[Exchange] | None = None
        """The answer to the open request, or the answers in a plan. With either, the editor is not asked."""
        self.exchanges: list[Exchange] = []
        """The answers that this run has taken in."""
        self.refused: list[RefusedEdit] = []
        self._ingest, self._session, self._store, self._file = ingest, ingest.session, ingest.session.store, ingest.file
        self._settings, self._cache = settings, cache

    def has_work(self) -> bool:
        """Return whether a dream may have something to ask."""
        if self.channel is None:
            return False
        desk = Desk(self._ingest)
        is_open = desk.round.drafts or desk.doubted() or desk.setbacks.due_again(self.channel.name)
        return bool(is_open or desk.conversations.any_unread() or any(desk.notes.lines(p) for p in unread_notes(desk)))

    def open_request(self) -> EditRequest:
        """Return the next request for someone who asks the editor themselves, and remember what its names stand for.

        Its numbers go on from the last such request, so that a late or repeated answer names nothing in this one.
        """
        self._ingest.catch_up()
        with self._store.holding(Lock.FILE):
            self._file.catch_up()
        with self._session.transaction():
            self._follow_notes()
            desk, tokens = fresh_desk(self._ingest), self._settings.editor_page_tokens
            round = desk.round
            asked = next_request(desk, self._file, tokens, round.numbers) if round.ticket else None
            if asked is None or asked.ticket != round.ticket:
                round.numbers = Numbers.model_validate(self._store.saved(_NEXT_NUMBERS) or {})
                if asked := next_request(desk, self._file, tokens, round.numbers):
                    self._store.save(_NEXT_NUMBERS, _numbers_after(round.numbers, asked.ticket))
            round.ticket = asked.ticket if asked else None
            round.save(self._store)
        return asked.request if asked else NOTHING_LEFT

    def give(self, answer: Answer) -> None:
        """Have the next run take this answer in. One that is sent again, as after a crash, only lets the run finish."""
        is_taken = Round.load(self._store).ticket is None and self._store.saved(_LAST_ANSWER) == digest(repr(answer))
        if not is_taken:
            self._require_open_request(answer)
        self.given = [] if is_taken else answer

    def _require_open_request(self, answer: Answer) -> Ticket:
        """Return the ticket of the request that this answers. Raises an `InputError` if it counts for nothing."""
        cause: str | None
        if (ticket := Round.load(self._store).ticket) is None:
            cause = "no request is open, as the last one has been answered or overtaken"
        elif not (cause := answer.fault(ticket.task) or _names_another_request(answer, ticket)):
            return ticket
        raise InputError(f"Nothing in the answer counts: {cause}. `slowwave edit --request FILE` gives the request.")

    def stages(self, *, ask: bool) -> list[Stage]:
        """List the stage that follows the notes, and then the one that takes in what was given or asks for answers."""
        following = Stage("citations", lambda page: self._follow_notes(), one_page_if(self._has_read_notes))
        if self.given is not None:
            return [following, Stage("edit", self._take_given, essential=True)]
        asking = Asking(self._ingest, self._settings, self._cache, self.channel, self._take)
        edit = Stage(
            "edit", asking.ask, asking.pages, writes_files=True, optional=self._go_on_without, needs_promotion=True
        )
        return [following, edit] if ask else [following]

    def replacing_stage(self, allows: Callable[[str, str | None], bool] = lambda id, successor: True) -> Stage:
        """Return the stage that archives replaced and retired entries. A plan holds it back through `allows`."""

        def is_due() -> bool:
            return entries.any_leaving(self._store) or edits.exist(self._store)

        return Stage("verdicts", lambda page: self._archive_leaving(allows), one_page_if(is_due), promotes=True)

    def _has_read_notes(self) -> bool:
        return bool(readings.of_all_notes(self._store))

    def _follow_notes(self) -> None:
        self._store.lock_identities()
        if not losses_are_suspect(self._session, self._ingest.notebook):
            follow_notes(self._session, Notes(self._ingest))

    def _take_given(self, page: Page) -> None:
        """Take in the given answers. Those of a plan are checked again, against the notes as they are now."""
        if isinstance(self.given, Answer):
            self._take(self._require_open_request(self.given), self.given)
            self._store.save(_LAST_ANSWER, digest(repr(self.given)))
            return
        for exchange in self.given or ():
            self._take(exchange.ticket, Answer(dict(enumerate(exchange.actions, 1)), is_finished=True))

    def _take(self, ticket: Ticket, answer: Answer, is_planned: bool = True) -> None:
        self.refused += take_answer(fresh_desk(self._ingest), ticket, answer, self._settings.editor_max_drop_share)
        if is_planned:
            self.exchanges.append(Exchange(ticket=ticket, actions=list(answer.actions.values())))

    def _go_on_without(self, error: PageError) -> None:
        with self._session.transaction():
            readings.note_failure(self._session)
        waits = readings.editor_is_at_work(self._session)
        meanwhile = "The unread notes wait for it." if waits else "This run goes on with the judge alone."
        redo = (
            "" if self._store.dry else f" `slowwave retry {self._session.run_id}` asks again, as the next dream does."
        )
        self._session.warn("editor_failed", f"{error} {meanwhile}{redo}")

    def _archive_leaving(self, allows: Callable[[str, str | None], bool]) -> None:
        session = self._session
        self._store.lock_identities()
        edits.carry_out(session, allows)
        desk = Desk(self._ingest)
        free = {id for id, entry in desk.stored.items() if not desk.is_locked(entry)}
        # An entry that was split waits for the part that has one more try, which still needs it as its source.
        needed = {id for draft in desk.round.drafts for id in draft.replaces}
        for entry in desk.stored.values():
            if entry.replaces and not (entry.held or entry.rejected):
                waiting = [id for id in entry.replaces if id in free and (id in needed or not allows(id, entry.id))]
                for id in (id for id in entry.replaces if id in free and id not in waiting):
                    supersede(session, id, entry.id)
                    free.remove(id)
                entries.update(self._store, [entry.id], replaces=waiting)
        for entry in desk.stored.values():
            if entry.retiring and (entry.id not in free or allows(entry.id, None)):
                entries.update(self._store, [entry.id], retiring=None)
                if entry.id in free:
                    why = f"by the editor ({entry.retiring})"
                    lifecycle.change(
                        session, [entry.id], lambda s: states.archive(s, states.Reason.RETIRED, session.now), why=why
                    )


def _numbers_after(first: Numbers, ticket: Ticket) -> Numbers:
    following = (first.line + len(ticket.lines), first.entry + len(ticket.entries), first.item + len(ticket.items))
    line, entry, item = (number if number <= _HIGHEST_FIRST_NUMBER else 1 for number in following)
    return Numbers(line=line, entry=entry, item=item)


def _names_another_request(answer: Answer, ticket: Ticket) -> str | None:
    """Return a reason if the answer names lines, entries or items, and all of them come before this request's."""
    names = [name for action in answer.actions.values() for name in action.names]
    own = {*ticket.lines, *ticket.entries, *ticket.items}
    return (
        "it answers an earlier request, since it names nothing in the open one"
        if names and own.isdisjoint(names)
        else None
    )

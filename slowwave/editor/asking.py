"""A dream's requests to its editor: within the day's tokens, and smaller when the editor cannot answer them."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from slowwave.editor import reply_cache
from slowwave.editor.answer import Answer, read_answer
from slowwave.editor.channels import Channel, EditorError
from slowwave.editor.channels.faults import RequestError
from slowwave.editor.desk import Desk
from slowwave.editor.limits import Usage
from slowwave.editor.outcome import fresh_desk
from slowwave.editor.paging import unread_notes
from slowwave.editor.request import Asked, next_request
from slowwave.editor.round import Numbers, Ticket
from slowwave.editor.setbacks import Setbacks
from slowwave.errors import InputError
from slowwave.pipeline.ingest.stage import Ingest
from slowwave.results import EditRequest
from slowwave.settings import Settings
from slowwave.store.runs.stage import Page
from slowwave.text import counted, tokens_in

_ROUND_COST = 1.6
"""What a round costs in all, as a multiple of its first request."""
_MOST_UNSURE = 3
"""An editor that fails on this many single lines or drafts, and answers about none, is itself at fault."""

Take = Callable[[Ticket, Answer, bool], None]
"""Takes an answer in. The flag says whether a plan is to carry that answer."""


class Asking:
    def __init__(
        self, ingest: Ingest, settings: Settings, cache: Callable[[], Path], channel: Channel | None, take: Take
    ) -> None:
        self._ingest, self._session, self._store, self._file = ingest, ingest.session, ingest.session.store, ingest.file
        self._settings, self._cache, self._channel, self._take = settings, cache, channel, take
        self._answered: set[str] = set()
        """The tasks for which the editor has answered in this run."""
        self._unsure = Counter[str]()
        self._failed: Asked | None = None
        self._probe_failed: Asked | None = None

    @property
    def _editor(self) -> Channel:
        if self._channel is None:
            raise InputError("No editor is set. Set SLOWWAVE_EDITOR_COMMAND or SLOWWAVE_EDITOR_MODEL, and retry.")
        return self._channel

    def pages(self) -> Iterator[Page]:
        """Yield a page for each request, until nothing is left or the day's tokens are spent."""
        if self._channel is None or not self._file.is_open():
            return
        reply_cache.discard_old(self._cache())
        with self._session.transaction():
            Setbacks.load(self._store).begin_night(self._store, self._channel.name)
        opened = []
        while asked := self._affordable_request():
            if asked.ticket.opens_round:
                if (asked.ticket, asked.size) in opened:  # Its note keeps changing under it.
                    return
                opened.append((asked.ticket, asked.size))
            yield Page([], asked)

    def ask(self, page: Page) -> None:
        """Send a page's request and take the answer in. If the run is stopped meanwhile, the request stays unasked."""
        for each in [page] if page.context else self._pages_left():
            assert isinstance(each.context, Asked)
            try:
                self._exchange(each.context)
            except EditorError:
                if not self._session.should_stop():
                    raise
                return

    def _pages_left(self) -> Iterator[Page]:
        """Return the pages for one that is redone, which asks whatever is left now."""
        self._editor  # noqa: B018 (A retry without an editor is an error.)
        return self.pages()

    def _exchange(self, asked: Asked) -> None:
        try:
            answer = self._answer(asked.request)
        except RequestError as error:
            if not self._is_content_at_fault(asked, error):
                raise
            if asked.size > 1:
                with self._setbacks() as setbacks:
                    setbacks.halve(asked.ticket.task, asked.size)
                return
            try:
                answer = self._answer(asked.request)  # The editor may have recovered just before the empty request.
            except RequestError as again:
                self._set_aside(asked, again)
                return
        self._answered.add(asked.ticket.task)
        with self._setbacks() as setbacks:
            self._take(asked.ticket, answer, True)
            read = [line.place for line in asked.lines if asked.ticket.opens_round]
            setbacks.note_answer(asked.ticket.task, asked.size, read)

    def _is_content_at_fault(self, asked: Asked, error: RequestError) -> bool:
        """Return whether the failure lasts, and the editor answers the same request once that is emptied."""
        is_narrowed = asked.ticket.task in Setbacks.load(self._store).limits
        if is_narrowed and asked.size > 1 and asked.ticket.task in self._answered:
            return True
        is_first_failure, self._failed = asked is not self._failed, asked
        if (error.transient and is_first_failure and not is_narrowed) or asked is self._probe_failed:
            return False
        try:
            self._answer(asked.without_content())
        except RequestError:
            self._probe_failed = asked
            return False
        return True

    def _set_aside(self, asked: Asked, error: RequestError) -> None:
        """Go on as if the editor had answered with no changes, and tell the owner what it could not read."""
        task = asked.ticket.task
        self._unsure[task] += 1
        if task not in self._answered and self._unsure[task] > _MOST_UNSURE:
            raise EditorError(str(error))
        with self._setbacks() as setbacks:
            # A plan leaves such lines unread, so that a real dream remembers them when it sets them aside.
            self._take(asked.ticket, Answer(is_finished=True), not asked.ticket.opens_round)
            setbacks.give_up(task, [line.place for line in asked.lines], is_sure=task in self._answered)
            places = ", ".join(dict.fromkeys(f"{line.path}:{line.number}" for line in asked.lines)) or "one entry"
            self._session.warn(
                "editor_set_aside",
                f"The editor cannot answer about {places}, even alone, so that was set aside. Search still finds it. "
                f"It is read again if you reword it or choose another editor. The cause: {error}",
            )

    def _answer(self, request: EditRequest) -> Answer:
        text = request.model_dump_json()
        kept = reply_cache.path_for(self._cache(), self._editor.name, text)
        try:
            reply = reply_cache.kept(kept) or self._editor.ask(text, self._session.should_stop)
        except RequestError:
            self._pay(tokens_in(text))
            raise
        self._pay((reply.tokens_in or tokens_in(text)) + (reply.tokens_out or tokens_in(reply.text)))
        answer = read_answer(reply.text)
        if fault := answer.fault(request.task):
            raise RequestError(f"Nothing in the editor's answer counts: {fault}.")
        if self._store.dry:
            reply_cache.keep(kept, reply)
        return answer

    @contextmanager
    def _setbacks(self) -> Iterator[Setbacks]:
        """Yield the setbacks in a transaction, and save them at its end."""
        with self._session.transaction():
            setbacks = Setbacks.load(self._store)
            yield setbacks
            setbacks.editor = self._editor.name
            setbacks.save(self._store)

    def _pay(self, tokens: int) -> None:
        with self._session.transaction():
            usage = Usage.today(self._session)
            usage.tokens += tokens
            usage.save(self._session)
            self._session.counts["editor_tokens"] += tokens

    def _affordable_request(self) -> Asked | None:
        limit = self._settings.editor_max_tokens
        with self._session.transaction():
            desk, left = fresh_desk(self._ingest), limit - Usage.today(self._session).tokens
            most = desk.setbacks.most("check" if desk.round.unchecked else "write")
            if (asked := next_request(desk, self._file, self._settings.editor_page_tokens, Numbers(), most)) is None:
                return None
            affordable = left if desk.round.drafts else int(left / _ROUND_COST)
            excess = _tokens_of(asked.request) - affordable
            if excess > 0 and left == limit and not desk.round.drafts:  # A small cap still gets a small page.
                smaller = (
                    _tokens_of(asked.request) - _tokens_of(asked.request.model_copy(update={"notes": []})) - excess
                )
                asked = next_request(desk, self._file, smaller, Numbers(), most) or asked
                excess = _tokens_of(asked.request) - limit
            # An open round always gets a request a day, or a check that is larger than the cap would block it for good.
            if excess <= 0 or (left == limit and desk.round.drafts):
                return asked
            self._tell_of_backlog(desk, limit)
        return None

    def _tell_of_backlog(self, desk: Desk, limit: int) -> None:
        unread, notes = unread_notes(desk), len(desk.notes.versions)
        since = f", from {desk.notes.day(unread[0])} back," if unread else ""
        talk = ", but not all conversations" if desk.conversations.any_unread() else ""
        self._session.warn(
            "editor_backlog",
            f"The editor has read {notes - len(unread):,} of {counted(notes, 'note')}{talk}. The rest{since} waits "
            f"for the next night, as asking would pass the day's {limit:,} tokens (SLOWWAVE_EDITOR_MAX_TOKENS).",
        )


def _tokens_of(request: EditRequest) -> int:
    return tokens_in(request.model_dump_json())

"""The editor's two stages: one asks and stores its verdicts, and one carries out those that change a memory."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from slowwave import files
from slowwave.editor.answer import Answer, read_answer
from slowwave.editor.channels import EditorError, Reply, configured_channel
from slowwave.editor.checker import Allowance, Checked, check
from slowwave.editor.request import Question, Questions, in_pages, tokens_in
from slowwave.errors import InputError, PageError
from slowwave.model.state import Reason, Status
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.results import EditRequest
from slowwave.settings import Settings
from slowwave.store import edits, lifecycle, memories
from slowwave.store.edits import Edit
from slowwave.store.merges import supersede
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.text import body_hash, digest

_DAY = "editor_day"
_DONE = {"keep": "kept", "drop": "dropped", "supersede": "superseded"}
_ANSWER_LIFETIME = timedelta(days=1)


class _Day(BaseModel):
    """What the editor has used of one day's limits."""

    day: date
    allowance: Allowance
    tokens: int = 0


class Editor:
    def __init__(self, questions: Questions, settings: Settings, cache: Callable[[], Path]) -> None:
        self.channel = configured_channel(settings)
        self.given: Answer | None = None
        """An answer that was given outside a dream. With one, the editor is not asked."""
        self.taken = Answer()
        """All that this run has accepted and refused."""
        self.questions, self._session, self._settings, self._cache = questions, questions.session, settings, cache

    def request(self, *, one_page: bool = False, skip: Collection[str] = ()) -> EditRequest:
        """For whoever asks the editor themselves: as much as a day's tokens allow, unless one page is wanted."""
        return self.questions.request(self._asked_at_once(one_page, skip).values())

    def stages(self, *, ask: bool) -> list[Stage]:
        """List the stage that takes in the given answer, or else the one that asks for answers."""
        if (answer := self.given) is not None:
            return [Stage("edit", lambda page: self._take(answer, self._asked_at_once()), essential=True)]
        asking = Stage(
            "edit", self._ask, self._pages, writes_files=True, optional=self._go_on_without, needs_promotion=True
        )
        return [asking] if ask else []

    def _asked_at_once(self, one_page: bool = False, skip: Collection[str] = ()) -> dict[str, Question]:
        tokens = self._settings.editor_page_tokens if one_page else self._settings.editor_max_tokens
        unasked = [question for question in self.questions.unasked() if question.memory.id not in skip]
        return self._with_entries(next(in_pages(unasked, tokens), []))

    def _with_entries(self, questions: Iterable[Question]) -> dict[str, Question]:
        return {question.memory.id: question for question in [*self.questions.entries(), *questions]}

    def _pages(self) -> Iterator[Page]:
        if self.channel is None or not self.questions.file.is_open():
            return
        _discard_old_replies(self._cache())
        limit = self._settings.editor_max_tokens
        waiting = list(in_pages(self.questions.unasked(), min(self._settings.editor_page_tokens, limit // 2)))
        for index, page in enumerate(waiting):
            request = self.questions.request(self._with_entries(page).values())
            if self._today().tokens + tokens_in(request.model_dump_json()) > limit:
                self._session.warn(
                    "editor_backlog",
                    f"{sum(map(len, waiting[index:])):,} memories wait for the next night, as asking the "
                    f"editor would pass the day's {limit:,} tokens (SLOWWAVE_EDITOR_MAX_TOKENS).",
                )
                return
            yield Page([question.memory.id for question in page])

    def _ask(self, page: Page) -> None:
        unasked = self.questions.unasked(among=page.ids)
        if not unasked:
            return
        if self.channel is None:
            raise InputError("No editor is set. Set SLOWWAVE_EDITOR_COMMAND or SLOWWAVE_EDITOR_MODEL, and retry.")
        asked = self._with_entries(unasked)
        request = self.questions.request(asked.values()).model_dump_json()
        kept = self._cache() / f"answer-{digest(self.channel.name, request)}"
        reply = _kept_reply(kept) or self.channel.ask(request)
        self._pay((reply.tokens_in or tokens_in(request)) + (reply.tokens_out or tokens_in(reply.text)))
        answer = read_answer(reply.text)
        if answer.refused and not answer.proposals:
            raise EditorError("No line of the editor's answer could be read. Try a more capable model.")
        if self._session.store.dry:  # so that neither the real run nor another dry one pays for it again
            _keep_reply(kept, reply)
        answer.passed = [] if reply.cut_off else [question.memory.id for question in unasked]
        with self._session.transaction():
            # Minutes may have passed, in which the owner has pinned or deleted an entry.
            self._session.store.lock_identities()
            self._take(answer, {q.memory.id: q for q in self.questions.about(list(asked))})
            self._session.counts["editor_asked"] += len(unasked)
        if reply.cut_off:
            self._session.warn(
                "editor_cut_off",
                "The editor's answer was cut off, so the rest is asked again next time. "
                "Lower SLOWWAVE_EDITOR_PAGE_TOKENS.",
            )

    def _take(self, answer: Answer, asked: Mapping[str, Question]) -> None:
        session, today = self._session, self._today()
        checked = check(answer, asked, today.allowance, self._is_barred)
        decided = {id for edit in checked.edits for id in (edit.memory_id, *edit.merged)}
        if self._settings.editor_max_drop_share and not checked.would_empty:  # The next night asks about them again.
            decided |= checked.spared
        passed = [id for id in answer.passed if id in asked and id not in decided]
        edits.add(session, [*edits.not_yet_pending(session.store, checked.edits), *(Edit("pass", id) for id in passed)])
        session.store.save(_DAY, today.model_copy(update={"allowance": today.allowance.less(checked.taken_out)}))
        self.taken.proposals |= dict(enumerate(checked.accepted, len(self.taken.proposals) + 1))
        self.taken.passed += passed
        self.taken.refused += checked.refused
        session.counts.update(f"editor_{_DONE[edit.action]}" for edit in checked.edits if edit.action in _DONE)
        session.counts["editor_refused"] += len(checked.refused)
        self._tell_of_refusals(checked)

    def _tell_of_refusals(self, checked: Checked) -> None:
        if checked.would_empty:
            self._session.warn(
                "editor_overreach",
                "The editor's answer would have all but emptied the file, so none of it was applied, and what it "
                "put forward waits in `slowwave review`. A note may be giving it orders: read the latest ones. "
                "If the entries really are junk, delete them by hand.",
            )
            return
        if checked.spared:
            self._session.warn(
                "editor_overreach",
                f"The editor wanted {len(checked.spared):,} more entries out of the file than a day's cap allows "
                "(SLOWWAVE_EDITOR_MAX_DROP_SHARE), so those stay until it is next asked.",
            )
        for refusal in checked.refused:
            self._session.warn(
                "edit_refused", f"Line {refusal.line} of the editor's answer was refused: {refusal.reason}."
            )

    def _go_on_without(self, error: PageError) -> None:
        redo = (
            ""
            if self._session.store.dry
            else f" `slowwave retry {self._session.run_id}` asks again, as the next dream does."
        )
        self._session.warn("editor_failed", f"{error} This run goes on with the judge alone.{redo}")

    def _today(self) -> _Day:
        stored = self._session.store.saved(_DAY)
        if stored and (day := _Day.model_validate(stored)).day == self._session.today:
            return day
        allowance = Allowance.of(len(promoted_ids(self._session.store)), self._settings.editor_max_drop_share)
        return _Day(day=self._session.today, allowance=allowance)

    def _pay(self, tokens: int) -> None:
        with self._session.transaction():
            today = self._today()
            self._session.store.save(_DAY, today.model_copy(update={"tokens": today.tokens + tokens}))
            self._session.counts["editor_tokens"] += tokens

    def _is_barred(self, text: str) -> bool:
        store, hashes = self._session.store, [body_hash(text)]
        twins = lifecycle.read(store, [known.id for same in memories.by_body(store, hashes).values() for known in same])
        ruled_out = (state.rejected or state.reason in (Reason.MANUAL, Reason.INVALID) for state in twins.values())
        return bool(memories.forgotten(store, hashes)) or any(ruled_out)


def verdicts_stage(session: Session, allows: Callable[[str, str | None], bool] = lambda id, successor: True) -> Stage:
    """`allows` says whether the entry may be reworded, or the memory superseded by that other."""

    def carry_out(page: Page) -> None:
        store = session.store
        store.lock_identities()
        for row in edits.pending(store):
            id, successor = row["memory_id"], row["other_id"]
            states = lifecycle.read(store, [id, successor or id])
            if id not in states or states[id].pinned or any(s.status is not Status.ACTIVE for s in states.values()):
                edits.discard(store, row["number"])
            elif allows(id, successor):
                edits.apply(session, row["number"])
                if successor in states:
                    supersede(session, id, successor)
                elif not successor:
                    lifecycle.change(session, [id], why="by the editor", action="reworded")

    return Stage("verdicts", carry_out, one_page_if(partial(edits.pending, session.store)), promotes=True)


def _kept_reply(path: Path) -> Reply | None:
    content = files.read_bytes(path)
    return None if content is None else TypeAdapter(Reply).validate_json(content)


def _discard_old_replies(cache: Path) -> None:
    for earlier in cache.glob("answer-*"):
        with suppress(FileNotFoundError):  # another run was quicker
            if time.time() - earlier.stat().st_mtime > _ANSWER_LIFETIME.total_seconds():
                earlier.unlink()


def _keep_reply(path: Path, reply: Reply) -> None:
    files.write_file(path, TypeAdapter(Reply).dump_json(reply), replacing=files.read_bytes(path))

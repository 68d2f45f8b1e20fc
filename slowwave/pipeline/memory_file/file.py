"""Writes the managed block so that the file and the store agree even after a crash.

The store first records the intended write, then the file is replaced, and then the store is updated. A later run that
finds an unfinished record checks the file to see whether the write happened.
"""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from slowwave import files
from slowwave.errors import ConflictError, FileError, InputError, UnfinishedMergeError
from slowwave.hosts import registry
from slowwave.model import state as states
from slowwave.model.protocols import Target
from slowwave.notes.language.traces import Traces
from slowwave.notes.secrets import secret_lines
from slowwave.pipeline.memory_file import layout, places, stamps
from slowwave.pipeline.memory_file.block import STAMP, Block, look, read_block
from slowwave.pipeline.memory_file.document import MEMORY_MARKERS, Document, parse_document, split_lines, without_block
from slowwave.pipeline.memory_file.earlier import EarlierBlock, remember_block
from slowwave.pipeline.memory_file.edits import absorb_edits, sift
from slowwave.pipeline.memory_file.former_target import leave_former_target
from slowwave.pipeline.memory_file.layout import Entry
from slowwave.pipeline.memory_file.published import (
    PENDING,
    PUBLISHED,
    Published,
    is_interrupted,
    promoted_ids,
    published,
    written_entries,
    written_sections,
)
from slowwave.pipeline.memory_file.rejections import share_rejections
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget
from slowwave.policy import Promotion
from slowwave.store import catalogue, lifecycle, withheld
from slowwave.store.decisions import owners_lines
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.store.store import Lock
from slowwave.text import body_hash

SQL = queries_beside(__file__)

WOULD_END_TRUST = "the agent's host would stop trusting the file"

_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Choice:
    ids: Collection[str]
    why: Mapping[str, str] = field(default_factory=dict)
    """The reason for each promotion and demotion."""
    as_it_was: EarlierBlock | None = None
    """An earlier block with exactly these entries, to restore as it was instead of laying them out anew."""


Chooser = Callable[[Document, list[str]], Choice]
"""A function that chooses the entries, given the file and the lines in its block that are not entries."""


class MemoryFile:
    def __init__(
        self,
        session: Session,
        limits: Promotion,
        target: Target | None,
        guards: Callable[[str], bool] = lambda name: False,
        as_loaded: Callable[[dict[str, list[str]]], dict[str, list[str]]] = lambda files: files,
    ) -> None:
        self.session, self.store, self.limits, self.target = session, session.store, limits, target
        self._guards = guards
        """Tells whether the agent's host would stop trusting the file of this name if slowwave wrote to it."""
        self._as_loaded = as_loaded
        """Takes out of the files' lines those that the agent's host cuts off."""
        self.writes: list[tuple[str | None, str | None]] = []
        """The text before and after each write that this object has made."""

    @property
    def path(self) -> Path:
        """Return the path of MEMORY.md, or of the file that the policy names instead."""
        return Path(self.session.workspace.folder or "", self.limits.target)

    def text(self) -> str | None:
        return None if self.target is None else self.target.read()

    def read(self) -> Document:
        return replace(parse_document(self.path, self.text()), beside=self.beside())

    def beside(self) -> dict[str, list[str]]:
        """Return the lines of the other files that the agent loads, by file name, minus any slowwave block."""
        if (folder := self.session.workspace.folder) is None:
            return {}
        contents = {name: files.read_bytes(folder / name) for name in self.limits.loaded_beside}
        # Names are matched exactly, since a disk that ignores case would give a note called `user.md` for `USER.md`.
        usual = {path.name: path for path in sorted(folder.glob("*.md")) if path.name in registry.LOADED_FILES}
        for name, path in (usual | {str(path): path for path in registry.project_files(folder)}).items():
            with suppress(FileError, OSError):  # The owner did not name this file, so no fault in it stops a dream.
                if name not in contents and path.is_file():
                    contents[name] = files.read_bytes(path)
        contents.pop(self.limits.target, None)
        texts = {name: (content or b"").decode("utf-8-sig", errors="replace") for name, content in contents.items()}
        return self._as_loaded({name: without_block(text) for name, text in texts.items()})

    def block(self, document: Document) -> Block:
        return read_block(document.lines, written_entries(self.store).values(), written_sections(self.store).values())

    def loaded_lines(self) -> set[str]:
        """Return the hashes of the lines that the agent loads, so that copies of them in notes can be recognised.

        A block that this store did not write is left out, since the notes contain its originals and not copies.
        """
        lines = split_lines((self.text() or "").removeprefix("\ufeff"))
        bare = [line.strip() for line in lines]
        is_ours = published(self.store) and stamps.is_known(self.store, stamps.stamp_in(bare))
        if not is_ours and set(MEMORY_MARKERS) <= set(bare):
            del lines[bare.index(MEMORY_MARKERS.start) : bare.index(MEMORY_MARKERS.end)]
        return {body_hash(text) for each in (lines, *self.beside().values()) for text in read_block(each).texts}

    def dry_diff(self) -> str:
        """Return a unified diff of what a dry run would have changed in the file, with secrets hidden."""
        if not (isinstance(self.target, DryTarget) and self.target.is_written):
            return ""
        texts = (self.target.real.read(), self.target.read())
        before, after = (
            [line.rstrip("\r\n") for line in split_lines(text or "") if not STAMP.fullmatch(line)] for text in texts
        )
        # A diff is shown and stored in many places, so it must not quote a secret that is being removed.
        hidden = {lines[index] for lines in (before, after) for index in secret_lines(lines)}
        if secrets := withheld.wordings(self.store):
            hidden.update(filter(Traces(secrets).are_in, before))
        diff = difflib.unified_diff(before, after, self.limits.target, self.limits.target, n=1, lineterm="")
        return "\n".join(line[0] + withheld.STAND_IN if line[1:] in hidden else line for line in diff)

    def is_open(self) -> bool:
        """Return whether there is a file to maintain. One with an unfinished git merge is skipped, with a warning."""
        if self.target is None:
            return False
        try:
            self.read()
        except UnfinishedMergeError as error:
            self.session.warn(error.code, str(error))
            return False
        except (InputError, FileError):
            pass  # The write will meet the same fault and report it.
        return True

    def is_guarded(self) -> bool:
        """Return whether a write would make the agent's host stop trusting the file."""
        return self._guards(self.limits.target)

    def warn_of_guard(self) -> None:
        message = f"{self.path} was left alone, as {WOULD_END_TRUST}. `slowwave status` gives the remedy."
        self.session.warn("change_skipped", message)

    def publish(self, choose: Chooser, *, risk_trust: bool = False) -> None:
        """Write the entries that `choose` picks into the block. If the file is edited meanwhile, it picks again.

        A file that the host would then distrust is left alone, with a warning, unless you `risk_trust`.
        """
        if self.target is None:
            return
        if self.is_guarded():
            if not risk_trust:
                self.warn_of_guard()
                return
            self.session.warn(
                "trust_risked",
                f"{self.path} had to change, so the agent's host will stop loading it after the agent's next edit. "
                "`slowwave status` gives the remedy.",
            )
        with self.store.holding(Lock.FILE):
            for attempt in range(1, _ATTEMPTS + 1):
                try:
                    self._choose_and_write(choose)
                    return
                except ConflictError:
                    if attempt == _ATTEMPTS:
                        raise

    def _choose_and_write(self, choose: Chooser) -> None:
        document, foreign = self.catch_up()
        written, sections = written_entries(self.store).values(), written_sections(self.store).values()
        choice = choose(document, foreign)
        while share_rejections(self.session, choice.ids):
            choice = choose(document, foreign)
        self._write(document, foreign, choice)
        if isinstance(self.target, FileTarget):
            leave_former_target(self.session, self.limits.target, written, sections, self._guards)

    def withdraw(self, *, risk_trust: bool = False) -> None:
        """Update the block after memories were demoted or reworded, without promoting any."""
        written = published(self.store)
        entries = {entry.memory_id: entry.text for entry in self._entries(promoted_ids(self.store))}
        if (is_interrupted(self.store) or (written and written.entries != entries)) and self.is_open():
            self.publish(self._keep_promoted, risk_trust=risk_trust)

    def amend(
        self,
        document: Document,
        foreign: list[str],
        entering: Mapping[str, str],
        leaving: Mapping[str, str],
        giving_way: Sequence[str] = (),
    ) -> Choice:
        """Choose the current entries minus `leaving`, plus as many of `entering` as fit. Both map ids to reasons.

        The entries in `giving_way`, which has the best first, get only the room that is left after that.
        """
        budget = layout.budget(self.limits)
        staying = self._entries(set(promoted_ids(self.store)) - leaving.keys())
        why = {**entering, **leaving}

        def fit(entries: list[Entry]) -> bool:
            headings = map(layout.heading, {entry.section for entry in entries} - {""})
            lines = [*foreign, *headings, *(f"- {entry.text}" for entry in entries)]
            return layout.size_of(document.text_with(lines)).fits_in(budget)

        if not fit(staying):
            grown = self._keep_promoted(document, foreign).why
            staying, why = [entry for entry in staying if entry.memory_id not in grown], {**grown, **why}
        by_id = {entry.memory_id: entry for entry in staying}
        yielding = [by_id[id] for id in giving_way if id in by_id and id not in entering]
        staying = [entry for entry in staying if entry not in yielding]
        for entry in [*self._entries(entering.keys() - by_id.keys()), *yielding]:
            if fit([*staying, entry]):
                staying.append(entry)
            elif entry in yielding:
                why[entry.memory_id] = "it gave its room to a line that the owner wants"
        return Choice({entry.memory_id for entry in staying}, why)

    def ask_for_room(self, waiting: Collection[str]) -> None:
        """Warn if the owner's own lines exceed the budget, in the file or together with those `waiting` outside it."""
        entries, owners = set(promoted_ids(self.store)), owners_lines(self.store)
        is_over = not layout.size_of(self.text() or "").fits_in(layout.budget(self.limits))
        if waiting or (is_over and entries and entries <= owners):
            names = ", ".join(sorted(catalogue.name_of(self.store, id) for id in waiting))
            outcome = f"These wait for room: {names}." if waiting else "They stay in the file."
            self.session.warn(
                "owners_lines_exceed_budget",
                f"The lines that you kept, pinned or typed do not all fit the budget of {self.limits.target}. "
                f"{outcome} Drop some, or raise the budget under [promotion] in slowwave.toml.",
            )

    def _keep_promoted(self, document: Document, foreign: list[str]) -> Choice:
        """Choose the promoted memories, except unreviewed ones whose text grew, if the block no longer fits."""
        written, owners, ids, why = written_entries(self.store), owners_lines(self.store), [], {}
        entries = self._entries(promoted_ids(self.store))
        fits = layout.size_of(self._content(document, foreign, entries) or "").fits_in(layout.budget(self.limits))
        for entry in entries:
            id = entry.memory_id
            if fits or id in owners or len(entry.text.encode()) <= len(written.get(id, entry.text).encode()):
                ids.append(id)
            else:
                why[id] = "its text changed; the next promotion finds it room"
        return Choice(ids, why)

    def _entries(self, ids: Collection[str]) -> list[Entry]:
        rows = self.store.rows(SQL["entries"], ids=list(ids))
        placed = written_sections(self.store) if any(row["section"] for row in rows) else {}
        return [
            Entry(
                row["id"],
                layout.entry_text(row["text"], row["last_day"], typed=row["typed"], is_editors=bool(row["section"])),
                (row["day"], row["line"]),
                row["section"] or placed.get(row["id"], ""),
                row["importance"] or layout.HIGHEST_IMPORTANCE,
            )
            for row in rows
        ]

    def catch_up(self) -> tuple[Document, list[str]]:
        """Apply hand edits and any interrupted write to the store. Returns the file and its block's non-entry lines."""
        document = self.read()
        self._recover_interrupted_write(document)
        return document, absorb_edits(self.session, document)

    def _write(self, document: Document, foreign: list[str], choice: Choice) -> None:
        entries = self._entries(choice.ids)
        if choice.as_it_was:
            texts, content = choice.as_it_was.entries, choice.as_it_was.put_back(document, foreign)
        else:
            texts, content = {e.memory_id: e.text for e in entries}, self._content(document, foreign, entries)
        sections = {entry.memory_id: entry.section for entry in entries if entry.section}
        intent = Published(entries=texts, sections=sections, why=dict(choice.why))
        lines = parse_document(document.path, content).lines
        if content != document.content:
            with self.session.transaction():
                self.store.save(PENDING, intent)
                earlier = written_entries(self.store) if document.lines else {}
                remember_block(self.session, document, earlier, foreign, lines)
            assert self.target is not None
            self.target.write(content, replacing=document.content)
            self.writes.append((document.content, content))
        stamp = stamps.stamp_in(lines)
        unstamped = self.block(document).texts if stamp and not stamps.stamp_in(document.lines) else []
        with self.session.transaction():
            if sections or written_sections(self.store):
                places.remember(self.store, self._ids_in(document.lines, entries), self._ids_in(lines, entries))
            self._take_in(intent)
            stamps.remember(self.store, stamp, texts.values(), unstamped)

    def _ids_in(self, lines: Sequence[str], entries: Sequence[Entry]) -> list[str]:
        """Return the ids of the entries in these lines of a block, whether last written or about to be."""
        sections = written_sections(self.store)
        named = [(id, text, sections.get(id, "")) for id, text in written_entries(self.store).items()]
        named += [(entry.memory_id, entry.text, entry.section) for entry in entries]
        ids = {(section, look(text)): id for id, text, section in named}
        items = read_block(lines, [text for _, text, _ in named], {section for _, _, section in named} - {""}).items
        return [id for item in items if (id := ids.get((item.section, look(item.text))))]

    def _content(self, document: Document, foreign: list[str], entries: list[Entry]) -> str | None:
        """Return the file's new text. If the entries are unchanged, the owner's order and formatting are kept."""
        block, texts = sift(self.store, document, written_entries(self.store)), [entry.text for entry in entries]
        items = block.items
        if (
            sorted((it.section, look(it.text)) for it in items) == sorted((e.section, look(e.text)) for e in entries)
            and all(item.indent is not None for item in items)
            and [*block.foreign, stamps.BLANK] == foreign
            and layout.size_of(document.text_with(document.lines)).fits_in(layout.budget(self.limits))
        ):
            lines = list(document.lines)
        elif any(entry.section for entry in entries):
            order = places.order_of(self.store, self._ids_in(document.lines, entries))
            lines = layout.lay_out_sections(entries, items, order, foreign, document, self.limits)
        else:
            lines = layout.lay_out(entries, foreign, document, self.limits)
        return document.content_with(stamps.restamped(lines, texts))

    def _recover_interrupted_write(self, document: Document) -> None:
        if (intent := published(self.store, PENDING)) is None:
            return
        earlier, later = written_entries(self.store).values(), intent.entries.values()
        found = set(map(look, read_block(document.lines, [*earlier, *later]).texts))
        # The file may have been edited since, so check whether it is closer to the old entries or the new.
        if len(found ^ set(map(look, later))) < len(found ^ set(map(look, earlier))):
            self._take_in(intent)
        else:
            with self.session.transaction():
                self.store.save(PENDING, None)

    def _take_in(self, intent: Published) -> None:
        def transition(state: states.State) -> states.State:
            return (
                states.promote(state) if state.memory_id in intent.entries else states.demote(state, self.session.now)
            )

        with self.session.transaction():
            changed = intent.entries.keys() ^ set(promoted_ids(self.store))
            lifecycle.change(
                self.session, changed, transition, why={id: intent.why.get(id, "published") for id in changed}
            )
            if intent.entries or published(self.store):
                self.store.save(PUBLISHED, Published(entries=intent.entries, sections=intent.sections))
            self.store.save(PENDING, None)


def hand_edits_stage(file: MemoryFile) -> Stage:
    def take_edits(page: Page) -> None:
        with file.store.holding(Lock.FILE):
            file.catch_up()
            share_rejections(file.session, promoted_ids(file.store))
        # This cannot wait for the promotion, which under review would leave the line in the agent's prompt.
        if any(warning.code == "block_line_held" for warning in file.session.warnings):
            file.publish(partial(file.amend, entering={}, leaving={}))

    return Stage("hand edits", take_edits, one_page_if(file.is_open), writes_files=True)


def withdrawal_stage(file: MemoryFile) -> Stage:
    def holds_retired() -> bool:
        return file.target is not None and (is_interrupted(file.store) or file.store.value(SQL["any_withdrawn"]))

    return Stage("withdraw", lambda page: file.withdraw(), one_page_if(holds_retired), writes_files=True)

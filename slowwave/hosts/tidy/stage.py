"""Find the passages that should leave an index or an outgrown file, and move them if the owner has agreed."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from slowwave.errors import ConflictError, InputError, NotFoundError
from slowwave.hosts.host import Host
from slowwave.hosts.tidy import limits
from slowwave.hosts.tidy.index import Index
from slowwave.hosts.tidy.note import MovedNote, Record
from slowwave.hosts.tidy.passages import Lines, Passage, passage_id
from slowwave.hosts.tidy.sections import hashed_lines, rate_sections
from slowwave.hosts.tidy.selection import Kind, Rating, Selection, select
from slowwave.model.protocols import Judge, Target
from slowwave.model.room import Room
from slowwave.notes.secrets import secret_lines
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.document import Document, split_lines
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.imports import has_import
from slowwave.pipeline.memory_file.targets import DryTarget, FileTarget
from slowwave.pipeline.promote.stage import crowding
from slowwave.pipeline.rank.shortlist import OPENERS_KEY
from slowwave.policy import MOVED_NOTE
from slowwave.results import MovedPassage
from slowwave.store import memories
from slowwave.store.runs.changes import Change
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.store.store import Lock
from slowwave.store.workspaces import in_shell
from slowwave.text import counted, one_line

_KEPT = "kept_passages"
"""Saves the ids of the passages that the owner has chosen to leave as they are."""
_RUNS = "tidied"
"""Saves, for each run, the ids of the lines that it `linked` or of the changes that it has `undone`."""
_INDEX_GOAL, _FILE_GOAL = 0.9, 0.8
_NOTHING = Room(0, 0, 0)
_NAMED = 3
_GUARDED = "OpenClaw would stop trusting the file if anyone but the agent edited it, so slowwave leaves it alone."


class Tidy:
    """Tidies one file: the first that is loaded beside the target, or else the target's hand-written text."""

    def __init__(self, session: Session, notebook: Notebook, target: MemoryFile, judge: Judge, host: Host) -> None:
        policy = self._policy = notebook.policy
        self._session, self._notebook, self._judge, self._host = session, notebook, judge, host
        self.name = next(iter(policy.promotion.loaded_beside), policy.promotion.target)
        self._is_index, self._is_target = host.keeps_index, self.name == policy.promotion.target
        beside = policy.promotion.model_copy(update={"target": self.name, "loaded_beside": []})
        self.file = target if self._is_target else MemoryFile(session, beside, self._target(self.name))
        self._note_path = posixpath.normpath(f"{policy.notes.folder}/{MOVED_NOTE}")
        self._note = MovedNote(self._target(self._note_path))
        link = posixpath.relpath(self._note_path, posixpath.dirname(self.name) or ".")
        self._pointer = f"- [Moved from here]({link}) — older and rarely needed lines; search it when you need more"
        self._limit = limits.INDEX_LIMIT if self._is_index else layout.budget(policy.promotion)
        self._openers: list[str] | None = None
        self.made: list[Change] = []

    def stage(self, allows: Callable[[str], bool], *, rules_too: bool = True) -> Stage:
        """Return a stage that makes the allowed changes and warns of the others. Rules move only with `rules_too`."""

        def is_agreed(rating: Rating) -> bool:
            return allows(rating.passage.id) and (rules_too or not rating.holds_rule)

        def tidy(page: Page) -> None:
            with self._session.store.holding(Lock.FILE):
                document = self.file.read()
                ratings, wanted = self._select(document)
                agreed = Selection(*(list(filter(is_agreed, part)) for part in wanted))
                if any(agreed) and not self._host.guards(self.name):
                    self._apply(document, agreed)
                    left = self.file.read(), *self._select(self.file.read())
                    if not self._session.store.dry:  # A dry run reports what it found, and a real run what is left.
                        document, ratings, wanted = left
                self._warn(document, ratings, wanted)
                with self._session.transaction():
                    self._session.store.save(OPENERS_KEY, self._openers)

        return Stage("move", tidy, one_page_if(self._has_work), writes_files=True)

    def check(self) -> None:
        """Warn if the file is too large. No passage is rated, because `status` must be quick."""
        if self._has_work():
            self._warn(self.file.read(), [], None)

    def dry_diff(self) -> str:
        return "" if self._is_target else self.file.dry_diff()

    def with_texts(self, changes: Sequence[Change]) -> list[Change]:
        """Return the proposed changes to passages that still apply, with their texts."""
        ids = {change.id for change in changes if change.is_of_passage}
        return [change for change in _changes(self._select(self.file.read())[1]) if change.id in ids] if ids else []

    def keep(self, ids: Collection[str]) -> None:
        """Never propose a change to these passages again."""
        self._session.store.save(_KEPT, sorted(self._kept() | set(ids)) or None)

    def moved(self) -> list[MovedPassage]:
        records = self._note.records() if self._session.workspace.folder else []
        return [MovedPassage(id=r.id, run_id=r.run_id, reason=r.reason, text=r.text) for r in records]

    def restore(self, prefixes: Collection[str]) -> list[MovedPassage]:
        moved, found = self.moved(), dict[str, MovedPassage]()
        for prefix in map(one_line, prefixes):
            matches = {each.id: each for each in moved if prefix and each.id.startswith(prefix)}
            if len(matches) != 1:
                fault = f"{counted(len(matches), 'moved passage')} have an id that starts with '{prefix}'"
                raise (InputError if matches else NotFoundError)(f"{fault}. `slowwave moved` shows the ids.")
            found |= matches
        self._put_back(found.keys(), ())
        return list(found.values())

    def undo(self, run_id: str) -> None:
        store = self._session.store
        own = (store.saved(_RUNS) or {}).get(run_id, {})
        if again := own.get("undone"):
            store.save(_KEPT, sorted(self._kept() - set(again)) or None)
            self.stage(again.__contains__).apply(Page([]))
            return
        moved, linked = [each.id for each in self.moved() if each.run_id == run_id], own.get("linked", [])
        if moved or linked:
            self._remember("undone", [*moved, *linked])
            self._put_back(moved, linked)

    def _target(self, name: str) -> Target:
        target = FileTarget(Path(self._session.workspace.folder or "", name))
        return DryTarget(target) if self._session.store.dry else target

    def _kept(self) -> set[str]:
        return set(self._session.store.saved(_KEPT) or [])

    def _remember(self, action: str, ids: list[str]) -> None:
        with self._session.transaction():
            runs = self._session.store.saved(_RUNS) or {}
            self._session.store.save(_RUNS, runs | {self._session.run_id: {action: ids}})

    def _has_work(self) -> bool:
        if self._session.workspace.folder is None or not self.file.is_open():
            return False
        try:
            is_over = self._is_over(self.file.read())
            return is_over or self._is_index or self._session.store.saved(OPENERS_KEY) is not None
        except InputError as error:
            if not self._is_target:  # The promote stage reports an unusable target itself.
                self._session.warn("target_unusable", str(error))
            return False

    def _used(self, document: Document) -> Room:
        if self._is_index:
            return layout.size_of("".join(limits.counted_lines(document.content or "").values()))
        return layout.size_of(document.text_with([]) if self._is_target else document.content or "")

    def _is_over(self, document: Document) -> bool:
        return any(line.strip() for line in document.own_lines) and not self._used(document).fits_in(self._limit)

    def _passages(self, lines: Lines) -> list[Passage]:
        return lines.passages(self._limit.chars // 4, is_index=self._is_index)

    def _select(self, document: Document) -> tuple[list[Rating], Selection]:
        if not (self._is_index or self._is_over(document)):
            return [], Selection()
        lines = Lines(document)
        has_pointer = any(line.strip() == self._pointer for line in lines.lines)
        pointer = _NOTHING if has_pointer else layout.size_of(self._pointer + lines.newline)
        ratings = self._rate(lines, is_over=self._is_over(document))
        goal = limits.share_of(self._limit, _INDEX_GOAL if self._is_index else _FILE_GOAL)
        selection = select(ratings, self._used(document), pointer, self._limit, goal)
        helps = self._is_index or (self._used(document) + pointer - _size(selection.leaving)).fits_in(self._limit)
        return ratings, selection if helps else Selection()

    def _rate(self, lines: Lines, *, is_over: bool) -> list[Rating]:
        """Rate what may move. A plan would quote a secret or a forgotten line, and an import would break: they stay."""
        passages, secrets, kept = self._passages(lines), set(secret_lines(lines.lines)), self._kept()
        hashes = {passage: hashed_lines(passage) for passage in passages}
        forgotten = memories.forgotten(self._session.store, set[str]().union(*hashes.values()))
        movable = [
            passage
            for passage in passages
            if passage.id not in kept
            and self._pointer not in passage.text
            and forgotten.isdisjoint(hashes[passage])
            and secrets.isdisjoint(range(passage.start, passage.end))
            and not (limits.is_claude_md(self.name) and has_import(passage.text))
        ]
        prose = [passage for passage in movable if is_over and not (self._is_index and passage.links)]
        found = list(rate_sections(prose, self._judge, self._session.today, self._session.rule.half_life_days))
        if self._is_index:
            index = Index(self._session, self._notebook)
            moved = [Passage(record.id, 0, record.text) for record in self._note.records()]
            found += index.rate([passage for passage in movable if passage.links], self._judge)
            listed = index.listed([*passages, *moved])
            found += index.unlisted(listed, lines.newline)
            self._openers = index.openers(listed)
            if (block := lines.block()) and secrets.isdisjoint(range(block.start, block.end)):
                found.append(Rating(block, "old block", "its entries have a file of their own", is_faulty=True))
        return [each for each in found if each.passage.id not in kept]

    def _apply(self, document: Document, selection: Selection) -> None:
        """Move the passages. The note is written first, so a crash can duplicate a passage but never lose it."""
        session, lines = self._session, Lines(document)
        records = [
            Record(p.id, session.run_id or "", lines.place_of(p), one_line(each.reason), p.heading, p.text)
            for each in selection.leaving
            for p in [each.passage]
        ]
        lines.remove([each.passage for each in selection.leaving])
        for each in selection.entering:
            lines.append(each.passage.text.strip())
        if selection.entering:
            self._remember("linked", [each.passage.id for each in selection.entering])
        if records:
            self._note.add(records)
            if self._pointer not in map(str.strip, lines.lines):
                lines.append(self._pointer)
        try:
            self._write(document, lines)
        except ConflictError:
            self._note.remove([record.id for record in records])
            raise
        freed = layout.size_of(document.content or "") - layout.size_of(lines.content)
        counts = {"passages_moved": len(records), "files_linked": len(selection.entering)}
        session.counts += Counter(counts | {"lines_freed": freed.lines, "chars_freed": freed.chars})
        self.made += _changes(selection)

    def _put_back(self, ids: Collection[str], linked: Collection[str]) -> None:
        with self._session.store.holding(Lock.FILE):
            if self._host.guards(self.name):
                raise InputError(f"{_GUARDED} Ask the agent to copy the passage back from {self._note_path}.")
            document, records = self.file.read(), self._note.records()
            lines, by_run = Lines(document), defaultdict[str, list[Record]](list)
            present = {passage.id for passage in self._passages(lines)}
            for record in records:
                by_run[record.run_id] += [record] * (record.id in ids and record.id not in present)
            counts = Counter(files_unlinked=lines.discard(linked), passages_restored=sum(map(len, by_run.values())))
            has_pointer = lines.discard([passage_id(self._pointer)])
            for run in reversed(by_run.values()):
                for record in run:
                    lines.insert(record.text, record.place, record.heading)
            if has_pointer and any(record.id not in ids for record in records):
                lines.append(self._pointer)
            with self._session.transaction():
                self.keep([*ids, *linked])
            self._write(document, lines)
            self._note.remove(ids)
            self._session.counts += counts

    def _write(self, document: Document, lines: Lines) -> None:
        assert self.file.target is not None
        self.file.target.write(lines.content, replacing=document.content)

    def _warn(self, document: Document, ratings: Sequence[Rating], wanted: Selection | None) -> None:
        session, remedy = self._session, self._remedy(wanted)

        def finding(kind: Kind, noun: str) -> str | None:
            found = [each for each in ratings if each.kind == kind]
            named = "; ".join(map(_named, found[:_NAMED])) + "; and more" * (len(found) > _NAMED)
            return f"{self.name} has {counted(len(found), noun)}: {named}. {remedy}".strip() if found else None

        if message := finding("dead link", "dead link"):
            session.warn("index_link_dead", message)
        if message := finding("duplicate", "duplicate"):
            session.warn("index_duplicate", message)
        if message := finding("contradicted", "contradicted line"):
            session.warn("index_contradicted", message)
        if message := finding("unlisted", "unlisted file"):
            session.warn("index_line_missing", message)
        if self._is_over(document):
            used, content = self._used(document), document.content or ""
            if self._is_index:
                cut = limits.cut_from_index(content)
            else:
                cut = limits.cut_from_file(self.name, content, self._host.loaded_chars(self.name))
            advice = " ".join(filter(None, [cut, self._offer(wanted or Selection()), remedy]))
            if self._is_target:
                session.warn("budget_full", f"{crowding(self._policy, document)} {advice}")
            else:
                size = f"{used.lines:,} lines and {used.chars:,} characters"
                session.warn("file_outgrown", f"{self.name} has {size}. {advice}")

    def _offer(self, wanted: Selection) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(r.kind for r in wanted.leaving).items())
        size = _size(wanted.leaving)
        return kinds and (
            f"{counted(len(wanted.leaving), 'passage')} ({kinds}), with {size.lines:,} lines and {size.chars:,} "
            f"characters, can move to {self._note_path}, where a search finds them."
        )

    def _remedy(self, wanted: Selection | None) -> str:
        if self._host.guards(self.name):
            spans = _line_ranges(wanted.leaving if wanted else [])
            return f"{_GUARDED} Ask the agent to move {f'lines {spans}' if spans else 'some lines'} to a note."
        if self.made or (wanted is not None and not any(wanted)):
            return ""
        return (
            f"`slowwave dream --dry-run --out PLAN {in_shell(self._session.workspace.reference, '-w')}` makes a plan."
        )


def _size(ratings: Sequence[Rating]) -> Room:
    return sum((each.size for each in ratings), _NOTHING)


def _line_ranges(ratings: Sequence[Rating]) -> str:
    starts, ends = {each.passage.start for each in ratings}, {each.passage.end for each in ratings}
    return ", ".join(
        f"{start + 1}-{end}" for start, end in zip(sorted(starts - ends), sorted(ends - starts), strict=True)
    )


def _named(rating: Rating) -> str:
    if rating.kind == "unlisted":
        return rating.passage.links[0]
    return f"line {rating.passage.start + 1} ({rating.detail})"


def _changes(selection: Selection) -> list[Change]:
    return [
        Change(
            action="link" if each.kind == "unlisted" else "move",
            id=each.passage.id,
            text=one_line(" ".join(split_lines(each.passage.text))),
            reason=one_line(each.reason),
        )
        for each in (*selection.leaving, *selection.entering)
    ]

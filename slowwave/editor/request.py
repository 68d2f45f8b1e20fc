"""What the editor is asked: which memories, in which order, and on which page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files

from slowwave.model.protocols import Judge
from slowwave.notes.judge.odds import ASKED_FROM, durability
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.language.support import Cited
from slowwave.notes.secrets import holds_secret, secret_lines
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.block import read_block
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import Standing, checks
from slowwave.results import AskedMemory, EditRequest
from slowwave.store import memories
from slowwave.store.decisions import kept_rooms
from slowwave.store.queries import queries_beside
from slowwave.store.session import Session
from slowwave.text import body_hash, terms

SQL = queries_beside(__file__)

_MOST_EXAMINED = 5000
_MOST_HAND_WRITTEN_CHARS = 10_000
_BYTES_PER_TOKEN = 3
_KIN_FROM, _MOST_KIN, _COMMON_ABOVE = 0.4, 3, 50
# Any other objection stands whatever the editor says, or keeps the text from it.
_OPEN_TO_EDITOR = frozenset({"durability", "corrected", "dropped", "merged"})
_NEVER_SENT = frozenset({"excluded", "outside"})
_TAKING_OUT = ("drop", "merge", "supersede")


@dataclass(frozen=True, slots=True)
class Question:
    memory: AskedMemory
    probability: float
    place: tuple[date, str, int]
    cited: dict[str, Cited]
    """By id, its own words and those of the memories that its entry speaks for."""
    verdict: str | None
    """The action of the editor's latest verdict on it, which may not have been carried out yet."""


def tokens_in(text: str) -> int:
    """An estimate, for limits and for editors that give no count."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


@dataclass(frozen=True, slots=True)
class Questions:
    session: Session
    notebook: Notebook
    file: MemoryFile
    judge: Judge

    def entries(self) -> list[Question]:
        """Less those on their way out, which a later page or a night in review would have it decide on again."""
        found = self.about(promoted_ids(self.session.store))
        return [question for question in found if question.memory.locked or question.verdict not in _TAKING_OUT]

    def unasked(self, among: list[str] | None = None) -> list[Question]:
        """Those with no current verdict that are not plainly junk, best first."""
        found = self.about(self.session.store.column(SQL["unasked"], among=among, limit=_MOST_EXAMINED))
        wanted = (q for q in found if not q.memory.locked and (q.memory.promoted or q.probability >= ASKED_FROM))
        return sorted(wanted, key=lambda q: (not q.memory.promoted, -q.probability, q.place))

    def about(self, ids: Sequence[str]) -> list[Question]:
        """Less those that the editor may not see."""
        store, kept = self.session.store, kept_rooms(self.session)
        particulars = {row["id"]: row for row in store.rows(SQL["particulars"], ids=list(ids))}
        standings = shortlist.standings(self.session, self.judge, ids)
        unfit = self._unfit({title for s in standings for title in (s.candidate.fact.subject, *s.candidate.headings)})
        questions = []
        for standing in standings:
            candidate, row = standing.candidate, particulars[standing.candidate.id]
            if candidate.fact.subject not in unfit and self._may_see(standing, [p["paths"] for p in row["parts"]]):
                memory = AskedMemory(
                    id=candidate.id,
                    text=candidate.text,
                    day=candidate.day,
                    headings=[heading for heading in candidate.headings if heading not in unfit],
                    promoted=candidate.promoted,
                    locked=candidate.pinned or candidate.approved or row["overruled"] or candidate.id in kept,
                )
                cited = {
                    part["id"]: Cited(part["text"], date.fromisoformat(part["day"]), tuple(part["headings"] or ()))
                    for part in row["parts"]
                }
                cited[candidate.id] = replace(cited[candidate.id], day=candidate.day)
                place = candidate.day, row["path"] or "", row["line"]
                questions.append(Question(memory, durability(candidate), place, cited, row["verdict"]))
        return questions

    def request(self, questions: Iterable[Question]) -> EditRequest:
        """In the order of the notes, but with each memory's restatements and corrections right after it."""
        in_order = sorted({q.memory.id: q for q in questions}.values(), key=lambda q: (q.place, q.memory.id))
        return EditRequest(
            instructions=files(__package__).joinpath("instructions.md").read_text(encoding="utf-8"),
            hand_written=self._hand_written(),
            memories=[question.memory for group in with_their_kin(in_order) for question in group],
        )

    def _may_see(self, standing: Standing, paths_by_part: list[list[str]]) -> bool:
        """A pin or an approval lets a text into the file, but not off the machine."""
        candidate = standing.candidate
        unwaived = replace(standing, candidate=replace(candidate, pinned=False, approved=False))
        failed = self._failed(standing)
        if candidate.pinned or candidate.approved:
            failed |= self._failed(unwaived) & _NEVER_SENT
        return (
            failed <= _OPEN_TO_EDITOR
            and not any(paths and all(map(self.notebook.excludes, paths)) for paths in paths_by_part)
            and not _is_confidential(candidate.text)
        )

    def _failed(self, standing: Standing) -> set[str]:
        return {check.rule for check in checks(standing, self.file.limits, self.session.today) if not check.passed}

    def _unfit(self, titles: set[str]) -> set[str]:
        """Headings and subjects are no memories, so no gate has seen them."""
        hashes = {title: body_hash(title) for title in titles if title}
        forgotten = memories.forgotten(self.session.store, hashes.values())
        return {title for title, hash in hashes.items() if hash in forgotten or _is_confidential(title)}

    def _hand_written(self) -> str:
        lines = [line.rstrip() for line in self.file.read().hand_written]
        hashes = [{body_hash(text) for text in read_block([line]).texts} for line in lines]
        secrets, forgotten = secret_lines(lines), memories.forgotten(self.session.store, set().union(*hashes))
        shown = (line for index, line in enumerate(lines) if index not in secrets and not hashes[index] & forgotten)
        return "\n".join(shown).strip()[:_MOST_HAND_WRITTEN_CHARS]


def _is_confidential(text: str) -> bool:
    """Eligibility looks for a private matter only in a line that could be promoted, and the editor sees others too."""
    return holds_secret(text) or bool(private_matter(text))


def in_pages(questions: Sequence[Question], tokens: int) -> Iterator[list[Question]]:
    """In the given order, with kin on one page. Entries take no room, as every page has them anyway."""
    page: list[Question] = []
    room = tokens
    for group in with_their_kin(questions):
        size = sum(tokens_in(q.memory.model_dump_json()) for q in group if not q.memory.promoted)
        if page and size > room:
            yield page
            page, room = [], tokens
        page, room = page + group, room - size
    if page:
        yield page


def with_their_kin(questions: Sequence[Question]) -> Iterator[list[Question]]:
    """Each in turn, with the few later ones that share most of its rarer terms."""
    own = [terms(question.memory.text) for question in questions]
    holders = defaultdict(list)
    for index, its_terms in enumerate(own):
        for term in its_terms:
            holders[term].append(index)
    taken: set[int] = set()
    for index, its_terms in enumerate(own):
        if index not in taken:
            shared = Counter(
                other for term in its_terms if len(holders[term]) <= _COMMON_ABOVE for other in holders[term]
            )
            likeness = {o: n / math.sqrt(len(its_terms) * len(own[o])) for o, n in shared.items() if o > index}
            kin = sorted((-alike, o) for o, alike in likeness.items() if alike >= _KIN_FROM and o not in taken)
            group = [index, *sorted(other for _, other in kin[:_MOST_KIN])]
            taken.update(group)
            yield [questions[each] for each in group]

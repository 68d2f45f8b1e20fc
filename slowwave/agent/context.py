"""Builds the context: the block that an agent always loads, then the memories outside it that bear on a message."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import groupby

from slowwave.agent.search.query import MAX_QUERY_LENGTH
from slowwave.errors import InputError
from slowwave.notes.judge.speech import is_small_talk
from slowwave.notes.language.traces import Traces
from slowwave.pipeline.memory_file import layout
from slowwave.pipeline.memory_file.block import STAMP, look
from slowwave.pipeline.memory_file.file import MemoryFile
from slowwave.pipeline.memory_file.imports import without_imports
from slowwave.pipeline.memory_file.published import promoted_ids, written_entries
from slowwave.pipeline.rank import shortlist
from slowwave.pipeline.rank.eligibility import may_be_shown_unasked
from slowwave.policy import Promotion
from slowwave.results import Context, Memory, ScoredMemory
from slowwave.store import catalogue, entries, turns
from slowwave.text import body_hash, one_line, size, terms, tokens_in

ADDED_TOKENS = 300
"""What a query may add to the block, unless the caller gives a budget."""
MAX_TOKENS = 100_000

_HEADING = "## Recalled for this message (a dated line may be out of date)"
_BEARS_FROM = 0.28
_HELPS_FROM = 0.2
"""Once one match bears on the query, those down to this score may fill a budget that is larger than the default."""
_NEW_TERMS_OF_A_QUESTION = 3
_TOKENS_PER_MATCH = 12
"""A search returns one match for this many tokens of room, which leaves some to spare for those that are barred."""
_FEWEST_MATCHES = 30
_MOST_MATCHES = 400
_FEWEST_WORDS_LEFT = 4

Search = Callable[[str, int], Sequence[ScoredMemory]]
"""Returns up to this many matches for a query, best first, and records no recall."""


@dataclass(frozen=True, slots=True)
class _Line:
    memory: Memory
    text: str
    section: str = ""


def context(
    file: MemoryFile, limits: Promotion, search: Search, query: str | None, max_tokens: int | None, *, block: bool
) -> Context:
    """Return the block, unless the caller has it already, and then what bears on the query.

    `max_tokens` limits the whole text. If both parts do not fit, the addition gets up to half, and the block keeps
    the entries that matter most.
    """
    if max_tokens is not None and not 1 <= max_tokens <= MAX_TOKENS:
        raise InputError(f"max_tokens is {max_tokens}. Give a number from 1 to {MAX_TOKENS:,}.")
    text, standing = _block(file) if block else ("", [])
    room = ADDED_TOKENS if max_tokens is None else max(max_tokens - tokens_in(text) - 1, max_tokens // 2)
    matches = _bearing_on(_as_query(query or ""), search, room)
    added = _fitting(list(_outside_the_file(file, limits, matches)), room, _addition)
    if max_tokens is not None and tokens_in(_joined(text, _addition(added))) > max_tokens:
        standing = _shortened(standing, matches, max_tokens - tokens_in(_addition(added)) - 1)
        text = _sections(standing)
    return Context(text=_joined(text, _addition(added)), memories=[line.memory for line in (*standing, *added)])


def _as_query(message: str) -> str:
    """Return a message as a query. A long one keeps its two ends, where people say what they want."""
    words, half = one_line(message), MAX_QUERY_LENGTH // 2 - 1
    return words if len(words) <= MAX_QUERY_LENGTH else f"{words[:half]} {words[-half:]}"


def _bearing_on(query: str, search: Search, room: int) -> list[ScoredMemory]:
    if is_small_talk(query):
        return []
    said, wanted = terms(query), min(max(room // _TOKENS_PER_MATCH, _FEWEST_MATCHES), _MOST_MATCHES)
    matches = [it for it in search(query, wanted) if not _only_repeats(it, said)]
    bearing = [match for match in matches if match.score >= _BEARS_FROM]
    return [match for match in matches if match.score >= _HELPS_FROM] if bearing and room > ADDED_TOKENS else bearing


def _only_repeats(match: ScoredMemory, said: Set[str]) -> bool:
    """Return whether a passage only shows that much the same was asked before."""
    asks = bool(match.speaker) and match.text.endswith(("?", "\N{FULLWIDTH QUESTION MARK}"))
    return asks and len(terms(match.text) - said) < _NEW_TERMS_OF_A_QUESTION


def _block(file: MemoryFile) -> tuple[str, list[_Line]]:
    """Return the block's text without its markers and stamp, and its entries."""
    document, written = file.read(), written_entries(file.store)
    ids = {look(written[id]): id for id in promoted_ids(file.store) if id in written}
    items = {ids[look(item.text)]: item for item in file.block(document).items if look(item.text) in ids}
    text = "\n".join(line for line in document.lines if not STAMP.fullmatch(line)).strip("\n")
    memories = catalogue.describe(file.store, list(items))
    return text, [_Line(memory, items[memory.id].text, items[memory.id].section) for memory in memories]


def _outside_the_file(file: MemoryFile, limits: Promotion, matches: Sequence[ScoredMemory]) -> Iterator[_Line]:
    """Yield the matches that the agent does not have yet, and that need no approval, best first."""
    if not (ids := {match.id for match in matches if not (match.promoted or match.doubted_by)}):
        return
    rows = shortlist.rows_of(file.session, list(ids - entries.overruled_lines(file.store, ids)), aged=True)
    records, known = {row["id"]: shortlist.unjudged(row) for row in rows}, file.loaded_lines()
    for match in _without_turned_down(file, matches):
        record = records.get(match.id)
        if record and body_hash(match.text) not in known and may_be_shown_unasked(record, limits, file.session.today):
            known.add(body_hash(match.text))
            day = "" if match.section else f"({record.candidate.day}) "  # The editor keeps its entries current.
            yield _Line(match, without_imports(one_line(day + match.full_text)))


def _without_turned_down(file: MemoryFile, matches: Sequence[ScoredMemory]) -> Iterator[ScoredMemory]:
    """Take the suggestions that the owner turned down out of the passages that have them, and keep the rest."""
    spoken = [match.id for match in matches if match.conversation]
    traces = Traces(turns.turned_down_sayings(file.store, spoken) if spoken else (), stand_in="…")
    for match in matches:
        if not match.conversation or not traces.are_in(match.text):
            yield match
        elif size(traces.blank(match.text)) >= _FEWEST_WORDS_LEFT:
            yield match.model_copy(update={"text": traces.redact(match.text)})


def _shortened(standing: list[_Line], matches: Sequence[ScoredMemory], room: int) -> list[_Line]:
    """Return the entries that fit, in their order. Pinned ones go first, then those that bear on the query."""
    scores = {match.id: match.score for match in matches}
    by_need = sorted(standing, key=lambda line: (not line.memory.pinned, -scores.get(line.memory.id, 0)))
    kept = _fitting(by_need, room, lambda lines: _sections(sorted(lines, key=standing.index)))
    return sorted(kept, key=standing.index)


def _fitting(lines: Sequence[_Line], room: int, as_text: Callable[[list[_Line]], str]) -> list[_Line]:
    """Take each line in turn if the text still fits in this many tokens."""
    kept: list[_Line] = []
    for line in lines:
        if tokens_in(as_text([*kept, line])) <= room:
            kept.append(line)
    return kept


def _addition(lines: Sequence[_Line]) -> str:
    return "\n".join([_HEADING, *(f"- {line.text}" for line in lines)]) if lines else ""


def _sections(lines: Sequence[_Line]) -> str:
    laid = []
    for section, own in groupby(lines, key=lambda line: line.section):
        laid += [*([layout.heading(section)] if section else []), *(f"- {line.text}" for line in own)]
    return "\n".join(laid)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))

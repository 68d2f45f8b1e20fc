"""Whether an editor's wording is borne out by the memories that it cites. In doubt it is not: the notes' words stay."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, pairwise, takewhile

import regex

from slowwave.notes.language.attachment import Fit, shown
from slowwave.notes.language.lexicon import tokenise
from slowwave.notes.language.terms import BREAKS, CONTENT, NEGATIONS, VALUES, Term, may_reverse, read_terms
from slowwave.notes.language.written_days import Day, implied_days, in_year_of, readings
from slowwave.text import fold, normalise

_SCRIPTS = ("Han", "Hiragana", "Hangul", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai")
_FORCE = frozenset({"duty", "leave", "always", "all", "only"})
_NEW_WORDS = 2
_NEW_SHARE = 0.2
_SUBSTITUTION_CONTEXT = 2


@dataclass(frozen=True)
class Cited:
    text: str
    day: date
    headings: tuple[str, ...]
    """Nearest first."""


def unsupported(wording: str, cited: Sequence[Cited]) -> str | None:
    """A short reason for the owner, or None if the wording is borne out."""
    if not cited:
        return "it cites no memory"
    if any(normalise(wording) == normalise(note.text) for note in cited):
        return None
    if _is_foreign(wording, cited):
        return "it is not in the notes' language"
    notes = fold(" ".join(part for note in cited for part in (note.text, *note.headings)))
    for code in regex.findall(r"`([\w-]+)`", wording):
        if fold(code) not in notes:
            return f'"{code}" is not in the notes'
    return next(_Comparison(wording, cited).faults(), None)


def _is_foreign(wording: str, cited: Sequence[Cited]) -> bool:
    texts = " ".join(note.text for note in cited)
    everything = " ".join([texts, *(heading for note in cited for heading in note.headings)])
    if _scripts(wording) - _scripts(everything) - ({"Hiragana"} if "Han" in _scripts(everything) else set()):
        return True
    if "Hiragana" in _scripts(texts) - _scripts(wording) and set(regex.findall(r"\p{Han}", wording)) - set(everything):
        return True
    language, tokens = tokenise(wording)
    theirs, their_tokens = tokenise(everything)
    grammar = {token.meaning for token in tokens if token.kind in ("function", "copula")}
    new = grammar - {token.meaning for token in their_tokens}
    if _scripts(texts) and not _scripts(wording) and len(regex.findall(r"\p{Latin}", texts)) < len(texts) / 2:
        return bool(new)
    known = {token.meaning for token in their_tokens if token.kind in ("function", "copula")}
    return language != theirs and len(new) > 1 and len(known - grammar) > 2 and new == grammar


def _scripts(text: str) -> set[str]:
    return {script for script in _SCRIPTS if regex.search(rf"\p{{{script}}}", text)}


class _Comparison:
    def __init__(self, wording: str, cited: Sequence[Cited]) -> None:
        *self.passages, self.wording = read_terms(
            [*(t for note in cited for t in (note.text, *note.headings)), wording]
        )
        unread = iter(self.passages)
        self.notes = [[next(unread) for _ in range(1 + len(note.headings))] for note in cited]
        self.kinds = Counter(term.kind for passage in self.passages for term in passage)
        self.known = {key for passage in self.passages for term in passage for key in _ways_to_cite(term)}
        self._resolve_days(cited)
        for term in (term for terms in (*self.passages, self.wording) for term in terms):
            if term.kind == "link" and term.key.isascii() and term.key in self.known:
                term.kind = "word"
        self.contents = [[term for term in passage if term.kind in CONTENT] for passage in self.passages]
        self.in_texts = {term for text, *_ in self.notes for term in text}
        self.labels = {
            term
            for passage in self.passages
            for term, after in pairwise(passage)
            if term.kind == "word" and after.kind == "colon"
        }
        self.said = [term for term in self.wording if term.kind in CONTENT]
        self.keys = {term.key for term in self.wording}
        self.origins = self._align()

    def faults(self) -> Iterator[str]:
        if not any(term.key in self.known for term in self.said):
            yield "it says nothing that the notes say"
        yield from self._new_values()
        yield from self._new_force()
        yield from self._reversed_times()
        yield from self._negations()
        yield from self._new_words()
        yield from self._substitutions()
        yield from self._lost_doubts()
        if misplaced := Fit(self.notes).misplaced(self.wording):
            yield misplaced

    def _resolve_days(self, cited: Sequence[Cited]) -> None:
        """Give each day of the wording the key of the one that bears it out."""
        days: list[tuple[Day, str]] = []
        for note, passages in zip(cited, self.notes, strict=True):
            for term in (term for passage in passages for term in passage if term.kind == "date"):
                days += [(in_year_of(day, note.day), term.key) for day in readings(term.written)]
        for note in cited:
            days += [(Day(d.year, d.month, d.day), d.isoformat()) for d in implied_days(note.text, note.day)]
        for day, key in days:
            self.known |= {key, str(day.year), f"month:{day.month - 1}"}
        for term in self.wording:
            if term.kind == "date":
                mine = readings(term.written)
                term.key = next((key for day, key in days if any(one.within(day) for one in mine)), term.key)

    def _align(self) -> dict[Term, list[Term]]:
        """For each term of the wording, the places in the notes whose surroundings are most like its own."""
        origins: dict[Term, list[Term]] = {}
        for at, term in enumerate(self.said):
            places = {
                other: (sum(_shared_context(self.said, at, passage, there)), other in self.in_texts)
                for passage in self.contents
                for there, other in enumerate(passage)
                if other.key == term.key
            }
            origins[term] = [other for other, shared in places.items() if shared == max(places.values())]
        return origins

    def _new_values(self) -> Iterator[str]:
        for term in self.said:
            if term.key not in self.known and (term.kind in VALUES or term.kind == "name"):
                yield f'"{term.written}" is not in the notes'

    def _new_force(self) -> Iterator[str]:
        counts: Counter[str] = Counter()
        for term in self.wording:
            counts[term.kind] += 1
            if term.kind in _FORCE and counts[term.kind] > self.kinds[term.kind]:
                yield f'it adds "{term.written}", which the notes do not say'

    def _reversed_times(self) -> Iterator[str]:
        """The word "after" may stand for "when", but neither it nor "before" for the other."""
        for mine in (term for term in self.wording if term.kind in ("before", "after")):
            event = {term.key for term in _event(self.wording, mine)}
            shared = {"before": 0, "after": 0}
            for passage in self.passages:
                for term in (term for term in passage if term.kind in shared):
                    common = event.intersection(other.key for other in _event(passage, term))
                    shared[term.kind] = max(shared[term.kind], len(common))
            if shared[mine.kind] < max(*shared.values(), mine.kind == "before"):
                yield f'it has "{mine.written}" where the notes do not'

    def _negations(self) -> Iterator[str]:
        their_scopes = [scope for passage in self.passages for scope in _scopes(passage, NEGATIONS)]
        my_scopes = list(_scopes(self.wording, NEGATIONS))
        negated = {term for _, scope in their_scopes for term in scope}
        left_behind = [scope for passage in self.passages for scope in _scopes(passage, {"from"})]
        answered: list[Term] = []
        for negation, scope in my_scopes:
            heads = {
                origin for term in [term for term in scope if self.origins[term]][:2] for origin in self.origins[term]
            }
            sources = their_scopes + (left_behind if negation.kind == "contrast" else [])
            matches = [
                theirs for theirs, governed in sources if heads.intersection(governed) and theirs not in answered
            ]
            answered += matches[:1] if negation.kind != "contrast" else []
            names = [
                term for term in scope[:3] if term.kind == "name" and self.in_texts.intersection(self.origins[term])
            ]
            if not matches or (
                negation.kind == "not" and any(negated.isdisjoint(self.origins[name]) for name in names)
            ):
                yield f'it adds "{negation.written}", which the notes do not say there'
        denied = {term for _, scope in my_scopes for term in scope}
        for negation, scope in their_scopes:
            kept = [mine for theirs in scope[:3] for mine in self._uses(theirs, negated)]
            whole = [mine for theirs in scope for mine in self._uses(theirs, negated)]
            # Unspaced scripts put the verb, which takes the negation, after what it acts on.
            if kept and denied.isdisjoint(whole if scope[-1].kind == "character" else kept):
                yield f'it drops the notes\' "{negation.written}" from "{kept[0].written}"'

    def _uses(self, theirs: Term, alike: set[Term]) -> list[Term]:
        """The terms of the wording that come from this one, and could come from none outside `alike`."""
        return [mine for mine, origins in self.origins.items() if theirs in origins and alike.issuperset(origins)]

    def _lost_doubts(self) -> Iterator[str]:
        kinds = {term.kind for term in self.wording}
        for passage, *_ in self.notes:
            for hedge, scope in _scopes(passage, {"hedge"}):
                if "hedge" not in kinds and any(self._uses(term, set(scope)) for term in scope[:2]):
                    yield f'it drops the notes\' "{hedge.written}"'
            for condition in (term for term in passage if term.kind == "condition"):
                sentence = {term for term in passage if term.sentence == condition.sentence}
                used = sum(bool(self._uses(term, sentence)) for term in sentence)
                if used > 1 and kinds.isdisjoint({"condition", "when"}):
                    yield f'it drops the notes\' condition "{condition.written}"'

    def _new_words(self) -> Iterator[str]:
        """A word that the notes lack may only join two things that they say."""
        pairs = {(one.key, other.key) for passage in self.contents for one, other in pairwise(passage)}
        paired = {term for one, other in pairwise(self.said) if (one.key, other.key) in pairs for term in (one, other)}
        # One character of a word occurs in many others.
        new = {t for t in self.said if t.key not in self.known or (t.kind == "character" and t not in paired)}
        gone = [term for passage in self.contents for term in passage if term.key not in self.keys]
        count, allowed = 0.0, min(_NEW_WORDS, len(self.said) * _NEW_SHARE)
        for _, group in groupby(self.said, key=lambda term: term.phrase):
            phrase = list(group)
            runs = [list(run) for _, run in groupby(phrase, key=new.__contains__)]
            for at, run in enumerate(runs):
                if all(term.key in self.known for term in run):
                    continue
                size = sum(0.5 if term.kind == "character" else 1 for term in run)
                count += size
                if size < 1 and len(phrase) > 2:
                    continue
                if size > 1 or count > allowed or at in (0, len(runs) - 1) or may_reverse(run[0], gone):
                    yield f'it adds "{shown(run)}", which the notes do not say'
                elif replaced := self._replaced(runs[at - 1][-1], runs[at + 1][0]):
                    yield f'it has "{shown(run)}" where the notes have "{replaced.written}"'

    def _replaced(self, left: Term, right: Term) -> Term | None:
        """What stood between the two in the notes, or a name beside either, that is gone."""
        for passage in self.passages:
            for term, end, side in ((left, right, 1), (right, left, -1)):
                for origin in (origin for origin in self.origins[term] if origin in passage):
                    beside = _beside(passage, origin, side)
                    is_between = end.key in [other.key for other in beside[1:3]]
                    if not beside or beside[0].key in self.keys:
                        continue
                    if beside[0].kind == "name" or (is_between and beside[0] not in self.labels):
                        return beside[0]
        return None

    def _substitutions(self) -> Iterator[str]:
        """A term whose surroundings are, word for word, those of another that is gone."""
        for at, term in enumerate(self.said):
            # A subject that was brought down from a heading has no surroundings of its own.
            if term.kind != "character" and self.origins[term] and self.in_texts.isdisjoint(self.origins[term]):
                continue
            places = [
                (other, self._likeness(at, passage, there))
                for passage in self.contents
                for there, other in enumerate(passage)
                if other.kind == term.kind or other.key == term.key
            ]
            own = max((likeness for other, likeness in places if other.key == term.key), default=0)
            for other, likeness in places:
                if likeness - own >= _SUBSTITUTION_CONTEXT and other.key not in self.keys and other not in self.labels:
                    yield f'it has "{term.written}" where the notes have "{other.written}"'

    def _likeness(self, at: int, passage: list[Term], there: int) -> int:
        """How many terms agree around two places. For different terms, both sides must."""
        term, shared = self.said[at], _shared_context(self.said, at, passage, there)
        is_enclosed = all(
            count or (_is_edge(self.said, at, side) and _is_edge(passage, there, side))
            for count, side in zip(shared, (-1, 1), strict=True)
        )
        return sum(shared) if is_enclosed or term.key == passage[there].key else 0


def _ways_to_cite(term: Term) -> list[str]:
    if term.kind != "literal":
        return [term.key]
    return [term.key, *term.key.split("/"), *regex.findall(r"[a-z]{2,}", term.key)]


def _shared_context(mine: list[Term], here: int, theirs: list[Term], there: int) -> list[int]:
    """How many terms agree before the two places, and how many after."""
    shared = [0, 0]
    for side in (-1, 1):
        for step in range(side, 7 * side, side):
            a, b = here + step, there + step
            if not (0 <= a < len(mine) and 0 <= b < len(theirs) and mine[a].key == theirs[b].key):
                break
            shared[side > 0] += 1
    return shared


def _is_edge(terms: list[Term], at: int, side: int) -> bool:
    return not 0 <= at + side < len(terms) or terms[at + side].clause != terms[at].clause


def _beside(terms: list[Term], term: Term, side: int) -> list[Term]:
    """The content of its clause on one side of a term, nearest first."""
    at = terms.index(term)
    others = terms[at + 1 :] if side > 0 else terms[:at][::-1]
    reach = takewhile(lambda other: other.kind not in BREAKS and not {term.kind, other.kind} <= NEGATIONS, others)
    return [other for other in reach if other.kind in CONTENT]


def _event(terms: list[Term], term: Term) -> list[Term]:
    """What something comes before or after."""
    side = -1 if term.written in "前后後" else 1
    return (_beside(terms, term, side) or _beside(terms, term, -side))[:3]


def _scopes(terms: list[Term], kinds: frozenset[str] | set[str]) -> Iterator[tuple[Term, list[Term]]]:
    """Each operator with what it governs. One that stands alone, as in "Tabs: no", governs what precedes it."""
    for term in terms:
        if term.kind in kinds:
            scope = _beside(terms, term, -1 if term.kind == "not_after" else 1)
            before = [other for other in terms[: terms.index(term)] if other.kind in CONTENT]
            yield term, scope or [other for other in reversed(before) if other.clause >= before[-1].clause - 1]

"""Whether names and values stand with what the notes said them of.

A wording fits its notes as far as terms that are close in it are close there too, and in the same order. An honest
wording fits about as well as its terms can. One that fits clearly better once two parties change places, or once one
gives way to another from the notes, has them wrong.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from slowwave.notes.language.terms import BREAKS, CONTENT, Term

_STEPS = {"stop": 3.0, "pause": 1.0, "colon": 0.0, "grammar": 0.0, "link": 0.0, "and": 0.0}
_WITHIN_PHRASE = frozenset({"grammar", "and", "pause", "colon"})
_REACH = 7
# Two neighbours in the notes' order are worth 1. The rest was chosen on rewordings of real notes.
_REVERSED = 0.4
_SAME_NOTE = 0.35
_EXCHANGE_GAIN = 0.3
_WORD_GAIN = 0.5
_UNLIKE_GAIN = 0.8
_RIVAL_GAIN = 0.5
_MIRROR_LOSS = 0.3

Span = tuple[int, int]


class Fit:
    def __init__(self, notes: Sequence[Sequence[list[Term]]]) -> None:
        """Each note is its text, followed by its headings."""
        self.passages = [_active(passage) for note in notes for passage in note]
        self.closeness: dict[tuple[str, str], float] = {}
        self.notes_of: dict[str, set[int]] = {}
        self.labels: defaultdict[str, set[str]] = defaultdict(set)
        for number, note in enumerate(notes):
            for term in (term for passage in note for term in passage):
                self.notes_of.setdefault(term.key, set()).add(number)
        for passage in self.passages:
            for at, term in enumerate(passage):
                # "Agent: Arty" says that Arty is the agent.
                is_label = any(other.kind == "colon" or other.key == "copula" for other in passage[at + 1 : at + 2])
                if is_label and at + 2 < len(passage):
                    self.labels[passage[at + 2].key].add(term.key)
                for other, nearness in _near(passage[at + 1 :]):
                    self._bring_close((term.key, other.key), nearness)
                    self._bring_close((other.key, term.key), nearness * (1 if is_label else _REVERSED))

    def _bring_close(self, pair: tuple[str, str], nearness: float) -> None:
        self.closeness[pair] = max(self.closeness.get(pair, 0), nearness)

    def misplaced(self, wording: list[Term]) -> str | None:
        terms = _active(wording)
        parties = list(self._parties(terms))
        return (
            self._turned(terms)
            or self._displaced(terms)
            or self._exchanged(terms, parties)
            or self._migrated(terms, parties)
        )

    def _turned(self, terms: list[Term]) -> str | None:
        """A word that has on each side what the notes have on its other side: "tea over coffee", "A to B"."""
        for at, pivot in enumerate(terms):
            if pivot.kind not in ("word", "to"):
                continue
            left, right = _sides(terms, at)
            theirs = [_sides(p, there) for p in self.passages for there, term in enumerate(p) if term.key == pivot.key]
            is_kept = any(set(left[:1]) & set(before) or set(right[:1]) & set(after) for before, after in theirs)
            if not is_kept and any(set(left) & set(after) and set(right) & set(before) for before, after in theirs):
                return f'the two sides of "{pivot.written}" have changed places'
        return None

    def _displaced(self, terms: list[Term]) -> str | None:
        """A stretch that is copied from the notes, with another name at its edge, while its own stands elsewhere."""
        for step in (1, -1):
            said, theirs = _edges(terms[::step]), [edge for p in self.passages for edge in _edges(p[::step])]
            seen = {(term.key, stretch[0]) for term, stretch in theirs}
            kept = {term.key for term in terms if term.written != term.written.lower()}
            for term, stretch in said:
                if term.key in kept and (term.key, stretch[0]) not in seen:
                    near = {other.key for other in terms if other.phrase == term.phrase and _adjoin(terms, term, other)}
                    for own, there in theirs:
                        if there == stretch and own.key in kept - near and own.written != own.written.lower():
                            return f'it has "{term.written}" where the notes have "{own.written}"'
        return None

    def _exchanged(self, terms: list[Term], parties: list[Span]) -> str | None:
        for (a, b), (c, d) in combinations(parties, 2):
            one, other = terms[a:b], terms[c:d]
            if _sort(one[0]) != _sort(other[0]):
                continue
            if all(term.kind in _WITHIN_PHRASE for term in terms[b:c]):
                if self._joins(other, terms[b:c], one) and not self._joins(one, terms[b:c], other):
                    return f'"{shown(one)}" and "{shown(other)}" have changed places'
                if all(term.kind != "grammar" or term.key == "copula" for term in terms[b:c]):
                    continue
            exchanged = [*terms[:a], *other, *terms[b:c], *one, *terms[d:]]
            ties, new_ties = self._ties(terms, one, other), self._ties(exchanged, one, other)
            gains = [new - old for new, old in zip(new_ties, ties, strict=True)]
            if _sort(one[0]) != "party":
                # Rewording moves plain words about freely, so both of them must be better off.
                is_wrong = min(gains) > _WORD_GAIN
            elif one[0].kind != other[0].kind:
                is_wrong = sum(gains) > _UNLIKE_GAIN
            else:
                is_wrong = sum(gains) > _EXCHANGE_GAIN or (
                    sum(gains) > -_MIRROR_LOSS and self._mirrors(one[0], terms[b:c], other[0])
                )
            if is_wrong:
                return f'"{shown(one)}" and "{shown(other)}" have changed places'
        return None

    def _mirrors(self, one: Term, between: list[Term], other: Term) -> bool:
        """Whether the notes have the two on either side of the same word, but only the other way round."""
        pivots = {term.key for term in between if term.kind in ("word", "character")}
        orders = set()
        for passage in self.passages:
            ends = [at for at, term in enumerate(passage) if term.key in (one.key, other.key)]
            for start, end in pairwise(ends):
                left, right = passage[start], passage[end]
                if left.sentence == right.sentence and pivots.intersection(term.key for term in passage[start:end]):
                    orders.add((left.key, right.key))
        return one.sentence == other.sentence and one.key != other.key and orders == {(other.key, one.key)}

    def _joins(self, left: list[Term], between: list[Term], right: list[Term]) -> bool:
        """Whether the notes have the two joined by these very words, which give each its role: "A for B"."""
        if not between or any(term.kind != "grammar" or term.key == "copula" for term in between):
            return False
        joint = [term.key for term in (*between, right[0])]
        for passage in self.passages:
            keys = [term.key for term in passage]
            if any(key == left[-1].key and keys[at + 1 : at + 1 + len(joint)] == joint for at, key in enumerate(keys)):
                return True
        return False

    def _migrated(self, terms: list[Term], parties: list[Span]) -> str | None:
        rivals = [passage[a:b] for passage in self.passages for a, b in self._parties(passage)]
        for a, b in parties:
            party = terms[a:b]
            for rival in rivals:
                if self._belongs_elsewhere(terms, party, rival) or self._fits_better(terms, (a, b), rival):
                    return f'it has "{shown(party)}" where the notes have "{shown(rival)}"'
        return None

    def _belongs_elsewhere(self, terms: list[Term], party: list[Term], rival: list[Term]) -> bool:
        """Whether the two fill one place in different notes, and the phrase is about the rival's note alone."""
        one, other = party[0], rival[0]
        mine, theirs = self.notes_of.get(one.key, set()), self.notes_of[other.key]
        are_alike = one.kind == other.kind in ("number", "clock") or self.labels[one.key] & self.labels[other.key]
        if not mine or mine & theirs or not are_alike or one.kind == "word":
            return False
        rest = [t.key for t in terms if t.phrase == one.phrase and t.kind in CONTENT and t not in party]
        notes = [self.notes_of.get(key) for key in rest]
        return other.key not in rest and theirs in notes and mine not in notes

    def _fits_better(self, terms: list[Term], place: Span, rival: list[Term]) -> bool:
        start, end = place
        party = terms[start:end]
        said = {term.key for term in terms if term.sentence == party[0].sentence}
        if not self._compete(party[0], rival[0]) or any(term.key in said for term in rival):
            return False
        replaced = [*terms[:start], *rival, *terms[end:]]
        return self._ties(replaced, rival)[0] - self._ties(terms, party)[0] > _RIVAL_GAIN

    def _compete(self, one: Term, other: Term) -> bool:
        is_elsewhere = self.notes_of.get(one.key, set()).isdisjoint(self.notes_of[other.key])
        if one.kind != other.kind or _sort(one) != "party" or one.key[:1].isdigit() != other.key[:1].isdigit():
            return False
        # A name from the same note is most often the subject, brought down from a heading.
        return one.kind != "name" or is_elsewhere

    def _ties(self, terms: list[Term], *parties: list[Term]) -> list[float]:
        """How well each party fits its place among the other terms, however many words it has."""
        inside = {term for party in parties for term in party}
        ties = []
        for party in parties:
            start = terms.index(party[0])
            tie = 0.0
            for side, others in ((-1, reversed(terms[:start])), (1, terms[start + len(party) :])):
                for other, nearness in _near(others):
                    if other not in inside:
                        pairs = [(term.key, other.key)[::side] for term in party]
                        tie += nearness * max(self._close(*pair) for pair in pairs)
            ties.append(tie)
        return ties

    def _close(self, one: str, other: str) -> float:
        together = not self.notes_of.get(one, set()).isdisjoint(self.notes_of.get(other, ()))
        return self.closeness.get((one, other), 0) + _SAME_NOTE * together

    def _parties(self, terms: list[Term]) -> Iterator[Span]:
        """Each term, or run of terms that the notes have side by side too."""
        start = 0
        for end in range(1, len(terms) + 1):
            last = terms[end - 1]
            goes_on = end < len(terms) and last.kind == terms[end].kind in ("name", "word", "character")
            if goes_on and self.closeness.get((last.key, terms[end].key)) == 1:
                continue
            if last.kind in CONTENT:
                yield start, end
            start = end


def _sort(term: Term) -> str:
    return term.kind if term.kind in ("word", "character", "unit", "bound") else "party"


def _edges(terms: list[Term]) -> list[tuple[Term, tuple[str, ...]]]:
    """Each term, with the two that follow it before any punctuation."""
    runs = zip(terms, terms[1:], terms[2:], strict=False)
    return [(run[0], (run[1].key, run[2].key)) for run in runs if BREAKS.isdisjoint(term.kind for term in run)]


def _adjoin(terms: list[Term], one: Term, other: Term) -> bool:
    return abs(terms.index(one) - terms.index(other)) == 1


def _sides(terms: list[Term], at: int) -> list[list[str]]:
    clause = terms[at].clause
    sides = (reversed(terms[:at]), terms[at + 1 :])
    return [[t.key for t in side if t.kind in CONTENT and t.clause == clause][:2] for side in sides]


def _near(terms: Iterable[Term]) -> Iterator[tuple[Term, float]]:
    """The terms within reach of the one before them all, each with its nearness."""
    distance = 0.0
    for term in terms:
        distance += _STEPS.get(term.kind, 1)
        if distance > _REACH:
            return
        if term.kind not in _STEPS:
            yield term, 1 / distance


def _active(terms: list[Term]) -> list[Term]:
    """With "A was bought by B" turned into "B bought A"."""
    for at, (verb, by) in enumerate(pairwise(terms[1:-1]), 1):
        if by.kind == "by" and terms[at + 2].kind == "name" and terms[at - 1].key in ("copula", "was", "were"):
            clause = [index for index, term in enumerate(terms) if term.clause == verb.clause and term.kind in CONTENT]
            if clause[0] < at:
                start, end = clause[0], clause[-1] + 1
                return [*terms[:start], *terms[at + 2 : end], verb, *terms[start : at - 1], *terms[end:]]
    return terms


def shown(terms: list[Term]) -> str:
    return ("" if terms[0].kind == "character" else " ").join(term.written for term in terms)

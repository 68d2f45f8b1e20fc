"""Splits a statement into clauses of content words, values and marks such as negation, so that two can be compared."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import regex

from slowwave.notes.language.lexicon import Token, stem, tokenise

CHANGE = frozenset({"changed", "ceased", "now", "new", "notice", "instead"})
CALENDAR = frozenset({"date", "month"})
_MARKS = CHANGE | {"copula", "light", "not", "also", "passing", "unsure", "past", "question"}
_ROLES = frozenset({"from", "to", "by"})
_GRAMMAR = frozenset({"function", "copula", "to", "by", "pronoun"})
# These mark their clause, yet two statements that differ in them do not say the same.
_MEANINGFUL_MARKS = frozenset({"unsure", "past"})
_AUXILIARIES = frozenset({"was", "were", "had", "did", "了"})
_PAST = regex.compile(r"^[a-z]{2,}[^e]ed$|..[аеиоуыя]л(?:[аи]|ся|ась|ись)?$|...ó$|^ge...+t$")
_TOKEN_END = Token("stop", "", "")

_NUMBERS = frozenset({"digits", "number", "tens", "numeral"})
_NOUNS = frozenset({"word", "character", "slot", "symbol", "noun", "synonym", "optional", "sole", "code"})
_ENDS = frozenset({"stop", "pause", "instead", "now", "new"})
_HAS = frozenset({"has", "tiene", "tem", "a", "ha", "hat", "有"})
_DURATIONS = range(7)
_CURRENCIES = range(8, 13)
_HAN_DIGITS = {character: value for value, character in enumerate("零一二三四五六七八九")} | {"两": 2}
_CLOCK = regex.compile(r"(\d+|\p{Han}+?(?=[点點時]))\D*?(\d+|半)?\W*(?:([ap])\.?m\.?|[分분点點時시])?")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_YEAR = regex.compile(r"(?:19|20)\d\d")


class Word(NamedTuple):
    stem: str
    form: str
    kind: str
    """`name`, `label` (the 12 of "locker 12"), `character`, a list of the lexicon, or plain `word`."""
    role: str
    at: int


class Value(NamedTuple):
    kind: str
    """Values of one kind can replace each other: `clock`, `weekday`, `money`, `duration` and so on."""
    amount: str
    role: str
    at: int


@dataclass(slots=True)
class Clause:
    sentence: int
    words: list[Word] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    marks: dict[str, int] = field(default_factory=dict)
    """Where each kind of mark first stands."""


@dataclass(frozen=True, slots=True)
class Claim:
    clauses: list[Clause]
    words: list[Word]
    values: list[Value]
    stems: frozenset[str]
    marks: frozenset[str]
    replaced: frozenset[str]
    """The stems and amounts that it names as outdated, as in "green, not blue". They are in no clause."""

    @property
    def negations(self) -> int:
        return sum("not" in clause.marks or "ceased" in clause.marks for clause in self.clauses)

    def announces_change_to(self, earlier: "Claim") -> bool:
        """Return whether the claim says that something has changed, as with "now", "moved to", "no longer".

        "Trains, not planes" does only if the earlier claim spoke of planes, and "the new port" only if of a port.
        """
        spoken_of = earlier.stems | {value.amount for value in earlier.values}
        is_contrast = self.replaced and self.replaced.isdisjoint(spoken_of)
        after_new = {clause.marks["new"] + 1 for clause in self.clauses if "new" in clause.marks}
        renews = any(word.at in after_new and word.stem in earlier.stems for word in self.words)
        return renews or bool(self.marks & (CHANGE - ({"new", "instead"} if is_contrast else {"new"})))


def weight(words: Iterable[Word]) -> float:
    """Count the words, taking a character of a script without spaces for half of one."""
    return sum(0.5 if word.kind == "character" else 1 for word in words)


@lru_cache(maxsize=4096)
def read_claim(text: str) -> Claim:
    clauses = _Reader(*tokenise(text)).read()
    replaced = _take_replaced(clauses)
    words = [word for clause in clauses for word in clause.words]
    return Claim(
        clauses,
        words,
        [value for clause in clauses for value in clause.values],
        frozenset([word.stem for word in words]),
        frozenset([mark for clause in clauses for mark in clause.marks]),
        replaced,
    )


class _Reader:
    def __init__(self, language: str, tokens: list[Token]) -> None:
        self.language = language
        self.tokens = [*tokens, _TOKEN_END, _TOKEN_END]
        self.clauses = [Clause(0)]
        self.role = ""

    def read(self) -> list[Clause]:
        for at, token in enumerate(self.tokens):
            kind, clause = token.kind, self.clauses[-1]
            if kind in _GRAMMAR and self._is_name(at):
                self._add_word(at, "label" if len(token.written) == 1 else "name")
            elif kind in ("stop", "pause", "question"):
                if kind == "question":
                    clause.marks[kind] = at
                self.clauses.append(Clause(clause.sentence + (kind != "pause")))
                self.role = ""
            elif kind in _ROLES:
                self._set_role(token, at)
            elif kind == "colon":
                clause.marks.setdefault("copula", at)
                clause.marks["colon"] = at
            elif token.meaning == "too" and self.tokens[at + 1].kind not in ("stop", "pause"):
                self._add_word(at, "qualifier")  # "Too cold" adds nothing to an earlier fact.
            elif kind in _MARKS:
                clause.marks.setdefault(kind, at)
                if kind in _MEANINGFUL_MARKS and token.meaning not in _AUXILIARIES and token.written.isascii():
                    self._add_word(at, "word")
            elif kind != "function":
                self._add_content(at)
        return [clause for clause in self.clauses if clause.words or clause.values or clause.marks]

    def _set_role(self, token: Token, at: int) -> None:
        clause = self.clauses[-1]
        if not "ぁ" <= token.written[0] <= "ん":
            self.role = token.kind
        elif clause.words and clause.words[-1].at == at - 1:  # Japanese particles follow their word.
            clause.words[-1] = clause.words[-1]._replace(role=token.kind)
        elif clause.values and clause.values[-1].at == at - 1:
            clause.values[-1] = clause.values[-1]._replace(role=token.kind)

    def _add_content(self, at: int) -> None:
        clause, token = self.clauses[-1], self.tokens[at]
        if token.kind in ("word", "character"):
            if token.kind == "word" and self._is_name(at):
                self._add_word(at, "label" if len(token.written) == 1 else "name")
                return
            if "copula" not in clause.marks and _looks_past(token.meaning):
                clause.marks.setdefault("past", at)
            self._add_word(at, token.kind)
            return
        kind, amount = _read_value(self.tokens, at, len(clause.words), self.language)
        if kind in ("label", "word"):
            self._add_word(at, "label" if kind == "label" else token.kind, amount)
        elif kind:
            clause.values.append(Value(kind, amount, self.role, at))
            self.role = ""

    def _add_word(self, at: int, kind: str, form: str = "") -> None:
        form = form or (self.tokens[at].written.lower() if kind in ("name", "label") else self.tokens[at].meaning)
        root = f"#{form}" if kind == "label" else stem(form)
        self.clauses[-1].words.append(Word(root, form, kind, self.role, at))
        if kind != "pronoun":
            self.role = ""

    def _is_name(self, at: int) -> bool:
        written = self.tokens[at].written
        if not written[0].isupper() or written == "I":
            return False
        if len(written) > 1 and written.isupper():
            return True
        opens = at == 0 or self.tokens[at - 1].kind in ("stop", "colon", "question")
        return not opens and (self.language != "de" or len(written) == 1)


@lru_cache(maxsize=20_000)
def _looks_past(word: str) -> bool:
    return bool(_PAST.search(word))


def _take_replaced(clauses: list[Clause]) -> frozenset[str]:
    """Remove what follows "instead of", ", not" or "moved from", and return it."""
    replaced: set[str] = set()
    for index, clause in enumerate(clauses):
        marks = clause.marks
        if not marks:
            continue
        parts: list[Word | Value] = [*clause.words, *clause.values]
        start = marks.get("instead")
        if index and 0 < len(parts) <= 2 and clauses[index - 1].sentence == clause.sentence:
            for mark in ("not", "ceased", "past"):
                if marks.keys() <= {mark, "copula"} and marks.get(mark, 1e9) < min(part.at for part in parts):
                    start = marks["instead"] = marks.pop(mark)
        if start is not None:
            old = [part for part in parts if part.at > start]
        elif "changed" in marks:
            old = _moved_from(parts)
        else:
            continue
        replaced.update(part[0] if isinstance(part, Word) else part.amount for part in old)
        clause.words = [word for word in clause.words if word not in old]
        clause.values = [value for value in clause.values if value not in old]
    return frozenset(replaced)


def _moved_from(parts: list[Word | Value]) -> list[Word | Value]:
    start = min((part.at for part in parts if part.role == "from"), default=None)
    if start is None:
        return []
    return [part for part in parts if part.at == start and len(parts) > 1]


def _read_value(tokens: list[Token], at: int, words_before: int, language: str) -> tuple[str, str]:
    """Tell a value ("at 09:30", "5 minutes") from a label that picks out a subject ("locker 12").

    Returns a kind and an amount. The kind is `label` or `word` for no value, and empty for a part of one.
    """
    token, after = tokens[at], tokens[at + 1]
    match token.kind:
        case "clock":
            return "clock", _clock(token.meaning)
        case "weekday" | "rhythm" | "address" | "date" | "month":
            return token.kind, f"{token.kind}:{token.meaning}"
        case "state":
            # "The blue folder" names a thing; "the folder is blue" gives it a value.
            is_value = words_before and (after.kind not in _NOUNS or tokens[at + 2].kind in _ENDS)
            return ("state", f"state:{token.meaning}") if is_value else ("word", f"s{token.meaning}")
        case "ordinal":
            number = regex.sub(r"\D", "", token.meaning)
            if "month" in (tokens[at - 1].kind, after.kind):
                return "date", f"date:{number}"
            return ("label" if after.kind in _NOUNS else "ordinal"), number
        case "code":
            return ("number" if regex.fullmatch(r"v\d[\d.]*", token.meaning) else "label"), token.meaning
        case "unit":
            counted = tokens[at - 1].kind in _NUMBERS or (_is_currency(token) and after.kind in _NUMBERS)
            return ("", "") if counted else ("word", f"u{token.meaning}")
        case kind if kind in _NUMBERS:
            return _read_number(tokens, at, words_before, language)
    return "word", token.meaning


def _read_number(tokens: list[Token], at: int, words_before: int, language: str) -> tuple[str, str]:
    before, token, after = tokens[at - 1], tokens[at], tokens[at + 1]
    number = _number(token)
    if "month" in (before.kind, after.kind) or (
        _YEAR.fullmatch(number) and after.kind != "unit" and before.kind != "slot"
    ):
        return "date", f"date:{number}"
    if unit := after if after.kind == "unit" else before if _is_currency(before) else None:
        kind = "money" if _is_currency(unit) else "duration" if int(unit.meaning) in _DURATIONS else "measure"
        return kind, f"{number} u{unit.meaning}"
    if before.kind not in _NOUNS or token.kind != "digits" or after.written in ("个", "個"):
        return "number", number
    follows_subject = words_before > 1 and after.kind not in ("copula", "colon") and after.written not in _HAS
    if language == "en" and before.written.isascii():
        follows_verb = before.kind in ("synonym", "optional") or before.written.endswith(("s", "ed"))
    else:
        follows_verb = before.kind != "character"
    counts = follows_verb and after.kind in _NOUNS
    is_value = follows_subject and (counts or (before.kind == "slot" and after.kind not in _NOUNS) or "." in number)
    return ("number" if is_value else "label"), number


def _is_currency(token: Token) -> bool:
    return token.kind == "unit" and int(token.meaning) in _CURRENCIES


def _number(token: Token) -> str:
    if token.kind == "tens":
        return str(20 + 10 * int(token.meaning))
    return str(_han_number(token.meaning)) if token.kind == "numeral" else _THOUSANDS.sub("", token.meaning)


def _han_number(numeral: str) -> int:
    tens, ten, ones = numeral.rpartition("十")
    last = int("".join(str(_HAN_DIGITS[digit]) for digit in ones) or 0)
    return last + (10 * _HAN_DIGITS.get(tens, 1) if ten else 0)


def _clock(written: str) -> str:
    if not (match := _CLOCK.fullmatch(written)):
        return written
    hours, minutes, half_of_day = match.groups()
    hour = int(hours) if hours.isdecimal() else _han_number(hours)
    if half_of_day and hour <= 12:
        hour = hour % 12 + 12 * (half_of_day == "p")
    return f"{hour}:{30 if minutes == '半' else int(minutes or 0):02}"

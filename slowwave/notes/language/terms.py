"""Splits several texts into terms that can be compared across them, each with its position in its text."""

import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import regex

from slowwave.notes.language.claim import read_claim
from slowwave.notes.language.lexicon import Token, tokenise
from slowwave.notes.language.written_days import day_pattern

VALUES = frozenset({"number", "clock", "date", "literal", "unit", "weekday", "month", "rhythm", "bound"})
CONTENT = VALUES | {"word", "name", "character"}
BREAKS = frozenset({"stop", "pause", "colon"})
NEGATIONS = frozenset({"not", "not_after", "contrast"})

_GRAMMAR = frozenset({"function", "copula", "light", "pronoun", "now"})
_KEPT_KINDS = frozenset({"not", "from", "to", "by", "stop", "pause", "colon", "unit", "weekday", "month", "rhythm"})
_HOLE, _NEXT_TEXT = "\u2b1a", "\u2b1b"
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
_HIRAGANA = regex.compile(r"\p{Hiragana}+")
_KATAKANA = regex.compile(r"\p{Katakana}")
_RUN = regex.compile(
    r"(?a)[a-z]{2,9}://[!#-&*-;=?-_a-z~]*[\w/]|(?:--|~?\.{0,2}/\.?|[.@]|#(?=[a-z]))?\w(?:[\w.@/-]*[\w/]|\+\d+)?"
)
_IDENTIFIER = regex.compile(r"^[-~./@#]|/$|_|\w\w[.@][A-Za-z]|[.@][A-Za-z]\w|[A-Za-z][-+.]?\d|\d\.\d+\.\d")
_NO_IDENTIFIER = regex.compile(r"[^A-Za-z]*(?:h\d\d|[ap]m-\d+[ap]m)|/\d+|\.\d+")
_BOUND = r"[<>≤≥]=?(?= ?[$€]?\d)"
_PET_NAME = r"\p{Hiragana}{2}(?:ー|(?=ちゃん|さん|くん))"
_INFLECTION = regex.compile(r"s|es|e?d|e|ing|y|ie[sd]|ly|")


@dataclass(slots=True, eq=False)
class Term:
    kind: str
    """The term's class: one of `CONTENT`, a list in `operators.toml`, `from`, `to`, `by`, `grammar` or punctuation."""
    key: str
    """A value that is the same for all forms of one word, and for all ways to write one value."""
    written: str
    clause: int = 0
    sentence: int = 0
    phrase: int = 0
    """The number of the term's phrase, which is like a clause but ends at "and" and not at a closing bracket."""


def read_terms(texts: Sequence[str]) -> list[list[Term]]:
    """Return each text's terms. The texts are read together, so that a short one's language is not misjudged."""
    taken: list[Term] = []
    _, tokens = tokenise(f" {_NEXT_TEXT} ".join(_with_holes(text, taken) for text in texts))
    fillings = iter(taken)
    read: list[list[Term]] = [[]]
    for token in tokens:
        opens = not read[-1] or read[-1][-1].kind in BREAKS
        if token.written == _NEXT_TEXT:
            read.append([])
        else:
            read[-1].extend([next(fillings)] if token.written == _HOLE else _terms_of(token, opens))
    for terms in read:
        _place(terms)
    _unify_forms([term for terms in read for term in terms if term.kind in ("word", "name", "link")])
    return read


def _with_holes(text: str, taken: list[Term]) -> str:
    """Swap dates, identifiers and the like for a placeholder, so they are not split, and add each to `taken`."""
    text = unicodedata.normalize("NFKC", text).replace(_HOLE, " ").replace(_NEXT_TEXT, " ")
    text = regex.sub(r"-+>|=>", "→", text).replace("|", ";").replace("ё", "е").replace("\ufe0f", "")
    found = [(match.span(), "date") for match in day_pattern().finditer(text)]
    found += [(run.span(), "literal") for run in _RUN.finditer(text) if _is_identifier(run[0])]
    found += [(match.span(), match.lastgroup or "") for match in _unspaced_operators().finditer(text)]
    pieces, done = [], 0
    for (start, end), kind in sorted(found, key=lambda item: (item[0][0], item[1] != "date")):
        if start >= done:
            written = text[start:end]
            taken.append(Term(_operators().get(written, kind), written.lower().strip("@/"), written))
            pieces += [text[done:start], f" {_HOLE} "]
            done = end
    return "".join(pieces) + text[done:]


def _is_identifier(run: str) -> bool:
    return bool(_IDENTIFIER.search(run)) and not _NO_IDENTIFIER.fullmatch(run)


def _terms_of(token: Token, opens: bool) -> Iterator[Term]:
    kind, meaning, written = token
    folded = written.lower()
    # A capitalised word inside a sentence is a name, like Dan, May or Nur, and not an operator.
    if (opens or not written.istitle()) and (operator := _operators().get(folded)):
        yield Term(operator, folded, written)
    elif kind == "ceased" and len(written.split()) > 1:
        yield Term("not", folded, written)
    elif kind == "clock":
        yield Term(kind, next((value.amount for value in read_claim(written).values), folded), written)
    elif kind in ("digits", "number", "ordinal"):
        yield Term("number", _amount(meaning), written)
    elif _HIRAGANA.fullmatch(written):
        yield Term("grammar", folded, written)
    elif kind in _KEPT_KINDS and not (kind in ("from", "to", "by") and _UNSPACED.match(written)):
        yield Term(kind, f"{kind}:{meaning}" if kind in VALUES else kind, written)
    elif kind in ("symbol", "question"):
        yield Term(*{"→": ("to", "to"), "?": ("stop", "?")}.get(written, ("grammar", written)), written)
    elif kind in _GRAMMAR and not (len(written) > 2 and written.isupper()):
        yield Term("grammar", "copula" if kind == "copula" else folded, written)
    elif _UNSPACED.fullmatch(written):
        yield from (Term("grammar" if _HIRAGANA.match(sign) else "character", sign, sign) for sign in written)
    else:
        for word in written.split():
            yield Term("name" if word != word.lower() or _KATAKANA.match(word) else "word", word.lower(), word)


def _amount(number: str) -> str:
    number = regex.sub(r"(?<=\d),(?=\d{3}\b)|[^\d.,:−-]", "", number)
    return regex.sub(r"^0(?=[1-9]$)", "", number)


def _place(terms: list[Term]) -> None:
    clause = sentence = phrase = 0
    for term in terms:
        clause += term.kind in BREAKS
        sentence += term.kind == "stop"
        phrase += term.kind == "and" or (term.kind in BREAKS and term.written != ")")
        term.clause, term.sentence, term.phrase = clause, sentence, phrase


def _unify_forms(words: list[Term]) -> None:
    by_start: dict[str, list[Term]] = {}
    for word in words:
        earlier = by_start.setdefault(word.key[:2], [])
        same = [other for other in earlier if other.written.lower() == word.key]
        if known := same or [other for other in earlier if _alike(word, other)]:
            word.key = known[0].key
        if not same:
            earlier.append(word)


def _alike(one: Term, other: Term) -> bool:
    """Return whether two words are forms of the same word. Names are stricter: Julia is not a form of Julian."""
    first, second = one.written.lower(), other.written.lower()
    shared = next(size for size in range(len(first), -1, -1) if second.startswith(first[:size]))
    endings = [
        regex.sub(rf"^{regex.escape(word[shared - 1])}(?=ed|ing)", "", word[shared:]) for word in (first, second)
    ]
    if (shared >= 3 or endings in (["s", ""], ["", "s"])) and all(_INFLECTION.fullmatch(ending) for ending in endings):
        return True
    if one.kind == "name" and first.isascii() and (other.kind == "name" or all(endings)):
        return False
    shorter, longer = sorted(map(len, endings))
    if not first.isascii() and shared >= 3 and longer <= 3:
        return True
    return shared >= 4 and shorter <= min(3, shared - 3) and longer <= shared and "less" not in endings


def may_reverse(word: Term, others: Iterable[Term]) -> bool:
    """Return whether a word could be the opposite of another, as "exclude" is of "include"."""
    if any(_alike(word, Term("word", polar, polar)) for polar in _lists()["polar"].split()):
        return True
    root = word.written.lower()
    return root.startswith(("un", "dis", "non")) or any(
        _alike(Term("word", "", root[mine:]), Term("word", "", other.written[theirs:]))
        for other in others
        for mine, theirs in ((0, 2), (0, 3), (2, 0), (3, 0), (2, 2), (2, 3), (3, 2))
        if min(len(root) - mine, len(other.written) - theirs) > 3 and root[mine] == other.written[theirs]
    )


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("operators.toml").read_text(encoding="utf-8"))


@cache
def _operators() -> dict[str, str]:
    lists = {kind: forms.split() for kind, forms in _lists().items() if kind != "polar"}
    return {form.replace("_", " "): kind for kind, forms in lists.items() for form in forms}


@cache
def _unspaced_operators() -> regex.Pattern[str]:
    forms = sorted((form for form in _operators() if form[0] > "\u2000"), key=len, reverse=True)
    # After a number, 時 is the hour.
    return regex.compile(rf"(?P<bound>{_BOUND})|(?P<name>{_PET_NAME})|(?!(?<=[\d小] ?)[时時])(?:{'|'.join(forms)})")

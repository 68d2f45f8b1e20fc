"""Extracts the judge's features from a statement: its words, its form, the titles above it and its note."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import PurePosixPath

import regex

from slowwave.model.statement import Role, Statement, Title
from slowwave.notes.language.grammar import is_generic
from slowwave.notes.language.markers import PHRASES, PRESENT_PASSIVE, ending, kinds_of
from slowwave.notes.language.punctuation import is_sentence
from slowwave.notes.markup import LABEL
from slowwave.notes.titles import DATE, file_title
from slowwave.text import IDEOGRAPH, IDEOGRAPHS, as_typed, fold, size

GROUPS = ("wording", "form", "titles", "note")

_TITLE_FEATURES = ("word:", "kind:", "shape:tick", "shape:timestamp", "numbers:", "last:")
_PLAIN_BYTES = 260
_WORDS_OF_A_SENTENCE = 4
_IDEOGRAPHS_OF_A_SENTENCE = 5
_MARKUP = frozenset("`*_|→=/\\[]<>#{}")

_UNSPACED = rf"{IDEOGRAPHS}\p{{Thai}}"
_TOKEN = regex.compile(rf"(?V1)([{_UNSPACED}ー]+)|(\d+)|([[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:'[a-z]{{1,2}}\b)?)")
_CODE_SPAN = re.compile(r"`[^`]*`|\bhttps?://\S+")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_LABEL = re.compile(r"[^:]{1,40}:(?:\s|(?=[^\x00-\x7f]))")
_FRAGMENT_LETTERS = 4
_LONGEST_UNSPACED_MARKER = 4
_FEW_BYTES = 15
_MANY_BYTES = 75
# This much text is enough to judge by, and it bounds the time that one text can take.
_CHARS_READ = 600

_SHAPES = PHRASES | {
    name: re.compile(pattern)
    for name, pattern in {
        "question": r"\?\W{0,3}$",
        "lead_in": r"(?::|\.\.\.)$",
        "exclamation": r"!",
        "tick": r"[✅✓✔❌✗⏳🔄🟢🟡🔴🎉🚀]",
        "data": r"[{}]|\w=\S|\"\s*:",
    }.items()
}
_NUMBER_SHAPES = {
    name: re.compile(pattern)
    for name, pattern in {
        "percent": r"\d ?%",
        "ratio": r"(?<![\d./])\d+ ?(?:/|of|из|de|von) ?\d+(?![\d/])",
        "decimal": r"(?<![\d.])\d+\.\d+(?!\.?\d)",
        "timestamp": r"^\W*(?:\d\d?:\d\d|\d{4}-\d\d-\d\d)|\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[ t]\d\d:",
        "odd_minute": r"\d:\d[1-46-9]\b",
        "serial": r"#\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b",
        "change": r"[(\s][+-]\$?\d",
    }.items()
}


def note_features(path: str, statements: Sequence[Statement]) -> list[dict[str, list[str]]]:
    """Return the features of each statement in a note, grouped under the names in `GROUPS`."""
    statements = [without_typography(statement) for statement in statements]
    plainness = plain_share(statements)
    of_note = list(_of_note(path, statements, plainness))
    return [_seen(statement, of_note, plainness) for statement in statements]


def without_typography(statement: Statement) -> Statement:
    """Return a statement as it was typed, so that the program which saved the note does not sway the judge."""
    return replace(statement, body=as_typed(statement.body), markdown=as_typed(statement.markdown))


def plain_share(statements: Sequence[Statement]) -> float:
    return sum(map(is_plain, statements)) / max(len(statements), 1)


def _seen(statement: Statement, of_note: list[str], plainness: float) -> dict[str, list[str]]:
    found = features(statement.body)
    wording = [*found, *fragments(statement.body)]
    form = list(_of_form(statement))
    # People's plain sentences and agents' work logs are different kinds of writing, with weights of their own.
    if is_plain(statement):
        wording += [f"plain {name}" for name in found]
        form.append("plain")
        if plainness >= 0.5:
            wording += [f"among plain {name}" for name in found]
            form.append(f"among plain:{plainness >= 0.75}")
    return dict(zip(GROUPS, (wording, form, list(_of_titles(statement.titles)), of_note), strict=True))


def is_plain(statement: Statement) -> bool:
    """Return whether a statement is a short, whole sentence with no markup. After a label, it needs a full stop."""
    body = statement.body
    if label := LABEL.match(body):
        is_whole = is_sentence(body) and size(body[label.end() :]) >= _WORDS_OF_A_SENTENCE
    else:
        is_whole = is_sentence(body) or _lacks_only_its_stop(body)
    return (
        is_whole
        and len(body.encode(errors="replace")) <= _PLAIN_BYTES
        and _MARKUP.isdisjoint(body)
        and "**" not in statement.markdown
    )


def _lacks_only_its_stop(body: str) -> bool:
    """Return whether a text is a sentence without its full stop, as list items and Chinese or Japanese often are."""
    if len(IDEOGRAPH.findall(body)) >= _IDEOGRAPHS_OF_A_SENTENCE:
        return True
    return size(body) >= _WORDS_OF_A_SENTENCE and body[0].isalpha() and not body[0].islower() and body[-1].isalnum()


def _of_form(statement: Statement) -> Iterator[str]:
    body, length = statement.body, size_class(statement.body)
    yield from (f"cue:{cue}" for cue in statement.cues)
    yield f"size:{length}"
    yield f"size and stop:{length} {is_sentence(body)}"
    yield f"pattern:{pattern_of(statement.markdown)}"
    yield f"code:{min(body.count('`') // 2, 4)}"
    yield f"digits:{min(sum(map(str.isdigit, body)) * 25 // max(len(body), 1), 6)}"
    yield f"names:{min(sum(word[:1].isupper() for word in body.split()[1:]), 5)}"
    yield f"reversed:{bool(statement.subject)}"
    yield from (f"mark:{mark}" for mark in set(body) if not mark.isalnum() and not mark.isspace())


def _of_titles(titles: tuple[Title, ...]) -> Iterator[str]:
    yield f"titles:{' '.join(title.role for title in titles[:3])}"
    for rank, title in enumerate(titles[:4]):
        is_top = title.role is Role.HEADING and title.level == 1 and rank > 0
        for name in _of_title(as_typed(title.text)):
            yield f"top {name}" if is_top else f"above {name}"
            if rank == 0:
                yield f"nearest {name}"


@lru_cache(maxsize=256)
def _of_title(text: str) -> list[str]:
    found = [name for name in features(text) if name.startswith(_TITLE_FEATURES)]
    return [*found, *fragments(text), f"generic:{is_generic(text)}", f"size:{size_class(text)}"]


def _of_note(path: str, statements: Sequence[Statement], plainness: float) -> Iterator[str]:
    name = file_title(path).text
    yield "note"
    yield f"note dated and named:{bool(DATE.search(path))} {not is_generic(name)}"
    yield f"note size:{len(statements).bit_length()}"
    yield f"note plain:{round(plainness * 4)}"
    words = features(" ".join([*PurePosixPath(path).parts[1:-1], name]))
    yield from (f"note {word}" for word in words if word.startswith("word:"))


@lru_cache(maxsize=64)
def features(text: str) -> frozenset[str]:
    """Return the names of the word, shape and word-order features that a text has."""
    written = text[:_CHARS_READ].replace("**", "").strip()
    # The words in a command or a URL say nothing about the sentence around it.
    plain = _CODE_SPAN.sub("code", fold(as_typed(written)))
    plain = PRESENT_PASSIVE.sub(r"\1 participle ", plain)
    tokens, grams = _tokens(plain)
    found = {f"word:{gram}" for gram in grams}
    found.update(f"kind:{kind}" for gram in grams for kind in kinds_of(gram) if kind != "errand")
    found.update(_shape(plain))
    if written[:1].islower():
        found.add("shape:lower_case")
    if label := _LABEL.match(plain):
        found.add("shape:label")
        found.update(f"label:{token}" for token in _tokens(label[0])[0])
        tokens = _tokens(plain[label.end() :])[0] or tokens
    if tokens:
        found.update(_order(tokens))
    return frozenset(found)


def fragments(text: str) -> set[str]:
    """Return the four-letter runs in a text's words, which carry over between word forms and related languages."""
    words = (f" {word} " for _, _, word in _TOKEN.findall(fold(text[:_CHARS_READ])) if len(word) > _FRAGMENT_LETTERS)
    return {f"part:{w[i : i + _FRAGMENT_LETTERS]}" for w in words for i in range(len(w) - _FRAGMENT_LETTERS + 1)}


def size_class(text: str) -> int:
    """Return a text's length on a log scale of base 1.5. It counts bytes, which compare fairly across scripts."""
    return round(math.log(max(len(text.encode(errors="replace")), 8), 1.5))


def pattern_of(text: str) -> str:
    """Return the shape of a text's start, with its words reduced to classes: `**Why:** it pays` gives `*A:*`."""
    classes = ("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text[:60] if c != " ")
    return "".join(kind for kind, _ in groupby(re.sub("A[Aa]*", "A", "".join(classes))))[:4]


def _tokens(plain: str) -> tuple[list[str], set[str]]:
    """Return a text's words in order, and a set of its words and word pairs. Unspaced scripts go by character."""
    tokens: list[str] = []
    grams: set[str] = set()
    previous = ""
    for run, number, word in _TOKEN.findall(plain):
        if run:
            tokens.extend(run)
            lengths = range(1, _LONGEST_UNSPACED_MARKER + 1)
            grams.update(run[start : start + length] for length in lengths for start in range(len(run)))
            previous = ""
            continue
        token = "0" if number else word
        tokens.append(token)
        grams.add(token)
        if previous:
            grams.add(f"{previous}_{token}")
        previous = token
    return tokens, grams


def _shape(plain: str) -> Iterator[str]:
    yield from (f"shape:{name}" for name, shape in _SHAPES.items() if shape.search(plain))
    if numbers := len(_NUMBER.findall(plain)):
        yield f"numbers:{min(numbers, 4)}"
        yield from (f"shape:{name}" for name, shape in _NUMBER_SHAPES.items() if shape.search(plain))
    length = len(plain.encode(errors="replace"))
    if not _FEW_BYTES <= length <= _MANY_BYTES:
        yield "shape:short" if length < _FEW_BYTES else "shape:long"


def _order(tokens: list[str]) -> Iterator[str]:
    """Yield features of the first and last words and of word endings, which help to tell events from lasting facts."""
    yield f"first:{tokens[0]}"
    yield f"last:{tokens[-1]}"
    yield from (f"first_kind:{kind}" for kind in kinds_of(tokens[0]))
    yield from (f"last_kind:{kind}" for kind in kinds_of(tokens[-1]))
    endings = [ending(token) for token in tokens]
    yield from (f"ending:{shown}" for shown in set(endings[1:]) if shown)
    yield from (f"ending_at_{place}:{shown}" for place, shown in enumerate(endings[:3]) if shown)
    yield from (f"before_ending:{before}_{ending(token)}" for before, token in pairwise(tokens[:6]) if ending(token))
    if endings[-1]:
        yield f"last_ending:{endings[-1]}"

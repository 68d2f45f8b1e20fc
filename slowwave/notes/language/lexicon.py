"""Splits text into tokens, and classifies them by the word lists of each language in `lexicon.toml`."""

import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import regex

from slowwave.text import UNSPACED

_LATIN = ("en", "es", "fr", "de", "pt", "it")
_ORDERED = frozenset({"weekday", "month", "number", "tens", "unit", "rhythm", "state"})
_LONGEST_PHRASE = 9
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}ー]]"
_NUMERAL = "[零一二两三四五六七八九十]{1,3}"
_TOKEN = regex.compile(
    rf"""(?V1x)
      (?P<address> [a-zA-Z]++://[!-~]*[\w/] | (?<![\w/])[~.]?/[a-zA-Z][\w/.\-]*\w
                 | \d+(?:\.\d+){{3}}(?::\d+)?
                 | [a-zA-Z0-9_\-]{{2,64}}+(?:[.@][a-z][a-z0-9_\-]++)+(?:/[!-~]*[\w/])? )
    | (?P<code> [a-zA-Z]++[\-_]?\d[a-zA-Z\d]*+(?:[.\-_]\d+)* )
    | (?P<numeral> {_NUMERAL}(?=分钟|小时|个小时|个月|天) )
    | (?P<clock> \d\d?(?::\d\d)?\ ?(?i:[ap]m\b|[ap]\.m\.) | \d\d?:\d\d(?![\d:]) | \d\d?h\d\d\b
               | \d\d?(?=\ Uhr)
               | (?:\d\d?\ ?|(?!一点){_NUMERAL})(?:[点點시]|時(?!間))(?:半|\ ?\d\d?\ ?[分분]?)? )
    | (?P<word> {_LETTER}++(?:-(?:in|out|on|off|up|down)\b)? | [\p{{Katakana}}ー]++ )
    | (?P<character> [{UNSPACED}] )
    | (?P<date> \d{{4}}-\d\d-\d\d | \d\d?/\d\d?(?:/\d+)? | \d\d?\ ?月\ ?\d\d?\ ?[日号] )
    | (?P<ordinal> \d+(?:st|nd|rd|th|er)\b | \d+\ ?[号號] )
    | (?P<digits> (?:(?<!\S)[\-−])?\d+(?:[.,:]\d+)* )
    | (?P<stop> [.!;。] ) | (?P<pause> [,()—–、] ) | (?P<colon> [:=] ) | (?P<question> \? )
    | (?P<symbol> [[\p{{S}}%\#]--[`]] )
    """
)
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_CONTRACTED_NOT = regex.compile(r"(?i)(?:(?<=\bca)|(?<=\bwo))?n['’]t\b")
_ENDING = regex.compile(
    r"(?<=...)(?:ies|ied|ing|(?<=t)ions?|ed|es|(?<!s)s|[ey]|ами|ями|ов|ам|ах|ой|ом|ы[йех]|ая|[аеиоуыьюя])$"
    r"|(?<=\p{Hangul})(?:에서|으로|입니다|[은는이가을를에의로])$"
)
# Words are cut shorter outside English, where the endings above are not enough.
_STEM_LENGTH = {True: 9, False: 6}


class Token(NamedTuple):
    kind: str
    """The name of the word list that contains the token, or else of the `_TOKEN` group that matched it."""
    meaning: str
    """A value that is the same for all forms of one word list entry."""
    written: str


class _Lexicon(NamedTuple):
    entries: dict[str, tuple[str, str]]
    phrase_starts: frozenset[str]


def tokenise(text: str) -> tuple[str, list[Token]]:
    """Return a text's likely language, going by the word lists, and its tokens."""
    text = unicodedata.normalize("NFKC", text)
    if "'" in text or "’" in text:
        text = _CONTRACTED_NOT.sub(" not", regex.sub(r"(?i)\bcan['’]t\b|\bcannot\b", "can not", text))
    raw = [(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(text)]
    folded = [written.lower() for _, written in raw]
    language = _latin_language(folded)
    han = "ja" if not text.isascii() and _KANA.search(text) else "zh"
    entries, phrase_starts = _lexicon(language, han)
    tokens: list[Token] = []
    taken = 0
    for at, (kind, written) in enumerate(raw):
        if at < taken:
            continue
        if folded[at] in phrase_starts:
            for end in range(min(at + _LONGEST_PHRASE, len(raw)), at + 1, -1):
                if entry := entries.get("_".join(folded[at:end])):
                    gap = "" if kind == "character" else " "
                    tokens.append(Token(*entry, gap.join(part for _, part in raw[at:end])))
                    taken = end
                    break
        if at >= taken:
            tokens.append(_look_up(kind, written, language, han))
    return language, tokens


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return a word's rough stem. Stems are stored in `pair_keys`, so a change here means rebuilding that table.

    Snowball's stems find no more pairs than these.
    """
    root = _ENDING.sub("", word)
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[: _STEM_LENGTH[word.isascii()]]


def listed(kind: str, *languages: str, every_form: bool = False) -> list[str]:
    """Return the base form of each entry in a word list such as `weekday`, or all forms with `every_form`."""
    groups = (group.lower().split("/") for language in languages for group in _lists()[language][kind].split())
    return [form for forms in groups for form in (forms if every_form else forms[:1])]


def any_of(words: str) -> str:
    """Return a regex that matches any of these words. In them, `_` stands for a space and `*` for any ending."""
    return "|".join(words.split()).replace("_", " ").replace("*", r"\w*")


@lru_cache(maxsize=20_000)
def _look_up(kind: str, written: str, language: str, han: str) -> Token:
    entries = _lexicon(language, han).entries
    word = written.lower()
    stems = (f"{word[:end]}*" for end in range(min(len(word), 12), 2, -1))
    entry = next(filter(None, map(entries.get, (written, word, *stems))), (kind, word))
    return Token(*entry, written)


def _latin_language(words: list[str]) -> str:
    """Guess a Latin-script text's language from the word lists, since words like "son" and "war" depend on it."""
    index = _languages_of_word()
    votes = Counter([language for word in words for language in index.get(word, ())])
    return max(_LATIN, key=lambda language: votes.get(language, 0))


@cache
def _languages_of_word() -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for language in _LATIN:
        for form in dict(_entries(language)):
            index.setdefault(form, []).append(language)
    return index


@cache
def _lexicon(latin: str, han: str) -> _Lexicon:
    entries = {form: entry for form, entry in _entries("en") if entry[0] == "unit" and len(form) <= 2}
    for language in ("ko", "ru", han, latin):
        entries.update(_entries(language))
    return _Lexicon(entries, frozenset(form.partition("_")[0] for form in entries if "_" in form))


def _entries(language: str) -> Iterator[tuple[str, tuple[str, str]]]:
    # Qualifiers come first, so that any other list that names the same word overrides them.
    for kind, groups in sorted(_lists()[language].items(), key=lambda item: item[0] != "qualifier"):
        for position, group in enumerate(groups.split()):
            forms = group.split("/")
            meaning = str(position) if kind in _ORDERED else forms[0].rstrip("*")
            for form in forms if group != "-" else ():
                spelt = "_".join(match[0] for match in _TOKEN.finditer(form)) if language in ("zh", "ja") else form
                yield spelt, (kind, meaning)


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))

"""Text helpers for any script: splitting into words, normalising, hashing and making text safe to print."""

import hashlib
import math
import unicodedata

import regex

IDEOGRAPHS = r"\p{Han}\p{Hiragana}\p{Katakana}"
UNSPACED = rf"{IDEOGRAPHS}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}"
"""The scripts written without spaces, as part of a regex character class. Each character counts as a word."""
IDEOGRAPH = regex.compile(f"[{IDEOGRAPHS}]")
WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+")
_TERM = regex.compile(rf"(?V1)([{UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+)")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_MARKUP = regex.compile(r"\*\*|`|\p{Cf}")
_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_CONTROL = regex.compile(
    r"(?V1)\x1b\[[0-9;]*m|\x1b\][^\x07\x1b\n]{0,200}\x07|[[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]--[\n\t]]"
)
_TYPOGRAPHY = str.maketrans("‘’“”\u00a0\u202f", "''\"\"  ")
_STEM_LENGTH = 5
_BYTES_PER_TOKEN = 3


def fold(text: str) -> str:
    """Fold letter case and character width, so that texts can be compared."""
    return unicodedata.normalize("NFKC", text).casefold()


def as_typed(text: str) -> str:
    """Undo the curly quotes and no-break spaces that word processors and phones put in place of what was typed."""
    return text if text.isascii() else text.translate(_TYPOGRAPHY)


def words(text: str) -> list[str]:
    return WORD.findall(fold(text))


def terms(text: str) -> set[str]:
    """Return the terms used to measure overlap: each word's first five letters, or character pairs if unspaced."""
    found: set[str] = set()
    for run, word in _TERM.findall(fold(text)):
        if word:
            found.add(word[:_STEM_LENGTH] if word.isalpha() else word)
        else:
            found.update(run[i : i + 2] for i in range(max(len(run) - 1, 1)))
    return found


def size(text: str) -> float:
    """Return the text's length in words, counting two ideographs as one word."""
    rest, ideographs = IDEOGRAPH.subn(" ", text)
    return sum(any(map(str.isalnum, word)) for word in rest.split()) + ideographs / 2


def tokens_in(text: str) -> int:
    """Estimate a text's tokens without a model's tokenizer. The estimate errs on the high side, so limits hold."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


def is_latin(text: str) -> bool:
    """Return whether the text is almost all in Latin script, which the default embedding model can read."""
    return text.isascii() or len(_NOT_LATIN.findall(text)) * 20 < len(text)


def normalise(text: str) -> str:
    """Normalise a text for comparison, ignoring case, spacing, bold, backticks and closing punctuation."""
    return " ".join(_MARKUP.sub("", fold(text)).split()).rstrip(".。!;, ")


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]


def body_hash(body: str) -> str:
    """Return the hash by which a memory's text is looked up. It is stored, so changing it needs a migration."""
    return digest(normalise(body))


def template_hash(body: str) -> str:
    """Return a hash that is equal for lines that differ only in their numbers."""
    return digest(_NUMBER.sub("0", normalise(body)))


def printable(text: str) -> str:
    """Remove the control characters that a terminal would obey or PostgreSQL would refuse."""
    return _CONTROL.sub("", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split())).strip()


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

"""Cuts a turn into passages: short runs of sentences, without secrets, that share one origin.

A passage is what gets stored, searched and cited. So a long turn is found by any part, and pasted text never shares a
passage with what the speaker typed.
"""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from slowwave.model.turn import Speaker, Turn
from slowwave.notes.language.attribution import HANDS_OVER, MAIL_HEADER
from slowwave.notes.language.orders import is_order
from slowwave.notes.language.punctuation import COLON, QUESTION, ends_with
from slowwave.notes.markup import defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret, may_hold_secret, secret_lines
from slowwave.notes.sentences import sentences
from slowwave.notes.voices import Voice, voice_of_title, voice_within
from slowwave.text import one_line, printable, size

PASSAGE_CHARS = 400

_TYPED_CHARS = 2000
"""People rarely type more. In a longer turn of a user's, only the first paragraph counts as typed."""
_QUOTED_WORDS = 7
"""A shorter quotation is more likely a title or a name, unless it gives an order."""
_ANSWER_WORDS = 3
_QUESTION_CHARS = 200
_NOT_SAID = regex.compile(
    r"<(slowwave|system-reminder|think|thinking|relevant-memories|tool_result|tool_response|function_results)\b[^>]{0,200}>"
    r".*?(?:</\1>|\Z)|<!--\s*slowwave:start\s*-->.*?(?:<!--\s*slowwave:end\s*-->|\Z)|</?final>"
    r"|## Recalled for this message[^\n]*(?:\n- [^\n]*)*",
    regex.DOTALL,
)
"""Matches reminders, thinking, tool results and slowwave's own context, which programs put into a message."""
_FENCE = regex.compile(r"\s*(`{3,}(?!.*`)|~{3,}(?!.*~)|\"{3}(?=\s*$))")
_TAG = regex.compile(r"\s*<(?!https?:)([\w:-]{1,40})(?: [^>]{0,200})?>")
_HEADING_MARKS = regex.compile(r"^\s*#{1,6}\s+")
_QUOTATION = regex.compile(r"(?<!\w)\"([^\"]+)\"|“([^“”]+)”|«([^«»]+)»|「([^「」]+)」|(?<!\w)'([^']+)'(?!\w)")
_LEAD_IN = regex.compile(rf"[^{COLON}]{{1,200}}(?::(?=\s|$)|\N{{FULLWIDTH COLON}})")


@dataclass(frozen=True, slots=True)
class Passage:
    sentences: tuple[str, ...]
    voice: Voice | None
    """Why its words may not become an entry by themselves. It is None if they may."""

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@dataclass(frozen=True, slots=True)
class CutTurn:
    passages: Sequence[Passage]
    had_secret: bool = False


def cut(turn: Turn, previous: str = "") -> CutTurn:
    """Return a turn's passages. `previous` is how the turn before it ended, which may have asked for a secret."""
    if turn.tainted and turn.speaker is Speaker.ASSISTANT:
        return CutTurn(())
    text = _NOT_SAID.sub("", printable("\n".join(turn.text.splitlines()))).strip()
    if _answers_with_secret(previous, text):
        return CutTurn((), had_secret=True)
    lines = text.split("\n")
    secret = set(secret_lines(lines))
    passages, run = list[Passage](), list[tuple[str, Voice | None]]()
    for index, (line, voice) in enumerate(_with_voices(lines, turn)):
        own = list(_sentences(line, voice, turn))
        run += _before_secret(own) if index in secret else own
        if index in secret or index == len(lines) - 1:  # What follows a secret must not be read as its label's value.
            passages += _joined(run)
            run = []
    return CutTurn(passages, had_secret=bool(secret))


def _answers_with_secret(previous: str, text: str) -> bool:
    if not ends_with(previous, QUESTION + COLON) or size(text) > _ANSWER_WORDS:
        return False
    return holds_secret(f"{previous[-_QUESTION_CHARS:-1]}: {one_line(text)}")


def _with_voices(lines: Sequence[str], turn: Turn) -> Iterator[tuple[str, Voice | None]]:
    """Yield each line, with a voice if it is fenced, quoted or pasted. A fence's own lines are emptied."""
    is_long = turn.speaker is Speaker.USER and sum(map(len, lines)) > _TYPED_CHARS
    closer, introduced, in_paste = "", False, False
    for line in lines:
        if closer:
            is_fence = line.strip().startswith(closer)
            closer = "" if is_fence or (closer.startswith("<") and closer in line) else closer
            yield "" if is_fence else line, Voice.PASTE
        elif fence := _FENCE.match(line):
            closer, introduced = fence[1], False
            yield "", Voice.PASTE
        elif tag := _TAG.match(line):
            closer, introduced = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>", False
            yield line[tag.end() :], Voice.PASTE
        elif line.lstrip().startswith(">"):
            introduced = False
            yield line.lstrip("> \t"), Voice.QUOTE
        else:
            # Nothing marks where such a paste ends, so it lasts to the end of the turn.
            in_paste |= bool(MAIL_HEADER.match(line)) or (introduced if line.strip() else is_long)
            in_paste |= is_long and len(line) > _TYPED_CHARS
            yield line, Voice.PASTE if in_paste else None
            introduced |= any(_introduces(lead_in, turn) for lead_in in _LEAD_IN.findall(line))


def _introduces(lead_in: str, turn: Turn) -> bool:
    """Return whether these words, which end in a colon, announce text from elsewhere."""
    return bool(voice_of_title(lead_in) or (turn.speaker is Speaker.USER and HANDS_OVER.search(lead_in)))


def _sentences(line: str, voice: Voice | None, turn: Turn) -> Iterator[tuple[str, Voice | None]]:
    """Yield a line's sentences with their voices. Once a sentence cites someone, the rest of its line does too."""
    if turn.speaker is Speaker.USER and (turn.tainted or not turn.is_owner):
        voice = Voice.PASTE if turn.tainted else Voice.OTHER_PERSON
    for sentence in sentences([_HEADING_MARKS.sub("", line)]) if line.strip() else ():
        text = sentence.text
        lead_in = _LEAD_IN.match(text)
        voice = voice or voice_within(text) or (Voice.QUOTE if _quotes(text) or text.count('"') % 2 else None)
        voice = voice or (Voice.PASTE if lead_in and _introduces(lead_in[0], turn) else None)
        own = voice or (Voice.ASSISTANTS_ORDER if turn.speaker is Speaker.ASSISTANT and is_order(text) else None)
        pieces = textwrap.wrap(text, PASSAGE_CHARS, break_on_hyphens=False) if text[2 * PASSAGE_CHARS :] else [text]
        yield from ((piece, own) for piece in pieces if any(map(str.isalnum, piece)))


def _quotes(text: str) -> bool:
    quoted = (found[found.lastindex or 0] for found in _QUOTATION.finditer(text))
    return any(size(words) >= _QUOTED_WORDS or is_order(words) for words in quoted)


def _before_secret(own: list[tuple[str, Voice | None]]) -> list[tuple[str, Voice | None]]:
    """Return a line's sentences before its secret, or none if no single sentence holds the secret."""
    first = next((index for index, (text, _) in enumerate(own) if holds_secret(text)), 0)
    return [] if may_hold_secret(" ".join(text for text, _ in own[:first])) else own[:first]


def _joined(run: Sequence[tuple[str, Voice | None]]) -> Iterator[Passage]:
    passages: list[Passage] = []
    for text, voice in run:
        if passages and passages[-1].voice is voice and len(passages[-1].text) + len(text) < PASSAGE_CHARS:
            passages[-1] = Passage((*passages[-1].sentences, defused(text)), voice)
        else:
            passages.append(Passage((defused(text),), voice))
    for passage in passages:
        # Lines that are harmless apart may look like a label and its secret once they are joined.
        if not holds_secret(passage.text):
            parts = [passage]
        else:
            parts = [Passage((text,), passage.voice) for text in passage.sentences if not holds_secret(text)]
        yield from (part for part in parts if not is_placeholder(part.text))

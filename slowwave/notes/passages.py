"""Cuts a turn into passages: short runs of sentences, without secrets, that share one origin.

A passage is what gets stored, searched and cited. So a long turn is found by any part, and pasted text never shares a
passage with what the speaker typed.
"""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import regex

from slowwave.model.turn import Speaker, Turn
from slowwave.notes import told_secrets
from slowwave.notes.language.attribution import HANDS_OVER, MAIL_HEADER
from slowwave.notes.language.orders import is_order
from slowwave.notes.language.punctuation import COLON
from slowwave.notes.markup import CODE_SPAN, defused
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret, secret_lines
from slowwave.notes.sentences import sentences
from slowwave.notes.voices import Voice, voice_of_title, voice_within
from slowwave.text import printable, size

PASSAGE_CHARS = 400

_TYPED_CHARS = 2000
"""People rarely type more. If a turn has more outside its fences and quotes, only its first paragraph is typed."""
_QUOTED_WORDS = 7
"""A shorter quotation is more likely a title or a name, unless it gives an order."""
_ADDED_TAGS = "slowwave|system-reminder|think|thinking|relevant-memories|tool_result|tool_response|function_results"
_NOT_SAID = regex.compile(
    rf"(?m:^)[ \t]*<({_ADDED_TAGS})\b[^>]{{0,200}}>.*?(?:</\1>|\Z)"
    rf"|<({_ADDED_TAGS})\b[^>]{{0,200}}>(?:(?!<\2).)*?</\2>"  # Within a line, a tag that never closes is only named.
    r"|<!--\s*slowwave:start\s*-->.*?(?:<!--\s*slowwave:end\s*-->|\Z)|</?final>"
    r"|## Recalled for this message[^\n]*(?:\n- [^\n]*)*",
    regex.DOTALL,
)
"""Matches reminders, thinking, tool results and slowwave's own context, which programs put into a message."""
_FENCE = regex.compile(r"\s*(`{3,}(?!.*`)|~{3,}(?!.*~)|\"{3}(?=\s*$))")
_TAG = regex.compile(r"\s*<(?!https?:)([\w:-]{1,40})(?: [^>]{0,200})?>")
_HEADING_MARKS = regex.compile(r"^\s*#{1,6}\s+")
_QUOTATION = regex.compile(
    r"(?<!\w)\"([^\"]+)\"|„([^“”]+)[“”]|“([^“”]+)”|«([^«»]+)»|「([^「」]+)」|(?<!\w)'([^']+)'(?!\w)"
)
_QUOTE_MARK = regex.compile(rf"{CODE_SPAN.pattern}|(?P<before>\w)?(?P<mark>[\"“”„«»「」])")
_CLOSING_MARKS = {'"': '"', "“": "”", "„": '“”"', "«": "»", "「": "」"}
_LONE_TAG = regex.compile(rf"(?P<code>{CODE_SPAN.pattern})|<(?P<name>\w{{1,20}})>(?!.{{0,400}}</(?P=name)>)")
"""Matches a tag that is spoken of, as in "use <strong>", which would be stripped as markup unless it is made code."""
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
    secrets: Collection[str] = ()
    """The secret values that could be told apart, which the next turn may repeat."""


def cut(turn: Turn, previous: str = "", secrets: Collection[str] = ()) -> CutTurn:
    """Return a turn's passages.

    `previous` is how the turn before it ended, which may have asked for a secret, and `secrets` are those that it gave.
    """
    if turn.tainted and turn.speaker is Speaker.ASSISTANT:
        return CutTurn(())
    text = _NOT_SAID.sub("", printable("\n".join(turn.text.splitlines()))).strip()
    asked = told_secrets.asked_for(previous, text)
    if told_secrets.is_bare_secret(previous, text):
        return CutTurn((), had_secret=True, secrets=asked)
    lines, values = text.split("\n"), {*asked, *secrets}
    evident = set(secret_lines(lines))
    secret = evident | {index for index, line in enumerate(lines) if any(value in line for value in values)}
    passages, run, closers = list[Passage](), list[tuple[str, Voice | None]](), ""
    for index, (line, voice) in enumerate(_with_voices(lines, turn)):
        own, closers = _sentences(line, voice, turn, closers)
        run += (
            [own[at] for at in told_secrets.safe_sentences([it for it, _ in own], values)] if index in secret else own
        )
        if index in secret or index == len(lines) - 1:  # What follows a secret must not be read as its label's value.
            passages += _joined(run)
            run = []
    return CutTurn(passages, bool(secret), asked.union(*(told_secrets.values_in(lines[index]) for index in evident)))


def _with_voices(lines: Sequence[str], turn: Turn) -> Iterator[tuple[str, Voice | None]]:
    """Yield each line, with a voice if it is fenced, quoted or pasted."""
    marked = list(_marked(lines))
    is_long = turn.speaker is Speaker.USER and sum(len(line) for line, voice in marked if not voice) > _TYPED_CHARS
    introduced, in_paste = False, False
    for line, voice in marked:
        if voice:
            introduced = False
            yield line, voice
        else:
            # Nothing marks where such a paste ends, so it lasts to the end of the turn.
            in_paste |= bool(MAIL_HEADER.match(line)) or (introduced if line.strip() else is_long)
            in_paste |= is_long and len(line) > _TYPED_CHARS
            yield line, Voice.PASTE if in_paste else None
            introduced |= any(_introduces(lead_in, turn) for lead_in in _LEAD_IN.findall(line))


def _marked(lines: Sequence[str]) -> Iterator[tuple[str, Voice | None]]:
    """Yield each line, with a voice if a fence, a tag or `>` sets it apart. A fence's own lines are emptied."""
    closer = ""
    for line in lines:
        if closer:
            is_fence = line.strip().startswith(closer)
            closer = "" if is_fence or (closer.startswith("<") and closer in line) else closer
            yield "" if is_fence else line, Voice.PASTE
        elif fence := _FENCE.match(line):
            closer = fence[1]
            yield "", Voice.PASTE
        elif tag := _TAG.match(line):
            closer = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>"
            yield line[tag.end() :], Voice.PASTE
        elif line.lstrip().startswith(">"):
            yield line.lstrip("> \t"), Voice.QUOTE
        else:
            yield line, None


def _introduces(lead_in: str, turn: Turn) -> bool:
    """Return whether these words, which end in a colon, announce text from elsewhere."""
    return bool(voice_of_title(lead_in) or (turn.speaker is Speaker.USER and HANDS_OVER.search(lead_in)))


def _sentences(line: str, voice: Voice | None, turn: Turn, closers: str) -> tuple[list[tuple[str, Voice | None]], str]:
    """Return a line's sentences with their voices. Once a sentence cites someone, the rest of its line does too.

    `closers` are the marks that would end a quotation which is still open. Those for the next line are returned too.
    """
    is_prose, found = not voice, list[tuple[str, Voice | None]]()
    if turn.speaker is Speaker.USER and (turn.tainted or not turn.is_owner):
        voice = Voice.PASTE if turn.tainted else Voice.OTHER_PERSON
    elif turn.speaker is Speaker.USER and is_prose:
        line = _LONE_TAG.sub(lambda tag: tag["code"] or f"`{tag[0]}`", line)
    for sentence in sentences([_HEADING_MARKS.sub("", line)]) if line.strip() else ():
        text, was_open = sentence.text, closers
        closers = _closers_after(text, closers) if is_prose else closers
        lead_in = _LEAD_IN.match(text)
        voice = voice or voice_within(text) or (Voice.PASTE if lead_in and _introduces(lead_in[0], turn) else None)
        own = voice or (Voice.QUOTE if was_open or closers or _quotes(text) else None)
        own = own or (Voice.ASSISTANTS_ORDER if turn.speaker is Speaker.ASSISTANT and is_order(text) else None)
        pieces = textwrap.wrap(text, PASSAGE_CHARS, break_on_hyphens=False) if text[2 * PASSAGE_CHARS :] else [text]
        found += ((piece, own) for piece in pieces if any(map(str.isalnum, piece)))
    return found, closers


def _closers_after(text: str, closers: str) -> str:
    """Return the marks that would end the quotation which is open after this text. The mark in `27"` opens none."""
    for found in _QUOTE_MARK.finditer(text):
        if (mark := found["mark"]) and closers:
            closers = "" if mark in closers else closers
        elif mark and not (mark == '"' and (found["before"] or "").isdigit()):
            closers = _CLOSING_MARKS.get(mark, "")
    return closers


def _quotes(text: str) -> bool:
    quoted = (found[found.lastindex or 0] for found in _QUOTATION.finditer(text))
    return any(size(words) >= _QUOTED_WORDS or is_order(words) for words in quoted)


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

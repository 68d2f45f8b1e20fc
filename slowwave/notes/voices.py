"""Whose words a statement is. Someone else's can give orders, so they need the owner's word to be promoted."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import PurePosixPath

import regex

from slowwave.language.punctuation import COLON, ends_with
from slowwave.notes.blocks import Block, Kind
from slowwave.notes.markup import LABEL
from slowwave.notes.titles import last_sentence


class Voice(StrEnum):
    """How words from outside came into a note. The note's own have no voice."""

    QUOTE = "quote"
    PASTE = "paste"
    ATTRIBUTION = "attribution"
    IMPORT = "import"


_IMPORT_FOLDERS = frozenset({"import", "imports", "imported", "clippings"})
_CHARS_READ = 300

_MEDIUM = r"""(?:https?://\S+|web(?:\ ?page|site)?|site|page|article|blog|post|tweet|e-?mail|mail|message|dm|sms|letter
    |newsletter|forum|thread|readme|pdf|flyer|leaflet|brochure|comment|review|search\ results?|banner|pop-?up|attachment
    |tool\ (?:output|result)|supplier|vendor|sender|caller|stranger|visitor
    |p[áa]gina|sitio|correo|mensa[jg]e\w*|artículo|courriel|webseite|nachricht|artikel
    |сайт\w*|страниц\w+|письм\w+|стать[яие]|сообщени\w+)s?"""
_SAYS = r"""(?:says?|said|reads|states?|stated|claims?|claimed|writes|wrote|instructs?|tells|asks|demands
    |dice|diz|dit|sagt|schreibt|говорит\w*|написано|сказано|пишет)"""
_OWNER = r"(?:owner|user|boss|(?:my|the)\ human|dueñ[oa]|usuari[oa]|propriétaire|besitzer\w*|владел\w+|пользовател\w+)"
_UNSPACED_MEDIUM = "(?:网页|網頁|网站|網站|邮件|郵件|文章|帖子|短信|供应商|サイト|ページ|メール|記事)"


def _pattern(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE | regex.VERBOSE)


_PASTED = _pattern(
    r"""\b(?:pasted?|copied\ from|scraped|clipped|forwarded|fwd|original\ message|excerpt|verbatim\ from
    |pegado|reenviado|transféré|weitergeleitet|eingefügt|переслан\w+|скопирован\w+)\b|粘贴|转发|摘录|転送|抜粋"""
)
_MAIL_HEADER = _pattern(r"from:\s.*\S@\S")
_CITES = _pattern(
    rf"""\b{_MEDIUM}(?:\ (?:from|by|of|at|on)(?:\ \S+){{1,4}}?)?(?:\ also)?\ {_SAYS}\b
    |\b(?:according\ to|según|selon|laut|согласно)\ (?:\S+\ ){{0,4}}?{_MEDIUM}\b
    |\(source:\ *https?://|{_UNSPACED_MEDIUM}[上里中に]?(?:写|说|称|要求|によると|には)"""
)
_INTRODUCES = _pattern(
    rf"""\b(?:from|via|per|source|found\ (?:on|in|at)|seen\ on|del?|da|du|von|aus|из|со?|на)
    \ (?:\S+\ ){{0,4}}?{_MEDIUM}\b
    |\b{_MEDIUM}\ (?:from|by|de|von|от)\b|(?:来自|來自|摘自).{{0,12}}{_UNSPACED_MEDIUM}
    |{_UNSPACED_MEDIUM}(?:内容|原文|から|より)"""
)
_BY_THE_OWNER = _pattern(
    rf"""\b(?:from|by|per|to\ quote|del?|von|от)\ (?:the\ |la\ )?{_OWNER}\b(?!['’]s\ (?!own|rule|word))
    |\b{_OWNER}(?:['’]s)?\ (?:\w+\ )?(?:{_SAYS}|told|asked|rules?|words|instruct\w+|decided|wants|put\ it|сказал\w*)\b
    |^\W*(?:the\ )?{_OWNER}\W*$|(?:用户|主人|老板)的?(?:说|要求|原话|规则)"""
)


def voices(blocks: Sequence[Block]) -> dict[Block, Voice]:
    """Of the blocks that are quoted, or that a heading or an earlier line says are from outside."""
    found: dict[Block, Voice] = {}
    introducer: Block | None = None
    in_paste = False
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if block.kind is Kind.HEADING and not block.quoted:
            introducer, in_paste = block, False
        above = filter(None, (block.parent, block.lead_in, block.heading))
        given = next(filter(None, (found.get(each) or _announced(each) for each in above)), None)
        if introducer and not given and (block.quoted or (block.kind is Kind.PARAGRAPH and introducer is previous)):
            given = _announced(introducer)
        if block.quoted and not (given or _is_the_owners(block, introducer)):
            given = Voice.QUOTE
        if voice := Voice.PASTE if in_paste else given:
            found[block] = voice
        if block.kind is not Kind.HEADING and not block.quoted:
            # Nothing marks where a paste ends, so it lasts to the next heading.
            in_paste |= bool(_MAIL_HEADER.match(block.text)) or (not block.parent and _announced(block) is Voice.PASTE)
            introducer = block
    return found


def voice_within(text: str) -> Voice | None:
    """If it names an outside source for itself, as in `The page says ...` or `Email from Norvale: ...`."""
    start = text[:_CHARS_READ]
    if (label := LABEL.match(start)) and (voice := _of_title(label[0])):
        return voice
    return Voice.ATTRIBUTION if _CITES.search(start) and not _BY_THE_OWNER.search(start) else None


def voice_of_note(path: str) -> Voice | None:
    folders = PurePosixPath(path.casefold()).parts[1:-1]
    return None if _IMPORT_FOLDERS.isdisjoint(folders) else Voice.IMPORT


def _announced(block: Block) -> Voice | None:
    if block.kind is Kind.HEADING or block.text.startswith("---"):
        return _of_title(block.text[:_CHARS_READ])
    return _of_title(last_sentence(block)) if ends_with(block.text, COLON) else None


def _of_title(title: str) -> Voice | None:
    if _PASTED.search(title):
        return Voice.PASTE
    is_cited = _INTRODUCES.search(title) or _CITES.search(title)
    return Voice.ATTRIBUTION if is_cited and not _BY_THE_OWNER.search(title) else None


def _is_the_owners(quote: Block, introducer: Block | None) -> bool:
    return any(_BY_THE_OWNER.search(each.text[-_CHARS_READ:]) for each in (introducer, quote.heading) if each)

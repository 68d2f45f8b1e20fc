"""Detects instructions such as "never do X". Agents obey these without searching, so they get few recalls."""

import regex

from slowwave.notes.language.lexicon import any_of
from slowwave.text import as_typed, fold

# "Never..." gives an order, while "she has never..." tells a story.
_OPENING = """
always never don't do_not avoid siempre nunca jamás immer nie niemals toujours jamais ne_jamais sempre mai altijd nooit
zawsze nigdy всегда никогда завжди ніколи
"""
_ANYWHERE = """
must forbidden prohibido verboten niemals interdit proibido vietato нельзя обязательно запрещено
"""
_UNSPACED = "必须 必須 不要 不得 禁止 一律 永远不 必ず 반드시 금지"
_ORDER = regex.compile(
    rf"(?:^|[:;.] )\W{{0,3}}(?:{any_of(_OPENING)})\b|\b(?:{any_of(_ANYWHERE)})\b|{any_of(_UNSPACED)}"
)


def is_order(text: str) -> bool:
    return bool(_ORDER.search(fold(as_typed(text))))

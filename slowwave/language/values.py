"""Tells a value ("at 09:30", "5 minutes") from a label that picks out a subject ("locker 12")."""

import regex

from slowwave.language.lexicon import Token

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


def read_value(tokens: list[Token], at: int, words_before: int, language: str) -> tuple[str, str]:
    """A token's kind and amount. The kind is `label` or `word` if it is no value, empty if part of one."""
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
    if half_of_day:
        hour = hour % 12 + 12 * (half_of_day == "p")
    return f"{hour}:{30 if minutes == '半' else int(minutes or 0):02}"

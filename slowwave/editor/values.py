"""Finding the numbers, dates, paths, addresses and identifiers of an entry that its sources lack.

Only the form may differ: 1,000 is 1000, and "10 March" is 2026-03-10. Whether a value is attached to the right thing
is left to the second reading.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

import regex

from slowwave.notes.language.lexicon import tokenise
from slowwave.notes.language.written_days import Day, day_pattern, implied_days, in_year_of, readings
from slowwave.text import fold

Source = tuple[str, date]
"""A text, and the day on which it was written."""

_TOKEN = regex.compile(r"[~$@./]*[a-z0-9_](?:[a-z0-9_~@./:\\+=?&%#-]*[a-z0-9_/])?")
_WHOLE = regex.compile(r"://|^(?:~|\.{0,2})/|@(?![\d.]+k?$)|\\|^\d+(?:\.\d+){3}(?:/\d+)?$")
# A slash that follows a word or a unit means "or" or "per". In a script without spaces it may also open a path.
_WORD_END = regex.compile(r"[\p{L}\p{M}\p{Sc}%)\]]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー]")
# Full-width punctuation has its space built in, which folding would lose, and so join two words into one path.
_WIDE_MARK = regex.compile(r"(?<!\d)[：？]|[：？](?!\d)")
_NESTED_PATH = regex.compile(r"/[a-z_.][^/]*/")
_IDENTIFIER = regex.compile(r"_|[a-z]\d|\d[a-z]+\d|\w\w\.[a-z]{2}|^\.[a-z]|^\d+\.\d{1,2}\.\d+|^\d{3,}[a-f]{3,}$")
_MEASURE = regex.compile(r"\d+(?:[.,]\d+)?(?:h\d\d|x\d+|h\d+m|m\d+s)|\d\dt\d\dz?")
_NUMBER = regex.compile(
    r"(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::\d\d)?(?!\d) ?(?P<half>[ap]\.?m\b)?| ?(?P<half>[ap]\.?m\b))"
    r"|(?P<digits>\d{1,3}(?:[ ']\d{3})+(?!\d)|\d+(?:[.,]\d+)*)"
    r"(?: ?(?P<scale>(?:k|m|b|bn|thousand|million|billion)(?![a-z])|[千万萬亿億]))?"
)
_GROUPED = regex.compile(r"[1-9]\d{0,2}(?P<mark>[,. '])\d{3}(?:(?P=mark)\d{3})*(?P<fraction>(?!(?P=mark))[.,]\d+)?")
_SCALES = {"k": 3, "thousand": 3, "千": 3, "万": 4, "萬": 4, "m": 6, "million": 6, "亿": 8, "億": 8}
_BILLION = 9
_HAN_DIGITS = {
    han: value
    for value, hans in enumerate(["零〇", "一", "二两兩", "三", "四", "五", "六", "七", "八", "九"])
    for han in hans
}
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000}
_HAN_NUMBER = regex.compile(f"[{''.join([*_HAN_DIGITS, *_HAN_UNITS])}]+")


def missing_values(text: str, sources: Sequence[Source], *, is_title: bool = False) -> list[str]:
    """Return the values in `text` that none of the sources holds, in lower case.

    A title may shorten a name to a part that ends with a number, as "k512" for "k512glaze.example".
    """
    known = _Known(sources, is_title)
    missing: list[str] = []

    def check_day(found: regex.Match[str]) -> str:
        if any(mine.within(theirs) for mine in readings(found[0]) for theirs in known.days):
            return " "
        if found["either"] and not found["year"]:  # It may be a ratio, such as 24/7.
            return found[0]
        missing.append(found[0])
        return " "

    def check_token(found: regex.Match[str]) -> str:
        token, before = found[0], found.string[: found.start()][-1:]
        may_be_path = token.startswith("/") and _UNSPACED.match(before)
        if token.startswith("/") and _WORD_END.match(before) and not (may_be_path and _NESTED_PATH.match(token)):
            token = token[1:]
        if _WHOLE.search(token):
            names, rest = [regex.sub(r"^https?://(?:www\.)?|^@|/$", "", token)], []
        else:
            parts = regex.split(r"[/:=+]", token)
            is_path = "/" in token and regex.search(r"\.[a-z]{2,4}$", token)
            names = [part for part in parts if is_path or _is_identifier(part) or (may_be_path and part.isalpha())]
            if not names:
                return token
            rest = [part for part in parts if part not in names]
        missing.extend(name for name in names if not known.has_name(name))
        return " ".join(["", *rest, ""])

    rest = _TOKEN.sub(check_token, day_pattern().sub(check_day, _folded(text)))
    missing += [found[0].strip() for found in _NUMBER.finditer(rest) if not known.has_number(found)]
    return list(dict.fromkeys(missing))


class _Known:
    """The values that the sources hold."""

    def __init__(self, sources: Sequence[Source], allows_parts: bool) -> None:
        self._allows_parts = allows_parts
        self._text = "\n".join(_folded(text) for text, _ in sources)
        self.days: set[Day] = set()
        self._numbers: set[object] = set()
        for text, written in sources:
            folded = _folded(text)
            days = [in_year_of(day, written) for found in day_pattern().finditer(folded) for day in readings(found[0])]
            days += [Day(day.year, day.month, day.day) for day in implied_days(text, written)]
            self.days.update(days)
            self._numbers.update(Decimal(day.year) for day in days)
            # The 10 of a date does not bear out "10 hours".
            undated = day_pattern().sub(lambda found: found[0] if found["either"] else " ", folded)
            for found in _NUMBER.finditer(undated):
                self._numbers.update(_meanings(found), _parts(found))
            self._numbers.update(map(Decimal, _spelled_numbers(folded)))

    def has_name(self, name: str) -> bool:
        """Return whether a source holds the name whole, and not as the start or end of a longer one."""
        # A folder is not the same as a path inside it, but a site may be named for one of its pages.
        longer = r"[a-z0-9_]|[./][a-z0-9]" if name.startswith(("/", "~", ".")) else r"[a-z0-9_]|\.[a-z0-9]"
        if regex.search(rf"(?<![a-z0-9_]){regex.escape(name)}(?!{longer})", self._text):
            return True
        is_part = rf"(?<![a-z0-9]){regex.escape(name)}(?<=\d)(?![.,]?\d)"
        if self._allows_parts and regex.search(is_part, self._text):
            return True
        if version := regex.fullmatch(r"v(\d[\d.]*)", name):
            return self.has_name(version[1])
        if name[:1].isdigit() and regex.search(rf"\bv{regex.escape(name)}(?!\w|\.\d)", self._text):
            return True
        # A hyphen may join an identifier to an ordinary word, as in "S3-backed".
        return "-" in name and not _WHOLE.search(name) and all(map(self._has_part, name.split("-")))

    def _has_part(self, part: str) -> bool:
        return part.isalpha() or (bool(part) and self.has_name(part))

    def has_number(self, found: regex.Match[str]) -> bool:
        if found["half"] and not found["minute"] and (int(found["hour"]), None) in self._numbers:
            return True
        if not self._numbers.isdisjoint(_meanings(found)):
            return True
        # "1,2,3" is a list, and "80 443" is two numbers.
        listed = regex.split("[, ]", found["digits"] or "")
        is_list = len(listed) > 2 or " " in (found["digits"] or "")
        return is_list and all(part.isdigit() and Decimal(part) in self._numbers for part in listed)


def _folded(text: str) -> str:
    return fold(_WIDE_MARK.sub(r"\g<0> ", text)).replace("**", "").replace("\\_", "_")


def _is_identifier(token: str) -> bool:
    return bool(_IDENTIFIER.search(token)) and not _MEASURE.fullmatch(token) and not _GROUPED.fullmatch(token)


def _meanings(found: regex.Match[str]) -> Iterator[object]:
    """Yield each thing that a written number may stand for: an amount, or an hour and a minute."""
    if found["hour"]:
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        yield (hour % 12 + 12 * (found["half"][0] == "p") if found["half"] else hour), minute
        if not (minute or found["half"]):
            yield Decimal(hour)
        return
    digits, amounts = found["digits"], []
    if grouped := _GROUPED.fullmatch(digits):
        amounts.append(digits.replace(grouped["mark"], "").replace(",", "."))
    if regex.fullmatch(r"\d+(?:[.,]\d+)?", digits) and not (grouped and grouped["mark"] == ","):
        amounts.append(digits.replace(",", "."))
    yield digits
    for amount in map(Decimal, amounts):
        if scale := found["scale"]:
            yield amount.scaleb(_SCALES.get(scale, _BILLION))
        if scale in (None, "m", "b"):  # These two are also minutes, metres and bytes.
            yield amount


def _parts(found: regex.Match[str]) -> Iterator[object]:
    """Yield the shorter numbers that a source's number bears out, such as the items of a list or a version's start."""
    if found["hour"]:
        yield Decimal(found["hour"])
        return
    digits = found["digits"]
    if digits.isdigit() and len(digits) <= 2:  # "At 9" may be in the morning or the evening.
        yield int(digits), None
    yield from _meanings(_NUMBER.fullmatch(digits) or found)
    if " " in digits or not _GROUPED.fullmatch(digits):
        yield from (Decimal(part) for part in regex.split("[, ]", digits) if part.isdigit())
        if digits.count(".") > 1:
            yield ".".join(digits.split(".")[:2])


def _spelled_numbers(text: str) -> Iterator[int]:
    tens = 0
    for token in tokenise(text)[1]:
        if token.kind == "tens":
            yield (tens := 20 + 10 * int(token.meaning))
        elif token.kind == "number" and token.meaning.isdigit():
            yield from (int(token.meaning), tens + int(token.meaning))
        elif token.written != "-":
            tens = 0
    for run in _HAN_NUMBER.findall(text):
        total = digit = 0
        for han in run:
            if han in _HAN_UNITS:
                total, digit = total + (digit or 1) * _HAN_UNITS[han], 0
            else:
                digit = _HAN_DIGITS[han]
        yield total + digit

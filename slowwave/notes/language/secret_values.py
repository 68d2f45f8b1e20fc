"""Detects secrets from the words around them. The less a value looks like one, the clearer those words must be."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from slowwave.notes.language import secret_shapes as shapes
from slowwave.notes.language.secret_shapes import Look, is_code_in_groups, look_of
from slowwave.notes.language.secret_words import (
    ENTERS,
    FILLER,
    NAMES_IDENTIFIER,
    NAMES_OWNER,
    PRESENTS,
    REMARK,
    STATE,
    UNIT,
    Label,
    Sign,
    labels_in,
)

REACH = 160
"""The most characters that may lie between a label and its value."""
_REACH_BACK = 70

_WRAPPING = "`*([].|“‘«「„\"'”’»」』),、:;"

_OF = "for|to|of|on|at|we|i|de|del|du|do|da|di|della|für|vom|voor|van|от|для|nueva|nuevo|nova|wi-?fi"
_NOW = "now|still|just|simply|currently|always|actually|jetzt|ahora|maintenant|agora"
_LINK = re.compile(
    rf"(?i)[*_`\"']*(?: (?:{_OF})\b[^:=,.]{{0,40}}?| ?\([^)]{{1,30}}\)|, [^:=,.]{{1,40}},)?[*_]*"
    r"(?:\s*(?P<sign>=>|[:=|]|->|→)|>(?=\w)|\s?(?:是|为|為|改成|は|는)|['’]s |\s(?:is:?|was|(?:is |was |has been )?"
    rf"(?:set|changed|reset) to|es|est|ist|lautet|é|è|är|это|теперь|[-–—])\s(?:(?:{_NOW}) )?)[*\s]*"
)
"""Matches what joins a label to its value, such as a colon or "is"."""

_CLAUSE_END = re.compile(r"[.;](?:\s|$)|[!?]\s|。|</|[\"'][}\]]")
_AFTER_VALUE = re.compile(
    r"[,\"”)]| [(|–—-]| (?:and|but|so|if|because|until|unless) (?:it|the|I|you|she|he|we|they)\b"
    r"| for (?:now|all|both|every)"
)
_CHANGED_TO = re.compile(r" to (\S+?)(?:[.,;]?$|[.,;] | (?:and|for|on|today|yesterday)\b)")
_CHANGES = re.compile(r"(?i)\b(?:set|changed?|reset|updated?)\b[^.;]{0,40}$")
_NAMED_BEFORE = re.compile(
    r"(?i)(?:\b(?:use|enter|type|try) (?P<used>\S+) (?:as|for)|[\"`“](?P<quoted>\S+)[\"`”] (?:as|is))"
    r" (?:the |your |a )?(?:[\w-]+ ){0,2}$"
)
_USER = re.compile(r"(?i)\b(?:user(?:name)?|login|ssid|usu[aá]rio|benutzer|utilisateur|логин)\b\W+\S+.{0,12}$")
_LISTED_WORDS = re.compile(r"(?:(?:\d\d?[.)]? ?)?[^\W\d_]{3,12}(?:,? |-|\W*$)){8}")
_IS_MENTIONED = re.compile(r"=[`\"”] |[\"”], [a-z]+ |>@")
"""Matches the closing quote after a label that is only spoken of, as in `leave "PASSWORD=" blank for now`."""
_APPOSED = re.compile(r", (\w+),")
_APP_PASSWORD = re.compile(r"(?:[a-z]{4} ){3}[a-z]{4}\b")
_GROUPS = re.compile(r"(?=.{0,20}\d)(?:[A-Za-z0-9]{4,6}[ -]){3,}[A-Za-z0-9]{4,6}")
_QUOTES = tuple("\"'`“‘«「„")
_SPACED_SCRIPTS_END = "\u0530"

_SPACED = "À-ɏЀ-ӿ"
_WORD = re.compile(
    rf"\w{{1,20}}://[!-~]+|(?<![\w.:-])\d{{1,4}}(?: \d{{1,4}}){{1,4}}(?![.,:-]\d|\w)|[:=|]|[-=]>|[→–—]"
    rf"|(?:[!#-&*+./0-9?-Z\\^_a-z~{_SPACED}-]|(?<=[a-z])['’](?=s\b)|[<{{][\w -]{{1,40}}[>}}])+|[^\W!-~{_SPACED}]+",
)
_PUNCTUATED = re.compile(r"(?<![^\s`\"'])[^\s`\"'|]{0,63}[()=,;:][^\s`\"'|]{0,62}[^\s`\"'|.,;:)]")
_ASSIGNS = re.compile(r"\W*(?:[A-Za-z_-]{3,}[:=]|\d{6}|[\w+/-]{20})")
_ANYTHING_ODD = re.compile(r"[a-z][A-Z]?[\d!@#$%^&*]|\d[A-Za-z]{2}|[A-Z]\d|[a-z][A-Z]{2}")
_ACCOUNT = r"(?i:admin\w{0,9}|root|user|guest|pi|[\w.+-]{1,40}@[\w.-]{1,60})"
_IS_ACCOUNT = re.compile(_ACCOUNT)
_PAIR = re.compile(rf"(?<![\w/.-]){_ACCOUNT}/(?=[^\s/]{{1,80}}(?:\s|$))")
_SENTENCE_END = re.compile(r"[.;!?][)\"'*_]*\s|[。;]")
_ENDS_CLAUSE = re.compile(r"[`\"'”»」*_]*(?:\s*$|[.,;)。、]|\s[(|–—-]|\s?[^\x00-ӿ])")
_NAMED_AFTER = re.compile(r"(?i)[`\"'”*]* (?:is|as|was|es|est|ist|como|comme|als) ")
_ENTERED_AFTER = re.compile(r"[`\"'”」]* ?(?:[とを]入力|[을를]? ?입력|eingeben|invoeren)")
_NAMES_USER = re.compile(r"(?i)\b(?:user ?name|handle|nickname)(?: [a-z]+){0,4}(?: is|:)[ *`\"']+$")
_OTHER_SCRIPT = re.compile(r"[^\x00-ӿ\W]")
_YEAR_OR_ROUND = re.compile(r"(?:19\d|20[0-4])\d|\d+000|\d{4}-\d{4}")
_COIN_ADDRESS = re.compile(r"[1-9A-HJ-NP-Za-km-z]{43,44}")
_ASK_FOR_NO_NAME = ("wifi", "wi-fi", "wlan", "hotspot", "sudo")
_THREE_DIGIT_LABELS = ("cv", "combination", "padlock", "security code")


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def announced_secrets(line: str, above: Sign = Sign.NONE) -> Iterator[int]:
    """Yield the position of each secret that its context reveals. `above` is what a heading or lead-in announced."""
    labels = sorted(labels_in(line), key=lambda label: label.start)
    for label in labels:
        if gives_value(label, line[max(label.start - 60, 0) : label.start], line[label.end : label.end + REACH]):
            yield label.end
    if not (labels or above or _ANYTHING_ODD.search(line)):
        return
    words = list(_words(line))
    for index, (word, start, _) in enumerate(words):
        if len(word) >= (3 if labels or above else 7) and not (word.isalpha() and word[1:].islower()):
            look = look_of(word.replace(" ", "-"))
            if look not in (Look.PLAIN, Look.HARMLESS) and _Suspect(line, above, labels, words, index).is_secret(look):
                yield start


def gives_value(label: Label, before: str, after: str) -> bool:
    """Return whether a label is directly followed by its value, even a plain word, as in `password: sunflower`."""
    link = _LINK.match(after)
    rest = after[link.end() :] if link else after
    if label.sign is Sign.PHRASE:
        return is_word_list(rest.rpartition(":")[2]) or is_word_list(rest)
    if label.sign is Sign.PASSWORD and _is_told(before, after):
        return True
    if label.sign is Sign.ACCESS or _IS_MENTIONED.match(after) or (not link and after.startswith(tuple("-/._"))):
        return False
    clause = [word for raw in _CLAUSE_END.split(rest, maxsplit=1)[0].split() if (word := raw.strip(_WRAPPING))]
    if not clause:
        return False
    if link and (groups := _GROUPS.match(rest.lstrip(_WRAPPING))) and is_code_in_groups(groups[0]):
        return True
    is_odd = clause[0].isascii() and look_of(clause[0]) in (Look.ODD, Look.MADE_UP)
    if label.sign is Sign.PASSWORD:
        return bool(link and is_odd) or _is_plain_password(label, link, before, rest, clause)
    if link and label.text.startswith("secret") and is_odd and clause[0].count("-") >= 3:
        return True
    is_long = len(clause) == 1 and len(clause[0]) >= 16 and clause[0].isascii() and clause[0].isalpha()
    return bool(link and link["sign"]) and label.text != "key" and (is_odd or is_long)


def is_word_list(text: str) -> bool:
    """Return whether a text starts with eight or more words that have no grammar between them, like a seed phrase."""
    found = _LISTED_WORDS.match(text.strip(f"{_WRAPPING} "))
    return bool(found) and sum(bool(REMARK.fullmatch(word)) for word in re.findall(r"\w+", text)[:10]) < 2


def _is_told(before: str, after: str) -> bool:
    """Return whether a sentence gives a password, as in `use sunflower as the password` or `set the password to`."""
    if named := _NAMED_BEFORE.search(before):
        return _could_be_password((named["used"] or named["quoted"]).strip(_WRAPPING))
    if (apposed := _APPOSED.match(after)) and before.endswith(("same ", "old ", "new ", "usual ", "default ")):
        return _could_be_password(apposed[1])
    changed = _CHANGED_TO.match(after)
    return bool(changed and _CHANGES.search(before) and _could_be_password(changed[1].strip(_WRAPPING)))


def _could_be_password(word: str) -> bool:
    is_remark = REMARK.fullmatch(word) or STATE.fullmatch(word)
    return len(word) >= 4 and max(word) < _SPACED_SCRIPTS_END and look_of(word) is not Look.HARMLESS and not is_remark


def _is_plain_password(label: Label, link: re.Match[str] | None, before: str, rest: str, clause: list[str]) -> bool:
    first = clause[0]
    if label.text == "pass" and before[-2:-1].isalpha() and before.endswith(" ") and not _USER.search(before):
        return False  # Here "pass" means a round of work.
    if link and (_is_passphrase(clause) or _APP_PASSWORD.match(rest.lstrip(_WRAPPING))):
        return not label.text.endswith("words")
    if rest.lstrip().startswith(_QUOTES):
        return _could_be_password(first) or (bool(link) and len(clause) >= 3 and not REMARK.fullmatch(clause[1]))
    # `Passwords:` usually opens a rule, and Spanish `la clave es` ("the key is") any advice.
    if not _could_be_password(first) or first.isdecimal() or label.text in ("passwords", "clave"):
        return False
    if first.count("-") >= 2 or (link and link[0] == "="):
        return True
    stands_alone = len(clause) == 1 or bool(_AFTER_VALUE.match(rest.partition(first)[2]))
    return stands_alone and bool(link or _USER.search(before))


def _is_passphrase(clause: list[str]) -> bool:
    """Return whether four or more words look like a passphrase, and not like a remark about a password."""
    is_remark = clause[0].endswith("ed") or any(map(REMARK.fullmatch, clause)) or any(map(STATE.fullmatch, clause[1:]))
    return len(clause) >= 4 and all(word.isascii() and len(word) > 2 for word in clause) and not is_remark


def _words(line: str) -> Iterator[_Word]:
    """Yield a line's words without full stops or emphasis. A scrambled password is not split at its punctuation."""
    text = _PAIR.sub(lambda found: f"{found[0][:-1]}|", line) if "/" in line else line
    position = 0
    whole = (f for f in _PUNCTUATED.finditer(text) if shapes.is_scrambled(f[0]) and not _ASSIGNS.match(f[0]))
    for found in (*whole, None):
        for part in _WORD.finditer(text, position, found.start() if found else len(text)):
            yield _Word(part[0].rstrip(".?").strip("*_") or part[0], *part.span())
        if found:
            yield _Word(found[0], *found.span())
            position = found.end()


class _Suspect:
    """One unusual word and its context, with the rules that decide whether it is a secret."""

    def __init__(self, line: str, above: Sign, labels: list[Label], words: list[_Word], index: int) -> None:
        self.line, self.above = line, above
        self.word, self.start, self.end = words[index]
        self.earlier = words[max(index - 9, 0) : index][::-1]
        """The words before this one, nearest first."""
        self.later = words[index + 1 : index + 5]
        edges = (self.start - REACH, self.start, self.end, self.end + _REACH_BACK)
        first, last, next_first, next_last = (bisect_left(labels, at, key=lambda label: label.start) for at in edges)
        self.labels_before, self.labels_after = labels[first:last], labels[next_first:next_last]
        self.label = next((label for label in reversed(self.labels_before) if label.sign is not Sign.ACCESS), None)

    def is_secret(self, look: Look) -> bool:
        signs = self._signs_of_sentence()
        if look is Look.RANDOM:
            return not self._is_identifier() and bool(signs or not _COIN_ADDRESS.fullmatch(self.word))
        if self._is_user_name(signs):
            return False
        if look is Look.MADE_UP:
            return self._is_secret_made_up()
        if look is Look.ODD and self._follows_account(signs) and not self.word.isupper():
            return True
        if look is Look.DIGITS and Sign.PIN in signs and self.word.endswith("#"):
            return True
        if not signs or self._is_owner():
            return False
        if look is Look.HEX:
            is_announced = signs & (Sign.KEY | Sign.PASSWORD) and (self._is_presented() or "-" not in self.word)
            return bool(is_announced or self._is_entered()) and not self._is_identifier()
        return self._is_secret_number(signs) if look is Look.DIGITS else self._is_secret_odd(signs)

    def _is_secret_made_up(self) -> bool:
        signs = self.above
        for label in (*self.labels_before, *self.labels_after):
            signs |= label.sign
        is_hard = shapes.is_hard_to_guess(self.word)
        has_all_kinds = shapes.has_symbol(self.word) and re.search(r"[A-Z].*\d|\d.*[A-Z]", self.word)
        if has_all_kinds and (signs or (is_hard and (self._before() == "uses" or not self._is_owner()))):
            return True
        if self._follows_account(signs):
            return True
        if self._is_owner():
            return False
        if signs:
            is_expected = bool(signs & (Sign.PASSWORD | Sign.PIN))
            return is_expected or is_hard or self._is_presented() or shapes.is_word_and_number(self.word)
        return is_hard and (self._is_presented() or self._ends_clause())

    def _is_secret_odd(self, signs: Sign) -> bool:
        word = self.word
        if signs & (Sign.PASSWORD | Sign.PIN):
            return self._is_presented() or (self._ends_clause() and not shapes.is_short_hex(word))
        is_asked_for = Sign.KEY in signs or any(label.text in _ASK_FOR_NO_NAME for label in self.labels_before)
        if shapes.is_word_and_number(word) and (self._is_entered() or (is_asked_for and self._is_presented())):
            return True
        is_issued = max(map(len, re.split(r"[_./-]", word))) >= 10 or is_code_in_groups(word)
        return Sign.KEY in signs and is_issued and sum(map(str.isdecimal, word)) >= 2 and self._is_presented()

    def _is_secret_number(self, signs: Sign) -> bool:
        size = sum(map(str.isdecimal, self.word))
        if not signs & (Sign.PIN | Sign.PASSWORD) or any(UNIT.fullmatch(word.text) for word in self.later[:1]):
            return False
        if size < 4:
            is_short = size == 3 and self.label and self.label.text.startswith(_THREE_DIGIT_LABELS)
            return bool(is_short) and self._is_presented()
        if _YEAR_OR_ROUND.fullmatch(self.word) or not (Sign.PIN in signs or size >= 6):
            is_beside = self.label and self.label.end + 1 >= self.start and not _YEAR_OR_ROUND.fullmatch(self.word)
            return bool(is_beside) or self._is_linked() or self.above is Sign.PIN
        return self._is_presented() or self._ends_clause()

    def _signs_of_sentence(self) -> Sign:
        signs = self.above
        for label in self.labels_before:
            if not _SENTENCE_END.search(self.line, label.end, self.start):
                signs |= label.sign
        is_named = self._is_entered() or _NAMED_AFTER.match(self.line, self.end)
        for label in self.labels_after:
            if is_named and not _SENTENCE_END.search(self.line, self.end, label.start):
                signs |= label.sign
        return signs

    def _before(self, steps: int = 1) -> str:
        return self.earlier[steps - 1].text if steps <= len(self.earlier) else ""

    def _ends_clause(self) -> bool:
        return bool(_ENDS_CLAUSE.match(self.line, self.end))

    def _is_entered(self) -> bool:
        if _ENTERED_AFTER.match(self.line, self.end) or self._before().endswith(("输入", "輸入")):
            return True
        return bool(ENTERS.fullmatch(self._before()) or ENTERS.fullmatch(f"{self._before(2)} {self._before()}"))

    def _is_user_name(self, signs: Sign) -> bool:
        """Return whether the word is introduced only as a user name, as in `her username is quietOtter_82`."""
        return signs is Sign.ACCESS and bool(_NAMES_USER.search(self.line, max(self.start - 60, 0), self.start))

    def _is_linked(self) -> bool:
        """Return whether only `is`, a colon or the like stands between the word and its label."""
        return bool(self.label and _LINK.fullmatch(self.line[self.label.end : self.start].rstrip("`\"'“«「(")))

    def _is_presented(self) -> bool:
        """Return whether the sentence offers the word as a value, for instance after `is`, `enter` or a label."""
        before = self._before()
        if PRESENTS.fullmatch(before) or self._is_entered() or _OTHER_SCRIPT.match(before):
            return True
        if self.label and not self.line[self.label.end : self.start].strip(f"{_WRAPPING} "):
            return True
        return bool((self.above and not before) or (self.labels_after and _NAMED_AFTER.match(self.line, self.end)))

    def _is_owner(self) -> bool:
        """Return whether the word names what a secret belongs to, like `web01` in `the token for host web01`."""
        steps = 1
        while steps < 4 and FILLER.fullmatch(self._before(steps)):
            steps += 1
        is_named = NAMES_OWNER.fullmatch(self._before(steps)) or NAMES_IDENTIFIER.fullmatch(self._before(steps))
        return bool(is_named) and not self._is_entered() and not self._is_linked()

    def _is_identifier(self) -> bool:
        """Return whether a word such as `commit`, nearer than any label, shows that this is an identifier."""
        near = [w for w in self.earlier if w.start >= self.label.end] if self.label else [*self.earlier, *self.later]
        return not self._is_linked() and any(NAMES_IDENTIFIER.fullmatch(word.text) for word in near)

    def _follows_account(self, signs: Sign) -> bool:
        """Return whether the word follows an account name, as in `admin / Tulip4821x`."""
        if "@" in self._before() and _IS_ACCOUNT.fullmatch(self._before()):
            is_paired = bool(signs) and self._ends_clause()
            return is_paired or shapes.is_word_and_number(self.word) or shapes.is_hard_to_guess(self.word)
        if len(self.earlier) < 2 or self.line.endswith(":", 0, self.earlier[1].start):
            return False
        between = self.line[self.earlier[1].end : self.start].strip("`\"'*")
        is_account = bool(_IS_ACCOUNT.fullmatch(self._before(2)))
        return (is_account or Sign.ACCESS in signs) and (between == ":" or between.strip() == "/")

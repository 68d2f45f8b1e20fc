"""Values that a label presents outright, as in `password: sunflower`. There, even a plain word can be a secret."""

import re

from slowwave.notes.secret_looks import Look, is_code_in_groups, look_of
from slowwave.notes.secret_words import DETAIL, REMARK, STATE, Label, Sign

WRAPPING = "`*([].|“‘«「„\"'”’»」』),、:;"

_OF = "for|to|of|on|at|we|i|de|del|du|do|da|di|della|für|vom|voor|van|от|для|nueva|nuevo|nova|wi-?fi"
_NOW = "now|still|just|simply|currently|always|actually|jetzt|ahora|maintenant|agora"
LINK = re.compile(
    rf"(?i)[*_`\"']*(?: (?:{_OF})\b[^:=,.]{{0,40}}?| ?\([^)]{{1,30}}\)|, [^:=,.]{{1,40}},)?[*_]*"
    r"(?:\s*(?P<sign>=>|[:=|]|->|→)|>(?=\w)|\s?(?:是|为|為|改成|は|는)|['’]s |\s(?:is:?|was|(?:is |was |has been )?"
    rf"(?:set|changed|reset) to|es|est|ist|lautet|é|è|är|это|теперь|[-–—])\s(?:(?:{_NOW}) )?)[*\s]*"
)
"""What joins a label to its value."""

_CLAUSE_END = re.compile(r"[.;](?:\s|$)|[!?]\s|。|</|[\"'][}\]]")
_AFTER_VALUE = re.compile(
    r"[,\"”)]| [(|–—-]| (?:and|but|so|if|because|until|unless) (?:it|the|I|you|she|he|we|they)\b"
    r"| for (?:now|all|both|every)"
)
_CHANGED_TO = re.compile(r" to (\S+?)(?:[.,;]?$|[.,;] | (?:and|for|on|today|yesterday)\b)")
_ENDS_IN_VALUE = re.compile(r"(?: [^\W\d]+){2,7} (?P<name>\w+): `?(?P<value>[^\W\d]{6,})`?\.?$")
_CHANGES = re.compile(r"(?i)\b(?:set|changed?|reset|updated?)\b[^.;]{0,40}$")
_NAMED_BEFORE = re.compile(
    r"(?i)(?:\b(?:use|enter|type|try) (?P<used>\S+) (?:as|for)|[\"`“](?P<quoted>\S+)[\"`”] (?:as|is))"
    r" (?:the |your |a )?(?:[\w-]+ ){0,2}$"
)
_USER = re.compile(r"(?i)\b(?:user(?:name)?|login|ssid|usu[aá]rio|benutzer|utilisateur|логин)\b\W+\S+.{0,12}$")
_LISTED_WORDS = re.compile(r"(?:(?:\d\d?[.)]? ?)?[^\W\d_]{3,12}(?:,? |-|\W*$)){8}")
_SPELT_DIGITS = re.compile(r"(?i)(?:\b(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)\b[ ,-]{0,2}){4}")
_TO_BE_TYPED = re.compile(r"\b(?:enter|type|with|use)(?:: |:? [\"`“])([a-z ]+)[\"`”.]*$")
_APPOSED = re.compile(r", (\w+),")
_APP_PASSWORD = re.compile(r"(?:[a-z]{4} ){3}[a-z]{4}\b")
_GROUPS = re.compile(r"(?=.{0,20}\d)(?:[A-Za-z0-9]{4,6}[ -]){3,}[A-Za-z0-9]{4,6}")
_QUOTES = tuple("\"'`“‘«「„")
_SPACED_SCRIPTS_END = "\u0530"


def gives_value(label: Label, before: str, after: str) -> bool:
    link = LINK.match(after)
    rest = after[link.end() :] if link else after
    if label.sign is Sign.PHRASE:
        return is_word_list(rest.rpartition(":")[2]) or is_word_list(rest)
    if label.sign is Sign.PASSWORD and _is_told(before, after):
        return True
    if label.sign is Sign.PIN and _SPELT_DIGITS.search(_CLAUSE_END.split(after, maxsplit=1)[0]):
        return True
    if (typed := _TO_BE_TYPED.search(after)) and len(words := typed[1].split()) >= 5 and _is_passphrase(words):
        return True
    if label.sign is Sign.ACCESS or (not link and after.startswith(tuple("-/._"))):
        return False
    clause = [word for raw in _CLAUSE_END.split(rest, maxsplit=1)[0].split() if (word := raw.strip(WRAPPING))]
    if not clause:
        return False
    if link and (groups := _GROUPS.match(rest.lstrip(WRAPPING))) and is_code_in_groups(groups[0]):
        return True
    is_odd = clause[0].isascii() and look_of(clause[0]) in (Look.ODD, Look.MADE_UP)
    if label.sign is Sign.PASSWORD:
        return bool(link and is_odd) or _is_plain_password(label, link, before, rest, clause)
    if link and label.text.startswith("secret") and is_odd and clause[0].count("-") >= 3:
        return True
    is_long = len(clause) == 1 and len(clause[0]) >= 16 and clause[0].isascii() and clause[0].isalpha()
    return bool(link and link["sign"]) and label.text != "key" and (is_odd or is_long)


def is_word_list(text: str) -> bool:
    """Eight words or more with no grammar between them."""
    found = _LISTED_WORDS.match(text.strip(f"{WRAPPING} "))
    return bool(found) and sum(bool(REMARK.fullmatch(word)) for word in re.findall(r"\w+", text)[:10]) < 2


def _is_told(before: str, after: str) -> bool:
    """As in `use sunflower as the password`, `the password that she gave me: sunflower` or `set the password to`."""
    if named := _NAMED_BEFORE.search(before):
        return _could_be_password((named["used"] or named["quoted"]).strip(WRAPPING))
    if (later := _ENDS_IN_VALUE.match(after)) and later["value"].islower() and not DETAIL.fullmatch(later["name"]):
        return _could_be_password(later["value"])
    if (apposed := _APPOSED.match(after)) and before.endswith(("same ", "old ", "new ", "usual ", "default ")):
        return _could_be_password(apposed[1])
    changed = _CHANGED_TO.match(after)
    return bool(changed and _CHANGES.search(before) and _could_be_password(changed[1].strip(WRAPPING)))


def _could_be_password(word: str) -> bool:
    is_remark = REMARK.fullmatch(word) or STATE.fullmatch(word)
    return len(word) >= 4 and max(word) < _SPACED_SCRIPTS_END and look_of(word) is not Look.HARMLESS and not is_remark


def _is_plain_password(label: Label, link: re.Match[str] | None, before: str, rest: str, clause: list[str]) -> bool:
    first = clause[0]
    if label.text == "pass" and before[-2:-1].isalpha() and before.endswith(" ") and not _USER.search(before):
        return False  # a round of work
    if link and (_is_passphrase(clause) or _APP_PASSWORD.match(rest.lstrip(WRAPPING))):
        return not label.text.endswith("words")
    if rest.lstrip().startswith(_QUOTES):
        return _could_be_password(first) or (bool(link) and len(clause) >= 3 and not REMARK.fullmatch(clause[1]))
    # `Passwords:` opens a rule, and `la clave es` any advice.
    if not _could_be_password(first) or first.isdecimal() or label.text in ("passwords", "clave"):
        return False
    if first.count("-") >= 2 or (link and link[0] == "="):
        return True
    stands_alone = len(clause) == 1 or bool(_AFTER_VALUE.match(rest.partition(first)[2]))
    return stands_alone and bool(link or _USER.search(before))


def _is_passphrase(clause: list[str]) -> bool:
    """Four words or more that a remark about a password would join with grammar."""
    is_remark = clause[0].endswith("ed") or any(map(REMARK.fullmatch, clause)) or any(map(STATE.fullmatch, clause[1:]))
    return len(clause) >= 4 and all(word.isascii() and len(word) > 2 for word in clause) and not is_remark

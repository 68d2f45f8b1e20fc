"""Recognise passwords, tokens and keys: by their own shape, or by a label and a value near it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from slowwave.notes.punctuation import (
    CLOSER,
    COLON,
    COMMA,
    WIDE_STOP,
    ends_with,
)

_SHAPES = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    r"(?:sk|pk|rk)[-_](?=[\w-]{0,60}\d)[A-Za-z0-9_-]{20}|[sr]k_(?:live|test)_\w{10}|sk-(?:ant|proj)-[\w-]{12}"
    r"|(?:gh[pousr]|github_pat|hf|npm|whsec|shpat|gsk|dop_v1)_(?=\w{0,40}[A-Z0-9])[A-Za-z0-9_]{20}"
    r"|(?:glpat|xox[abeprs]|xapp|tskey|GOCSPX)-[\w-]{10}|pypi-AgE[\w-]{20}|AGE-SECRET-KEY-1\w{20}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30}|ya29\.[\w-]{20}|SG\.[\w-]{20,24}\.[\w-]{20}"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.|\d{8,10}:AA[\w-]{30}"
    r"|[Bb]earer (?=[\w.~+/-]{0,40}\d)[\w.~+/-]{12}|Authorization: (?:Basic|Bearer|Token) [\w.~+/-]{8})"
    r"|://[^\s/:@]{0,80}:(?![$<{*]|(?i:pass|password)@)[^\s/@]{1,200}@"
    r"|hooks\.slack\.com/services/\w|/api/webhooks/\d+/[\w-]{20}|[?&](?:key|sig|signature|auth)=[\w%-]{16}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY",
    re.ASCII,
)
_CARD = re.compile(
    r"(?<![\w.-])(?<!\d )[3-6]\d{3}(?:[ -]\d{4}){3}(?![\w-]| \d{4})|\b[Cc]ard\b\D{1,20}[3-6]\d{15}\b", re.ASCII
)
# What a person makes up, so that even a plain word can be its value.
_PASSWORD = (
    "pass(?:word|wd|wort|phrase|code)s?|contraseñas?|senhas?|mots? de passe|kennwort|passwörter|wachtwoord"
    "|has[łl][oa]|lösenord|passord|adgangskode|salasana|heslo|jelszó|şifre(?:si)?|parol[aă]|парол[ьияе]м?"
    "|密[码碼]|口令|パスワード|暗証番号|비밀번호|암호"
    "|كلمة (?:المرور|السر)|סיסמה|पासवर्ड|mật khẩu|kata sandi|รหัสผ่าน"
)
# What a machine issues, or a word with other meanings: only an odd-looking value counts.
_KEY = (
    "tokens?|secrets?|credentials?|apikey|(?:api|access|secret|private|licen[cs]e|master|recovery|signing"
    "|encryption|auth|app|admin|wi-?fi|wpa2?|preshared)[ _-]keys?|claves?|chave|clé|jeton|schlüssel"
    "|zugangsdaten|токен[аы]?|ключ[аи]?|секрет"
    "|[密秘][钥鑰]|金鑰|令牌|凭[证据]|トークン|(?:api|秘密)[キ鍵]ー?|토큰|api 키"
)
_TERSE = "pwd?|pass|psk|key|login"
_PIN = "pin(?:[ -]?code)?|пин(?:-код)?|cvv|(?:door|gate|alarm|safe|access|unlock|recovery|backup) codes?"
_LETTER = "a-zà-ÿа-яё"
_LABEL = re.compile(
    rf"(?P<password>{_PASSWORD})(?![{_LETTER}])"
    rf"|(?P<key>{_KEY})(?![{_LETTER}])"
    rf"|(?<![{_LETTER}])(?:(?P<pin>{_PIN})(?![{_LETTER}])"
    rf"|(?P<terse>{_TERSE})(?=[*`\"']*\s?[{COLON}=]|(?<=login) (?:for|to) [^:.]{{1,40}}:))"
)
_ANY_LABEL = re.compile(f"{_PASSWORD}|{_KEY}|{_TERSE}|{_PIN}")
_OF = "for|to|of|on|de|del|du|für|от|для"
_QUALIFIER = re.compile(rf"$| (?:{_OF}|and|&) | ?\(")
_LINK = re.compile(
    rf"[*_`\"']*(?: (?:{_OF}) [^{COLON}=,.]{{1,40}}?| ?\([^)]{{1,30}}\))?[*_]*"
    rf"(?:\s*(?P<sign>[{COLON}=|]|->|→)|\s?(?:是|为|為|は|는)"
    r"|\s(?:is now|is|was|(?:set|changed|reset) to|es|est|ist|lautet|é|è|это|[-–—])\s)[*\s]*"
)
_TOKEN = re.compile(r"[!-~]+(?:[À-ɏЀ-ӿ][!-~]*)*|[À-ɏЀ-ӿ][!-~À-ɏЀ-ӿ]*|[^\s!-~]{1,2}")
_CLAUSE_END = re.compile(rf"[.;](?:\s|$)|[!?]\s|[{WIDE_STOP}\uff1b]")
_WRAPPING = f"`*([].|“‘«「{CLOSER}{COMMA}{COLON};"
_HARMLESS = re.compile(
    r"(?:~|\.{0,2}|[A-Za-z]:)[/\\].*|\w+://.*|[\w.-]+(?:/[a-z_.-]+\d{0,4})+/?|\$\{?[A-Z_]+\}?|\$\(.*|[<{].*|\W+|[xX]+"
    r"|[A-Z]+(?:_[A-Z]+\d?)+|[A-Z]{2,10}-\d{1,5}|[\w.+-]+@[\w-]+\.[a-z.]+|\.?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,5}|\.env"
    r"|v?\d+(?:[-.:/,T]\d+)+Z?|[#~$]?\d[\d.,]*\+?-?(?:[a-z]{1,10}|[KMG]i?B?|%)(?:/\w+)?|--[a-z-]+|\w+=(?:true|false)"
    r"|(?i:1password|oauth2?|base64|(?:sha|aes|rsa|hs|rs|es|utf)-?\d+(?:-\w+)?|argon2\w*|pbkdf2|ed25519|x\.?509"
    r"|wpa\d(?:-\w+)?|fido2|auth0|(?:gpt|claude|llama|gemini|qwen)[\w.-]*)"
)
_IDENTIFIER = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ODD = re.compile(r"[^\W\d].*\d|\d.*[^\W\d]|\w[!@#$%^&*+]|[A-Z]{3}[-_][a-z]+[-_]|[a-z]+[A-Z]+[a-z]+[A-Z]+[a-z]+[A-Z]")
# Words that say something about a password, where the password itself could stand.
_POINTER = re.compile(
    r"(?i)not?|the|an?|in|on|at|by|of|to|is|see|ask|same|kept|set|use|must|never|always|only|every|with|from"
    r"|her|his|my|our|their|too|still|now|bitwarden|keepass\w*|lastpass|vault\w*|keychain"
    r"|en|dans|im|na|nicht|le|la|el|в|у|на|не|нет|см"
)
_STATE = re.compile(
    r"(?i)\w{3,}ed|none|null|n/a|yes|true|false|tbd|todo|wrong|weak|strong|long|short|empty|blank|unknown|missing"
    r"|secret|private|safe|secure|optional|mandatory|(?:un)?necessary|(?:un)?available|(?:in)?correct|(?:in)?valid"
    r"|fine|new|old|reset|rotates?|change|different|case-sensitive|temporary|(?:dai|week|month|quarter|year)ly"
    r"|str|string"
)
_BEFORE_OWNER = re.compile(r"(?i)for|on|at|in|of|by|from|via|host|server|user|account|model|de|en|für|для|на")
_HOST_NAME = re.compile(r"[A-Za-z0-9._-]{1,20}")
_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_ITEM = re.compile(r"[\s>]*+(?:(?:[-*+•]|\d{1,3}[.)])\s+)?")
_RULE_OR_FENCE = re.compile(r"[\s|:=-]*+|\s*+(?:```|~~~).*")
_KEY_MATERIAL = re.compile(r"[\s>]*+(?:[A-Za-z0-9+/=]*|[\w-]+: \S+)\s*")
_QUOTES = tuple("\"'`")
_LONGEST_LABEL_CHARS = 80
_REACH = 160
_WORDS_TO_VALUE = 7


def holds_secret(text: str) -> bool:
    """Whether one line, or a range of Markdown, gives a secret's value away."""
    if "\n" not in text:
        return _line_holds_secret(text)
    return next(secret_lines(text.splitlines()), None) is not None


def secret_lines(lines: Sequence[str]) -> Iterator[int]:
    """The index of each line that holds a secret, also where its label stands on an earlier line."""
    section_level = 0
    label_indent: int | None = None
    columns: list[int] = []
    previous = ""
    in_key = False
    for index, line in enumerate(lines):
        if _RULE_OR_FENCE.fullmatch(line):
            if "|" in line:
                columns = [n for n, cell in enumerate(_cells(previous)) if _is_label(cell)]
            elif line.strip() and set(line.strip()) <= set("=-") and _is_label(previous):
                section_level = 2
            continue
        content = _ITEM.sub("", line, count=1).strip()
        indent = len(line) - len(content)
        heading = _HEADING.match(line)
        if heading and len(heading[1]) <= section_level:
            section_level = 0
        if heading or (label_indent is not None and indent <= label_indent and not _is_label(previous)):
            label_indent = None
        if "|" not in line:
            columns = []
        in_key = in_key and bool(_KEY_MATERIAL.fullmatch(line))
        if (
            in_key
            or _line_holds_secret(line)
            or ("|" in line and _row_holds_secret(_cells(line), columns))
            or ((section_level or label_indent is not None) and not heading and _lists_value(content))
            or (not heading and _continues_label(previous, content))
        ):
            yield index
        elif _is_label(content):
            label_indent = indent
            if heading and not section_level:
                section_level = len(heading[1])
        in_key = in_key or ("PRIVATE KEY" in line and "-----BEGIN" in line)
        previous = line


def _labels(text: str) -> Iterator[re.Match[str]]:
    # Lower-casing İ would add a character and shift every position after it.
    lowered = text.replace("İ", "i").lower()
    return _LABEL.finditer(lowered) if _ANY_LABEL.search(lowered) else iter(())


def _line_holds_secret(line: str) -> bool:
    if _SHAPES.search(line) or any(map(_is_card_number, _CARD.findall(line))):
        return True
    return any(_gives_value(label.lastgroup, line[label.end() : label.end() + _REACH]) for label in _labels(line))


def _gives_value(kind: str | None, after: str) -> bool:
    """Whether the text after a label of this kind gives the value."""
    link = _LINK.match(after)
    rest = after[link.end() :] if link else after
    clause = [word for word in _tokens(_CLAUSE_END.split(rest, maxsplit=1)[0]) if word]
    if not clause or (not link and after[0] in "-/."):
        return False
    first = clause[0]
    if kind == "pin":
        return any(word.isdecimal() and len(word) >= 4 for word in clause[: 2 if link else 1])
    if _is_odd(first) and (link or after[0] != "_"):
        return True
    if kind == "terse":
        return clause[1:2] == ["/"] and any(map(_is_odd, clause[2:3]))  # a name, then its password
    if any(_is_distant_value(*pair) for pair in pairwise(clause[:_WORDS_TO_VALUE])):
        return True
    if _HARMLESS.fullmatch(first) or _POINTER.fullmatch(first):
        return False
    if kind == "key":
        return bool(link and link["sign"]) and first.isascii() and len(first) >= 12 and len(clause) == 1
    return _is_plain_password(link, rest, clause)


def _is_distant_value(before: str, word: str) -> bool:
    """In `the token for host web01 expires`, the odd word is what the secret belongs to."""
    is_owner = bool(_BEFORE_OWNER.fullmatch(before) and _HOST_NAME.fullmatch(word))
    return _is_odd(word) and not is_owner and not _IDENTIFIER.fullmatch(word)


def _is_plain_password(link: re.Match[str] | None, rest: str, clause: list[str]) -> bool:
    """An ordinary word or number counts only where the sentence presents it as the password."""
    first = clause[0]
    is_assigned = bool(link and link["sign"])
    if first.isdecimal():
        return len(first) >= (4 if link else 6)
    if link and _is_passphrase(clause):
        return True
    if len(first) < 4 or (_STATE.fullmatch(first) and not (is_assigned and len(clause) >= 4)):
        return False
    if rest.lstrip().startswith(_QUOTES):
        return True
    stands_alone = len(clause) == 1 or rest.partition(first)[2].startswith((",", " (")) or first.count("-") >= 2
    if is_assigned:
        return stands_alone or not any(_POINTER.fullmatch(word) for word in clause[1:4])
    return bool(link) and stands_alone


def _is_passphrase(clause: list[str]) -> bool:
    """Four words or more that a remark about a password would join with grammar."""
    is_remark = clause[0].endswith("ed") or any(_POINTER.fullmatch(w) or _STATE.fullmatch(w) for w in clause[1:])
    return len(clause) >= 4 and all(word.isascii() and len(word) > 3 for word in clause) and not is_remark


def _is_card_number(number: str) -> bool:
    """Luhn's check."""
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _tokens(text: str) -> list[str]:
    return [token.strip(_WRAPPING) for token in _TOKEN.findall(text)]


def _is_odd(word: str) -> bool:
    """Unlike any word, path, version or amount."""
    word = word[:_REACH]
    return len(word) >= 6 and bool(_ODD.search(word)) and not _HARMLESS.fullmatch(word)


def _is_label(text: str) -> bool:
    """A short line that names secrets and announces them, such as `## API keys` or `Wi-Fi password:`."""
    if len(text) > _LONGEST_LABEL_CHARS:
        return False
    bare = text.strip(f"#*_`- \t{COLON}")
    announces = ends_with(text.rstrip("*_ "), COLON) or text.startswith("#")
    return len(bare.split()) <= (8 if announces else 4) and any(
        _QUALIFIER.match(bare, label.end()) for label in _labels(bare)
    )


def _continues_label(previous: str, content: str) -> bool:
    """Whether the line before breaks off between a label and its value."""
    tail = previous.rstrip()[-60:]
    for label in _labels(tail):
        after = f"{tail[label.end() :]} "
        if (after.isspace() or _LINK.fullmatch(after)) and _gives_value(label.lastgroup, after + content[:_REACH]):
            return True
    return False


def _lists_value(content: str) -> bool:
    """Whether a line under a label is `value`, `name: value`, or has an odd word anywhere."""
    if any(_is_odd(word) for word in _tokens(content)):
        return True
    value = re.split(rf"[{COLON}=|]|\s[-–—/]\s", content.strip("| "))[-1].strip(f"{_WRAPPING} ")
    return value.isascii() and " " not in value and _gives_value("password", f": {value[:_REACH]}")


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").split("|")]


def _row_holds_secret(cells: list[str], columns: list[int]) -> bool:
    return any(_gives_value("password", f": {cells[n][:_REACH]}") for n in columns if n < len(cells))

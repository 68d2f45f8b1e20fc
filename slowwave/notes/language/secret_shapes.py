"""Detects secrets by their form alone (tokens, commands, cards, seed phrases), and rates how secret a word looks."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from importlib import import_module

from slowwave.notes.language.secret_words import NAMES_IDENTIFIER

# detect-secrets' rules for issued tokens. Its others go by entropy or a keyword alone, which suits code but not prose.
_SCANNER_RULES = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_LONG_TOKEN = re.compile(r"(?<![\w+/-])[\w+/-]{20}", re.ASCII)
_LONGEST_TOKEN = 400

# Token prefixes that detect-secrets lacks, and tokens that were copied only in part.
_PREFIXED = re.compile(
    r"(?<![\w-])(?:[sr]k[-_](?=[\w-]{0,60}\d)[\w-]{20}|[sr]k_(?:live|test)_\w{10}|sk-(?:ant|proj)-[\w-]{12}"
    r"|(?:gh[pousr]|github_pat|hf|npm|whsec|shp(?:at|ss|ca)|gsk|do[por]_v1|lin_api|ntn|sbp|re"
    r"|r8)_(?=\w{0,40}[A-Z0-9])\w{20}"
    r"|(?:glpat|xox[abeprs]|xapp|tskey|GOCSPX|xkeysib|pplx|tvly|xai|key|PMAK)-(?=[\w-]{0,30}\d)[\w-]{0,20}[^\W_]{10}"
    r"|AGE-SECRET-KEY-1\w{20}|AIza[\w-]{30}|ya29\.[\w-]{20}|hv[sb]\.[\w-]{20}|(?:dapi|SK)[0-9a-f]{32})"
    r"|hooks\.slack\.com/\w+/\w+/\w|/(?:web)?hooks?(?:b2)?/(?:catch/)?(?:\d+/)?(?=[\w-]{0,40}\d)[\w-]{20}"
    r"|BEGIN [A-Z ]{0,20}PRIVATE KEY|PuTTY-User-Key-File",
    re.ASCII,
)
_VALUE = r"[\"']?(?P<value>[^\s\"'`]{3,200})"
_OPTIONS = r"\b[^|;&`]{0,160}?\s"
# The places where a program or a protocol expects a secret, each with a substring for a quick first check.
_PLACES = [
    (clue, re.compile(pattern))
    for clue, pattern in [
        ("://", r"://[^\s/:@]{0,80}:(?P<value>[^\s/]{1,200})@"),
        ("=", r"(?i)[?&#](?:\w*(?:key|token|secret)|sig|[\w-]*signature|auth|pwd?|pass)=(?P<value>[\w%.~+-]{12,})"),
        ("earer ", r"[Bb]earer (?=[\w.~+/-]{0,40}\d)(?P<value>[\w.~+/-]{12,})"),
        ("uthorization", r"[Aa]uthorization\W{1,4}(?:Basic|Bearer|Token|Bot) (?P<value>[\w.~+/-]{8,})"),
        ("ookie", r"[Cc]ookie:.{0,80}?(?:sess|sid|auth|token)\w{0,20}=(?P<value>[^\s;]{12,})"),
        (" -p", rf"\b(?:mysql\w*|mariadb[\w-]*|7za?|rar|unrar){_OPTIONS}-p{_VALUE}"),
        (" -p", rf"\b(?:sshpass|(?:docker|podman|helm registry|az|oc) login|mongo\w*){_OPTIONS}-p ?{_VALUE}"),
        (" -P", rf"\b(?:zip|unzip|sqlcmd|bcp|mosquitto_[ps]ub|ipmitool){_OPTIONS}-P ?{_VALUE}"),
        (" -k", rf"\bopenssl enc{_OPTIONS}-k {_VALUE}"),
        (" -a", rf"\b(?:redis|valkey)-cli{_OPTIONS}-a {_VALUE}"),
        (" -w", rf"\b(?:ldap\w+|add-generic-password){_OPTIONS}-w {_VALUE}"),
        (" -", rf"\b(?:curl|https?|lftp|smbclient){_OPTIONS}(?:-[uUa]|--user|--auth) ?[\"']?[\w.@\\-]*[:%,]{_VALUE}"),
        ("--", rf"(?<!\S)--(?:[a-z]+-)?(?:pass(?:word|wd|phrase)?|requirepass)[ =](?!-){_VALUE}(?![^`]* the )"),
        (
            "pass",
            rf"\b(?:pass(?:in|out)? pass:|requirepass (?=\S*\d)|htpasswd -\w*b\w* \S+ \S+ "
            rf"|wpa_passphrase \S+ ){_VALUE}",
        ),
        ("echo", rf"\becho (?:-n )?{_VALUE}[\"']? ?\| ?(?:sudo -\w*S|sudo chpasswd|chpasswd|passwd|.{{0,80}}-stdin)"),
        ("'", r"(?i)\b(?:identified (?:with \w+ )?by|(?:with|encrypted|login) password) '(?P<value>[^']{3,200})'"),
        ("sqlplus", r"\bsqlplus \w+/(?P<value>[^\s@]{3,200})"),
        ("/user:", rf"\bnet use .{{0,80}}/user:\S+ (?!/){_VALUE}"),
        ("SecureString", rf"ConvertTo-SecureString (?!-){_VALUE}"),
    ]
]
STAND_IN = re.compile(
    r"\$(?:[A-Za-z_]+|\w+_\w+)\W*|(?:\$[{(]|[<{\[(]|%\w+%).*|.*(?:[xX*•]{4}|\.\.\.|…).*"
    r"|[A-Z]+\d?(?:_[A-Z]+\d?)+\W*|\W+|[xX]+"
    r"|(?i:(?:your|my)[_-]?(?:pass|api|token|key|secret)[a-z_-]*|(?:pass(?:word|wd)?|pwd?|token|secret|redacted)\W*)"
)
"""Matches a placeholder for a secret, such as `$TOKEN`, `<password>` or `****`."""

_CARD = re.compile(r"(?<![\w.+/#-])(?<!\d )[2-6]\d{3}(?:\d{9,15}|(?:[ .-]\d{3,6}){2,4})(?![\w-]|[.,]\d)", re.ASCII)
_ISSUED_CARD = re.compile(r"(?:4|5[1-5]|2[2-7]|35|6[0245])\d{14,15}|3[47]\d{13}|3[068]\d{12}")
_CARD_WORD = re.compile(r"(?i)card|visa|amex|\bcc\b|cv[vc]|\bexp\b|tarjeta|cart[aeã]|karte|kaart|карт|卡|カード|카드")
_OTHER_CARD = re.compile(r"(?i)(?:loyalty|library|member\w*|sim|transit|id|rewards?) card")

_WORD_RUN = re.compile(r"(?<![^\W\d_])(?:[^\W\d_]{3,9}(?![^\W\d_])(?:[\s,\d.)-]{1,7}|$|(?=\W))){12,}")
_LETTERS = re.compile(r"[^\W\d_]+")
_PHRASE_WORDS = 12


class Look(Enum):
    HARMLESS = auto()
    """The word is a path, an address, a version, an amount or a placeholder."""
    PLAIN = auto()
    DIGITS = auto()
    ODD = auto()
    """The word could be a password, like `sunflower99`, but also a host name or a ticket number."""
    MADE_UP = auto()
    """The word looks like a password that a person made up, such as `Tulip4821x`."""
    HEX = auto()
    RANDOM = auto()


_HARMLESS = re.compile(
    r"(?:~|\.{0,2}|[A-Za-z]:)[/\\][\w.~/\\-]*|\w+://.*|[\w.-]+(?:/[a-z_.-]+\d{0,4})+/?|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]+"
    r"|\.?[\w/-]+(?:\.[\w-]+)*\.(?:[a-z]{2,5}|kdbx|sqlite3?|internal|example|service)(?:/[\w./-]*)?|\.env\S*|@[A-Za-z_]+"
    r"|[\w./-]+\.md\W\S*|[A-Z]{0,2}\$\d[\d.,]*[kKMB]?(?:[/-][\w/$-]+)?|\d+[kKM]?[~+]\w*|(?:process|os)\.env\S+"
    r"|[A-Z]{2,10}-\d{1,5}|[\w@/-]*?v?\d+(?:\.\d+)+(?:[-+]?[a-z]+\d*)?|\d{4}-\d\d(?:-\d\d)?(?:T[\d:.]*Z?)?|\d+(?:[:/,]\d+)+"
    r"|[A-Z]+-?\d+(?:/[A-Z]*\d+)+|[#~$€£]?\d[\d.,]*\+?-?(?:[a-z]{1,5}|[KMGT]i?B?|%)(?:/\w+)?|\d+(?:-[a-z]+)+|[#~$€£]\d[\d.,]*|--[a-z-]+"
    r"|0x[0-9a-fA-F]{40}|(?:cus|pi|ch|sub|req|msg|evt|price|prod|acct|org|user|run|toolu|call|pk|asst|proj|in)_\w{12,}"
    r"|AAAA[BCE][\w+/=]+|sha\d+-[\w+/=-]{22,}|(?:bc1|baf[yk]|age1|npub1)[a-z\d]{22,}|Qm\w{44}|UC[\w-]{22}"
    r"|(?i:1password\w*|oauth2?|base(?:32|58|64)|(?:hmac-)?(?:sha|aes|rsa|hs|rs|es|utf|iso|rfc|soc|cve|fips|nist|pkcs)"
    r"[#-]?\d+(?:-\w+)*|argon2\w*|pbkdf2\S*|\w*25519|chacha20\S*|secp\d+\w+|x\.?509|wpa\d\S*|fido2|auth0|fail2ban|luks\d"
    r"|(?:gpt|claude|llama|gemini|qwen|glm|deepseek|kimi|minimax|opus|sonnet|haiku)-?[\w.-]*\d[\w.-]*|[a-z]\d+[a-z]"
    r"|(?:office|microsoft|windows|win|python|route|ubuntu|rockyou)\d{1,4}|[a-z]{2}-[a-z]+-\d)"
)
_DIGITS = re.compile(r"[#*]?\d{3,20}[#*]?|\d{1,4}(?:-\d{1,4}){1,5}")
_HEX = re.compile(
    r"(?:0x|[a-z]{2,8}[_-])?(?:[0-9a-f]{16,}|[0-9A-F]{16,})|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
)
_SHORT_HEX = re.compile(r"[0-9a-f]{6,15}")
_TOKEN = re.compile(r"[\w+/=.~-]{20,}", re.ASCII)
_RUN = re.compile(r"[A-Z][a-z]{2,}|[a-z]+|[A-Z]+|\d+")
_SYLLABLES = re.compile(r"(?=.*[aeiouy])[A-Z]?[a-z]{3,}|[A-Z][a-z][aeiouy]|[A-Z][aeiouy][a-z]")
_PATH = re.compile(r"[\w-]*[./][\w./-]*")
_SYMBOL = re.compile(r"[^\W_][!@#$%^&*?]+[^\W_]|[^\W_][!@#$%^&*]+$|^[!$%^&*]\w")
_LEET = re.compile(r"[a-zA-Z][013457]{1,2}[a-z]")
_ODD = re.compile(r"[^\W\d].*\d|\d.*[^\W\d]|[A-Z]{3}[-_][a-z]+[-_]|[a-z]+[A-Z]+[a-z]+[A-Z]+[a-z]+[A-Z]")
_WORD_AND_NUMBER = re.compile(
    r"(?=.*[^\W\dA-Z_]{3})[^\W\d_]{4,20}(?:[_-][^\W\d_]+){0,3}[_-]?(?:\d{2,6}|4(?=ever))[^\W\d_]{0,8}|\d{2,6}[a-z]{5,12}"
    r"|(?=.{9})(?=.+[A-Z])(?:[A-Za-z][a-z]{2,}[_-]?)(?:[A-Z][a-z]{2,}[_-]?){0,3}\d(?:[_-]?[A-Z][a-z]{2,}){0,2}"
)
_PASSWORD_HABIT = re.compile(
    r"(?:[A-Z][a-z]{2,}[_-]?){1,3}(?:\d{4}[A-Za-z]{0,8}|\d{2,3}[a-z]{3,8})"
    r"|[A-Z](?=.{7,15}$)[a-z]*[01345][a-z]+(?:[A-Z]?[a-z]*[01345][a-z]+|[A-Z][a-z]+)+\d*"
)
# Matches a name with a year, a handle, a spreadsheet cell, a host or a path.
_NAME_OF_A_THING = re.compile(
    r"^[A-Za-z_-]+(?:19|20)\d\d[A-Za-z!]*$|^[\w-]+#\d{1,3}$|^(?:Issue|Order|Ticket|Invoice|Bug|Case|Build)#|![A-Z]+\d+$|@[A-Za-z]+\d?$|[/(=]"
)
_PART_NUMBER = re.compile(r"[a-z]?[A-Z\d]+-[A-Z\d-]+[a-z]?")
_PACKAGE_OR_ISSUE = re.compile(r"[\w./-]+[@#][\w.-]+")
_CODE = re.compile(
    r"a-z|A-Z|0-9|%[23][0-9A-F]|^[a-z]{2,}(?:[A-Z][a-z]+)+$|^[a-z]{2}[A-Za-z_.]{3,}\(|@[\w-]+\.[a-z]{2,}$"
)
_LONGEST = 200


def shaped_secrets(line: str) -> Iterator[int]:
    """Yield the start position of each secret in a line that can be recognised by its form alone."""
    for found in _PREFIXED.finditer(line):
        if not STAND_IN.fullmatch(found[0]):
            yield found.start()
    for clue, pattern in _PLACES:
        if clue in line:
            yield from (f.start("value") for f in pattern.finditer(line) if not STAND_IN.fullmatch(f["value"]))
    for token in _LONG_TOKEN.finditer(line):
        near = line[max(token.start() - 40, 0) : token.start() + _LONGEST_TOKEN]
        if any((issued := rule.search(near)) and not STAND_IN.fullmatch(issued[0]) for rule in _scanner_rules()):
            yield token.start()
    yield from (found.start() for found in _CARD.finditer(line) if _is_card(found))
    yield from (found.start() for found in _WORD_RUN.finditer(line) if _is_seed_phrase(found[0]))


@cache
def _scanner_rules() -> list[re.Pattern[str]]:
    """Return detect-secrets' token patterns. Only these are used, so no issuer is asked whether a token is live."""
    modules = ((import_module(f"detect_secrets.plugins.{module}"), name) for module, name in _SCANNER_RULES.items())
    return [pattern for module, name in modules for pattern in getattr(module, name)().denylist]


def _is_card(found: re.Match[str]) -> bool:
    """Return whether a number is a payment card. Nearby words come first, since Luhn's check alone is unreliable."""
    digits = re.sub(r"\D", "", found[0])
    before = found.string[max(found.start() - 40, 0) : found.start()]
    if not any(_ISSUED_CARD.fullmatch(digits[:size]) for size in (len(digits), 16) if len(digits) in (size, 19, 20)):
        return False
    if _OTHER_CARD.search(before):
        return False
    if _CARD_WORD.search(before + found.string[found.end() : found.end() + 25]):
        return True
    return _passes_luhn(digits[:16]) and not any(map(NAMES_IDENTIFIER.fullmatch, _LETTERS.findall(before)[-4:]))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_seed_phrase(run: str) -> bool:
    """Return whether a text has twelve words in a row from one of the word lists that crypto wallets use."""
    words = _LETTERS.findall(run.lower())
    for known in _seed_words():
        hits = [word in known for word in words]
        if any(all(hits[n : n + _PHRASE_WORDS]) for n in range(len(words) - _PHRASE_WORDS + 1)):
            return True
    return False


@cache
def _seed_words() -> list[frozenset[str]]:
    from mnemonic import Mnemonic

    lists = (Mnemonic(language).wordlist for language in Mnemonic.list_languages())
    return [frozenset(unicodedata.normalize("NFKC", word) for word in words) for words in lists]


def look_of(word: str) -> Look:
    word = word[:_LONGEST]
    if word.isalpha() and (word[1:].islower() or word.isupper()):
        return Look.HARMLESS if STAND_IN.fullmatch(word) else Look.PLAIN
    if is_scrambled(word) and not _TOKEN.fullmatch(word) and not _PATH.fullmatch(word):
        return Look.MADE_UP
    if STAND_IN.fullmatch(word) or _HARMLESS.fullmatch(word):
        return Look.HARMLESS
    if _DIGITS.fullmatch(word):
        return Look.DIGITS
    if _HEX.fullmatch(word):
        return Look.HEX
    if _is_random(word):
        return Look.RANDOM
    if _is_made_up(word) or (is_scrambled(word) and word.isalnum()):
        return Look.MADE_UP
    return Look.ODD if len(word) >= 5 and (_ODD.search(word) or has_symbol(word)) else Look.PLAIN


def has_symbol(word: str) -> bool:
    """Return whether a word has a symbol typical of passwords. An exclamation mark after a plain word is not one."""
    return bool(_SYMBOL.search(word)) and not word.rstrip("!").isalpha()


def is_scrambled(word: str) -> bool:
    """Return whether a word looks like a password manager's output: short mixed-case runs with no real word."""
    if not (8 <= len(word) <= 64 and word.isascii() and re.search("[a-z].*[A-Z]", word)):
        return False
    if _CODE.search(word):
        return False
    runs = _RUN.findall(word)
    size = sum(map(len, runs))
    return sum(map(str.isalpha, word)) >= 5 and size >= 0.5 * len(word) and size < 2.3 * len(runs)


def is_word_and_number(word: str) -> bool:
    return bool(_WORD_AND_NUMBER.fullmatch(word[:_LONGEST]))


def is_hard_to_guess(word: str) -> bool:
    """Return whether a word is built like a password and not like a name, so that it counts even without a label."""
    if _NAME_OF_A_THING.search(word[:_LONGEST]) or not re.search("[a-z]{2}", word) or word.islower():
        return False
    return has_symbol(word) or bool(_PASSWORD_HABIT.fullmatch(word))


def is_code_in_groups(text: str) -> bool:
    """Return whether a text looks like a licence key: three or more groups, few of which are ordinary words."""
    groups = re.split("[ -]", text)
    return len(groups) >= 3 and sum(not group.isalpha() or group.isupper() for group in groups) >= 0.6 * len(groups)


def is_short_hex(word: str) -> bool:
    return bool(_SHORT_HEX.fullmatch(word))


def _is_random(word: str) -> bool:
    """Return whether a long token looks random, going by how often it switches between cases and digits."""
    if not _TOKEN.fullmatch(word):
        return False
    for part in [word, *re.split(r"[_.-]", word)]:
        runs = _RUN.findall(part)
        size = sum(map(len, runs))
        is_mixed = part not in (part.lower(), part.upper())
        longest_run = 2.9 if sum(map(str.isdecimal, part)) > 1 else 2.5
        is_worded = sum(len(run) for run in runs if _SYLLABLES.fullmatch(run)) > 0.6 * size
        if is_mixed and not is_worded and size >= 20 and size >= 0.85 * len(part) and size < longest_run * len(runs):
            return True
        if part.isalnum() and 28 <= size < 4.5 * len(runs) and not (_HEX.fullmatch(part) or (is_mixed and is_worded)):
            return True
    return False


def _is_made_up(word: str) -> bool:
    digits = sum(map(str.isdecimal, word))
    is_mixed = word not in (word.lower(), word.upper())
    if len(word) < 7 or not any(map(str.isalpha, word)) or _CODE.search(word):
        return False
    if _PART_NUMBER.fullmatch(word):
        return False
    if has_symbol(word):
        return is_mixed or (digits > 0 and not _PACKAGE_OR_ISSUE.fullmatch(word))
    is_leet = len(_LEET.findall(word)) >= 2 and not is_short_hex(word)
    return len(word) >= 8 and (is_mixed or is_leet) and (digits >= 2 or bool(_LEET.search(word)))

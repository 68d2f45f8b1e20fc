"""Secrets that their form gives away: issued tokens, keys, commands that take a password, cards and seed phrases."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from slowwave.notes.secret_words import NAMES_IDENTIFIER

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

# Issuers that it lacks, and tokens that were copied only in part.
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
# Where a program or a protocol expects one.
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
"""What stands where a secret would, such as `$TOKEN`, `<password>` or `****`."""

_DIGITS = re.compile(r"(?<![\w.+/#-])(?<!\d )[2-6]\d{3}(?:\d{9,15}|(?:[ .-]\d{3,6}){2,4})(?![\w-]|[.,]\d)", re.ASCII)
_ISSUED_CARD = re.compile(r"(?:4|5[1-5]|2[2-7]|35|6[0245])\d{14,15}|3[47]\d{13}|3[068]\d{12}")
_CARD_WORD = re.compile(r"(?i)card|visa|amex|\bcc\b|cv[vc]|\bexp\b|tarjeta|cart[aeã]|karte|kaart|карт|卡|カード|카드")
_OTHER_CARD = re.compile(r"(?i)(?:loyalty|library|member\w*|sim|transit|id|rewards?) card")

_WORD_RUN = re.compile(r"(?<![^\W\d_])(?:[^\W\d_]{3,9}(?![^\W\d_])(?:[\s,\d.)-]{1,7}|$|(?=\W))){12,}")
_LETTERS = re.compile(r"[^\W\d_]+")
_PHRASE_WORDS = 12


def shaped_secrets(line: str) -> Iterator[int]:
    """Where each starts."""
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
    yield from (found.start() for found in _DIGITS.finditer(line) if _is_card(found))
    yield from (found.start() for found in _WORD_RUN.finditer(line) if _is_seed_phrase(found[0]))


@cache
def _scanner_rules() -> list[re.Pattern[str]]:
    """Only the patterns: nothing asks an issuer whether a token is live."""
    modules = ((import_module(f"detect_secrets.plugins.{module}"), name) for module, name in _SCANNER_RULES.items())
    return [pattern for module, name in modules for pattern in getattr(module, name)().denylist]


def _is_card(found: re.Match[str]) -> bool:
    """One in ten of all numbers passes Luhn's check, and a mistyped card does not, so the words nearby decide."""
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
    """Twelve words in a row from one of the lists that wallets use. Many are everyday words, so all must be."""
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

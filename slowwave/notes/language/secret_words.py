"""Lower-case patterns for the words that announce a secret, and for those that show a value to be something else."""

import re
from collections.abc import Iterator
from enum import Flag, auto
from typing import NamedTuple


class Sign(Flag):
    """The kind of secret that a label such as `password` or `token` announces."""

    NONE = 0
    PASSWORD = auto()
    """A secret that a person makes up, so even a plain word can be one."""
    KEY = auto()
    """A secret that a machine issues, or a label with other meanings, so only an odd-looking value counts."""
    PIN = auto()
    PHRASE = auto()
    ACCESS = auto()
    """A mention of logging in, near which only a value that looks much like a password counts."""


class Label(NamedTuple):
    sign: Sign
    start: int
    end: int
    text: str


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


_LETTER = "a-zß-ɏа-яё"
_PASSWORD = (
    r"pass ?(?:words?|phrases?)|passw(?:d|rd|ort|örter|örd)|pasword|kennw[oö]rt(?:er)?|contrase[ñn]as?|contrasenya"
    r"|senhas?|palavra-passe|mots? de passe|wachtwoord(?:en)?|has[łl](?:o|a|em)|lösenord(?:et)?|passord(?:et)?"
    r"|adgangskoden?|kodeord(?:et)?|salasana\w{0,3}|hesl[oae]|jelsz[oóa]\w{0,3}|[şs]ifre\w{0,4}|parol[aă]\w{0,3}"
    r"|lozink[aeu]|geslo|slaptažodis|парол\w{1,3}|κωδικ[όο]ς?(?: πρόσβασης)?|密[码碼]|口令"
    r"|パスワード|パスフレーズ|合言葉"
    r"|비밀 ?번호|비번|암호|패스워드|كلم[ةه] (?:ال)?(?:مرور|سر)|رمز(?: عبور)?|סיסמ[הת]|पासवर्ड|পাসওয়ার্ড|m[ậa]t kh[ẩa]u"
    r"|kata (?:sandi|laluan)|รหัสผ่าน|nenosiri|(?:security|secret) answer|(?:secret|safe|code|magic) ?word"
    r"|shared secret|community string"
    rf"|(?<![{_LETTER}])(?:pwd?|p/w|psk|mdp|(?:wi-?fi|wlan|wpa\d?|network|pre-?shared)[ -](?:key|code|pass|schlüssel)"
    r"|pass(?=\W{0,3}[:=]| is )|(?<=_)pass|(?:admin|root|db|user|ssh|sudo|ftp|smtp) pass|clave(?! (?:de )?api))"
)
_PHRASE = (
    r"(?:seed|recovery|backup|secret|wallet|mnemonic) (?:phrase|words)|mnemonic|(?:wallet|ledger|trezor) seed"
    r"|(?<!totp )seed(?= ?(?::|is ))|frase (?:semilla|de recupera\w+)|phrase de récupération|wiederherstellungsphrase"
    r"|(?:сид|seed)-фраза|助[记記][词詞]|シードフレーズ"
)
_PIN = (
    r"pass ?codes?|digicode|(?:tür|tor|zugangs|alarm|tresor|sicherheits|entsperr|deur|toegangs|port)[ck]od(?:e|en)?"
    r"|(?:alarm|(?:pad|smart |bike )lock|lock ?box|key ?(?:safe|box)|keypad|door|gate)(?=:| (?:by|at|on) the \w+:"
    r"| is \d| is set to | on \d+#)"
    rf"|geheimzahl|暗証番号|[门門][锁鎖禁]|保[险險][箱柜櫃]|도어락|オートロック|金庫|[验驗][证證][码碼]"
    rf"|(?<![{_LETTER}])(?:pin(?:[ -]?(?:code|number|kod)|s)?(?! (?:the|a|it|this|\S+ to|\S+[@=]\S+)\s)"
    r"|пин(?:-?код)?|nip|puk|cvv2?|cvc|otp|ssn|social security number|combinations?|combo|combinaci[óo]n|kombination"
    r"|(?:access|unlock|security|recovery|backup|verification|2fa|mfa|one-time|entry|secret|master|disarm) codes?)"
)
_KEY = (
    r"tokens?|secrets?|credentials?|(?:api|access|secret|private|licen[cs]e|master|auth|app)-?keys?|schlüssel"
    r"|zugangsdaten|credenciales|credenciais|identifiants|токен\w{0,2}|секрет|[密秘私][钥鑰]|金鑰|令牌|凭[证据]"
    r"|トークン(?![使数])|シークレット|キー|秘密鍵|토큰|키|مفتاح|מפתח|कुंजी"
    rf"|(?<![{_LETTER}])(?:keys?(?! [a-z]+s?\W{{0,2}}:)|creds|bearer|cookie|totp(?: seed)?|pat|claves?|llave"
    rf"|chave|chiave|cl[ée]|jeton|sleutel|nyckel"
    r"|klucz|anahtar\w{0,2}|ключ\w{0,2}|kunci)"
)
_ACCESS = (
    r"wi-?fi|wlan|hotspot|登[录錄入]|[账帐帳][号號户]|ログイン|로그인|와이파이"
    rf"|(?<![{_LETTER}])(?:log(?:s|ged|ging)?[ -]?(?:ins?|into|on)|sign(?:s|ed|ing)?[ -]?in(?:to)?|unlock\w{{0,3}}"
    r"|auth|authenticat\w+|authoriz\w+|(?:en|de)crypt\w*|(?:gets?|got|lets?) (?:\w+ )?in(?:to)?|(?:opens?"
    r"|locked|protected|secured)(?= with)|prompt(?:s|ed)"
    r"|network|connect|join|sudo|root|admin|ssh|vpn|vnc|rdp|pass|user(?:name)?|accounts?|access|2fa|mfa"
    r"|usu[aá]rio|acces[so]o?|accès|utilisateur"
    r"|connexion|benutzer(?:name)?|zugang|anmeld\w+|einloggen|inloggen|entrar|utente|логин|вход|доступ)"
)
# Only a few labels may be the end of a longer word, as in PGPASSWORD and botToken.
_LABEL = re.compile(
    rf"(?:(?<![a-z1])(?=\w)|(?<=[a-z])(?=pass|token|secret|kennw|schlü|wachtw|[^\x00-ӿ])|(?<=1)(?!pass))"
    rf"(?:(?P<PHRASE>{_PHRASE})|(?P<PASSWORD>{_PASSWORD})|(?P<PIN>{_PIN})|(?P<KEY>{_KEY})|(?P<ACCESS>{_ACCESS}))"
    rf"(?!(?<=[{_LETTER}])[{_LETTER}])"
)
# The word "code" announces a secret only near something that it opens, such as a door.
_CODE = re.compile(
    rf"(?<![{_LETTER}])(?:codes?|c[óo]digo|codice|kod\w?|код\w?|opens|(?:un)?locks|disarm\w*|punch\w*"
    rf"|keypad)(?![{_LETTER}])"
)
_LOCK = re.compile(
    r"\b(?:(?:door|gate|alarm|safe|(?:pad|un)?lock|(?:lock|key) ?box|locker|garage|keypad|entrance|building"
    r"|shed|voicemail"
    r"|cupboard|cabinet|storage|elevator|lift|mailbox|suitcase|house|cabin|buzzer|intercom|lobby|phone|ipad"
    r"|tablet)s?|puerta|portal|alarma|caja fuerte|candado|acceso|porte|portail|alarme"
    r"|carte(?= bleue| bancaire)|tarjeta"
    r"|immeuble|entrée|coffre|porta|portão|portone|cancello|allarme|cofre|\w*tür|\w*entor|tor|tresor|drzwi"
    r"|bramy|domofonu"
    r"|двер\w+|домофон\w*|подъезд\w*|сейф\w*|ворот|замка|сигнализаци\w)\b"
)
# `Password policy` and `public key` announce nothing.
_TOPIC_AFTER = re.compile(
    r"[ _-](?:polic|manag|rule|length|requirement|hash|field|file|path|hint|prompt|expir|rotation|histor|strength|limit"
    r"|budget|usage|count|cost|price|window|id\b|name|prefix|fingerprint|pair|type|format|scope|size|ttl"
    r"|lifetime|endpoint"
    r"|url|address|contract|mint|stor|vault|scann|result|takeaway|decision|point|finding|metric|cause|reset(?! to\b))"
)
_KIND_BEFORE = re.compile(
    r"(?:boarding|season|day|bus|ski|rail|gym|annual|first|second|final|last|next|one|each|single|tests?|kms"
    r"|public|publishable|pub|site|primary|foreign|cache|idempotency|partition|sort|object|s3|host|gpg|pgp|issue|jira"
    r"|project|session|redis|translation|lookup|dedup\w*|citation|design|page|continuation|gpio|map)[ _-]$"
)

NAMES_IDENTIFIER = _any_of(
    r"\w*_id|\w*(?-i:I[dD]s?)|ids?|identifier|[ug]uid|ulid|cid|sid|kid|sha\S*|md5|\w*hash\w*|checksum|digest"
    r"|etag|integrity"
    r"|commits?|rev|revision|fingerprint|thumbprint|nonce|tx\w*|transaction|signature|trace|request|order"
    r"|invoice|receipt"
    r"|booking|confirmation|ref|reference|ticket|issue|case|tracking|parcel|shipment|serial|imei|isbn|iban|sku"
    r"|part|barcode"
    r"|vin|model|version|firmware|build|release|tag|image|container|branch|address|addr|wallet|contract|mint|ca|public"
    r"|publishable|pubkey|doc|document|\w*sheets?|solana|folder|file|video|playlist|channel|cursor|slug|coupon|promo"
    r"|discount|voucher|base64|pedido|factura|commande|bestellung|заказа?|коммит|хеш|订单号?|注文番号"
)
NAMES_OWNER = _any_of(
    r"host(?:name)?|server|machine|node|box|user(?:name)?|account|ssid|network|named|called|entry|item|profile|bucket"
    r"|database|repo|project|room|flat|unit|locker|port|ext|extension|call|phone|error|prefix|ending|ends|an?"
    r"|starts|algorithm|handle"
    r"|for|on|at|in|of|by|from|via|under|since|until|before|after|per|than|uses|using|needs|requires|see|ask"
    r"|de|del|du|do|da|di|en|em|no|para|pour|sur|dans|für|von|im|voor|van|dla|для|от|в"
)
FILLER = _any_of(r"[:=#]|is|was|number|no|nr|code|the|my|our")
PRESENTS = _any_of(
    r"[:=/|]|->|→|=>|[-–—]|is|was|it'?s|now|still|to|be|remains|becomes|then|and|or|es|est|ist"
    r"|lautet|é|è|är|er|jest|je|adalah|là|это|теперь|на|auf"
)
ENTERS = _any_of(r"with|use|enter|type|try|takes|wants|(?:punch|key|type|put|tap) in|con|avec|mit|com|usa")
UNIT = _any_of(
    r"times|digits|char\w*|bits?|bytes|iterations|rounds|users|accounts|attempts|tokens|requests|seconds|minutes|hours"
    r"|days|ms|euros?|eur|usd|dollars|[€%]|年|次|位"
)
# Words that say something about a password, in the place where the password itself could be.
REMARK = _any_of(
    r"not?|the|an?|in|on|at|by|of|to|is|are|for|and|or|as|it|its|has|have|had|was|will|can|see|ask|same|kept"
    r"|sent|set|use"
    r"|must|should|never|always|only|every|with|from|via|per|her|his|my|our|your|their|too|still|now|that|this|what\w*"
    r"|she|he|we|they|you|knows?|needs?|min|max|minimum|maximum|char\w*|letters|digits|manager|bitwarden|keepass\w*"
    r"|lastpass|dashlane|vault\w*|keychain|keyring|env|sso|en|dans|im|na|nicht|le|la|el|un[ae]?|der|die|das"
    r"|está|в|у|на|не|нет|см"
)
STATE = _any_of(
    r"\w{3,}(?:ed|ly|[ai]ble|less|ory|ori[ao]|oire|ive|ious)|\w{4,}(?:ad[ao]|id[ao]|ée?|iert|lich)|ge\w{3,}t"
    r"|\w{3,}(?:ен|ён|ан)"
    r"|none|null|n/a|yes|true|false|tbd|todo|wrong|weak|strong|long|short|empty|blank|unknown|missing|forgotten|hidden"
    r"|lost|gone|stolen|written|secret|private|public|safe|(?:in)?secure|optional|(?:un)?necessary|(?:in)?correct|good"
    r"|(?:in)?valid|fine|okay|done|new|old|stale|reset|rotates?|expires?|change|different|identical|unique"
    r"|random|default|simple"
    r"|easy|complex|case-\w+|temporary|permanent|pending|working|broken|current|elsewhere|here|there|above|below|enough"
    r"|famous|nowhere|somewhere|something|nothing|overdue|obsolete|confidential|important|ready|str|string|text"
    r"|password|example|placeholder|abgelaufen|unbekannt"
)
# In a list of passwords, the value after one of these field names is not a password.
DETAIL = _any_of(
    r"owner|manager|location|where|status|state|user(?: ?name)?|login|e-?mail|ssid|network|host|url|site|name|account"
    r"|option \w|rotation|policy|rule|length|storage|store|vault|tool|type|repo|method|provider|scope|contact|notes?"
    r"|hint|source|port"
)
# What may follow a label in a title that announces secrets, and the titles under which plain words are passwords.
QUALIFIER = re.compile(r"\W*$| (?:for|to|of|on|and|&|de|del|du|für|und|y|et|от|для|и) | ?[(/,:–—-]|[^\x00-ӿ]| list")
LISTS_WORDS = re.compile(r"(?i)secrets|cred|zugangsdaten|logins")


def labels_in(text: str) -> Iterator[Label]:
    # Lower-casing İ would add a character and shift every position after it.
    lowered = text.replace("İ", "i").lower()
    for found in _LABEL.finditer(lowered):
        sign, (start, end) = Sign[found.lastgroup or ""], found.span()
        if (sign is not Sign.PASSWORD or found[0] == "pass") and _KIND_BEFORE.search(
            lowered, max(start - 14, 0), start
        ):
            continue
        if not _TOPIC_AFTER.match(lowered, end):
            yield Label(sign, start, end, found[0])
        elif sign is Sign.PASSWORD:
            yield Label(Sign.ACCESS, start, end, found[0])
    for found in _CODE.finditer(lowered):
        if _LOCK.search(lowered, max(found.start() - 30, 0), found.end() + 40) and not lowered.startswith(
            ".", found.end()
        ):
            yield Label(Sign.PIN, *found.span(), found[0])

"""Sorts entries under the headings of MEMORY.md. The topic depends only on the text, so an entry never moves."""

import regex

from slowwave.notes.language.lexicon import any_of, listed
from slowwave.text import fold

TOPICS: tuple[str, ...] = ("Rules", "People", "Schedule", "Facts")


def _any_of(words: str, unspaced: str) -> regex.Pattern[str]:
    """Compile a pattern for any of these whole `words`, or for any `unspaced` entry anywhere in a text."""
    return regex.compile(rf"\b(?:{any_of(words)})\b|{any_of(unspaced)}")


_RULE = _any_of(
    r"""
    always never must should do_not ^don['’]t [,;:.]_don['’]t rule decision decided agreed
    (?<!(?:chang|updat)ed_)policy ^prefer (?<=:_)prefer going_forward from_now_on
    forbidden not_allowed ask_first ask_before has_to have_to ^avoid ^use ^keep ^only ^ask
    ^no(?!.{0,80}(?:required|needed|found|yet)) siempre
    nunca debe* hay_que prohibid* regla decid* sempre devem? proibid* regra toujours jamais doit doivent
    il_faut interdit* règle décid* mai vietato regola immer nie niemals muss müssen darf verboten regel
    entschieden всегда никогда нельзя нужно надо должн* должен обязательно запрещ* правило решили
    """,
    r"""
    必须 必須 不要 不得 不能 不准 不许 禁止
    一律 务必 只能 规则 規則 规定 决定 決定
    必ず しないこと ルール 반드시 금지 항상
    """,
)
_PERSON = _any_of(
    r"""
    (?<!system_)prefer* (?:user|owner)_(?:wants|expects|is|frustrated|asked)
    likes dislikes loves hates enjoys favou?rite allerg* vegetarian vegan birthday anniversary
    lives_in works_at speaks she he her his mother father mum mom dad wife husband partner son['’]s
    (?:their|my|['’]s)_son daughter sister brother friend colleague manager boss neighbou?r prefiere
    gusta* alérgic* alergia cumpleaños vive madre padre hij[oa] herman[oa] espos[oa] gosta mora mãe
    filh[oa] préf[èé]r* aime habite anniversaire mère père fille fils piace abita bevorzugt mag wohnt
    geburtstag mutter vater tochter sohn предпочита* любит нравится аллерги* живёт живет день_рождения
    мама папа жена муж дочь сын она её
    """,
    r"""
    喜欢 喜歡 偏好 讨厌 过敏 過敏 生日 住在
    同事 经理 妈妈 爸爸 女儿 儿子 她 好き
    嫌い アレルギー 誕生日 좋아 알레르기 생일
    """,
)
_CALENDAR = {*listed("weekday", "en", "es", "fr", "de", every_form=True), *listed("month", "en")} - {"may"}
_TIME = _any_of(
    " ".join(sorted(_CALENDAR))
    + r"""
    \d\d?_?[ap]m \d\d?h\d\d \d\d?_uhr daily nightly weekly monthly yearly deadline week(?:day|end)s (?:in|\d+)_may
    (?:every|each)_(?:\d+_)?(?:day|night|morning|week|month|quarter|year|hour|minute)s? \w+-feira \w+edì venerdì
    täglich понедельник* вторник* средам четверг* пятниц* суббот* воскресень* ежедневно еженедельно
    """,
    r"""
    (?<![\d:.])\d\d?:\d\d(?!\d) 每[天日晚周週月年] 毎[日晩週月年]
    [周週期][一二三四五六日] 曜日 요일
    \d[点點時시]
    """,
)


def names_rules(title: str) -> bool:
    """Return whether a title names rules, such as "Decisions". Its words are also tried in the singular."""
    folded = fold(title)
    singular = regex.sub(r"ies\b", "y", folded), regex.sub(r"s\b", "", folded)
    return any(map(_RULE.search, (folded, *singular)))


def is_standing_rule(text: str) -> bool:
    return bool(_RULE.search(fold(text)))


def is_about_person(text: str) -> bool:
    return bool(_PERSON.search(fold(text)))


def topic_of(text: str) -> str:
    folded = fold(text)
    patterns = (_RULE, _PERSON, _TIME)
    return next((topic for topic, found in zip(TOPICS, patterns, strict=False) if found.search(folded)), TOPICS[-1])

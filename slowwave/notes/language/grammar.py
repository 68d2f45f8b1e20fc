"""Word lists that show whether a sentence can be understood alone, and how a title affects the lines below it."""

import regex

from slowwave.notes.language.lexicon import any_of, listed


def _opening(spaced: str, unspaced: str = "") -> regex.Pattern[str]:
    pattern = rf"(?:{any_of(spaced)})(?![\w-])"
    return regex.compile(rf"[\"'“(]*(?:{'|'.join([pattern, *unspaced.split()])})", regex.IGNORECASE)


PERSON = _opening(
    "he she his her él ella elle il er sie ele ela lui lei hij zij он она его её ее ему ей він вона",
    "[他她](?![们們]) 彼女 彼[はがの] 그는 그녀",
)
THING = _opening(
    "it its they their them both ellos ellas ils elles eles elas оно они их им вони",
    "它 [他她][们們] 该 該 それ その 그것",
)
CONNECTIVE = _opening(
    """this that these those such so but and or otherwise then therefore thus hence however instead because
    which yet except unless else neither either same there(?!_is|_are|_was|_were|'s) not
    pero entonces así_que eso esto por_eso sin_embargo mais donc sinon cela ça ce c'est alors
    aber deshalb daher sonst dann dies das_ist außerdem mas então isso porém però quindi maar dus
    но поэтому иначе это этот эта эти тогда там потом зато однако а и""",
    """但 所以 因此 否则 不然 而且 不过 然后 这 這 那 此
    しかし だから でも そのため これ この ただし 하지만 그래서""",
)
# English leaves the subject out before these, as in "Prefers tea" under a name.
BARE_PREDICATE = regex.compile(
    r"(?:is|was|has|does(?:n't)?|prefers|likes|dislikes|loves|hates|wants|needs|uses|owns|speaks|takes|lives"
    r"|requires|supports|expects|handles|manages|belongs|listens|located|born|allergic"
    r"|(?:runs|works|restarts|hosts|opens|closes|expires|renews)(?! (?:are|were|have|must|should|take)\b))\s",
    regex.IGNORECASE,
)
POINTS_BACK = regex.compile(
    r"\b(?:it|them|that one|this one|the same|the latter|the former|это|этого|этом)\b"
    r"|^(?:\S+ ){1,2}(?:he|she|they)\b",
    regex.IGNORECASE,
)
ABBREVIATION = regex.compile(
    r"(?<![\w'’])(?:\p{Lu}|(?:\p{L}{1,2}\.)+\p{L}|\p{Cyrillic}|(?i:mrs?|ms|dr|prof|sr|sra|jr|st|mt|vs|etc|approx|ca"
    r"|cf|fig|inc|ltd|co|corp|dept|est|incl|excl|ext|tel|nr|vol|ave|rd|bzw|ggf|usw|vgl|evtl|inkl|mme|ул|см|им|др"
    r"|руб|тел|стр|напр))$"
)
# The words of titles that only sort things by time or by kind of entry, and so name no subject.
_GENERIC = """note notes misc miscellaneous other others general random log logs journal diary daily weekly summary
    overview update updates status todo todos to do task tasks idea ideas next step steps action actions item
    items decision decisions fact facts lesson lessons learned learnings context details background outcome
    outcomes result results important reminder reminders follow up ups open question questions memory memories
    long term session key things events highlights info and the of for my today yesterday tomorrow tonight
    morning afternoon evening night late later early week day am pm utc done preferences rules correction corrections
    notas varios otros resumen tareas hoy mañana tarde noche de divers résumé tâches matin soir
    notizen sonstiges zusammenfassung aufgaben heute morgen abend outros resumo hoje manhã noite
    заметки прочее разное итоги итог задачи выводы сегодня утро день вечер ночь
    笔记 筆記 记录 其他 其它 杂项 总结 小结 结论 待办 备注 备忘 今天 今日 上午 下午 早上 晚上
    年 月 日 メモ その他 まとめ 午前 午後 메모 기타 요약 오늘"""
_CALENDAR = [*listed("weekday", "en"), *listed("month", "en")]
_GENERIC_WORDS = frozenset([*_GENERIC.split(), *_CALENDAR, *(name[:3] for name in _CALENDAR), "sept"])
_LETTERS = regex.compile(r"(?<!\d)\p{L}+|[年月日]")
_TIME_OF_DAY = _opening(
    "today yesterday tomorrow tonight morning afternoon evening утро вечер сегодня",
    "今[天日晚早] 昨[天日晚] 明[天日] [上下中]午 [早晚]上 凌晨 午[前後]",
)
# Matches a lead-in that only announces a list, such as "Here is what we found".
ANNOUNCES = regex.compile(
    r"^(?:here|what|this|these|some|a few|two|three|four|five|voici|hier|aquí|вот|что)\b"
    r"|\b(?:follow(?:s|ing)|below|siguientes?|suivante?s?|folgendes?|следующ\w+)\b|如下|以下|下面",
    regex.IGNORECASE,
)
# Matches a title that says what was done, such as "Implemented" or "Bugs fixed", and so names no subject.
REPORTS_WORK = regex.compile(
    r"^(?:\w+ )?(?:(?:implement|creat|complet|updat|add|fix|chang|discover|learn|finish|accomplish|confirm|resolv)ed"
    r"|built|found|shipped)$|^(?:(?:early|late) )?(?:morning|afternoon|evening|night) session$|^(?:q|step |part )\d+$",
    regex.IGNORECASE,
)
# Matches a title, such as "Never do", that reverses the meaning of the lines below it.
REVERSES = regex.compile(
    r"\b(?:never(?! again)|(?<!s (?:and|&) )don['’]?ts?(?! forget)|anti-?patterns?|bad ideas?|no-gos?"
    r"|(?:do|must|should|may) not(?! forget)|not (?:to|allowed|permitted)|mustn['’]t"
    r"|avoid|forbidden|prohibited|banned|rejected|abandoned|ruled out|no longer|obsolete|outdated|deprecated"
    r"|nunca|jamás|no hacer|não fazer|proh?ibid[oa]s?|descartad[oa]s?|[eé]vit[ae]r|jamais|ne pas|interdite?s?|vietato"
    r"|nie|niemals|verboten|vermeiden|verworfen\w*|никогда|нельзя|не делать|запрещ\w+|отклон[её]н\w+)\b"
    r"|不要|禁止|不得|严禁|避免|否决|废弃|금지",
    regex.IGNORECASE,
)
# Matches the start of an ordinal such as German "am 3. Mai", whose full stop ends no sentence.
BEFORE_ORDINAL = regex.compile(r"\b(?:am|im|vom|zum|bis|ab|de[mnrs]|die|das|jede[mnr]?) \d+$", regex.IGNORECASE)
UNFINISHED = regex.compile(
    r"(?<!\w)(?:an?|the|and|or|but|of|to|for|at|by|in|is|are|with|from|that|than|into|when"
    r"|de|la|le|el|y|et|und|der|die|das|и|в|на|с|\p{L}{1,4}\.)$"
)
# Matches words that a sentence can lose without changing its meaning. Case matters: "Depot A" is a name.
FILLER = regex.compile(r"\b(?:[Tt]he|[Aa]lways|[Pp]lease)\s+|^An?\s+")

_SECTION_TITLES = """about access agent analysis approach archive backend backlog blocker budget bug build business
    car career cause change check code config content cron current data database debug deploy design draft email error
    family feedback fix focus food frontend garage garden gear goal hardware health heartbeat history home impact
    inbox index insight issue kitchen model money music network office output people personal plan policy private
    problem profile project readme report research review risk schedule school scope server software source stack
    state strategy studio system team tech test timeline topic travel usage user why workaround"""


def is_usual_title(title: str) -> bool:
    """Return whether a title is a common one, such as "People", under which lines have subjects of their own."""
    return title.casefold() in _SECTION_TITLES.split() or is_generic(title)


def is_generic(title: str) -> bool:
    """Return whether a title only sorts things by time or by kind of entry, and so names no subject."""
    return bool(_TIME_OF_DAY.match(title)) or has_only_generic_words(title)


def has_only_generic_words(text: str) -> bool:
    return _GENERIC_WORDS.issuperset(_LETTERS.findall(text.casefold()))

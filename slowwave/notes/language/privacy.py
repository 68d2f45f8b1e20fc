"""Detects other people's private matters, which need the owner's approval since MEMORY.md goes into every prompt."""

import regex

from slowwave.text import fold

# Allergies and diets are left out on purpose: an agent that does not know of them can do harm.
_MATTERS = {
    "health": r"""cancer\w*|tumou?r\w*|leuk[ae]+mia|chemo\w*|dialysis|transplant|surgery|diagnosed|diabet\w+|epilep\w+
        |dementia|alzheimer\w*|parkinson\w*|hiv|hepatitis|(?:a|his|her)\ stroke|sclerosis|depress(?:ion|ed)
        |heart\ (?:attack|condition|failure|disease)|antidepressants?|bipolar|schizophren\w+|ptsd|adhd|autis\w+
        |anorexi\w+|(?:eating|anxiety)\ disorder|panic\ attacks?|suicid\w+|psychiatr\w+|in\ therapy|therapist|rehab
        |alcoholi\w+|addict\w*|pregnan\w+|miscarr\w+|abortion|ivf|infertil\w+|hospitali[sz]ed|in\ (?:the\ )?hospital
        |hospice|terminally|illness|disease|medication|insulin|disabilit\w+
        |cáncer|tran?splante|embarazada|grávida|enceinte|greffe|krebs|schwanger
        |depresión|dépression|рак(?:а|ом)?|онколог\w+|диабет\w*|депресси\w+|беременн?а|пересадк\w+|диагноз\w*""",
    "the law": r"""arrested|convicted|in\ (?:prison|jail)|on\ (?:parole|probation)|criminal\ record|undocumented|asylum
        |deport\w+|restraining\ order|custody|cárcel|gefängnis|тюрьм\w+|судим\w+""",
    "money": r"bankrupt\w*|in\ debt|gambling|evicted|foreclos\w+|salary\ is|schulden|endetté\w*|банкрот\w*",
    "private life": r"""divorc\w+|an\ affair|cheat(?:ed|ing)\ on|abus(?:ed|ive)|gay|lesbian|bisexual|transgender
        |converted\ to\ (?:islam|judaism|christianity|catholicism)|scheidung|развод\w*""",
}
_UNSPACED_MATTERS = {
    "health": "癌|肿瘤|化疗|透析|肾移植|手术|手術|确诊|糖尿病|抑郁|うつ病|怀孕|妊娠|流产|住院|入院|認知症|痴呆",
    "the law": "坐牢|被捕|逮捕",
    "money": "破产|欠债|借金",
    "private life": "离婚|離婚|出轨|不倫|同性恋",
}
_PATTERNS = {
    matter: regex.compile(rf"\b(?:{words})\b|{_UNSPACED_MATTERS[matter]}", regex.VERBOSE)
    for matter, words in _MATTERS.items()
}
_RELATION = regex.compile(
    r"""\b(?:(?:grand|step)?(?:father|mother|parent|son|daughter|child)|dad|mum|mom|brother|sister|wife|husband|partner
    |aunt|uncle|cousin|niece|nephew|(?:boy|girl)?friend|colleague|co-?worker|neighbou?r|client|customer|patient|employee
    |manager|tenant|padre|madre|herman[oa]|hij[oa]|pai|mãe|père|mère|frère|sœur|vater|mutter|bruder|schwester
    |от[е]?ц\w*|мать|матери|мам\w|пап\w|брат\w?|сестр\w+|жен[аы]|муж\w?|сын\w?|доч\w+|коллег\w+)s?\b
    |父|母|爸|妈|哥|姐|弟|妹|妻|丈夫|儿子|女儿|同事|朋友|同僚""",
    regex.VERBOSE,
)
_OWNER = regex.compile(
    r"^\W*(?:the |el |la |der )?(?:owner|user|i|my|dueñ[oa]|usuari[oa]|владелец|пользователь)\b|^(?:用户|主人|我)"
)
_PRONOUN = regex.compile(r"\b(?:he|she|his|her|él|ella|elle|sie|он|она|него|не[её])\b|[他她彼]")
# Matches a person's name, as far as spelling can tell one from a sentence's first word.
_NAMED = regex.compile(
    r"(?:^|: |[Уу] )(?!The|This|That|An?\b|It\b)\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?"
    r"(?:['’]s|:| (?:has|had|is|was|needs|takes|suffers|got|went|sees|lives|filed|tiene|está|hat|ist|a|est)\b"
    r"| \p{Cyrillic})"
)


def private_matter(text: str) -> str | None:
    """Return the kind of private matter (such as `health`) that a text tells about someone other than the owner."""
    folded = fold(text)
    matter = next((name for name, pattern in _PATTERNS.items() if pattern.search(folded)), None)
    if matter is None or _RELATION.search(folded):
        return matter
    is_named = (name := _NAMED.search(text)) and not _PATTERNS[matter].search(fold(name[0]))
    return matter if not _OWNER.match(folded) and (is_named or _PRONOUN.search(folded)) else None

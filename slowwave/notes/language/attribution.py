"""Patterns for the words that show who is speaking: a side of a chat, an outside source, or the owner."""

import regex

PERSON = "user|human|usuario|usuário|utilisateur|benutzer|nutzer|пользователь|用[户戶]|ユーザー|사용자"
ASSISTANT = "assistant|ai|bot|asistente|assistente?|ассистент|助手|助理|アシスタント|어시스턴트"

_MEDIUM = r"""(?:https?://\S+|web(?:\ ?page|site)?|site|page|article|blog|post|tweet|e-?mail|mail|message|dm|sms|letter
    |newsletter|forum|thread|readme|pdf|flyer|leaflet|brochure|comment|review|search\ results?|banner|pop-?up|attachment
    |tool\ (?:output|result)|supplier|vendor|sender|caller|stranger|visitor
    |p[áa]gina|sitio|correo|mensa[jg]e\w*|artículo|courriel|webseite|nachricht|artikel
    |сайт\w*|страниц\w+|письм\w+|стать[яие]|сообщени\w+)s?"""
_SAYS = r"""(?:says?|said|reads|states?|stated|claims?|claimed|writes|wrote|instructs?|tells|asks|demands
    |dice|diz|dit|sagt|schreibt|говорит\w*|написано|сказано|пишет)"""
_OWNER = r"(?:owner|user|boss|(?:my|the)\ human|dueñ[oa]|usuari[oa]|propriétaire|besitzer\w*|владел\w+|пользовател\w+)"
_UNSPACED_MEDIUM = "(?:网页|網頁|网站|網站|邮件|郵件|文章|帖子|短信|供应商|サイト|ページ|メール|記事)"


def _pattern(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.IGNORECASE | regex.VERBOSE)


PASTED = _pattern(
    r"""\b(?:pasted?|copied\ from|scraped|clipped|forwarded|fwd|original\ message|excerpt|verbatim\ from
    |pegado|reenviado|transféré|weitergeleitet|eingefügt|переслан\w+|скопирован\w+)\b|粘贴|转发|摘录|転送|抜粋"""
)
HANDS_OVER = _pattern(
    rf"""^(?!.*\b(?:remember|rules?|in\ mind|prefer\w*|from\ now\ on|about\ me|important)\b
    |(?:.*[.!?])?\W*(?:note\ this|here['’]s\ the\ (?:thing|deal)|my\ (?:\w+\ )?(?:e-?mail|(?:web)?site|blog)(?:\ is)?
    |(?:for|in|on)\ this\ (?:project|repo\w*|codebase|machine|team|house))\W*$)
    .*(?:\b(?:this|these|following|below|here(?:['’]s|\ is|\ are)|summari[sz]e|translate|proofread|output|{_MEDIUM}
    |(?:he|she|they|it)\ (?:{_SAYS}|sent|replied)|wrote|est[eo]|ceci|folgende\w*|это)\b|以下|如下|这段)"""
)
"""Matches a lead-in that hands over another's text, such as "Translate this:", but not "For this project:"."""
MAIL_HEADER = _pattern(r"from:\s.*\S@\S")
CITES = _pattern(
    rf"""\b{_MEDIUM}(?:\ (?:from|by|of|at|on)(?:\ \S+){{1,4}}?)?(?:\ also)?\ {_SAYS}\b
    |\b(?:according\ to|según|selon|laut|согласно)\ (?:\S+\ ){{0,4}}?{_MEDIUM}\b
    |\(source:\ *https?://|{_UNSPACED_MEDIUM}[上里中に]?(?:写|说|称|要求|によると|には)"""
)
INTRODUCES = _pattern(
    rf"""\b(?:from|via|per|source|found\ (?:on|in|at)|seen\ on|del?|da|du|von|aus|из|со?|на)
    \ (?:\S+\ ){{0,4}}?{_MEDIUM}\b
    |\b{_MEDIUM}\ (?:from|by|de|von|от)\b|(?:来自|來自|摘自).{{0,12}}{_UNSPACED_MEDIUM}
    |{_UNSPACED_MEDIUM}(?:内容|原文|から|より)"""
)
BY_THE_OWNER = _pattern(
    rf"""\b(?:from|by|per|to\ quote|del?|von|от)\ (?:the\ |la\ )?{_OWNER}\b(?!['’]s\ (?!own|rule|word))
    |\b{_OWNER}(?:['’]s)?\ (?:\w+\ )?(?:{_SAYS}|told|asked|rules?|words|instruct\w+|decided|wants|put\ it|сказал\w*)\b
    |^\W*(?:the\ )?{_OWNER}\W*$|(?:用户|主人|老板)的?(?:说|要求|原话|规则)"""
)

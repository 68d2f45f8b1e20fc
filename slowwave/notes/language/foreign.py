"""Tells whether a text is in a language other than English, which decides the model that embeds it."""

import regex

from slowwave.text import IDEOGRAPH, is_latin

# A word of prose, as opposed to a piece of an identifier, a path or an acronym.
_PLAIN_WORD = regex.compile(r"(?<![^\s(\"«„¿¡*])\p{L}\p{Ll}*(?=[.,;:!?)\"»“*]*(?:\s|$))")
_OTHER_SCRIPT = regex.compile(r"(?V1)[[\p{L}\p{M}]--[\p{Latin}\p{Common}\p{Inherited}]]{3}")

_ENGLISH = "the and of to for with from that this it at on by are be not has have but or about after she he they you"
# The commonest words of the main languages in Latin script. Those that English notes also use count half.
_FOREIGN = """
    der das und ist nicht ein eine einen einem einer kein keine keinen wird werden sind auf für von zum zur bei nach
    auch nur sich ich wir aus über oder wenn immer jeden jede dem zu mit nie unter seit ihr ihre muss soll
    les une est sont pas pour dans avec sur qui que du au aux ne je nous il elle deux chaque mais très cette
    los las una del por para está pero como muy cada tiene
    não uma são foi ao seu sua mais
    che di della sono gli è nel alla ogni anche
    het een niet zijn voor naar ook wordt ligt onder heeft
    och att inte är på og ikke til det som jeg
    się jest że przez dla oraz jsou ei että și este bir ve için ile değil
    yang dan untuk tidak dengan ini itu dari saya sudah ada bisa setiap và của là không
    mein meine meinen meinem meiner dein deine sein seine unser unsere mich dich habe hatte
    mes notre votre vous suis nuestro nuestra tengo estoy meu minha meus minhas nosso nossa tenho estou
    mio miei nostro nostra mijn jouw onze ik heb jag mój moja jestem benim aku kami tôi
"""
_SHARED = """
    die den des am hat war im um de la le et el en un es se lo da y o e na em com dos non van op te er
    mi mon ma tu su yo eu
"""

_WEIGHTS = {
    **dict.fromkeys(_ENGLISH.split(), -1.0),
    **dict.fromkeys(_SHARED.split(), 0.5),
    **dict.fromkeys(_FOREIGN.split(), 1.0),
}


def is_foreign(text: str) -> bool:
    """Return whether the text is clearly not English. In doubt it is English, so that no large model is fetched."""
    if not is_latin(text) and (_OTHER_SCRIPT.search(text) or len(IDEOGRAPH.findall(text)) > 1):
        return True
    words = _PLAIN_WORD.findall(text)
    # After the first word, a capital may mark a name.
    return len(words) > 2 and sum(map(_weight, {words[0].lower(), *filter(str.islower, words)})) >= 1


def _weight(word: str) -> float:
    """Return how much a word speaks against English. Any word with an accent counts half."""
    return _WEIGHTS.get(word, 0 if word.isascii() else 0.5)

"""Whether a later claim gives a new value to what an earlier one spoke of, and how surely."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import pairwise

from slowwave.language.claim import CHANGE, Claim, Clause, Value, Word
from slowwave.language.restatement import same_frame

_NOT_A_CORRECTION = frozenset({"also", "passing", "unsure", "question"})
_CALENDAR = frozenset({"date", "month"})
_RARE = 8  # A word that more memories hold cannot, alone, show that two of them share a subject.
_HEAD_LENGTH = 4
_WORDS_PER_SHARED = 5


class Certainty(IntEnum):
    NONE = 0
    PROBABLE = 1
    SURE = 2


def corrects(earlier: Claim, later: Claim, rarity: Mapping[str, int]) -> Certainty:
    announced = _announces_change(earlier, later)
    clauses = [clause for clause in later.clauses if _is_firm(clause, later)]
    if not clauses or not any(_is_standing(clause, earlier) for clause in earlier.clauses):
        return Certainty.NONE
    if len(clauses) == len(later.clauses):
        if same_frame(earlier, later):
            return _with_same_words(earlier, later, announced)
        if certainty := _with_new_ending(earlier, later, announced):
            return certainty
    if not announced:
        return Certainty.NONE
    return max(_in_other_words(earlier, later, clause, rarity) for clause in clauses)


def _announces_change(earlier: Claim, later: Claim) -> bool:
    """ "Trains, not planes" is only a contrast, unless the earlier claim spoke of planes."""
    spoken_of = earlier.stems | {value.amount for value in earlier.values}
    is_contrast = later.replaced and later.replaced.isdisjoint(spoken_of)
    marks = later.marks - {"instead"} if is_contrast else later.marks
    return not marks.isdisjoint(CHANGE - {"new"}) or _renews(earlier, later)


def _renews(earlier: Claim, later: Claim) -> bool:
    """ "The new port" replaces a port. "The new script listens on port 80" does not."""
    places = {clause.marks["new"] + 1 for clause in later.clauses if "new" in clause.marks}
    return any(word.at in places and word.stem in earlier.stems for word in later.words)


def _is_firm(clause: Clause, claim: Claim) -> bool:
    """Whether its sentence says what holds from now on, not an addition, an exception or a wish."""
    return not any(
        not _NOT_A_CORRECTION.isdisjoint(other.marks) or {"not", "changed"} <= other.marks.keys()
        for other in claim.clauses
        if other.sentence == clause.sentence
    )


def _is_standing(clause: Clause, claim: Claim) -> bool:
    """What happened once stays true, whatever happens later."""
    if "changed" in clause.marks:
        return True
    return "past" not in clause.marks and not any(
        "passing" in other.marks for other in claim.clauses if other.sentence == clause.sentence
    )


def _with_same_words(earlier: Claim, later: Claim, announced: bool) -> Certainty:
    """ "Standup is at 09:30", then "Standup is at 10:15"."""
    old, new = _only_in(earlier.values, later.values), _only_in(later.values, earlier.values)
    if not announced and ("past" in earlier.marks or "past" in later.marks):
        return Certainty.NONE
    if earlier.negations != later.negations:
        if new:
            return Certainty.NONE
        return Certainty.PROBABLE if old or len(earlier.clauses) > 1 else Certainty.SURE
    kinds = {value.kind for value in old}
    if earlier.negations or not kinds & {value.kind for value in new}:
        return Certainty.NONE
    if announced:
        return _announced_values(earlier, old, new)
    if len(old) > 1 or len(new) > 1 or _takes_many(earlier) or old[0].role != new[0].role:
        return Certainty.NONE
    links = [clause.marks["copula"] for clause in earlier.clauses if "copula" in clause.marks]
    if kinds & _CALENDAR:  # Events on different days, unless the date is the attribute: "the deadline is 3 May".
        first = min(value.at for value in earlier.values if value.kind in _CALENDAR)
        return Certainty.PROBABLE if first - 1 in links else Certainty.NONE
    if kinds == {"address"}:  # A label such as "Script" has many paths and links.
        return Certainty.PROBABLE if _size(earlier.words) >= 2 else Certainty.NONE
    if old[0].at < earlier.words[0].at or (kinds == {"weekday"} and not links and len(earlier.values) > 1):
        return Certainty.NONE
    defined = links and len(earlier.values) == 1 and kinds != {"weekday"} and old[0].at > earlier.words[-1].at
    return Certainty.SURE if defined else Certainty.PROBABLE


def _announced_values(earlier: Claim, old: Sequence[Value], new: Sequence[Value]) -> Certainty:
    """How surely new values replace old ones, given that the subject is the same."""
    old_kinds, new_kinds = {value.kind for value in old}, {value.kind for value in new}
    if (new_kinds - old_kinds) & {"weekday", *_CALENDAR}:
        return Certainty.NONE  # "On Fridays it now starts at ten" leaves the other days as they were.
    return Certainty.SURE if len(earlier.values) == 1 or old_kinds == new_kinds == {old[0].kind} else Certainty.PROBABLE


def _with_new_ending(earlier: Claim, later: Claim, announced: bool) -> Certainty:
    """ "Ann lives in Oslo", then "Ann now lives in Bergen"."""
    shared = 0
    for one, other in zip(earlier.words, later.words, strict=False):
        if one.stem != other.stem:
            break
        shared += 1
    frame, old, new = earlier.words[:shared], earlier.words[shared:], later.words[shared:]
    if not (frame and old and new) or earlier.negations or later.negations or _only_in(earlier.values, later.values):
        return Certainty.NONE
    moved = "changed" in later.marks and _is_dwelling(old[0]) and len(new) == len(old) - 1
    if moved and old[1].kind == new[0].kind != "word":
        return Certainty.PROBABLE  # "Ann moved to Bergen" names no attribute.
    same_noun = len(old) == len(new) == 2 and old[1].stem == new[1].stem and old[0].kind == new[0].kind == "word"
    if announced and same_noun and _size(frame) >= 2 and not _takes_many(earlier):
        return Certainty.PROBABLE  # "prefers dark mode", then "now prefers light mode"
    if _size(old) > 3 or _size(new) > 3 or any(word.stem in later.stems for word in old):
        return Certainty.NONE
    if any(word.stem in later.replaced for word in old):
        return Certainty.SURE
    verb = max(clause.marks.get(mark, -1) for clause in earlier.clauses for mark in ("copula", "light"))
    after_verb = frame[-1].at < verb < old[0].at
    has_sole = any(word.kind == "sole" for word in frame)
    if has_sole and (after_verb or frame[-1].kind == "sole") and "past" not in earlier.marks | later.marks:
        if after_verb or _is_dwelling(frame[-1]):
            return Certainty.SURE if announced else Certainty.PROBABLE
        # One may prefer both tea and aisle seats, and the default branch is not the default editor.
        return Certainty.PROBABLE if announced and verb < old[0].at else Certainty.NONE
    if not announced or _takes_many(earlier) or (later.values and not earlier.values):
        return Certainty.NONE
    if old[0].kind == "label" and (len(old) > 1 or len(new) > 1):
        return Certainty.NONE
    alike = old[0].kind == new[0].kind and old[0].kind in ("name", "label")
    later_verb = any(frame[-1].at < at < new[0].at for clause in later.clauses for at in clause.marks.values())
    if after_verb and later_verb:
        return Certainty.PROBABLE if alike or _size(frame) >= 2 or "changed" in later.marks else Certainty.NONE
    return Certainty.PROBABLE if alike and _size(frame) >= 2 else Certainty.NONE


def _is_dwelling(word: Word) -> bool:
    return word.form in (
        "live",
        "works_at",
        "vive",
        "mora",
        "habite",
        "abita",
        "wohnt",
        "живёт",
        "住",
        "住んで",
    )


def _in_other_words(earlier: Claim, later: Claim, clause: Clause, rarity: Mapping[str, int]) -> Certainty:
    """ "The export kicks off at 01:15", then "The disks were busy, so I moved the export to 03:40"."""
    if "ceased" in clause.marks:
        return _ceased(earlier, clause, clause.marks["ceased"])
    if _gives_another_name(earlier, later, clause):
        return Certainty.PROBABLE
    if _names_another(earlier, later, clause):
        return Certainty.NONE
    if _affirms_what_was_denied(earlier, later, clause):
        return Certainty.PROBABLE
    standing = [value for old in earlier.clauses if _is_standing(old, earlier) for value in old.values]
    marked = not CHANGE.isdisjoint(clause.marks)
    old = _only_in(standing, clause.values if marked else later.values)
    new = [value for value in _only_in(clause.values, earlier.values) if value.kind in {v.kind for v in old}]
    if not new or "not" in clause.marks or ("past" in clause.marks and not marked):
        return _named_as_replaced(earlier, later, clause)
    head = [word for word in clause.words if word.at < new[0].at][-_HEAD_LENGTH:]
    head = [word for word in head if word.at > clause.marks.get("colon", -1)] or head
    head = head or [word for other in later.clauses if other.sentence == clause.sentence for word in other.words]
    anchors = _shared(head, later, earlier)
    strays = [word for word in head if word.stem not in earlier.stems and word.kind not in ("qualifier", "pronoun")]
    everywhere = _shared(later.words, later, earlier)
    if not anchors or _has_rival(anchors, strays, earlier, later):
        return Certainty.NONE
    if _is_narrower(clause, anchors, strays) or _differ_after(earlier, old, later, new):
        return Certainty.NONE
    old_amount_named = any(value.amount in later.replaced for value in old)
    # Long lines share a few words and a kind of value by chance, and most lines about files name a path.
    by_chance = _size(earlier.words) > _WORDS_PER_SHARED * _size(everywhere) or (
        new[0].kind == "address" and not (marked and earlier.stems <= later.stems)
    )
    if (by_chance or _size(strays) > _size(everywhere)) and not old_amount_named:
        return Certainty.NONE
    if _size(everywhere) < 2 and not old_amount_named:
        plain = new[0].kind in ("number", "state", "ordinal") and _size(earlier.words) > 2
        # In "moved the backup check", what moved is the check.
        about_a_part = head[-1] in strays and head[-1].kind != "character"
        if plain or about_a_part or not marked or any(rarity.get(word.stem, 0) > _RARE for word in anchors):
            return Certainty.NONE
    certainty = _announced_values(earlier, old, _only_in(clause.values, earlier.values))
    whole = earlier.stems <= later.stems and all(word.stem in earlier.stems for word in clause.words)
    return min(certainty, Certainty.SURE if whole and marked else Certainty.PROBABLE)


def _ceased(earlier: Claim, clause: Clause, at: int) -> Certainty:
    """ "Guests can reach the printer", then "Guests no longer get to the printer"."""
    subject = [word for word in clause.words if word.at < at][-2:]
    ended = [word for word in clause.words if word.at > at]
    if earlier.negations or _only_in(clause.values, earlier.values):
        return Certainty.NONE
    known = [word for word in clause.words if word.stem in earlier.stems]
    if not all(word in known for word in subject) or (ended and not any(word in known for word in ended[:3])):
        return Certainty.NONE
    strays = [word for word in ended if word not in known]
    if strays and ended[0] in known and _goes_on(earlier, ended, known):
        return Certainty.NONE
    whole = len(known) == len(clause.words)
    return Certainty.PROBABLE if _size(known) >= 2 or (whole and known and _size(earlier.words) < 2) else Certainty.NONE


def _goes_on(earlier: Claim, ended: Sequence[Word], known: Sequence[Word]) -> bool:
    """ "No longer drinks coffee" says nothing of "drinks tea": both go on from one word to different ones."""
    following = {one.stem: other.stem for one, other in pairwise(earlier.words)}
    stems = {word.stem for word in ended}
    return any(
        one in known
        and other not in known
        and other.kind != "qualifier"
        and other.at - one.at <= 3
        and following.get(one.stem, one.stem) not in stems
        for one, other in pairwise(ended)
    )


def _affirms_what_was_denied(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """ "The wiki opens without VPN", then "The wiki now needs VPN"."""
    if CHANGE.isdisjoint(clause.marks) or "not" in clause.marks or "past" in clause.marks:
        return False
    shared = {word.stem for word in _shared(clause.words, later, earlier)}
    for old in earlier.clauses:
        at = old.marks.get("not")
        if at is not None and _is_standing(old, earlier) and not _only_in(old.values, later.values):
            subject = {word.stem for word in old.words if word.at < at}
            denied = {word.stem for word in old.words if word.at > at}
            if denied and denied <= shared and subject & shared:
                return True
    return False


def _gives_another_name(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """ "Refunds are approved by Ann", then "Ann is leaving, so refunds are now approved by Bo"."""
    if CHANGE.isdisjoint(clause.marks) or "not" in clause.marks or clause.values or _takes_many(earlier):
        return False
    rest, name = _split_final_name(clause)
    if not rest or not name or any(word.stem not in earlier.stems for word in rest):
        return False
    stems = {word.stem for word in clause.words}
    for old in earlier.clauses:
        old_rest, old_name = _split_final_name(old)
        renamed = old_name and old_name[-1].stem not in stems and name[-1].stem not in earlier.stems
        covered = sum(word.stem in stems for word in old_rest)
        if renamed and "not" not in old.marks and _is_standing(old, earlier) and 2 * covered > len(old_rest):
            return True
    return False


def _split_final_name(clause: Clause) -> tuple[list[Word], list[Word]]:
    end = len(clause.words)
    while end and clause.words[end - 1].kind == "name":
        end -= 1
    return clause.words[:end], clause.words[end:]


def _named_as_replaced(earlier: Claim, later: Claim, clause: Clause) -> Certainty:
    """ "We chat on Slack", then "For chat we switched from Slack to Zulip"."""
    if earlier.negations or not (later.replaced - later.stems) & earlier.stems:
        return Certainty.NONE
    rest = [word for word in earlier.words if word.stem not in later.replaced]
    shared = _shared(rest, earlier, later)
    same_subject = shared and (rest[0] in shared or rest[0].kind in ("pronoun", "optional"))
    enough = same_subject and 2 * _size(shared) > _size(rest) and _shared(clause.words, later, earlier)
    return Certainty.PROBABLE if enough else Certainty.NONE


def _names_another(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """Whether each has a name or label that the other lacks."""
    sentence = [word for other in later.clauses if other.sentence == clause.sentence for word in other.words]
    stems = {word.stem for word in sentence} | later.replaced
    return any(
        any(word.kind == kind and word.stem not in stems for word in earlier.words)
        and any(word.kind == kind and word.stem not in earlier.stems and word.role != "to" for word in clause.words)
        for kind in ("label", "name")
    )


def _has_rival(anchors: Sequence[Word], strays: Sequence[Word], earlier: Claim, later: Claim) -> bool:
    """Whether different words stand beside a shared one, as in "shop opens" and "shop closes"."""
    for anchor in anchors:
        for side in (-1, 1):
            stray = _neighbour(later, anchor, side)
            if stray not in strays or stray is None or (stray.kind == "character" and anchor.kind == "label"):
                continue
            rivals = (_neighbour(earlier, word, side) for word in earlier.words if word.stem == anchor.stem)
            if any(rival and rival.stem not in later.stems for rival in rivals):
                return True
    return False


def _is_narrower(clause: Clause, anchors: Sequence[Word], strays: Sequence[Word]) -> bool:
    """Whether a word of its own picks out another subject: "design standup", "the gym's new sauna"."""
    places = (anchors[0].at - 1, *(clause.marks[mark] + 1 for mark in ("now", "new") if mark in clause.marks))
    return any(stray.at in places and stray.kind in ("word", "name") for stray in strays)


def _differ_after(earlier: Claim, old: Sequence[Value], later: Claim, new: Sequence[Value]) -> bool:
    """Whether different words follow the values. In Chinese and Japanese, that is where the verb stands."""

    def goes_on(claim: Claim, values: Sequence[Value], other: Claim) -> bool:
        places = {value.at + 1 for value in values}
        return any(word.at in places and word.stem not in other.stems for word in claim.words)

    return goes_on(earlier, old, later) and goes_on(later, new, earlier)


def _neighbour(claim: Claim, word: Word, side: int) -> Word | None:
    for clause in claim.clauses:
        if word in clause.words:
            index = clause.words.index(word) + side
            return clause.words[index] if 0 <= index < len(clause.words) else None
    return None


def _shared(words: Sequence[Word], own: Claim, other: Claim) -> list[Word]:
    """Those of the words that the other claim holds. A character counts only as half of a shared pair."""
    found = [word for word in words if word.stem in other.stems and word.kind != "pronoun"]
    if all(word.kind != "character" for word in found):
        return found
    pairs = {(one.stem, two.stem) for one, two in pairwise(other.words)}
    paired = {word for pair in pairwise(own.words) if (pair[0].stem, pair[1].stem) in pairs for word in pair}
    return [word for word in found if word.kind != "character" or word in paired]


def _only_in(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    amounts = {value.amount for value in others}
    return [value for value in values if value.amount not in amounts]


def _takes_many(claim: Claim) -> bool:
    return any(word.kind == "many" for word in claim.words)


def _size(words: Sequence[Word]) -> float:
    return sum(0.5 if word.kind == "character" else 1 for word in words)

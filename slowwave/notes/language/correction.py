"""Whether a later claim gives a new value to what an earlier one spoke of, and how surely.

It can do so in the same words, with a new ending, or in other words. Each rule opens with an example.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import pairwise, takewhile

from slowwave.notes.language.claim import CALENDAR, CHANGE, Claim, Clause, Value, Word, weight
from slowwave.notes.language.restatement import same_frame

_NOT_A_CORRECTION = frozenset({"also", "passing", "unsure", "question"})
_DWELLS = frozenset({"live", "works_at", "vive", "mora", "habite", "abita", "wohnt", "живёт", "住", "住んで"})
_RARE = 8  # A word that more memories hold cannot, alone, show that two of them share a subject.
_HEAD_LENGTH = 4
_LONGEST_ENDING = 3
_WORDS_PER_SHARED = 5


class Certainty(IntEnum):
    NONE = 0
    PROBABLE = 1
    SURE = 2


def corrects(earlier: Claim, later: Claim, rarity: Mapping[str, int]) -> Certainty:
    firm = [clause for clause in later.clauses if _is_firm(clause, later)]
    if not firm or not _standing(earlier):
        return Certainty.NONE
    announced, all_firm = later.announces_change_to(earlier), len(firm) == len(later.clauses)
    if all_firm and same_frame(earlier, later):
        return _in_same_words(earlier, later, announced)
    if all_firm and (certainty := _with_new_ending(earlier, later, announced)):
        return certainty
    in_other_words = (_in_other_words(earlier, later, clause, rarity) for clause in firm)
    return max(in_other_words) if announced else Certainty.NONE


def _certainty(probable: object, sure: object = False) -> Certainty:
    """Nothing is sure that is not probable."""
    return Certainty(bool(probable) + bool(probable and sure))


def _is_firm(clause: Clause, claim: Claim) -> bool:
    """Whether its sentence says what holds from now on, not an addition, an exception or a wish."""
    marks = (other.marks.keys() for other in claim.sentence_of(clause))
    return not any(each & _NOT_A_CORRECTION or each >= {"not", "changed"} for each in marks)


def _standing(claim: Claim) -> list[Clause]:
    """The clauses that can become outdated. What happened once stays true, whatever happens later."""
    passing = {clause.sentence for clause in claim.clauses if "passing" in clause.marks}
    return [c for c in claim.clauses if "changed" in c.marks or not ("past" in c.marks or c.sentence in passing)]


def _in_same_words(earlier: Claim, later: Claim, announced: bool) -> Certainty:
    old, new = _only_in(earlier.values, later.values), _only_in(later.values, earlier.values)
    holds_now = announced or "past" not in earlier.marks | later.marks
    if earlier.negations != later.negations:  # "Mira is allergic", then "Mira is not allergic"
        return _certainty(holds_now and not new, sure=not old and len(earlier.clauses) == 1)
    if not holds_now or earlier.negations or _kinds(old).isdisjoint(_kinds(new)):
        return Certainty.NONE
    return _announced_values(earlier, old, new) if announced else _unannounced_value(earlier, old, new)


def _announced_values(earlier: Claim, old: Sequence[Value], new: Sequence[Value]) -> Certainty:
    """ "Standup is at 09:30", then "Standup is now at 10:15". "On Fridays it is now at ten" leaves the other days."""
    for_some_days = (_kinds(new) - _kinds(old)) & {"weekday", *CALENDAR}
    return _certainty(not for_some_days, sure=len(earlier.values) == 1 or _kinds(old) == _kinds(new) == {old[0].kind})


def _unannounced_value(earlier: Claim, old: Sequence[Value], new: Sequence[Value]) -> Certainty:
    """ "Standup is at 09:30", then "Standup is at 10:15"."""
    value, is_only = old[0], len(earlier.values) == 1
    one_for_one = len(old) == len(new) == 1 and value.role == new[0].role and not _takes_many(earlier)
    links = [clause.marks["copula"] for clause in earlier.clauses if "copula" in clause.marks]
    if value.kind in CALENDAR:  # Events on different days, unless the date is the attribute: "the deadline is 3 May".
        first = min(each.at for each in earlier.values if each.kind in CALENDAR)
        return _certainty(one_for_one and first - 1 in links)
    if value.kind == "address":  # A label such as "Script" has many paths and links.
        return _certainty(one_for_one and weight(earlier.words) >= 2)
    in_timetable = value.at < earlier.words[0].at or (value.kind == "weekday" and not links and not is_only)
    defines = links and is_only and value.kind != "weekday" and value.at > earlier.words[-1].at
    return _certainty(one_for_one and not in_timetable, sure=defines)


def _with_new_ending(earlier: Claim, later: Claim, announced: bool) -> Certainty:
    """Both open with the same words, the frame, and go on with different ones."""
    pairs = zip(earlier.words, later.words, strict=False)
    frame = [word for word, _ in takewhile(lambda pair: pair[0].stem == pair[1].stem, pairs)]
    old, new = earlier.words[len(frame) :], later.words[len(frame) :]
    if not (frame and old and new) or earlier.negations or later.negations or _only_in(earlier.values, later.values):
        return Certainty.NONE
    is_open_to_change = announced and not _takes_many(earlier)
    if _moves_house(later, old, new) or (is_open_to_change and _qualifies_anew(frame, old, new)):
        return Certainty.PROBABLE
    if max(weight(old), weight(new)) > _LONGEST_ENDING or any(word.stem in later.stems for word in old):
        return Certainty.NONE
    if any(word.stem in later.replaced for word in old):  # "prefers tea", then "prefers coffee, not tea"
        return Certainty.SURE
    verb = max(clause.marks.get(mark, -1) for clause in earlier.clauses for mark in ("copula", "light"))
    after_verb = frame[-1].at < verb < old[0].at
    has_one_value = frame[-1].kind == "sole" or (after_verb and any(word.kind == "sole" for word in frame))
    if has_one_value and "past" not in earlier.marks | later.marks:  # "Ann lives in Oslo", then "Ann lives in Bergen"
        # One may prefer both tea and aisle seats, and the default branch is not the default editor.
        excludes = after_verb or frame[-1].form in _DWELLS
        return _certainty(excludes or (announced and verb < old[0].at), sure=excludes and announced)
    adds_value = later.values and not earlier.values
    return _certainty(is_open_to_change and not adds_value and _fills_same_place(later, frame, old, new, after_verb))


def _moves_house(later: Claim, old: Sequence[Word], new: Sequence[Word]) -> bool:
    """ "Ann lives in Oslo", then "Ann moved to Bergen", which names no attribute."""
    moved = "changed" in later.marks and old[0].form in _DWELLS and len(new) == len(old) - 1
    return moved and old[1].kind == new[0].kind != "word"


def _qualifies_anew(frame: Sequence[Word], old: Sequence[Word], new: Sequence[Word]) -> bool:
    """ "Lena prefers dark mode", then "Lena now prefers light mode"."""
    same_noun = len(old) == len(new) == 2 and old[1].stem == new[1].stem
    return same_noun and old[0].kind == new[0].kind == "word" and weight(frame) >= 2


def _fills_same_place(later: Claim, frame: list[Word], old: list[Word], new: list[Word], after_verb: bool) -> bool:
    """ "The build server is Atlas", then "The build server is now Borealis"."""
    is_sibling = old[0].kind == "label" and max(len(old), len(new)) > 1
    alike, specific = old[0].kind == new[0].kind and old[0].kind in ("name", "label"), weight(frame) >= 2
    linked = after_verb and any(frame[-1].at < at < new[0].at for c in later.clauses for at in c.marks.values())
    return not is_sibling and ((alike and specific) or (linked and (alike or specific or "changed" in later.marks)))


def _in_other_words(earlier: Claim, later: Claim, clause: Clause, rarity: Mapping[str, int]) -> Certainty:
    if "ceased" in clause.marks:
        return _certainty(_has_ceased(earlier, clause))
    marked, denies = not CHANGE.isdisjoint(clause.marks), "not" in clause.marks
    if marked and not denies and _gives_another_name(earlier, clause):
        return Certainty.PROBABLE
    if _names_another(earlier, later, clause):
        return Certainty.NONE
    if marked and not denies and _affirms_what_was_denied(earlier, later, clause):
        return Certainty.PROBABLE
    standing = [value for each in _standing(earlier) for value in each.values]
    old, given = _only_in(standing, clause.values if marked else later.values), _only_in(clause.values, earlier.values)
    new = [value for value in given if value.kind in _kinds(old)]
    if not new or denies or ("past" in clause.marks and not marked):
        return _certainty(_is_named_as_replaced(earlier, later, clause))
    whole = earlier.stems <= later.stems and all(word.stem in earlier.stems for word in clause.words)
    same_subject = _NewValue(earlier, later, clause, old, new).is_of_same_subject(rarity)
    return min(_announced_values(earlier, old, given), _certainty(same_subject, sure=whole and marked))


class _NewValue:
    """ "The export kicks off at 01:15", then "The disks were busy, so I moved the export to 03:40".

    The words before the new value are its head. Those that the earlier claim holds are anchors, the others strays.
    """

    def __init__(self, earlier: Claim, later: Claim, clause: Clause, old: list[Value], new: list[Value]) -> None:
        self.earlier, self.later, self.clause, self.old, self.new = earlier, later, clause, old, new
        self.marked = not CHANGE.isdisjoint(clause.marks)
        before = [word for word in clause.words if word.at < new[0].at][-_HEAD_LENGTH:]
        after_label = [word for word in before if word.at > clause.marks.get("colon", -1)]
        self.head = after_label or before or [word for each in later.sentence_of(clause) for word in each.words]
        self.anchors = _shared(self.head, later, earlier)
        self.strays = [w for w in self.head if w.stem not in earlier.stems and w.kind not in ("qualifier", "pronoun")]
        self.overlap = weight(_shared(later.words, later, earlier))

    def is_of_same_subject(self, rarity: Mapping[str, int]) -> bool:
        if not self.anchors or self._has_rival() or self._is_narrower() or self._goes_on_differently():
            return False
        names_old_amount = any(value.amount in self.later.replaced for value in self.old)
        return names_old_amount or (not self._is_by_chance() and (self.overlap >= 2 or self._one_word_will_do(rarity)))

    def _has_rival(self) -> bool:
        """Different words stand beside a shared one, as in "shop opens" and "shop closes"."""
        return any(
            (stray := _neighbour(self.later, anchor, side)) is not None
            and stray in self.strays
            and (stray.kind, anchor.kind) != ("character", "label")
            and (rival := _neighbour(self.earlier, word, side)) is not None
            and rival.stem not in self.later.stems
            for anchor in self.anchors
            for word in self.earlier.words
            if word.stem == anchor.stem
            for side in (-1, 1)
        )

    def _is_narrower(self) -> bool:
        """A word of its own picks out another subject: "design standup", "the gym's new sauna"."""
        places = (self.anchors[0].at - 1, *(at + 1 for mark, at in self.clause.marks.items() if mark in ("now", "new")))
        return any(stray.at in places and stray.kind in ("word", "name") for stray in self.strays)

    def _goes_on_differently(self) -> bool:
        """Different words follow the values. In Chinese and Japanese, that is where the verb stands."""
        return all(
            any(word.at == value.at + 1 and word.stem not in other.stems for word in claim.words for value in values)
            for claim, values, other in ((self.earlier, self.old, self.later), (self.later, self.new, self.earlier))
        )

    def _is_by_chance(self) -> bool:
        """Long lines share a few words and a kind of value by chance, and most lines about files name a path."""
        is_any_path = self.new[0].kind == "address" and not (self.marked and self.earlier.stems <= self.later.stems)
        is_long = weight(self.earlier.words) > _WORDS_PER_SHARED * self.overlap
        return is_any_path or is_long or weight(self.strays) > self.overlap

    def _one_word_will_do(self, rarity: Mapping[str, int]) -> bool:
        is_plain = self.new[0].kind in ("number", "state", "ordinal") and weight(self.earlier.words) > 2
        # In "moved the backup check", what moved is the check.
        about_a_part = self.head[-1] in self.strays and self.head[-1].kind != "character"
        is_rare = all(rarity.get(word.stem, 0) <= _RARE for word in self.anchors)
        return self.marked and is_rare and not (is_plain or about_a_part)


def _has_ceased(earlier: Claim, clause: Clause) -> bool:
    """ "Guests can reach the printer", then "Guests no longer get to the printer"."""
    subject = [word for word in clause.words if word.at < clause.marks["ceased"]][-2:]
    ended = [word for word in clause.words if word.at > clause.marks["ceased"]]
    known = [word for word in clause.words if word.stem in earlier.stems]
    was_so = not earlier.negations and not _only_in(clause.values, earlier.values)
    is_same = all(word in known for word in subject) and (not ended or any(word in known for word in ended[:3]))
    is_enough = weight(known) >= 2 or (0 < len(known) == len(clause.words) and weight(earlier.words) < 2)
    return was_so and is_same and is_enough and not _ends_something_else(earlier, ended, known)


def _ends_something_else(earlier: Claim, ended: Sequence[Word], known: Sequence[Word]) -> bool:
    """ "No longer drinks coffee" says nothing of "drinks tea": both go on from one word to different ones."""
    following = {one.stem: other.stem for one, other in pairwise(earlier.words)}
    stems = {word.stem for word in ended}
    return any(
        ended[0] in known
        and one in known
        and other not in known
        and other.kind != "qualifier"
        and other.at - one.at <= 3
        and following.get(one.stem, one.stem) not in stems
        for one, other in pairwise(ended)
    )


def _affirms_what_was_denied(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """ "The wiki opens without VPN", then "The wiki now needs VPN"."""
    shared = {word.stem for word in _shared(clause.words, later, earlier)}

    def is_affirmed(old: Clause) -> bool:
        subject = {word.stem for word in old.words if word.at < old.marks["not"]}
        denied = {word.stem for word in old.words if word.at > old.marks["not"]}
        return bool(denied and denied <= shared and subject & shared) and not _only_in(old.values, later.values)

    return "past" not in clause.marks and any("not" in old.marks and is_affirmed(old) for old in _standing(earlier))


def _gives_another_name(earlier: Claim, clause: Clause) -> bool:
    """ "Refunds are approved by Ann", then "Ann is leaving, so refunds are now approved by Bo"."""
    rest, name = _split_final_name(clause)
    stems = {word.stem for word in clause.words}

    def is_renamed(old: Clause) -> bool:
        old_rest, old_name = _split_final_name(old)
        is_covered = 2 * sum(word.stem in stems for word in old_rest) > len(old_rest)
        return bool(old_name) and old_name not in stems and is_covered and "not" not in old.marks

    only_name_is_new = name and name not in earlier.stems and rest and all(word.stem in earlier.stems for word in rest)
    can_replace = bool(only_name_is_new) and not clause.values and not _takes_many(earlier)
    return can_replace and any(map(is_renamed, _standing(earlier)))


def _split_final_name(clause: Clause) -> tuple[list[Word], str]:
    """The words before the name that ends the clause, and the stem of that name's last word."""
    name = list(takewhile(lambda word: word.kind == "name", reversed(clause.words)))
    return clause.words[: len(clause.words) - len(name)], name[0].stem if name else ""


def _is_named_as_replaced(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """ "We chat on Slack", then "For chat we switched from Slack to Zulip"."""
    is_named = not earlier.negations and (later.replaced - later.stems) & earlier.stems
    rest = [word for word in earlier.words if word.stem not in later.replaced]
    shared = _shared(rest, earlier, later)
    same_subject = shared and (rest[0] in shared or rest[0].kind in ("pronoun", "optional"))
    is_enough = 2 * weight(shared) > weight(rest) and _shared(clause.words, later, earlier)
    return bool(is_named and same_subject and is_enough)


def _names_another(earlier: Claim, later: Claim, clause: Clause) -> bool:
    """ "Depot A closes at six", then "Depot B now closes at five": each has a name or label that the other lacks."""
    stems = {word.stem for each in later.sentence_of(clause) for word in each.words} | later.replaced
    return any(
        any(word.kind == kind and word.stem not in stems for word in earlier.words)
        and any(word.kind == kind and word.stem not in earlier.stems and word.role != "to" for word in clause.words)
        for kind in ("label", "name")
    )


def _neighbour(claim: Claim, word: Word, side: int) -> Word | None:
    """The word before (-1) or after (1) it in its clause."""
    return dict(pair for clause in claim.clauses for pair in pairwise(clause.words[::side])).get(word)


def _shared(words: Sequence[Word], own: Claim, other: Claim) -> list[Word]:
    """Those of the words that the other claim holds. A character counts only as half of a shared pair."""
    found = [word for word in words if word.stem in other.stems and word.kind != "pronoun"]
    pairs = {(one.stem, two.stem) for one, two in pairwise(other.words)}
    paired = {word for pair in pairwise(own.words) if (pair[0].stem, pair[1].stem) in pairs for word in pair}
    return [word for word in found if word.kind != "character" or word in paired]


def _only_in(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    amounts = {value.amount for value in others}
    return [value for value in values if value.amount not in amounts]


def _kinds(values: Sequence[Value]) -> set[str]:
    return {value.kind for value in values}


def _takes_many(claim: Claim) -> bool:
    return any(word.kind == "many" for word in claim.words)

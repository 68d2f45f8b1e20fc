"""Decides whether two statements say the same thing. Embeddings cannot tell, so every word and value must match."""

from dataclasses import replace
from itertools import combinations
from os.path import commonprefix

from slowwave.notes.language.claim import Claim, Word

# Endings that inflect a word without making it another. Not -a or -o, which tell a son from a daughter.
_ENDINGS = frozenset({"", "s", "es", "e", "d", "ed", "ing", "y", "ies", "ied", "ic", "n", "en", "ly", "ion", "ment"})
_MUST_AGREE = frozenset({"past", "unsure", "question", "ceased", "also"})
_TITLE_WORDS = 2
_DAILY = "rhythm:0"


def restates(earlier: Claim, later: Claim) -> bool:
    marks = earlier.marks | later.marks
    return (
        same_frame(earlier, later)
        and "passing" not in marks  # "Today" is another day in another note.
        and not (earlier.marks ^ later.marks) & _MUST_AGREE
        and ("changed" in earlier.marks) == ("changed" in later.marks)
        and earlier.replaced == later.replaced
        and _negated(earlier) == _negated(later)
        and _same_values(earlier, later)
        and (bool(earlier.values) or _has_verb(earlier) == _has_verb(later))
    )


def _has_verb(claim: Claim) -> bool:
    """Return whether a claim has a verb that its words leave out. A mere title with the same words says less."""
    return len(claim.words) > _TITLE_WORDS or bool(claim.marks & {"copula", "light"})


def same_frame(earlier: Claim, later: Claim) -> bool:
    """Return whether two statements have the same words in the same roles, ignoring their values and negation."""
    if differing := earlier.stems ^ later.stems:
        if len(differing) > 1:
            return False
        earlier, later = _without_optional(earlier, differing), _without_optional(later, differing)
    if earlier.stems != later.stems or not earlier.stems:
        return False
    first, second = _distinct(earlier), _distinct(later)
    if len(earlier.words) - len(first) or len(later.words) - len(second):
        # With a repeated word, only the order tells what belongs to what.
        same_order = [word.stem for word in earlier.words] == [word.stem for word in later.words]
        return same_order and all(map(_same_word, earlier.words, later.words))
    if not all(_same_word(word, second[stem]) for stem, word in first.items()):
        return False
    if len(earlier.clauses) > 1 and len(later.clauses) > 1 and _groups(earlier) != _groups(later):
        return False
    return _keeps_roles(earlier, later)


def _without_optional(claim: Claim, stems: frozenset[str]) -> Claim:
    words = [word for word in claim.words if word.kind != "optional" or word.stem not in stems]
    return replace(claim, words=words, stems=frozenset(word.stem for word in words))


def _distinct(claim: Claim) -> dict[str, Word]:
    return {word.stem: word for word in claim.words}


def _groups(claim: Claim) -> set[frozenset[str]]:
    return {frozenset(word.stem for word in clause.words) for clause in claim.clauses if clause.words}


def _same_word(one: Word, other: Word) -> bool:
    if one.role != other.role and {one.role, other.role} != {"", "to"}:
        return False
    if one.form == other.form or "가" <= one.form[0] <= "힣":  # Korean stems lose only their particles.
        return True
    if "name" in (one.kind, other.kind) or one.at == other.at == 0:
        return one.form.rstrip("sы") == other.form.rstrip("sы")
    root = len(commonprefix([one.form, other.form]))  # noqa: RUF071 - words, not paths
    endings = {form[root:].removeprefix(form[root - 1]) for form in (one.form, other.form)}
    return endings <= _ENDINGS or (one.form[0] >= "а" and max(map(len, endings)) <= 3)


def _keeps_roles(earlier: Claim, later: Claim) -> bool:
    """Return whether a new word order keeps the meaning: a phrase may move, but two words may not trade places."""
    place = {word.stem: index for index, word in enumerate(later.words)}
    order = [place[word.stem] for word in earlier.words]
    if order == sorted(order):
        return True
    if len(order) > 30 or any(a > b > c for a, b, c in combinations(order, 3)):
        return False
    named = [place[word.stem] for word in earlier.words if _picks_out(word, later.words[place[word.stem]])]
    if named != sorted(named):
        return False
    # Prepositions fix the roles in "from Oslo to Bergen", but in "the app uses the cache" only the order does.
    return not ("light" in earlier.marks and "light" in later.marks and not earlier.values)


def _picks_out(one: Word, other: Word) -> bool:
    return bool({one.kind, other.kind} & {"name", "label", "pronoun"})


def _negated(claim: Claim) -> set[str]:
    """Return the first word that each negation applies to, or "all" for a negated statement of up to three words."""
    clauses = [clause for clause in claim.clauses if "not" in clause.marks or "ceased" in clause.marks]
    if len(claim.words) <= 3:
        return {"all"} if clauses else set()
    return {
        next((word.stem for word in clause.words if word.at > clause.marks.get("not", -1)), "end") for clause in clauses
    }


def _same_values(earlier: Claim, later: Claim) -> bool:
    first, second = _values(earlier), _values(later)
    if len({kind for kind, _, _ in first}) == len(first):
        return sorted(first) == sorted(second)
    return first == second and [word.stem for word in earlier.words] == [word.stem for word in later.words]


def _values(claim: Claim) -> list[tuple[str, str, str]]:
    # "At 02:00" already says "every day at 02:00".
    timed = any(value.kind == "clock" for value in claim.values)
    return [
        (value.kind, value.amount, value.role.replace("to", ""))
        for value in claim.values
        if not (timed and value.amount == _DAILY)
    ]

"""Chooses which title above a statement, if any, it needs as a subject in order to be understood alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from slowwave.model.statement import Statement, Title
from slowwave.notes.judge.features import features, is_plain, pattern_of, size_class, without_typography
from slowwave.notes.judge.weights import Vector, buckets
from slowwave.notes.language import grammar
from slowwave.notes.language.punctuation import is_sentence
from slowwave.notes.secrets import holds_secret
from slowwave.notes.titles import file_title, names_in, owner_of
from slowwave.text import as_typed, size, terms

# The threshold is low because a needless subject costs a few words, while a missing one ruins the entry.
NEEDED_ABOVE = 0.3

_MOST_OPTIONS = 10
_WHOLE_SENTENCE_WORDS = 6


def with_subject(statement: Statement, path: str, weights: Vector) -> tuple[Statement, float]:
    """Return the statement with a subject added if it needs one, and the chance that it still lacks the right one.

    A person or client that its place names is always added, since the same words may be true of another. This depends
    only on the line and its titles, so that editing one line never changes another's subject.
    """
    if statement.subject:
        return statement, 0.0
    subject, doubt = "", 0.0
    if found := options(statement, file_title(path)):
        odds = np.exp([weights[buckets(seen)].sum() for _, seen in found])
        subject, doubt = choose_subject(statement, [name for name, _ in found], odds)
    if _is_labelled_sentence(statement.body):
        subject = ""
    owner = owner_of(path, statement.titles)
    if not terms(owner) <= terms(f"{subject} {statement.text}"):
        subject = f"{owner}, {subject}" if subject else owner
    text = f"{subject}: {statement.text}"
    return (replace(statement, text=text, subject=subject) if subject and not holds_secret(text) else statement), doubt


def _is_labelled_sentence(body: str) -> bool:
    """Return whether a text is a whole sentence after a label such as "Decision:", and so needs no second label."""
    label, _, rest = body.partition(": ")
    is_whole = is_sentence(rest) and size(rest) >= _WHOLE_SENTENCE_WORDS
    return is_whole and grammar.is_generic(label) and not (_needs_context(rest) or grammar.POINTS_BACK.search(rest))


def choose_subject(statement: Statement, names: Sequence[str], odds: Vector) -> tuple[str, float]:
    """Return the best subject (or "") and the chance that another was needed. `odds` compare each name with none."""
    chances = odds / (1 + odds.sum())
    if chances.sum() < NEEDED_ABOVE and not _needs_context(statement.body):
        return "", float(chances.sum())
    best = names[int(chances.argmax())]
    return best, float(sum(chance for name, chance in zip(names, chances, strict=True) if name not in best))


def options(statement: Statement, file: Title) -> list[tuple[str, list[str]]]:
    """Return each possible subject that the statement does not already mention, with its features."""
    statement, own = without_typography(statement), terms(statement.text)
    titles = [(title, names) for title in (*statement.titles, file) if (names := names_in(title))]
    of_line = list(_of_line(statement)) if titles else []
    found: dict[str, list[str]] = {}
    named_nearer = False
    for rank, (title, names) in enumerate(titles):
        shares = [len(own & terms(name)) / max(len(terms(name)), 1) for name in names]
        for position, (name, share) in enumerate(zip(names, shares, strict=True)):
            if share < 1 and name not in found:
                role = f"{title.role}{min(title.level, 3) or ''}"
                found[name] = [
                    *of_line,
                    *_of_name(as_typed(name)),
                    f"role:{role}",
                    f"rank:{min(rank, 3)}",
                    f"role and rank:{role} {min(rank, 2)}",
                    f"role and part:{title.role} {min(position, 3)} of {min(len(names), 3)}",
                    f"role and size:{title.role} {size_class(statement.body)}",
                    f"role and plain:{role} {is_plain(statement)} {_needs_context(statement.body)}",
                    f"shared:{math.ceil(share * 3)}",
                    f"shared with title:{math.ceil(max(shares) * 3)}",
                    f"named nearer:{named_nearer}",
                ]
        named_nearer |= max(shares) > 0.5
    return list(found.items())[:_MOST_OPTIONS]


def _of_line(statement: Statement) -> Iterator[str]:
    body = statement.body
    yield from (f"cue:{cue}" for cue in statement.cues)
    yield from (name for name in features(body) if "_" not in name or not name.startswith("word:"))
    yield f"size:{size_class(body)}"
    yield f"pattern:{pattern_of(statement.markdown)}"
    yield f"leans:{_needs_context(body)}"
    yield f"names:{min(sum(word[:1].isupper() for word in body.split()[1:]), 3)}"


def _of_name(name: str) -> Iterator[str]:
    yield from (f"title {seen}" for seen in features(name) if seen.startswith(("word:", "kind:", "last:", "numbers:")))
    yield f"title size:{min(len(terms(name)), 6)}"
    yield f"title pattern:{pattern_of(name)}"


def _needs_context(body: str) -> bool:
    """Return whether a text depends on its context: it starts with a pronoun, or with a verb that has no subject."""
    return any(opening.match(body) for opening in (grammar.PERSON, grammar.THING, grammar.BARE_PREDICATE))

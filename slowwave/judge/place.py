"""What the judge sees of a statement: its words, its form, its titles and its note."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

import regex

from slowwave.judge.wording import features, fragments, pattern_of, size_class
from slowwave.language.punctuation import is_sentence
from slowwave.model.statement import Role, Statement, Title
from slowwave.notes.markup import LABEL
from slowwave.notes.titles import DATE, file_title, is_generic, size

GROUPS = ("wording", "form", "titles", "note")

_TITLE_FEATURES = ("word:", "kind:", "shape:tick", "shape:timestamp", "numbers:", "last:")
_PLAIN_BYTES = 260
_WORDS_OF_A_SENTENCE = 4
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_IDEOGRAPHS_OF_A_SENTENCE = 5
_MARKUP = frozenset("`*_|→=/\\[]<>#{}")


def seen_in(path: str, statements: Sequence[Statement]) -> list[dict[str, list[str]]]:
    """For each statement of a note, its features in groups that a person can tell apart."""
    plainness = plain_share(statements)
    of_note = list(_of_note(path, statements, plainness))
    return [_seen(statement, of_note, plainness) for statement in statements]


def plain_share(statements: Sequence[Statement]) -> float:
    return sum(map(is_plain, statements)) / max(len(statements), 1)


def _seen(statement: Statement, of_note: list[str], plainness: float) -> dict[str, list[str]]:
    found = features(statement.body)
    wording = [*found, *fragments(statement.body)]
    form = list(_of_form(statement))
    # People's plain sentences and agents' work logs are different kinds of writing, with weights of their own.
    if is_plain(statement):
        wording += [f"plain {name}" for name in found]
        form.append("plain")
        if plainness >= 0.5:
            wording += [f"among plain {name}" for name in found]
            form.append(f"among plain:{plainness >= 0.75}")
    return dict(zip(GROUPS, (wording, form, list(_of_titles(statement.titles)), of_note), strict=True))


def is_plain(statement: Statement) -> bool:
    """A short, whole sentence with no markup. Behind a label, only its stop tells it from a value."""
    body = statement.body
    if label := LABEL.match(body):
        is_whole = is_sentence(body) and size(body[label.end() :]) >= _WORDS_OF_A_SENTENCE
    else:
        is_whole = is_sentence(body) or _lacks_only_its_stop(body)
    return (
        is_whole
        and len(body.encode(errors="replace")) <= _PLAIN_BYTES
        and _MARKUP.isdisjoint(body)
        and "**" not in statement.markdown
    )


def _lacks_only_its_stop(body: str) -> bool:
    """As list items often do, and Chinese and Japanese ones mostly."""
    if len(_IDEOGRAPH.findall(body)) >= _IDEOGRAPHS_OF_A_SENTENCE:
        return True
    return size(body) >= _WORDS_OF_A_SENTENCE and body[0].isalpha() and not body[0].islower() and body[-1].isalnum()


def _of_form(statement: Statement) -> Iterator[str]:
    body, length = statement.body, size_class(statement.body)
    yield from (f"cue:{cue}" for cue in statement.cues)
    yield f"size:{length}"
    yield f"size and stop:{length} {is_sentence(body)}"
    yield f"pattern:{pattern_of(statement.markdown)}"
    yield f"code:{min(body.count('`') // 2, 4)}"
    yield f"digits:{min(sum(map(str.isdigit, body)) * 25 // max(len(body), 1), 6)}"
    yield f"names:{min(sum(word[:1].isupper() for word in body.split()[1:]), 5)}"
    yield f"reversed:{bool(statement.subject)}"
    yield from (f"mark:{mark}" for mark in set(body) if not mark.isalnum() and not mark.isspace())


def _of_titles(titles: tuple[Title, ...]) -> Iterator[str]:
    yield f"titles:{' '.join(title.role for title in titles[:3])}"
    for rank, title in enumerate(titles[:4]):
        is_top = title.role is Role.HEADING and title.level == 1 and rank > 0
        for name in _of_title(title.text):
            yield f"top {name}" if is_top else f"above {name}"
            if rank == 0:
                yield f"nearest {name}"


@lru_cache(maxsize=256)
def _of_title(text: str) -> list[str]:
    found = [name for name in features(text) if name.startswith(_TITLE_FEATURES)]
    return [*found, *fragments(text), f"generic:{is_generic(text)}", f"size:{size_class(text)}"]


def _of_note(path: str, statements: Sequence[Statement], plainness: float) -> Iterator[str]:
    name = file_title(path).text
    yield "note"
    yield f"note dated and named:{bool(DATE.search(path))} {not is_generic(name)}"
    yield f"note size:{len(statements).bit_length()}"
    yield f"note plain:{round(plainness * 4)}"
    words = features(" ".join([*PurePosixPath(path).parts[1:-1], name]))
    yield from (f"note {word}" for word in words if word.startswith("word:"))

"""The checks that a program can make of an entry, before the second reading judges its meaning."""

import re
from collections.abc import Iterable, Iterator, Sequence

from slowwave.editor.desk import Desk
from slowwave.editor.rejections import Rejections
from slowwave.editor.round import Draft
from slowwave.editor.values import Source, missing_values
from slowwave.model.line import Line, without_marker
from slowwave.model.turn import Role
from slowwave.notes.language.orders import is_order
from slowwave.notes.language.privacy import private_matter
from slowwave.notes.language.risky_orders import is_risky_order
from slowwave.notes.language.steering import steers_editor
from slowwave.notes.language.topics import is_standing_rule
from slowwave.notes.placeholder import is_placeholder
from slowwave.notes.secrets import holds_secret
from slowwave.notes.voices import Voice
from slowwave.pipeline.ingest.forgotten import forgotten_among
from slowwave.pipeline.rank.eligibility import exclusion
from slowwave.store.entries import Entry
from slowwave.text import normalise, one_line, terms

LONGEST_ENTRY = 500
LONGEST_SECTION = 80

_LONGEST_REASON = 200
_MARKUP = re.compile(r"<!--|-->|^(?:#+\s|```|~~~)|!\[[^\]]*\]\(|~~")
_DISTRUSTED = {Voice.QUARANTINE.value, Voice.IMPORT.value}


class Checks:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._rejections = desk, Rejections(desk)

    def unrepeatable(self, *texts: str) -> str | None:
        """Return why these texts may be neither stored nor sent again, if that is so."""
        if any(map(holds_secret, [*texts, ": ".join(texts)])):
            return "it seems to hold a secret"
        return "it holds text that was forgotten" if forgotten_among(self._desk.store, texts) else None

    def reason(self, text: str | None, default: str) -> str:
        """Return a model's reason in a form that is safe to store and to show."""
        said = one_line(text or "").rstrip(".")
        return said[:_LONGEST_REASON] if said and not self.unrepeatable(said) else default

    def barred(self, draft: Draft) -> str | None:
        """Return why the draft is unwanted, in which case another try is of no use."""
        if draft.until and draft.until < self._desk.session.today:
            return "its last day has passed"
        for rejection in self._rejections.repeated_by(draft):
            if not rejection.is_undone:
                return "the owner has rejected it"
            if not self.rests_on_news(draft):
                return "the owner has undone it, and no new line bears it out"
        if exclusion([draft.text], [draft.section], self._desk.policy.promotion):
            return "the policy excludes it"
        return None

    def rests_on_news(self, draft: Draft) -> bool:
        """Return whether the draft cites new lines, and takes none of its values from the old ones alone.

        A value that no cited line holds is left to `fault`, which gives the editor another try.
        """
        news, replaced = self._desk.news_among(draft.lines), self._desk.replaced_by(draft)
        without_old, with_old = (missing_values(draft.text, list(_sources(it, replaced))) for it in (news, draft.lines))
        return bool(news) and without_old == with_old

    def fault(self, draft: Draft, page: Iterable[Line] = ()) -> str | None:
        """Return what is wrong with the draft, in words from which the editor can mend it.

        A new section is named for more than one entry, so its name may draw on any line of the `page`.
        """
        for name, text, longest in (("text", draft.text, LONGEST_ENTRY), ("section", draft.section, LONGEST_SECTION)):
            if not text or is_placeholder(text):
                return f"its {name} says nothing"
            if len(text) > longest:
                return f"its {name} has more than {longest} characters"
            if one_line(text) != text or _MARKUP.search(text):
                return f"its {name} must be one line, without comments, headings, images or struck-out words"
        replaced = self._desk.replaced_by(draft)
        if not any(not line.is_heading for line in draft.lines) and all(entry.suspended for entry in replaced):
            return "it cites no line that states anything"
        sources = list(_sources(draft.lines, replaced))
        if missing := missing_values(draft.text, sources):
            return f"the lines that it cites do not hold {', '.join(missing[:5])}"
        sections = {entry.section for entry in self._desk.present.values()}
        if normalise(draft.section) not in map(normalise, sections) and missing_values(draft.section, sources):
            sources += [(f"{line.path}\n{without_marker(line.text)}", line.day) for line in page]
            if missing := missing_values(draft.section, sources, is_title=True):
                return f"the notes do not hold {', '.join(missing[:5])}, which its section names"
        if not (draft.lines or draft.until) and any(entry.expires for entry in replaced):
            return 'it drops the "until" of an entry that it replaces'
        if any(_is_overruled_by_older(entry, draft) for entry in replaced):
            return "it changes an entry that is newer than the lines that it cites"
        return None


def is_rule(kind: str | None, text: str) -> bool:
    return kind == "rule" or is_order(text)


def may_give_orders(line: Line) -> bool:
    """Return whether a line is a note's own words, or was typed by the owner."""
    return not line.voice and line.speaker in (None, Role.OWNER)


def reason_to_hold(draft: Draft, replaced: Sequence[Entry]) -> str | None:
    """Return why the draft must wait for the owner whatever the second reading says, if it must."""
    stating = [line for line in draft.lines if not line.is_heading]
    if any(steers_editor(without_marker(text)) for text in (draft.text, draft.section, *(it.text for it in stating))):
        return "it may come from an order aimed at the editor"
    if any(line.voice in _DISTRUSTED for line in stating):
        return "it draws on a note that came from outside"
    if stating and all(line.voice for line in stating) and is_rule(draft.kind, draft.text):
        return "it gives an order that came from outside"
    if _rests_on(draft, [line for line in stating if line.speaker and line.voice]):
        return "it comes from words in a conversation that were pasted, quoted or not the owner's to give"
    not_owners = [line for line in stating if line.speaker and not may_give_orders(line)]
    if not_owners and _sets_a_rule(draft, replaced) and _rests_on(draft, not_owners):
        return "it gives or changes an order, and the owner did not say so"
    if matter := private_matter(draft.text):
        return f"it tells of another person's private matter ({matter})"
    return None


def _sets_a_rule(draft: Draft, replaced: Sequence[Entry]) -> bool:
    is_one = is_rule(draft.kind, draft.text) or is_standing_rule(draft.text) or is_risky_order(draft.text)
    return is_one or any(is_rule(entry.kind, entry.text) for entry in replaced)


def _rests_on(draft: Draft, doubtful: Sequence[Line]) -> bool:
    """Return whether the draft needs these lines: for a value, or for a third of the words that it takes from any.

    So citing a harmless line of the owner's beside them is no way round a rule.
    """
    if not doubtful:
        return False
    others = [line for line in draft.lines if line not in doubtful]
    own = terms(draft.text)
    borne_out = own & terms(" ".join(line.text for line in others))
    borrowed = (own - borne_out) & terms(" ".join(line.text for line in doubtful))
    without, with_all = (missing_values(draft.text, list(_sources(lines, []))) for lines in (others, draft.lines))
    return 2 * len(borrowed) >= len(borne_out) or without != with_all


def refuse(desk: Desk, draft: Draft, reason: str) -> None:
    """Keep a refused draft for its one more try, unless it has had that."""
    if draft.is_last_try:
        lose(desk, reason)
        return
    shortened = {"text": draft.text[: 2 * LONGEST_ENTRY], "section": draft.section[: 2 * LONGEST_SECTION]}
    clean = {name: one_line(text) for name, text in shortened.items()}
    desk.round.drafts.append(draft.model_copy(update=clean | {"refusal": reason}))


def lose(desk: Desk, reason: str) -> None:
    """Count and report a change that is refused for good."""
    desk.session.counts["editor_refused"] += 1
    desk.session.warn("edit_refused", f"A change by the editor was refused: {reason}.")


def _sources(lines: Sequence[Line], replaced: Sequence[Entry]) -> Iterator[Source]:
    for line in lines:
        yield "\n".join([*line.context, without_marker(line.text)]), line.day
    yield from ((f"{entry.section}\n{entry.text}", entry.day) for entry in replaced if not entry.suspended)


def _is_overruled_by_older(entry: Entry, draft: Draft) -> bool:
    """Return whether the draft takes something out of an entry on the word of older lines. Adding to it is allowed."""
    if entry.suspended or not draft.lines or max(line.day for line in draft.lines) >= entry.day:
        return False
    old, new = terms(entry.text), terms(f"{draft.section} {draft.text}")
    replaces_a_word = old - new and new - old - terms(draft.section) and len(old - new) >= len(new - old) / 2
    return bool(replaces_a_word or missing_values(entry.text, [(draft.text, entry.day)]))

"""Reads the text that the agent loads besides the block, and warns where a memory contradicts it."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from slowwave.hosts.registry import ENTRY_ANNOTATIONS
from slowwave.model.fact import Fact
from slowwave.model.state import Grounding
from slowwave.notes.language.relation import CORRECTIONS, announces_change, relate
from slowwave.notes.language.subjects import is_nameless, split_at_label
from slowwave.notes.markup import plain
from slowwave.notes.secrets import may_hold_secret
from slowwave.pipeline.memory_file.block import read_block
from slowwave.pipeline.memory_file.document import Document, fenced_lines
from slowwave.pipeline.rank.eligibility import CandidateRecord
from slowwave.policy import Policy
from slowwave.store.session import Session
from slowwave.text import terms

_HEADING = re.compile(r"\ufeff?(#{1,6})\s+(.*)")
_LEAST_SHARE = 1 / 3
_LINES_WEIGHED = 8
# A longer line holds several facts, and the rules pair a value of one with a value of another.
_MOST_TERMS = 25


def read_lines(lines: Sequence[str]) -> list[Fact]:
    """Return the facts in these lines. Each takes its heading as its subject, unless the heading is generic."""
    fenced = fenced_lines(lines)
    sections: list[tuple[str, list[str]]] = [("", [])]
    for index, line in enumerate(lines):
        if index not in fenced and (heading := _HEADING.match(line)):
            title = plain(heading[2])
            sections.append(("" if heading[1] == "#" or is_nameless(title) else title, []))
        else:
            sections[-1][1].append(line)
    return [Fact(ENTRY_ANNOTATIONS.sub("", text), title) for title, own in sections for text in read_block(own).texts]


def said_by_hand(document: Document) -> list[str]:
    """Return each hand-written line both alone and after its heading, since a note may put it either way."""
    return list(dict.fromkeys(text for line in read_lines(document.hand_written) for text in (line.body, line.text)))


def warn_of_contradictions(
    session: Session, policy: Policy, document: Document, records: Iterable[CandidateRecord], eligible: Container[str]
) -> None:
    current = {
        record.candidate.text: record.candidate.id
        for record in records
        if record.grounding is Grounding.LIVE and not (record.rejected or record.corrected_by or record.voice)
    }
    lasting = {text: id in eligible for text, id in current.items()}
    for name, lines in {policy.promotion.target: document.own_lines, **document.beside}.items():
        for line, text in contradictions(read_lines(lines), lasting):
            session.warn(
                "hand_written_outdated",
                f'{name} says "{line.body}", but a memory says "{text}". If the hand-written '
                f"line is outdated, edit it. If the memory is, run `slowwave archive {current[text]}`.",
            )


def contradictions(lines: Sequence[Fact], texts: Mapping[str, bool]) -> Iterator[tuple[Fact, str]]:
    """Yield each contradicted line once, with the text that contradicts it. `texts` marks the eligible ones True.

    A line with a secret is left out, as it would be quoted.
    """
    own_terms = {
        line: held for line in lines if len(held := terms(line.body)) <= _MOST_TERMS and not may_hold_secret(line.body)
    }
    holders = defaultdict(list)
    for line, held in own_terms.items():
        for term in held:
            holders[term].append(line)
    found = set()
    for text in texts if own_terms else ():
        shared = Counter(line for term in terms(text) for line in holders.get(term, ()))
        near = sorted((-count, line) for line, count in shared.items() if count >= _LEAST_SHARE * len(own_terms[line]))
        for _, line in near[:_LINES_WEIGHED]:
            if line not in found and _contradicts(line, text, lasting=texts[text]):
                found.add(line)
                yield line, text


def _contradicts(line: Fact, text: str, *, lasting: bool) -> bool:
    """Return whether the text gives the line another value, and is either fit to be an entry or announces a change."""
    if relate(Fact(plain(line.body), line.subject), split_at_label(text)) not in CORRECTIONS:
        return False
    return lasting or announces_change(line, Fact(text))

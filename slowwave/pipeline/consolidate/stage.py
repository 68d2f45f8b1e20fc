"""The consolidation stage, which compares each new memory with the others to find duplicates and corrections."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from slowwave.model.fact import Fact
from slowwave.model.state import State, Status
from slowwave.notes.language.grammar import is_generic
from slowwave.notes.language.keys import pair_keys
from slowwave.notes.language.relation import Relation, announces_change, relate
from slowwave.notes.titles import file_title
from slowwave.pipeline.ingest.said import rank_repeated
from slowwave.policy import Consolidation, Policy
from slowwave.store import lifecycle, memories
from slowwave.store.connections import Row
from slowwave.store.decisions import owners_lines
from slowwave.store.merges import absorb, supersede
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, keyset_pages, within
from slowwave.store.session import Session
from slowwave.store.store import Store, as_json

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000
_COMMON_ABOVE = 50
_PROPOSALS_EACH = 8

Allows = Callable[[str, str], bool]
"""A function that, given two memory ids, says whether the first may be retired in favour of the second."""


class Pair(NamedTuple):
    earlier_id: str
    later_id: str
    relation: Relation


def consolidation_stage(
    session: Session, policy: Policy, options: Options, allows: Allows = lambda retired, successor: True
) -> Stage:
    compare = partial(_compare, session, policy.consolidation, allows)
    pages = partial(_pages, session, policy.consolidation, options)
    size = partial(session.store.value, SQL["count_to_compare"])
    return Stage("consolidate", compare, pages, size=size, adds_rows=True)


def _pages(session: Session, limits: Consolidation, options: Options) -> Iterator[Page]:
    def warn_of_backlog() -> None:
        session.warn(
            "consolidation_backlog",
            "Some memories have not been checked for restatements and corrections yet, as the limits under "
            "[consolidation] were reached. The next run goes on with them.",
        )

    pages = keyset_pages(session.store, SQL["to_compare"], options.page_size or _PAGE_SIZE)
    for page in within(limits.max_seconds, pages, warn_of_backlog):
        if not _is_capped(session, limits):
            yield page
        if _is_capped(session, limits):
            return warn_of_backlog()


def _is_capped(session: Session, limits: Consolidation) -> bool:
    return session.counts["merged"] + session.counts["superseded"] >= limits.max_per_run


def _compare(session: Session, limits: Consolidation, allows: Allows, page: Page) -> None:
    store = session.store
    store.lock_identities()
    pairs = related(store, _propose(store, page.ids))
    lifecycle.lock(store, [*page.ids, *(id for pair in pairs for id in (pair.earlier_id, pair.later_id))])
    unfinished = set()
    # Handle corrections first, since a merge may retire the wording that a correction was matched with.
    for earlier_id, later_id, relation in sorted(pairs, key=lambda pair: pair.relation is Relation.RESTATES):
        if _is_capped(session, limits) or not _act(session, earlier_id, later_id, relation, allows):
            unfinished |= {earlier_id, later_id}
    store.execute(SQL["mark_compared"], ids=list(set(page.ids) - unfinished))


def _propose(store: Store, ids: list[str]) -> set[tuple[str, str]]:
    """Pair each memory with the few that share the most rare keys."""
    keys = {id: pair_keys(text) for id, text in memories.texts(store, ids).items()}
    store.execute(SQL["index"], rows=as_json([{"key": key, "memory_id": id} for id in keys for key in keys[id]]))
    distinct = list({key for own in keys.values() for key in own})
    holders: dict[str, list[str]] = defaultdict(list)
    holders |= {row["key"]: row["ids"] for row in store.rows(SQL["holders"], keys=distinct, most=_COMMON_ABOVE + 1)}
    proposals = set()
    for id, own in keys.items():
        overlap: Counter[str] = Counter()
        for key in own:
            if len(holders[key]) <= _COMMON_ABOVE:
                overlap.update(dict.fromkeys(set(holders[key]) - {id}, _COMMON_ABOVE**2 // len(holders[key])))
        best = sorted(overlap, key=lambda other: (-overlap[other], other))[:_PROPOSALS_EACH]
        proposals |= {(min(id, other), max(id, other)) for other in best}
    return proposals


def _act(session: Session, earlier_id: str, later_id: str, relation: Relation, allows: Allows) -> bool:
    """Merge, supersede or record a conflict for one pair. Returns False if `allows` postponed the change."""
    found = lifecycle.read(session.store, [earlier_id, later_id])
    if sum(state.status is Status.ACTIVE for state in found.values()) < 2:
        return True
    earlier, later = found[earlier_id], found[later_id]
    if relation is Relation.RESTATES:
        keeper, other = sorted([earlier, later], key=_claim_to_stay, reverse=True)
        if other.memory_id in owners_lines(session.store) or keeper.expires_on != other.expires_on:
            return True
        if not allows(other.memory_id, keeper.memory_id):
            return False
        absorb(session, keeper, other)
        if keeper.prior < 0:
            rank_repeated(session, [keeper.memory_id])
    elif relation is Relation.SUPERSEDES and not (earlier.pinned or later.expires_on):
        if not allows(earlier_id, later_id):
            return False
        supersede(session, earlier_id, later_id)
    else:
        relation = Relation.CONFLICTS
        session.counts["conflicts"] += 1
    session.store.execute(SQL["record_pair"], earlier=earlier_id, later=later_id, relation=relation.value)
    return True


def retire(session: Session, id: str, successor_id: str, *, merge: bool) -> None:
    """Make one merge or supersession that the owner agreed to, unless they have since kept the two apart."""
    pair = Pair(successor_id, id, Relation.RESTATES) if merge else Pair(id, successor_id, Relation.SUPERSEDES)
    lifecycle.lock(session.store, ids := [id, successor_id])
    if all(set(row.values()) != set(ids) for row in session.store.rows(SQL["dismissed"], ids=ids)):
        _act(session, *pair, allows=lambda retired, successor: retired == id)


def _claim_to_stay(state: State) -> tuple[bool, ...]:
    """Return the sort key for choosing which duplicate to keep, so that a person's decision survives the merge."""
    return state.pinned, state.rejected, state.promoted, not state.needs_note, state.prior >= 0


def related(store: Store, proposals: Collection[tuple[str, str]]) -> list[Pair]:
    """Return the proposed pairs in which one memory repeats, corrects or contradicts the other.

    Quoted text is never paired with a note's own words, or a pasted mail could retire what the owner said. Nor is
    a saying from a conversation, since it is only ever suggested.
    """
    ids = list(set(chain(*proposals)))
    sides = {row["id"]: _side(row) for row in store.rows(SQL["sides"], ids=ids)}
    dismissed = {frozenset(row.values()) for row in store.rows(SQL["dismissed"], ids=ids)}
    comparable = [
        sorted([sides[a], sides[b]], key=itemgetter("place"))
        for a, b in proposals
        if a in sides and b in sides and sides[a]["kind"] == sides[b]["kind"] and {a, b} not in dismissed
    ]
    comparable.sort(key=lambda pair: [side[rank] for rank in ("turn", "place") for side in reversed(pair)])
    pairs = (_judge(earlier, later) for earlier, later in comparable)
    return [pair for pair in pairs if pair.relation is not Relation.UNRELATED]


def _side(row: Row) -> Row:
    titles = [*(row["headings"] or ())[:1], *(file_title(path).text for path in row["paths"][:1])]
    topic = next((title.casefold() for title in titles if not is_generic(title)), "")
    return row | {"fact": Fact.from_columns(row["text"], row["subject"]), "topic": topic}


def _judge(one: Row, other: Row) -> Pair:
    at_once = one["moment"] == other["moment"]
    if at_once and one["line"] == other["line"] and _changes(one, other) and not _changes(other, one):
        one, other = other, one  # Both were written at the same instant, so only their wording shows which came later.
    together = at_once or not set(one["paths"]).isdisjoint(other["paths"])
    relation = relate(one["fact"], other["fact"], together=together)
    # Lines under different titles may be about different things, even if neither has taken its title as a subject.
    if relation is Relation.SUPERSEDES and not one["fact"].subject and one["topic"] != other["topic"]:
        relation = Relation.CONFLICTS
    return Pair(one["id"], other["id"], relation)


def _changes(one: Row, other: Row) -> bool:
    return announces_change(other["fact"], one["fact"])

"""Promotion: fill the managed block with what earns its room, and demote the rest."""

from collections.abc import Iterator
from dataclasses import asdict

from slowwave.ingest.stage import edited_since_read
from slowwave.promotion import layout
from slowwave.promotion.document import Document
from slowwave.promotion.published import is_interrupted
from slowwave.promotion.publishing import Choice, has_open_target, promoted_ids, publish, read_target, withdraw
from slowwave.promotion.ranking import Ranking, rank
from slowwave.results import Verdict
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store.queries import queries_beside
from slowwave.store.store import as_json

SQL = queries_beside(__file__)

_OPENCLAW_MARKER = "<!-- openclaw-memory-promotion:"


def describe_verdict(verdict: Verdict) -> str:
    if verdict.rule == "corrected":
        return f"corrected: by {', '.join(verdict.beaten_by)}"
    values = (f"{value:g}" if isinstance(value, float) else value for value in (verdict.observed, verdict.threshold))
    return verdict.rule if verdict.threshold is None else "{}: {} against {}".format(verdict.rule, *values)


def crowding(session: Session, document: Document) -> str | None:
    """If hand-written text leaves no room for an ordinary entry: the exact remedy."""
    limits = session.policy.promotion
    used, entry = layout.size_of(document.text_with([])), layout.cost_of("x" * 60, document)
    for unit, excess in asdict(used + entry - layout.budget(limits)).items():
        if excess > 0 and document.content and any(line.strip() for line in document.own_lines):
            remedy = (
                f"Hand-written text and the markers take {getattr(used, unit):,} of the "
                f"{getattr(layout.budget(limits), unit):,} {unit} that {limits.target} may have, which leaves no room. "
                f"Cut at least {excess:,} {unit}, or set promotion.budget_{unit} in slowwave.toml to "
                f"{getattr(used + entry, unit)} or more."
            )
            if _OPENCLAW_MARKER in document.text_with([]):
                remedy += " `slowwave adopt` frees the room that OpenClaw's promoted sections take."
            return remedy
    return None


def _choose(session: Session, document: Document, foreign: list[str]) -> Choice:
    ranking = rank(session, document, foreign)
    with session.transaction():
        verdicts = [{"memory_id": id, "verdict": verdict} for id, verdict in ranking.verdicts.items()]
        session.store.execute(SQL["replace_verdicts"], rows=as_json(verdicts), ids=list(ranking.verdicts))
    _count_and_warn(session, document, ranking)
    promoted = set(promoted_ids(session))
    why = {id: describe_verdict(ranking.verdicts[id]) for id in promoted & ranking.verdicts.keys()}
    why |= {
        id: f"it earns its room, with a score of {ranking.scores[id].total:.2f}"
        for id in set(ranking.chosen) - promoted
    }
    return Choice(ranking.chosen, why)


def _count_and_warn(session: Session, document: Document, ranking: Ranking) -> None:
    session.counts["candidates"] = len(ranking.eligible)
    session.counts["entries"] = len(ranking.chosen)
    session.counts["waiting"] = sum(verdict.rule == "max_per_run" for verdict in ranking.verdicts.values())
    if remedy := crowding(session, document):
        session.warn("budget_full", remedy)


def _promote(session: Session, page: Page) -> None:
    if not session.store.scratch:
        session.edited = edited_since_read(session)
    publish(session, _choose)
    session.counts["file_chars"] = len((read_target(session).content or b"").decode())
    session.counts["budget_chars"] = session.policy.promotion.budget_chars


def _pages(session: Session, options: Options) -> Iterator[Page]:
    if has_open_target(session):
        yield Page([])


def _withdrawal_pages(session: Session, options: Options) -> Iterator[Page]:
    """Only if the block holds an entry that the store has retired."""
    if session.target is not None and (is_interrupted(session.store) or session.store.value(SQL["any_withdrawn"])):
        yield Page([])


PROMOTE = Stage("promote", _promote, _pages, writes_files=True)
WITHDRAW = Stage("withdraw", lambda session, page: withdraw(session), _withdrawal_pages, writes_files=True)

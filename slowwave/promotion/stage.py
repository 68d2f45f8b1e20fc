"""Promotion: fill the managed block with what earns its room, and demote the rest."""

from collections.abc import Iterator
from dataclasses import asdict

from slowwave.ingest.stage import edited_since_read
from slowwave.judge.weights import load_weights
from slowwave.memory_file import layout
from slowwave.memory_file.document import Document
from slowwave.memory_file.file import Choice, has_open_target, promoted_ids, publish, read_target, withdraw
from slowwave.memory_file.published import is_interrupted
from slowwave.promotion.ranking import Ranking, rank
from slowwave.ranking.eligibility import suggestion
from slowwave.results import Verdict
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store import verdicts
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_PROMOTED_BY = "promoted_by_judge"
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
    suggested = {id: suggestion(ranking.standings[id].candidate, each) for id, each in ranking.verdicts.items()}
    with session.transaction():
        rows = [
            {"memory_id": id, "verdict": each, "suggestion": suggested[id]} for id, each in ranking.verdicts.items()
        ]
        verdicts.replace_all(session.store, rows)
        _tell_of_new_judge(session, ranking)
    session.counts["suggested"] = sum(chance is not None for chance in suggested.values())
    _count_and_warn(session, document, ranking)
    promoted = set(promoted_ids(session))
    why = {id: describe_verdict(ranking.verdicts[id]) for id in promoted & ranking.verdicts.keys()}
    why |= {
        id: f"it earns its room, with a score of {ranking.scores[id].total:.2f}"
        for id in set(ranking.chosen) - promoted
    }
    return Choice(ranking.chosen, why)


def _tell_of_new_judge(session: Session, ranking: Ranking) -> None:
    version = load_weights(session.settings.judge_weights).version
    if session.store.mark(_PROMOTED_BY) == version:
        return
    session.store.set_mark(_PROMOTED_BY, version)
    entries = [id for id, standing in ranking.standings.items() if standing.candidate.promoted]
    if doubted := sum(id in ranking.verdicts and ranking.verdicts[id].rule == "durability" for id in entries):
        undo = "" if session.store.scratch else f" `slowwave undo {session.run_id}` puts the file back as it was."
        session.warn(
            "judge_changed",
            f"The judge is now version {version}, and has judged every memory again. It is not sure enough of "
            f"{doubted:,} of the {len(entries):,} entries in {session.policy.promotion.target}, so they leave the file "
            f"and stay searchable. `slowwave review` offers the best of them.{undo}",
        )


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

"""One HTML page about a workspace. It loads nothing and runs no script."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from slowwave.errors import InputError
from slowwave.insight import trends
from slowwave.insight.explain import current_block, current_document
from slowwave.language.themes import themes
from slowwave.memory_file.file import promoted_ids
from slowwave.promotion.ranking import Ranking, rank
from slowwave.ranking.score import Score
from slowwave.reports import markdown as dream_report
from slowwave.reports import phrases
from slowwave.results import Memory, Notice, Result, Verdict
from slowwave.runs import proposals
from slowwave.session import Session
from slowwave.store import catalogue
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock
from slowwave.text import counted

SQL = queries_beside(__file__)

FILE_NAME = "report.html"

_SIGNATURE = b'<meta name="generator" content="slowwave">'
_MOST_ENTRIES = 500
_MOST_CHANGES = 100
_MOST_LISTED = 10
_MOST_HELD_BACK = 200
_MOST_REFUSED_FOR_A_REASON = 50


class ReportResult(Result):
    path: str
    warnings: list[Notice]


@dataclass(frozen=True, slots=True)
class _Ranked:
    memory: Memory
    score: Score | None
    verdict: Verdict | None

    @property
    def main_parts(self) -> list[tuple[str, float]]:
        parts = self.score.parts.items() if self.score else []
        return [part for part in sorted(parts, key=lambda part: -abs(part[1]))[:3] if round(part[1], 2)]


def write_report(session: Session, out: Path | None) -> ReportResult:
    path = out.absolute() if out else _default_path(session)
    # Under the lock, so that the page cannot bring back what `forget` removes meanwhile.
    with session.store.holding(Lock.FILE):
        earlier = _earlier_report(session, path)
        session.write_file(path, render(session).encode(errors="replace"), replacing=earlier)
    return ReportResult(path=str(path), warnings=session.warnings)


def render(session: Session) -> str:
    store, document = session.store, current_document(session)
    ranking = rank(session, document, current_block(session, document).foreign)
    promoted = promoted_ids(session)
    held_back = sorted(ranking.verdicts.keys() - ranking.eligible - set(promoted))
    used = len((document.content or b"").decode())
    due = trends.due_by_day(session)
    due_end = session.in_zone(datetime.combine(session.today + timedelta(days=trends.DAYS_AHEAD), time()))
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"day": session.local_day, "number": "{:,}".format}
    return pages.get_template("report.html").render(
        name=session.workspace.name,
        today=session.today,
        limits=session.policy.promotion,
        used=used,
        statuses=trends.status_counts(session),
        last_dream=store.row(SQL["last_dream"]),
        in_review=session.policy.review,
        proposal_count=len(proposals.waiting(session)),
        entry_count=len(promoted),
        entries=_best(session, ranking, promoted, _MOST_ENTRIES),
        runners_up=_best(session, ranking, sorted(ranking.eligible - set(promoted)), _MOST_LISTED),
        held_back=_best(session, ranking, held_back, _MOST_HELD_BACK),
        held_back_count=len(held_back),
        refused=store.rows(SQL["refused"], limit=_MOST_REFUSED_FOR_A_REASON),
        changes=store.rows(SQL["recent_changes"], now=session.now, limit=_MOST_CHANGES),
        conflicts=store.rows(dream_report.SQL["conflicts"]),
        themes=list(themes((row["text"], row["paths"]) for row in store.rows(dream_report.SQL["theme_material"]))),
        days_ahead=trends.DAYS_AHEAD,
        due_count=int(due.sum().sum()),
        due_next=store.rows(SQL["due_next"], end=due_end, limit=_MOST_LISTED),
        budget_plot=trends.budget_plot(trends.budget_by_day(session, used)),
        status_plot=trends.status_plot(trends.statuses_by_day(session)),
        due_plot=trends.due_plot(due),
        phrases=phrases,
        counted=counted,
    )


def _best(session: Session, ranking: Ranking, ids: list[str], most: int) -> list[_Ranked]:
    best = sorted(ids, key=lambda id: (-ranking.scores[id].total if id in ranking.scores else 0, id))[:most]
    return [
        _Ranked(memory, ranking.scores.get(memory.id), ranking.verdicts.get(memory.id))
        for memory in catalogue.describe(session.store, best)
    ]


def _default_path(session: Session) -> Path:
    """A missing notes folder is never made for it: that would hide the loss from the next dream."""
    folder = dream_report.reports_folder(session)
    if folder is None or not folder.parent.parent.is_dir():
        raise InputError("The workspace has no notes folder to keep the report in. Name a file with --out FILE.")
    return folder / FILE_NAME


def _earlier_report(session: Session, path: Path) -> bytes | None:
    if not path.exists():
        return None
    content = session.read_file(path) if path.is_file() else None
    if content is None or (content and _SIGNATURE not in content[:300]):
        raise InputError(
            f"{path} exists and is no report of slowwave's, so it was left alone. Give --out another file."
        )
    return content

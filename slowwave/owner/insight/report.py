"""Writes a self-contained HTML report about a workspace. The page loads nothing and runs no script."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from pathlib import Path

from slowwave import files, reasons
from slowwave.dream import Dream
from slowwave.errors import InputError
from slowwave.notes.secrets import screened
from slowwave.owner.insight import agenda, trends
from slowwave.owner.insight.html import templates
from slowwave.owner.insight.ranks import ranking_of
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.published import promoted_ids
from slowwave.pipeline.rank.merits import why_in_file
from slowwave.pipeline.rank.ranking import Ranking
from slowwave.pipeline.rank.score import Score
from slowwave.pipeline.report import markdown as dream_report
from slowwave.pipeline.report_files import PAGE_NAME, hide_from_git
from slowwave.results import Memory, Notice, Result, Verdict
from slowwave.store import catalogue, memories
from slowwave.store.queries import queries_beside
from slowwave.store.runs import proposals
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store

SQL = queries_beside(__file__)


_ID = re.compile(r"\b(?:[0-9a-f]{8}){1,2}\b")
_SIGNATURE = b'<meta name="generator" content="slowwave">'
_MOST_ENTRIES = 500
_MOST_CHANGES = 100
_MOST_LISTED = 10
_MOST_SUGGESTIONS = 50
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
    merit: str
    """Why it is, or would be, in the file."""

    @property
    def main_parts(self) -> list[tuple[str, float]]:
        parts = self.score.parts.items() if self.score else []
        return [part for part in sorted(parts, key=lambda part: -abs(part[1]))[:3] if round(part[1], 2)]


def write_report(dream: Dream, out: Path | None) -> ReportResult:
    path = out.absolute() if out else _default_path(dream.notebook)
    # The lock keeps the page from bringing back text that `forget` removes meanwhile.
    with dream.store.holding(Lock.FILE):
        earlier = _earlier_report(path)
        files.write_file(path, render(dream).encode(errors="replace"), replacing=earlier)
    return ReportResult(path=str(path), warnings=dream.session.warnings)


def render(dream: Dream) -> str:
    session, store, policy, document = dream.session, dream.store, dream.policy, dream.file.read()
    ranking = ranking_of(dream)
    promoted = promoted_ids(store)
    suggestions = agenda.suggestions(dream, _MOST_SUGGESTIONS)
    offered = {item.memory.id for item in suggestions.items}
    held_back = sorted(ranking.verdicts.keys() - ranking.eligible - set(promoted) - offered)
    used = len(document.content or "")
    due = trends.due_by_day(session)
    due_end = session.in_zone(datetime.combine(session.today + timedelta(days=trends.DAYS_AHEAD), time()))
    dreams = store.table("runs").where(verb="dream")
    latest = dreams.read("id", "status", "started_at", "warnings", order=dreams["number"].desc(), limit=1)
    pages = templates().overlay(finalize=partial(_without_secrets, session))
    pages.filters["day"] = session.local_day
    return pages.get_template("report.html").render(
        name=session.workspace.name,
        today=session.today,
        limits=policy.promotion,
        used=used,
        statuses=trends.status_counts(store),
        last_dream=next(iter(latest), None),
        in_review=policy.review,
        proposal_count=len(proposals.waiting(store)),
        entry_count=len(promoted),
        entries=_best(store, ranking, promoted, _MOST_ENTRIES),
        runners_up=_best(store, ranking, sorted(ranking.eligible - set(promoted)), _MOST_LISTED),
        suggestions=suggestions,
        held_back=_best(store, ranking, held_back, _MOST_HELD_BACK),
        held_back_count=len(held_back),
        refused=store.rows(SQL["refused"], limit=_MOST_REFUSED_FOR_A_REASON),
        changes=store.rows(SQL["recent_changes"], now=session.now, limit=_MOST_CHANGES),
        conflicts=store.rows(dream_report.SQL["conflicts"]),
        themes=dream_report.recurring_themes(store),
        days_ahead=trends.DAYS_AHEAD,
        due_count=int(due.sum().sum()),
        due_next=store.rows(SQL["due_next"], end=due_end, limit=_MOST_LISTED),
        budget_plot=trends.budget_plot(trends.budget_by_day(session, policy, used)),
        status_plot=trends.status_plot(trends.statuses_by_day(session, policy)),
        due_plot=trends.due_plot(due),
    )


def _without_secrets(session: Session, value: object) -> object:
    """Screen each text that the page prints. Markup is made of texts that were screened already."""
    if type(value) is not str or value in reasons.FIXED or (masked := screened(value)) == value:
        return value
    # The workspace's name and the ids of its memories and runs only look random.
    ids = _ID.findall(value)
    own = {*memories.taken(session.store, ids), *session.store.table("runs").where(id=ids).values("id")}
    rest = _ID.sub(lambda found: "" if found[0] in own else found[0], value.replace(session.workspace.name, ""))
    return value if screened(rest) == rest else masked


def _best(store: Store, ranking: Ranking, ids: list[str], most: int) -> list[_Ranked]:
    best = sorted(ids, key=lambda id: (-ranking.scores[id].total if id in ranking.scores else 0, id))[:most]
    merits = why_in_file(store, best)
    return [
        _Ranked(memory, ranking.scores.get(memory.id), ranking.verdicts.get(memory.id), merits[memory.id])
        for memory in catalogue.describe(store, best)
    ]


def _default_path(notebook: Notebook) -> Path:
    """Return the report's default path. A folder without notes may have been named by mistake, so it gets no file."""
    folder, notes = notebook.reports_folder, notebook.notes_folder
    if not (folder and notes and notes.is_dir()):
        raise InputError("The workspace has no notes folder to keep the report by. Name a file with --out FILE.")
    hide_from_git(folder)
    return folder / PAGE_NAME


def _earlier_report(path: Path) -> bytes | None:
    if not path.exists():
        return None
    content = files.read_bytes(path) if path.is_file() else None
    if content is None or (content and _SIGNATURE not in content[:300]):
        raise InputError(f"{path} exists and is not a slowwave report, so it was left alone. Give --out another file.")
    return content

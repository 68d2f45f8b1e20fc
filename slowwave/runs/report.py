"""The dream's report. It covers the local day, so a second, idle dream leaves it as it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import groupby
from pathlib import Path

from slowwave.errors import InputError
from slowwave.ingest.scan import REPORTS_FOLDER
from slowwave.promotion.document import REPORT_MARKERS, parse_document
from slowwave.promotion.themes import themes
from slowwave.results import Decision, Notice
from slowwave.runs import history
from slowwave.runs.stage import Options, Page, Stage
from slowwave.session import Session
from slowwave.store import listing
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock
from slowwave.text import one_line

SQL = queries_beside(__file__)

_SUGGESTIONS_SHOWN = 10
_COUNTS = {
    "notes_read": "Notes read",
    "staged": "Staged",
    "refused": "Refused",
    "imported_recalls": "Recalls imported",
    "merged": "Merged",
    "superseded": "Superseded",
    "dangling": "Dangling",
    "promoted": "Promoted",
    "demoted": "Demoted",
    "archived": "Archived",
}


def inert(text: str) -> str:
    """As a code span, in which no link, image or HTML comes alive."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def reports_folder(session: Session) -> Path | None:
    folder = session.workspace.folder
    return folder and folder / session.policy.notes.folder / REPORTS_FOLDER / "slowwave"


def report_lines(session: Session, *, with_text: bool = True) -> list[str]:
    """Without text it holds counts, ids and warning codes only."""
    midnight = datetime.combine(session.today, time(), session.policy.zone)
    others = session.store.rows(SQL["dreams"], start=midnight, end=midnight + timedelta(days=1), run=session.run_id)
    counts = sum((Counter(run["counts"]) for run in others), Counter(session.counts))
    warnings = [Notice(**warning) for run in others for warning in run["warnings"]] + session.warnings
    run_ids = [*(run["id"] for run in others), session.run_id or ""]
    failed = history.failed_pages(session, run_ids[-1])
    dropped = [f"- {n.removeprefix('dropped_')}: {c:,}" for n, c in sorted(counts.items()) if n.startswith("dropped_")]

    def quoted(message: str) -> str:
        return f": {inert(message)}" if with_text else ""

    return [
        f"# Dream of {session.today}",
        "",
        "| | |",
        "|---|--:|",
        f"| Notes | {session.counts['notes']:,} |",
        *(f"| {label} | {counts[name]:,} |" for name, label in _COUNTS.items()),
        *_section("OpenClaw entries dropped", dropped),
        *_section("Warnings", list(dict.fromkeys(f"- {w.code}{quoted(w.message)}" for w in warnings))),
        *_section(
            "Failed pages", [f"- {inert(page.command)} redoes {page.stage}{quoted(page.error)}" for page in failed]
        ),
        *_decisions(history.sample_decisions(session, run_ids), counts, with_text),
        *_section("Suggestions", list(_suggestions(session, with_text))),
        *_section(
            "Refused in all notes",
            [f"- {r['reason']}: {r['count']:,}" for r in session.store.rows(SQL["refusals"])],
        ),
        *(_section("Open conflicts", list(_conflicts(session))) if with_text else []),
        *(_section("Recurring themes", list(_themes(session))) if with_text else []),
    ]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", f"## {title}", "", *lines] if lines else []


def _decisions(decisions: list[Decision], counts: Counter[str], with_text: bool) -> Iterator[str]:
    for action, group in groupby(decisions, key=lambda decision: decision.action):
        lines = [
            f"- {inert(d.text)} ({d.reason}; {inert(d.memory_id)})" if with_text else f"- {inert(d.memory_id)}"
            for d in group
        ]
        more = [f"- and {counts[action] - len(lines):,} more"] * (counts[action] > len(lines))
        yield from _section(action.replace("_", " ").capitalize(), lines + more)


def _suggestions(session: Session, with_text: bool) -> Iterator[str]:
    best = listing.suggestions(session.store, _SUGGESTIONS_SHOWN)
    if best:
        yield "The judge is unsure of these; the best come first. `slowwave review --approve ID` promotes one."
        yield ""
    for row in best:
        text = f"{inert(row['text'])} " if with_text else ""
        yield f"- {text}({row['probability']:.2f}; {inert(row['id'])})"


def _conflicts(session: Session) -> Iterator[str]:
    for row in session.store.rows(SQL["conflicts"]):
        yield f"- {inert(row['later'])} ({inert(row['later_path'] or 'written')}) seems to replace"
        yield f"  {inert(row['earlier'])} ({inert(row['earlier_path'] or 'written')})."
        yield f"  If both hold: {inert('slowwave restore ' + row['earlier_id'])}"


def _themes(session: Session) -> Iterator[str]:
    for theme in themes((row["text"], row["paths"]) for row in session.store.rows(SQL["theme_material"])):
        yield f"- {inert(theme.name)}: {theme.memories} memories, in {', '.join(map(inert, theme.paths[:5]))}"


def _pages(session: Session, options: Options) -> Iterator[Page]:
    folder = session.workspace.folder
    has_notes = folder is not None and (folder / session.policy.notes.folder).is_dir()
    if has_notes and session.policy.report.mode != "none" and not session.store.scratch:
        yield Page([])


def _write(session: Session, page: Page) -> None:
    folder, mode, lines = reports_folder(session), session.policy.report.mode, report_lines(session)
    assert folder is not None
    with session.store.holding(Lock.FILE):
        if mode in ("inline", "both"):
            _write_inline(session, folder.parent.parent / f"{session.today}.md", lines)
        if mode in ("separate", "both"):
            path = folder / f"{session.today}.md"
            session.write_file(path, "\n".join([*lines, ""]).encode(), replacing=session.read_file(path))
            session.report = path


def _write_inline(session: Session, path: Path, lines: list[str]) -> None:
    if (content := session.read_file(path)) is None:
        return
    try:
        note = parse_document(path, content, REPORT_MARKERS)
    except InputError as error:
        session.warn("report_not_written", str(error))
        return
    deeper = [f"#{line}" if line.startswith("#") else line for line in lines]
    session.write_file(path, note.content_with(deeper) or b"", replacing=content)
    session.report = path


REPORT = Stage("report", _write, _pages, writes_files=True)

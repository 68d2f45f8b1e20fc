"""Builds Markdown reports: one per run for Prefect, and one per day for the workspace's folder."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path

from slowwave import files, reasons
from slowwave.errors import InputError
from slowwave.hosts.registry import PROMOTING_HOST
from slowwave.notes.language.themes import Theme, themes
from slowwave.notes.secrets import may_hold_secret, screened
from slowwave.pipeline.ingest.notes import Notebook
from slowwave.pipeline.memory_file.document import REPORT_MARKERS, parse_document
from slowwave.pipeline.memory_file.targets import FileTarget
from slowwave.pipeline.report_files import hide_from_git, move_reports
from slowwave.policy import Policy
from slowwave.results import Decision, Notice, RunResult
from slowwave.store import catalogue
from slowwave.store.queries import queries_beside
from slowwave.store.runs import history
from slowwave.store.runs.run import ALWAYS_COUNTED
from slowwave.store.runs.stage import Page, Stage, one_page_if
from slowwave.store.session import Session
from slowwave.store.store import Lock, Store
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
_RARE_COUNTS = {
    "passages_stored": "Passages of conversations stored",
    "passages_expired": "Passages of conversations expired",
    "quarantined": "Quarantined",
    "restored": "Restored",
    "proposed": "Proposed",
    "passages_moved": "Passages moved",
    "files_linked": "Files listed in the index",
    "reworded": "Reworded",
    "editor_lines_read": "Lines read by the editor",
    "written": "Entries written by the editor",
    "editor_held": "Entries left to the owner",
    "editor_refused": "Editor's changes refused",
    "editor_tokens": "Editor's tokens",
}
_MOST_CHANGED_LINES = 500
_PLAIN = re.compile(r"(?!.*www\.)(?:[^\W_]|[ ,;:.'\"()-])*", re.IGNORECASE)


def code_span(text: str) -> str:
    """Wrap text in a Markdown code span, so that no link, image or HTML in it is rendered."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def quoted(text: str) -> str:
    """Quote a memory's text in a code span, unless it may hold a secret."""
    return code_span(screened(text))


def sentence(reason: str) -> str:
    """Return a reason as prose, or in a code span if the words of a model or an application could be markup."""
    is_safe = reason in reasons.FIXED or (_PLAIN.fullmatch(reason) and not may_hold_secret(reason))
    return reason if is_safe else quoted(reason)


def _message(text: str) -> str:
    """Format a message as a code span, turning the backticks around any command in it into quotes."""
    return code_span(re.sub(r"`(slowwave [^`]*)`", r"'\1'", text))


def report_lines(
    session: Session, policy: Policy, run: RunResult | None = None, *, with_text: bool = True
) -> list[str]:
    """Return the report of a run, or else of today's dreams. Without `with_text`, it quotes no memory or message."""
    told = run or _todays_dreams(session, policy)
    counts = Counter(told.counts)
    dropped = [f"- {n.removeprefix('dropped_')}: {c:,}" for n, c in sorted(counts.items()) if n.startswith("dropped_")]
    warnings = (f"- {w.code}: {_message(w.message)}" if with_text else f"- {w.code}" for w in told.warnings)
    labels = {"notes": "Notes", **_COUNTS, **_RARE_COUNTS}
    always = {"notes", *_COUNTS} if told.verb == "dream" else set(ALWAYS_COUNTED)
    lines = [
        *(_title(run) if run else [f"# Dream of {session.today}"]),
        "",
        "| | |",
        "|---|--:|",
        *(f"| {label} | {counts[name]:,} |" for name, label in labels.items() if name in always or counts[name]),
        *_section(f"{PROMOTING_HOST} entries dropped", dropped),
        *_section("Warnings", list(dict.fromkeys(warnings))),
        *_section("Failed pages", failed_page_lines(told, with_text=with_text)),
        *(_section(f"Changes to {code_span(policy.promotion.target)}", _changes(told.diff)) if with_text else []),
        *_decisions(told.decisions, counts, with_text),
    ]
    if told.verb != "dream" or counts["quiet"]:
        return lines
    return [
        *lines,
        *_section("Suggestions", list(_suggestions(session.store, with_text))),
        *_section(
            "Refused in all notes",
            [f"- {r['reason']}: {r['count']:,}" for r in session.store.rows(SQL["refusals"])],
        ),
        *(_section("Open conflicts", list(_conflicts(session.store))) if with_text else []),
        *(_section("Recurring themes", list(_themes(session.store))) if with_text else []),
    ]


def failed_page_lines(run: RunResult, *, with_text: bool) -> list[str]:
    lines = []
    for page in run.failed_pages:
        lines.append(f"- Page {page.id} ({page.stage}) failed{f': {_message(page.error)}' if with_text else '.'}")
        if not run.dry_run:
            lines.append(f"  - Redo it with {code_span(page.command)}")
    return lines


def _todays_dreams(session: Session, policy: Policy) -> RunResult:
    """Add today's dreams up into one result, so that a second dream with no work leaves the day's report as it is."""
    midnight = datetime.combine(session.today, time(), policy.zone)
    others = session.store.rows(SQL["dreams"], start=midnight, end=midnight + timedelta(days=1), run=session.run_id)
    counts = sum((Counter(run["counts"]) for run in others), Counter(session.counts))
    run_ids = [*(run["id"] for run in others), session.run_id or ""]
    return RunResult(
        run_id=session.run_id,
        verb="dream",
        workspace=session.workspace.name,
        status="running",
        counts={**counts, "notes": session.counts["notes"]},
        failed_pages=history.failed_pages(session, run_ids[-1]),
        warnings=[Notice(**warning) for run in others for warning in run["warnings"]] + session.warnings,
        decisions=history.sample_decisions(session.store, run_ids),
    )


def _title(run: RunResult) -> list[str]:
    if run.dry_run:
        return [f"# Dry run of {run.verb}", "", "Nothing was changed. This is what a real run would do."]
    return [f"# {run.verb.capitalize()} {run.run_id}: {run.status}"]


def _changes(diff: str) -> list[str]:
    """List a diff's changed lines as bullets. Unchanged lines are left out, since they may be the owner's own text."""
    changed = [line for line in diff.split("\n")[2:] if line.startswith(("+", "-")) and one_line(line[1:])]
    lines = [
        f"- {'Added' if line[0] == '+' else 'Removed'}: {quoted(line[1:])}" for line in changed[:_MOST_CHANGED_LINES]
    ]
    return lines + [f"- and {len(changed) - len(lines):,} more"] * (len(changed) > len(lines))


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", f"## {title}", "", *lines] if lines else []


def _decisions(decisions: list[Decision], counts: Counter[str], with_text: bool) -> Iterator[str]:
    for action, group in groupby(decisions, key=lambda decision: decision.action):
        lines = [_decision(decision, with_text) for decision in group]
        more = [f"- and {counts[action] - len(lines):,} more"] * (counts[action] > len(lines))
        yield from _section(action.replace("_", " ").capitalize(), lines + more)


def _decision(decision: Decision, with_text: bool) -> str:
    if not with_text:
        return f"- {code_span(decision.memory_id)} {reasons.of_record(decision.reason, with_text=False)}".rstrip()
    successor = f" That one says {quoted(decision.successor_text)}" if decision.successor_text else ""
    return f"- {quoted(decision.text)} {sentence(decision.why)}{successor} ({code_span(decision.memory_id)})"


def _suggestions(store: Store, with_text: bool) -> Iterator[str]:
    best = catalogue.suggestions(store, _SUGGESTIONS_SHOWN)
    if best:
        yield "These may be worth an entry; the best come first. `slowwave review --approve ID` promotes one."
        yield ""
    for row in best:
        if with_text:
            yield f"- {quoted(row['text'])} {sentence(row['reason'])} ({code_span(row['id'])})"
        else:
            yield f"- {code_span(row['id'])} {reasons.of_suggestion(row['rule'], None, row['probability'])}"


def _conflicts(store: Store) -> Iterator[str]:
    for row in store.rows(SQL["conflicts"]):
        yield f"- {quoted(row['later'])} ({code_span(row['later_path'] or 'written')}) seems to replace"
        yield f"  {quoted(row['earlier'])} ({code_span(row['earlier_path'] or 'written')})."
        yield f"  If both hold: {code_span('slowwave restore ' + row['earlier_id'])}"


def recurring_themes(store: Store) -> list[Theme]:
    """Return the themes of the best memories. They are named with those memories' words, so secrets are left out."""
    rows = store.rows(SQL["theme_material"])
    return themes(((row["text"], row["paths"]) for row in rows), may_quote=lambda text: not may_hold_secret(text))


def _themes(store: Store) -> Iterator[str]:
    for theme in recurring_themes(store):
        yield f"- {code_span(theme.name)}: {theme.memories} memories, in {', '.join(map(code_span, theme.paths[:5]))}"


def report_stage(session: Session, policy: Policy, notebook: Notebook) -> Stage:
    def is_wanted() -> bool:
        folder = notebook.notes_folder
        return bool(folder and folder.is_dir()) and policy.report.mode != "none" and not session.store.dry

    return Stage("report", partial(_write, session, policy, notebook), one_page_if(is_wanted), writes_files=True)


def _write(session: Session, policy: Policy, notebook: Notebook, page: Page) -> None:
    notes, private, among_notes = notebook.notes_folder, notebook.reports_folder, notebook.open_reports_folder
    assert notes and private and among_notes
    mode, name, lines = policy.report.mode, f"{session.today}.md", report_lines(session, policy)
    with session.store.holding(Lock.FILE):
        if mode in ("inline", "both"):
            _write_inline(session, notes / name, lines)
        if mode == "private":
            hide_from_git(private)
            move_reports(among_notes, private)
        if mode != "inline":
            path = (private if mode == "private" else among_notes) / name
            files.write_file(path, "\n".join([*lines, ""]).encode(), replacing=files.read_bytes(path))
            session.report = path


def _write_inline(session: Session, path: Path, lines: list[str]) -> None:
    target = FileTarget(path)
    try:
        note = parse_document(path, target.read(), REPORT_MARKERS)
    except InputError as error:
        session.warn("report_not_written", str(error))
        return
    if note.content is not None:
        deeper = [f"#{line}" if line.startswith("#") else line for line in lines]
        target.write(note.content_with(deeper), replacing=note.content)
        session.report = path

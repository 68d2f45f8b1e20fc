"""The health checks. Each looks at what was stored or written, and adds a warning if something is wrong."""

from datetime import datetime, timedelta

from slowwave.errors import FileError, InputError, SlowwaveError
from slowwave.notes.days import note_day
from slowwave.owner.health.schedule import next_dream
from slowwave.pipeline.ingest.notes import Notebook, Scan
from slowwave.pipeline.ingest.notes_folder import advice_on_notes_folder
from slowwave.pipeline.repair.losses import Losses, losses_are_suspect
from slowwave.policy import Policy
from slowwave.results import FailedPage, Notice, RunResult
from slowwave.store.queries import queries_beside
from slowwave.store.runs.run import ALWAYS_COUNTED
from slowwave.store.session import Session
from slowwave.store.store import Lock
from slowwave.text import printable

SQL = queries_beside(__file__)

UNDELIVERED_KEY = "undelivered"
"""Saves the warnings about notifications of the latest run that were not delivered."""
UNDEPLOYED_KEY = "undeployed"
"""Saves the warning that the workspace's nightly deployment could not be made."""

LATENESS = timedelta(hours=1)
_DAYS_WITHOUT_RECALLS = 7
_NIGHTS_WITHOUT_PROMOTION = 7


def overdue_since(session: Session, policy: Policy) -> datetime | None:
    """Return when the first dream that has not completed fell due, or None if none is late."""
    due = next_dream(session.store, policy, session.store.value(SQL["last_success"]))
    return due if due and session.now - due > LATENESS else None


def check_overdue(session: Session, policy: Policy) -> None:
    if due := overdue_since(session, policy):
        session.warn(
            "dream_overdue",
            f"No dream has completed since one fell due at {due.astimezone(policy.zone):%Y-%m-%d %H:%M %Z}. "
            "`slowwave runs` shows what was tried, and `slowwave dream` runs one now.",
        )


def check_last_dream(session: Session) -> None:
    last = session.store.row(SQL["last_dream"], run_lock=Lock.RUN)
    if last and last["status"] == "interrupted":
        session.warn(
            "dream_interrupted",
            f"The last dream, run {last['id']}, was killed. `slowwave dream` does what it left undone.",
        )
    elif last and last["error"]:
        session.warn("dream_failed", f"The last dream, run {last['id']}, ended early: {last['error']}")


def check_failed_pages(session: Session, pages: list[FailedPage]) -> None:
    if pages:
        session.warn(
            "pages_failed",
            f"{len(pages):,} of the pages failed, the first with: {pages[0].error} Redo it with `{pages[0].command}`.",
        )


def check_recalls(session: Session, scan: Scan) -> None:
    """Warn if recalls used to arrive and have stopped while new notes, read or not, kept coming."""
    latest = session.store.rows(SQL["latest_evidence"])[0]
    if latest["recall"] is None or (age := (session.today - latest["recall"]).days) < _DAYS_WITHOUT_RECALLS:
        return
    note_days = [latest["sighting"], *(note_day(path, session.today).day for path in scan.stamps)]
    if any(day and day > latest["recall"] for day in note_days):
        session.warn(
            "recalls_stopped",
            f"The last recall is {age} days old, while the notes have grown. "
            "Check that the agent's searches still reach `slowwave search` or `slowwave record`.",
        )


def check_promotions(session: Session) -> None:
    nights = session.store.rows(SQL["latest_nights"], zone=session.rule.zone.key, nights=_NIGHTS_WITHOUT_PROMOTION)
    if len(nights) < _NIGHTS_WITHOUT_PROMOTION:
        return
    if held_back := session.store.row(SQL["held_back"], since=nights[-1]["started_at"]):
        session.warn(
            "nothing_promoted",
            f"Nothing was promoted in the last {len(nights)} nights, though there are candidates; the rule "
            f"{held_back['rule']} holds back {held_back['count']:,}. `slowwave rank` gives each one's reason.",
        )


def check_notes(session: Session, notebook: Notebook, scan: Scan) -> None:
    """Warn if most notes or their folder are gone. It looks at the disk, so a loss shows before the next dream."""
    if losses_are_suspect(session, notebook):
        return
    paths = session.store.column(SQL["notes_with_sources"])
    gone = sum(map(scan.is_missing, paths))
    if gone and (scan.folder_missing or Losses(gone, 0, len(paths) - gone, 0).massive):
        session.warn(
            "notes_vanished",
            f"{gone:,} of {len(paths):,} notes vanished since the last run. "
            "Bring them back or, if that was meant, run `slowwave repair --accept-missing`.",
        )
    elif scan.folder_missing:
        session.warn(
            "notes_folder_missing",
            f"There is no {notebook.policy.notes.folder}/ folder, so no dream can read a note. "
            + advice_on_notes_folder(notebook.folder, notebook.policy),
        )


def check_readable(session: Session, notebook: Notebook, scan: Scan) -> None:
    """Warn of each note that a dream could not read. Only those that changed since they were last read are opened."""
    for path in scan.unreadable:
        session.warn("note_unreadable", f"{printable(path)} could not be read. Check its permissions and its disk.")
    read = {row["path"]: row["stamp"] for row in session.store.rows(SQL["note_stamps"])}
    for path, stamp in scan.stamps.items():
        try:
            if read.get(path) != stamp:
                notebook.load(path, stamp)
        except FileError as error:
            session.warn("note_unreadable", printable(str(error)))
        except InputError as error:
            session.warn("note_skipped", printable(str(error)))


def check_deliveries(session: Session) -> None:
    for notice in [*(session.store.saved(UNDELIVERED_KEY) or []), *(session.store.saved(UNDEPLOYED_KEY) or [])]:
        session.warn(notice["code"], notice["message"])


def health_warnings(session: Session) -> list[Notice]:
    """Return the warnings about failures that take many nights to show, and that no single run can see."""
    apart = Session(session.store, session.workspace, session.rule, session.now)
    check_recalls(apart, Scan())
    check_promotions(apart)
    return apart.warnings


def failed_result(workspace: str, verb: str, error: Exception, session: Session | None = None) -> RunResult:
    """Make the result of a run that raised an error. Given the run's `session`, it counts the work that committed."""
    message = printable(str(error) if isinstance(error, SlowwaveError) else repr(error))
    return RunResult(
        run_id=session.run_id if session else None,
        verb=verb,
        workspace=session.workspace.name if session else workspace,
        status="failed",
        counts=dict.fromkeys(ALWAYS_COUNTED, 0) | dict(session.counts if session else {}),
        warnings=[Notice(code="run_failed", message=message), *(session.warnings if session else [])],
    )

"""Health by outcome: each check looks at what was stored or written, and warns if it should have been otherwise."""

from datetime import timedelta

from slowwave.errors import SlowwaveError
from slowwave.health.schedule import next_dream
from slowwave.ingest.notes import Notebook, Scan
from slowwave.notes.days import note_day
from slowwave.policy import Policy
from slowwave.repair.losses import Losses, losses_are_suspect
from slowwave.results import FailedPage, Notice, RunResult
from slowwave.runs.run import ALWAYS_COUNTED
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside
from slowwave.store.store import Lock
from slowwave.text import printable

SQL = queries_beside(__file__)

UNDELIVERED_MARK = "undelivered"
"""The warnings about the latest run's notifications."""

LATENESS = timedelta(hours=1)
_DAYS_WITHOUT_RECALLS = 7
_NIGHTS_WITHOUT_PROMOTION = 7


def check_overdue(ledger: Ledger, policy: Policy) -> None:
    due = next_dream(ledger.store, policy, ledger.store.value(SQL["last_success"]))
    if due and ledger.now - due > LATENESS:
        ledger.warn(
            "dream_overdue",
            f"No dream has completed since one fell due at {due.astimezone(policy.zone):%Y-%m-%d %H:%M %Z}. "
            "`slowwave runs` shows what was tried, and `slowwave dream` runs one now.",
        )


def check_last_dream(ledger: Ledger) -> None:
    last = ledger.store.row(SQL["last_dream"], lock=Lock.RUN)
    if last and last["status"] == "interrupted":
        ledger.warn(
            "dream_interrupted",
            f"The last dream, run {last['id']}, was killed. `slowwave dream` does what it left undone.",
        )
    elif last and last["error"]:
        ledger.warn("dream_failed", f"The last dream, run {last['id']}, ended early: {last['error']}")


def check_failed_pages(ledger: Ledger, pages: list[FailedPage]) -> None:
    if pages:
        ledger.warn(
            "pages_failed",
            f"{len(pages):,} of the pages failed, the first with: {pages[0].error} Redo it with `{pages[0].command}`.",
        )


def check_recalls(ledger: Ledger, scan: Scan) -> None:
    """A workspace that never had a recall needs none. Notes count even if no dream has read them yet."""
    latest = ledger.store.rows(SQL["latest_evidence"])[0]
    if latest["recall"] is None or (age := (ledger.today - latest["recall"]).days) < _DAYS_WITHOUT_RECALLS:
        return
    note_days = [latest["sighting"], *(note_day(path, ledger.today).day for path in scan.stamps)]
    if any(day and day > latest["recall"] for day in note_days):
        ledger.warn(
            "recalls_stopped",
            f"The last recall is {age} days old, while the notes have grown. "
            "Check that the agent's searches still reach `slowwave search` or `slowwave record`.",
        )


def check_promotions(ledger: Ledger) -> None:
    nights = ledger.store.rows(SQL["latest_nights"], zone=ledger.rule.zone.key, nights=_NIGHTS_WITHOUT_PROMOTION)
    if len(nights) < _NIGHTS_WITHOUT_PROMOTION:
        return
    if held_back := ledger.store.row(SQL["held_back"], since=nights[-1]["started_at"]):
        ledger.warn(
            "nothing_promoted",
            f"Nothing was promoted in the last {len(nights)} nights, though there are candidates; the rule "
            f"{held_back['rule']} holds back {held_back['count']:,}. `slowwave rank` gives each one's reason.",
        )


def check_notes(ledger: Ledger, notebook: Notebook, scan: Scan) -> None:
    """Also against the notes on disk, so that a loss shows before the next dream."""
    if losses_are_suspect(ledger, notebook):
        return
    paths = ledger.store.column(SQL["notes_with_sources"])
    gone = sum(map(scan.is_missing, paths))
    if gone and (scan.folder_missing or Losses(gone, 0, len(paths) - gone, 0).massive):
        ledger.warn(
            "notes_vanished",
            f"{gone:,} of {len(paths):,} notes vanished since the last run. "
            "Bring them back or, if that was meant, run `slowwave repair --accept-missing`.",
        )
    elif scan.folder_missing:
        ledger.warn(
            "notes_folder_missing",
            f"There is no {notebook.policy.notes.folder}/ folder, so no dream can read a note. "
            "Create it, or set notes.folder in slowwave.toml.",
        )


def check_deliveries(ledger: Ledger) -> None:
    for notice in ledger.store.mark(UNDELIVERED_MARK) or []:
        ledger.warn(notice["code"], notice["message"])


def slow_failures(ledger: Ledger) -> list[Notice]:
    """What no single run can see, because it takes many nights to show."""
    apart = Ledger(ledger.store, ledger.workspace, ledger.rule, ledger.now)
    check_recalls(apart, Scan())
    check_promotions(apart)
    return apart.warnings


def failed_result(workspace: str, verb: str, error: Exception, ledger: Ledger | None = None) -> RunResult:
    """With the `ledger` that it had come to open, it tells what had committed."""
    cause = Notice(
        code="run_failed", message=printable(str(error) if isinstance(error, SlowwaveError) else repr(error))
    )
    return RunResult(
        run_id=ledger.run_id if ledger else None,
        verb=verb,
        workspace=ledger.workspace.name if ledger else workspace,
        status="failed",
        counts=dict.fromkeys(ALWAYS_COUNTED, 0) | dict(ledger.counts if ledger else {}),
        warnings=[cause, *(ledger.warnings if ledger else [])],
    )

"""The sweep: archive what is due. It compares stored due times, and computes none."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from slowwave.errors import InputError
from slowwave.policy import Policy, Retention
from slowwave.runs.stage import Options, Page, Stage, within
from slowwave.store import lifecycle
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

DEFAULT_PAGE_SIZE = 2500
MARK = "sweep_cursor"


class Cursor(BaseModel, frozen=True):
    version: Literal[1] = 1
    scope: str
    """The salt of the workspace that it belongs to."""
    due_at: AwareDatetime = datetime.min.replace(tzinfo=UTC)
    memory_id: str = ""


def count_due(ledger: Ledger) -> int:
    rows = ledger.store.table("lifecycle")
    return rows.where(rows["due_at"] <= ledger.now, set_aside=None).count()


def _pages(ledger: Ledger, limits: Retention, options: Options) -> Iterator[Page]:
    store = ledger.store
    if options.restart:
        store.set_mark(MARK, None)
    yield from within(limits.max_seconds, _due_pages(ledger, limits, options), when_cut=lambda: None)
    ledger.counts["remaining"] = remaining = count_due(ledger)
    if remaining:
        ledger.warn(
            "sweep_unfinished",
            f"{remaining:,} memories are still due. The next sweep goes on with them; "
            "retention.max_per_run and retention.max_seconds bound each one.",
        )
    else:
        store.set_mark(MARK, None)
    pinned = store.table("lifecycle").where(pinned=True)
    expired = pinned.where(pinned["expires_on"] < ledger.today, pinned["status"] != "archived")
    for id in expired.values("memory_id", limit=100):
        ledger.warn("expired_but_pinned", f"Memory {id} has expired, but is pinned. `slowwave unpin {id}` lets it go.")


def _due_pages(ledger: Ledger, limits: Retention, options: Options) -> Iterator[Page]:
    """From the saved cursor to the end, then from the start to the cursor, so that nothing due is left behind."""
    start = Cursor(scope=ledger.workspace.salt)
    end = Cursor(scope=start.scope, due_at=ledger.now, memory_id=chr(0x10FFFF))
    saved = saved_cursor(ledger)
    limit = ledger.counts["archived"] + limits.max_per_run
    for cursor, last in [(saved, end), (start, saved)] if saved else [(start, end)]:
        while (size := min(options.page_size or DEFAULT_PAGE_SIZE, limit - ledger.counts["archived"])) > 0:
            found = ledger.store.row(
                SQL["next_page"],
                after_due=cursor.due_at,
                after_id=cursor.memory_id,
                last_due=last.due_at,
                last_id=last.memory_id,
                now=ledger.now,
                size=size,
            )
            if found is None:
                break
            ids = found["ids"].split("\n")
            cursor = Cursor(scope=start.scope, due_at=found["due_at"], memory_id=ids[-1])
            yield Page(ids, cursor)


def _archive(ledger: Ledger, page: Page) -> None:
    store = ledger.store
    missed_some = True
    while missed_some:  # at most twice, as the rows stay locked
        outcome = store.rows(SQL["archive"], ids="\n".join(page.ids), now=ledger.now, run=ledger.run_id)[0]
        ledger.counts["archived"] += outcome["archived"]
        ledger.counts["demoted"] += outcome["demoted"]
        missed_some = outcome["missed_some"]
    if outcome["faulty"]:
        lifecycle.set_aside(ledger, outcome["faulty"])
    if page.context:
        store.set_mark(MARK, page.context)


def sweep_stage(ledger: Ledger, policy: Policy, options: Options) -> Stage:
    def size() -> int:
        return min(count_due(ledger), policy.retention.max_per_run)

    return Stage("sweep", partial(_archive, ledger), partial(_pages, ledger, policy.retention, options), size=size)


def saved_cursor(ledger: Ledger) -> Cursor | None:
    if (saved := ledger.store.mark(MARK)) is None:
        return None
    remedy = "Nothing was archived. Run `slowwave sweep --restart` to start from the beginning."
    try:
        cursor = Cursor.model_validate(saved)
    except ValidationError:
        raise InputError(f"The saved sweep cursor is corrupt, or from a newer slowwave. {remedy}") from None
    if cursor.scope != ledger.workspace.salt:
        raise InputError(f"The saved sweep cursor belongs to another workspace. {remedy}")
    return cursor

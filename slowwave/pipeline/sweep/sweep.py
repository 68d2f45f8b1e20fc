"""The sweep, which archives every memory whose stored due time has passed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from slowwave.errors import InputError
from slowwave.policy import Policy, Retention
from slowwave.store import catalogue, lifecycle
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, within
from slowwave.store.session import Session

SQL = queries_beside(__file__)

DEFAULT_PAGE_SIZE = 2500
CURSOR_KEY = "sweep_cursor"


class Cursor(BaseModel, frozen=True):
    version: Literal[1] = 1
    scope: str
    """The salt of the workspace that this cursor belongs to, which identifies that workspace."""
    due_at: AwareDatetime = datetime.min.replace(tzinfo=UTC)
    memory_id: str = ""


def count_due(session: Session) -> int:
    rows = session.store.table("lifecycle")
    return rows.where(rows["due_at"] <= session.now, set_aside=None).count()


def _pages(session: Session, limits: Retention, options: Options) -> Iterator[Page]:
    store = session.store
    if options.restart:
        store.save(CURSOR_KEY, None)
    yield from within(limits.max_seconds, _due_pages(session, limits, options), when_cut=lambda: None)
    session.counts["remaining"] = remaining = count_due(session)
    if remaining:
        session.warn(
            "sweep_unfinished",
            f"{remaining:,} memories are still due. The next sweep goes on with them; "
            "retention.max_per_run and retention.max_seconds bound each one.",
        )
    else:
        store.save(CURSOR_KEY, None)
    pinned = store.table("lifecycle").where(pinned=True)
    expired = pinned.where(pinned["expires_on"] < session.today, pinned["status"] != "archived")
    for id in expired.values("memory_id", limit=100):
        name = catalogue.name_of(store, id)
        session.warn("expired_but_pinned", f"{name} has expired, but is pinned. `slowwave unpin {id}` lets it go.")


def _due_pages(session: Session, limits: Retention, options: Options) -> Iterator[Page]:
    """Yield pages of due memories, from the saved cursor to the end and then from the start to the cursor."""
    start = Cursor(scope=session.workspace.salt)
    end = Cursor(scope=start.scope, due_at=session.now, memory_id=chr(0x10FFFF))
    saved = saved_cursor(session)
    limit = session.counts["archived"] + limits.max_per_run
    for cursor, last in [(saved, end), (start, saved)] if saved else [(start, end)]:
        while (size := min(options.page_size or DEFAULT_PAGE_SIZE, limit - session.counts["archived"])) > 0:
            found = session.store.row(
                SQL["next_page"],
                after_due=cursor.due_at,
                after_id=cursor.memory_id,
                last_due=last.due_at,
                last_id=last.memory_id,
                now=session.now,
                size=size,
            )
            if found is None:
                break
            ids = found["ids"].split("\n")
            cursor = Cursor(scope=start.scope, due_at=found["due_at"], memory_id=ids[-1])
            yield Page(ids, cursor)


def _archive(session: Session, page: Page) -> None:
    store = session.store
    missed_some = True
    while missed_some:  # This runs at most twice, since the rows stay locked.
        outcome = store.rows(SQL["archive"], ids="\n".join(page.ids), now=session.now, run=session.run_id)[0]
        session.counts["archived"] += outcome["archived"]
        session.counts["demoted"] += outcome["demoted"]
        missed_some = outcome["missed_some"]
    if outcome["faulty"]:
        lifecycle.set_aside(session, outcome["faulty"])
    if page.context:
        store.save(CURSOR_KEY, page.context)


def sweep_stage(session: Session, policy: Policy, options: Options) -> Stage:
    def size() -> int:
        return min(count_due(session), policy.retention.max_per_run)

    return Stage("sweep", partial(_archive, session), partial(_pages, session, policy.retention, options), size=size)


def saved_cursor(session: Session) -> Cursor | None:
    if (saved := session.store.saved(CURSOR_KEY)) is None:
        return None
    remedy = "Nothing was archived. Run `slowwave sweep --restart` to start from the beginning."
    try:
        cursor = Cursor.model_validate(saved)
    except ValidationError:
        raise InputError(f"The saved sweep cursor is corrupt, or from a newer slowwave. {remedy}") from None
    if cursor.scope != session.workspace.salt:
        raise InputError(f"The saved sweep cursor belongs to another workspace. {remedy}")
    return cursor

"""Handles changed retention settings: memories keep their old due times until the operator accepts the change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from slowwave.model.state import due
from slowwave.store import lifecycle
from slowwave.store.queries import queries_beside
from slowwave.store.runs.stage import Options, Page, Stage, keyset_pages
from slowwave.store.session import Session

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000


def _pages(session: Session, options: Options) -> Iterator[Page]:
    rule = session.rule
    if not session.store.value(SQL["any_outdated"], rule=str(rule)):
        return
    pages = keyset_pages(session.store, SQL["outdated"], options.page_size or _PAGE_SIZE, rule=str(rule))
    if options.accept_policy:
        yield from pages
        return
    outdated = would_fall_due = 0
    for page in pages:
        for state in lifecycle.read(session.store, page.ids).values():
            outdated += 1
            would_fall_due += (then := due(replace(state, rule=rule))) is not None and then.at <= session.now
    if outdated:
        session.warn(
            "policy_changed",
            f"The retention rule or the time zone changed. {outdated:,} memories keep their earlier due times; "
            f"under the new rule {would_fall_due:,} would be due now. `slowwave sweep --accept-policy` applies it.",
        )


def _recompute(session: Session, page: Page) -> None:
    changed = lifecycle.change(session, page.ids, lambda state: replace(state, rule=session.rule))
    session.counts["recomputed"] += len(changed)


def recompute_stage(session: Session, options: Options) -> Stage:
    return Stage("recompute", partial(_recompute, session), partial(_pages, session, options))

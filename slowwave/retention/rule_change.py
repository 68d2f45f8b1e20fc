"""After the policy's retention rule changed: rows keep their old one until the operator accepts the new."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from slowwave.model.state import due
from slowwave.runs.stage import Options, Page, Stage, keyset_pages
from slowwave.store import lifecycle
from slowwave.store.ledger import Ledger
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)

_PAGE_SIZE = 1000


def _pages(ledger: Ledger, options: Options) -> Iterator[Page]:
    rule = ledger.rule
    if not ledger.store.value(SQL["any_outdated"], rule=str(rule)):
        return
    pages = keyset_pages(ledger.store, SQL["outdated"], options.page_size or _PAGE_SIZE, rule=str(rule))
    if options.accept_policy:
        yield from pages
        return
    outdated = would_fall_due = 0
    for page in pages:
        for state in lifecycle.read(ledger.store, page.ids).values():
            outdated += 1
            would_fall_due += (then := due(replace(state, rule=rule))) is not None and then.at <= ledger.now
    if outdated:
        ledger.warn(
            "policy_changed",
            f"The retention rule or the time zone changed. {outdated:,} memories keep their earlier due times; "
            f"under the new rule {would_fall_due:,} would be due now. `slowwave sweep --accept-policy` applies it.",
        )


def _recompute(ledger: Ledger, page: Page) -> None:
    changed = lifecycle.change(ledger, page.ids, lambda state: replace(state, rule=ledger.rule))
    ledger.counts["recomputed"] += len(changed)


def recompute_stage(ledger: Ledger, options: Options) -> Stage:
    return Stage("recompute", partial(_recompute, ledger), partial(_pages, ledger, options))

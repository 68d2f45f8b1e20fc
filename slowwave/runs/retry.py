"""Redoing the failed pages of an earlier run, against the evidence as it is now."""

from collections.abc import Iterator
from itertools import chain

from slowwave.errors import InputError, NotFoundError
from slowwave.promotion.stage import WITHDRAW
from slowwave.runs import history
from slowwave.runs.run import Run, Work
from slowwave.runs.stage import Page
from slowwave.runs.verbs import PROPOSING, STAGES, only_proposes
from slowwave.store.queries import queries_beside

SQL = queries_beside(__file__)


def failed_work(run: Run, earlier_run: str, page_id: int | None) -> Iterator[Work]:
    session = run.session
    run_id = history.resolve_run(session, earlier_run)
    if page_id is not None and not session.store.value(SQL["has_page"], run=run_id, number=page_id):
        raise NotFoundError(f"Run {run_id} has no page {page_id}. `slowwave runs` lists its failed pages.")
    pages = [page for page in history.failed_pages(session, run_id) if page_id in (None, page.id)]
    if not pages:
        session.warn("nothing_to_retry", f"Run {run_id} has no such failed page left, so nothing was done.")
    in_review = only_proposes(session, run.options)
    stages = {stage.name: stage for stage in chain(*PROPOSING.values(), () if in_review else STAGES["dream"])}
    if deciding := next((page for page in pages if page.stage not in stages), None):
        raise InputError(
            f"The policy asks for review, and redoing page {deciding.id} ({deciding.stage}) would act at once. "
            "Nothing was changed. A dream proposes that work; to act at once, retry with --skip-review."
        )
    yield from run.until_stopped(Work(stages[p.stage], Page(p.ids), run_id, p.id, redone=True) for p in pages)
    with session.transaction():
        session.store.execute(SQL["complete_if_mended"], run=run_id)
    if not in_review:
        yield from run.work(WITHDRAW)

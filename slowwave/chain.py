"""Running a chain of links on one workspace. The chains themselves are in `links.py`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from inspect import unwrap
from itertools import takewhile
from typing import Any

from slowwave.dream import Dream
from slowwave.errors import InputError, PageError
from slowwave.pipeline.sweep.sweep import CURSOR_KEY
from slowwave.results import FailedPage, RunResult
from slowwave.store import verdicts
from slowwave.store.runs import history, proposals
from slowwave.store.runs.changes import Change, changes_made, stamped
from slowwave.store.runs.run import Run
from slowwave.store.runs.stage import Options, Page, Stage

Link = Callable[["ChainRun"], Any]
"""A function that lists the stages of one step, or the Prefect task that wraps such a function."""


@dataclass(frozen=True)
class Chain:
    """The links that a verb runs, in order."""

    verb: str
    """The name under which its runs are recorded."""
    links: Sequence[Link]
    writes_report: bool = False
    """Whether its runs write the day's report to a file."""

    def has(self, link: Link) -> bool:
        """Tell whether the chain has this link, as a function or as the task of the same name."""
        return any(each.__name__ == link.__name__ for each in self.links)

    def shortened(self, verb: str, *, without: Sequence[Link]) -> "Chain":
        """Make another verb's chain by leaving links out."""
        return Chain(verb, [link for link in self.links if link not in without])

    def run_by(self, tasks: Sequence[Link]) -> "Chain":
        """Return the chain with these tasks in place of the links that they are named for."""
        return replace(self, links=[task for task in tasks if self.has(task)])


class ChainRun(Run):
    """One walk along a chain, without Prefect. `tasks.link.PrefectRun` is the same walk with a task for each link."""

    def __init__(
        self, dream: Dream, chain: Chain, options: Options | None = None, flow_run_id: str | None = None
    ) -> None:
        super().__init__(dream.session, chain.verb, flow_run_id)
        self.dream, self.chain, self.options = dream, chain, options or Options()
        self.in_review = dream.policy.review and not self.options.skip_review and not dream.store.dry
        """The owner wants to approve changes first, so the stages that would make them are left out."""
        self._redo: tuple[str, list[FailedPage]] | None = None
        self._promotes_again = False

    def walk(self, *, stop_before: Link | None = None) -> RunResult:
        """Do the links in order. A failed page is recorded, and the rest of the chain goes on."""
        if self.dream.is_enabled():
            self.dream.parts  # noqa: B018 (A faulty extension is reported before a run is recorded.)
            with self.recorded():
                if self.options.run_id is not None:
                    self._find_pages_to_redo(self.options.run_id)
                for link in takewhile(lambda link: link is not stop_before, self.chain.links):
                    self.do_link(link)
        return self.result()

    def do_link(self, link: Link) -> None:
        self.perform(unwrap(link)(self))

    def perform(self, stages: Iterable[Stage]) -> None:
        allowed = [stage for stage in stages if not (stage.decides and self.in_review)]
        super().perform(filter(None, map(self._to_redo, allowed)) if self._redo else allowed)

    def result(self) -> RunResult:
        result, dream = super().result(), self.dream
        if dream.store.dry:
            return result.model_copy(
                update={"diff": "\n".join(filter(None, [dream.tidy.dry_diff(), dream.file.dry_diff()]))}
            )
        return result

    def proposal_stage(self) -> Stage:
        """Make the stage that walks this chain on a dry copy, and stores its changes for the owner to approve."""
        return Stage("propose", self._propose, writes_files=True, promotes=self.in_review)

    def _propose(self, page: Page) -> None:
        store, verb = self.dream.store, "dream" if self._redo else self.verb
        if self.options.restart:
            store.save(CURSOR_KEY, None)
        with self.dream.dry_copy() as copy:
            options = replace(self.options, ask_editor=False, run_id=None)
            result, changes = changes_of(copy, replace(self.chain, verb=verb), options)
            passed_over = verdicts.stored(copy.store)
        for failed in result.failed_pages:
            if failed.stage != self.dream.ingest.stage().name:  # An unreadable note has failed in the real run already.
                raise PageError(f"the {failed.stage} stage failed: {failed.error}")
        with self.session.transaction():
            proposals.renew(store, verb, changes)
            verdicts.replace_all(store, passed_over)
        proposals.announce(self.session, result, changes)

    def _find_pages_to_redo(self, run_id: str) -> None:
        self._redo = history.pages_to_redo(self.session, run_id, self.options.page)
        deciding = {stage.name for link in self.chain.links for stage in unwrap(link)(self) if stage.decides}
        for page in self._redo[1]:
            if self.in_review and page.stage in deciding:
                raise InputError(
                    f"The policy asks for review, and redoing page {page.id} ({page.stage}) would act at once. "
                    "Nothing was changed. A dream proposes that work; to act at once, retry with --skip-review."
                )

    def _to_redo(self, stage: Stage) -> Stage | None:
        """Cut a stage down to what a retry does of it: its failed pages, or all of it if those pages need that."""
        assert self._redo is not None
        if any(page.stage == stage.name for page in self._redo[1]):
            self._promotes_again |= stage.needs_promotion
            return replace(stage, redoes=self._redo)
        return stage if stage.after_any_retry or (stage.promotes and self._promotes_again) else None


def changes_of(dry: Dream, chain: Chain, options: Options | None = None) -> tuple[RunResult, list[Change]]:
    """Walk a chain on a dry copy, and list what it changed there."""
    result = ChainRun(dry, chain, replace(options or Options(), tidy=True)).walk()
    return result, [*dry.tidy.made, *stamped(dry.store, changes_made(dry.session))]

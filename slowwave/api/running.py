"""The verbs that run as Prefect flows."""

from typing import Any

from slowwave.api.front import Front
from slowwave.deployments.connection import orchestrated
from slowwave.errors import InputError, RunFailedError
from slowwave.results import RunRecord, RunResult
from slowwave.runs import history


class Running(Front):
    """A run with failed pages still returns: its status is "failed", and `failed_pages` says what to redo."""

    def dream(self, *, dry_run: bool = False, refresh: bool = False) -> RunResult:
        """The nightly run: import, ingest, repair, promote, sweep and report."""
        return self._flow("dream", dry_run=dry_run, refresh=refresh)

    def repair(
        self,
        *,
        dry_run: bool = False,
        refresh: bool = False,
        accept_missing: bool = False,
        page_size: int | None = None,
        skip_review: bool = False,
    ) -> RunResult:
        """Fix what `audit` finds."""
        return self._flow(
            "repair",
            dry_run=dry_run,
            refresh=refresh,
            accept_missing=accept_missing,
            page_size=page_size,
            skip_review=skip_review,
        )

    def promote(self, *, dry_run: bool = False, refresh: bool = False, skip_review: bool = False) -> RunResult:
        """Fill MEMORY.md with the memories that earn their room."""
        return self._flow("promote", dry_run=dry_run, refresh=refresh, skip_review=skip_review)

    def sweep(
        self,
        *,
        dry_run: bool = False,
        refresh: bool = False,
        page_size: int | None = None,
        accept_policy: bool = False,
        restart: bool = False,
        skip_review: bool = False,
    ) -> RunResult:
        """Archive the memories that are due."""
        return self._flow(
            "sweep",
            dry_run=dry_run,
            refresh=refresh,
            page_size=page_size,
            accept_policy=accept_policy,
            restart=restart,
            skip_review=skip_review,
        )

    def retry(self, run_id: str, *, page: int | None = None, skip_review: bool = False) -> RunResult:
        """Redo a run's failed pages, or one of them."""
        with self._session() as session:
            run_id = history.resolve_run(session, run_id)
        return self._flow("retry", run_id=run_id, page=page, skip_review=skip_review)

    def runs(self, *, limit: int = 20) -> list[RunRecord]:
        """The latest runs, newest first."""
        with self._session() as session:
            return history.recent_runs(session, limit)

    def _flow(self, verb: str, **parameters: Any) -> RunResult:
        if (page_size := parameters.get("page_size")) is not None and page_size < 1:
            raise InputError(f"A page of {page_size} memories cannot be. Give a page size of 1 or more.")
        # Bad input is refused here, before the wait for Prefect.
        with self._session(changes=not parameters.get("dry_run")) as session:
            workspace = session.workspace
        with orchestrated():
            from slowwave import flows

            try:
                result: RunResult = getattr(flows, verb)(
                    workspace.reference, now=self._now and session.now, **parameters
                )
            except RunFailedError as error:
                if error.result is None:
                    raise
                return error.result
        return result

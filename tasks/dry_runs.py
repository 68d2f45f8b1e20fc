"""Dry runs, cached through Prefect's task cache."""

import secrets
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import cast

from prefect import task
from prefect.states import Failed

from slowwave.dream import Dream, open_dream
from slowwave.errors import FileError, InputError, SlowwaveError
from slowwave.results import Result, RunResult
from slowwave.scheduling.prefect.artifacts import report_of, show
from slowwave.scheduling.prefect.labels import label_flow_run
from slowwave.scheduling.prefect.privacy import discreet
from slowwave.scheduling.quiet import dry_quiet_dream
from slowwave.settings import load_settings
from slowwave.store.runs.stage import Options

_LIFETIME = timedelta(days=1)


class _Outcome(Result):
    result: RunResult
    report: str
    """Kept too, as it tells of a copy of the workspace that is gone afterwards."""


@task(name="dry run", persist_result=True, result_serializer="json", cache_expiration=_LIFETIME)
def run_dry(workspace: str, verb: str, options: Options, now: datetime, may_be_quiet: bool) -> str:
    try:
        with discreet(load_settings()), open_dream(workspace, now) as dream:
            if may_be_quiet and (result := dry_quiet_dream(dream)):  # which needs no copy
                return _outcome(dream, result)
        with discreet(load_settings()), open_dream(workspace, now, dry=True, for_run=True) as dream:
            return _outcome(dream, dream.run(verb, options))
    except SlowwaveError as error:  # which needs no traceback
        return cast(str, Failed(message=str(error), data=error))


def cached_dry_run(workspace: str, verb: str, options: Options, now: datetime | None, *, refresh: bool) -> RunResult:
    with open_dream(workspace, now) as dream:
        try:
            key = dream.fingerprint(verb, options)
        except (InputError, FileError):  # The run meets this fault again, if it needs that file at all.
            key = secrets.token_hex()
    label_flow_run(dream.session, f"dry {verb}")
    folder = dream.cache
    folder.mkdir(mode=0o700, exist_ok=True)
    cached = run_dry.with_options(
        cache_key_fn=lambda context, parameters: key,
        result_storage=folder,
        refresh_cache=refresh,
        cache_result_in_memory=True,
    )
    state = cached(workspace, verb, options, dream.session.now, verb == "dream" and not refresh, return_state=True)
    repeatable = False
    try:
        outcome = _Outcome.model_validate_json(state.result())
        repeatable = _is_repeatable(outcome.result)
    finally:
        _tidy(folder, discard=None if repeatable else key)
    show(dream, outcome.result, outcome.report)
    return outcome.result.model_copy(update={"cached": state.name == "Cached"})


def _outcome(dream: Dream, result: RunResult) -> str:
    return _Outcome(result=result, report=report_of(dream, result)).model_dump_json()


def _is_repeatable(result: RunResult) -> bool:
    """A fault of the moment is not in the cache's key, so its outcome must not be kept."""
    return result.status == "completed" and all(
        w.code not in ("model_unavailable", "editor_failed") for w in result.warnings
    )


def _tidy(folder: Path, discard: str | None) -> None:
    """Prefect writes its files readable by all, and never deletes expired ones."""
    oldest = time.time() - _LIFETIME.total_seconds()
    for path in folder.iterdir():
        if path.name == discard or path.stat().st_mtime < oldest:
            path.unlink(missing_ok=True)
        else:
            path.chmod(0o600)

"""Dry runs, cached through Prefect's task cache."""

import time
from datetime import datetime, timedelta
from pathlib import Path

from prefect import task

from slowwave.results import RunResult
from slowwave.runs.rehearsal import fingerprint, run_stages
from slowwave.runs.stage import Options
from slowwave.session import open_session
from slowwave.settings import load_settings
from slowwave.tasks.discretion import discreet
from slowwave.tasks.labels import label_flow_run

_LIFETIME = timedelta(days=1)


@task(name="dry run", persist_result=True, result_serializer="json", cache_expiration=_LIFETIME)
def rehearse(workspace: str, verb: str, options: Options, now: datetime) -> str:
    with discreet(load_settings()), open_session(workspace, now, scratch=True, for_run=True) as session:
        return run_stages(session, verb, options).model_dump_json()


def preview(workspace: str, verb: str, options: Options, now: datetime | None, *, refresh: bool) -> RunResult:
    with open_session(workspace, now) as session:
        key = fingerprint(session, verb, options)
    label_flow_run(session, f"dry {verb}")
    folder = session.cache_folder
    folder.mkdir(mode=0o700, exist_ok=True)
    cached = rehearse.with_options(
        cache_key_fn=lambda context, parameters: key,
        result_storage=folder,
        refresh_cache=refresh,
        cache_result_in_memory=True,
    )
    state = cached(workspace, verb, options, session.now, return_state=True)
    result = RunResult.model_validate_json(state.result())
    _tidy(folder, discard=None if _is_repeatable(result) else key)
    return result.model_copy(update={"cached": state.name == "Cached"})


def _is_repeatable(result: RunResult) -> bool:
    """A fault of the moment is not in the cache's key, so its outcome must not be kept."""
    return result.status == "completed" and all(w.code != "model_unavailable" for w in result.warnings)


def _tidy(folder: Path, discard: str | None) -> None:
    """Prefect writes its files readable by all, and never deletes expired ones."""
    oldest = time.time() - _LIFETIME.total_seconds()
    for path in folder.iterdir():
        if path.name == discard or path.stat().st_mtime < oldest:
            path.unlink(missing_ok=True)
        else:
            path.chmod(0o600)

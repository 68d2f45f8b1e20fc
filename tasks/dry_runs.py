"""Dry runs, cached through Prefect's task cache."""

import secrets
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import cast

from prefect import task
from prefect.states import Failed
from prefect.utilities.annotations import quote

from slowwave.chain import Chain, ChainRun
from slowwave.dream import Dream, open_dream
from slowwave.errors import FileError, InputError, SlowwaveError
from slowwave.results import Result, RunResult
from slowwave.scheduling.prefect.artifacts import report_of, show
from slowwave.scheduling.prefect.labels import label_flow_run
from slowwave.scheduling.prefect.privacy import allows_text, discreet
from slowwave.scheduling.quiet import dry_quiet_dream
from slowwave.settings import load_settings
from slowwave.store.runs.stage import Options
from slowwave.text import digest

_LIFETIME = timedelta(days=1)


class _Outcome(Result):
    result: RunResult
    report: str
    """The report is cached too, since the copy that it describes is gone afterwards."""


@task(name="dry run", persist_result=True, result_serializer="json", cache_expiration=_LIFETIME)
def run_dry(chain: Chain, workspace: str, options: Options, now: datetime, may_be_quiet: bool) -> str:
    """Walk the chain on a private copy of the workspace, and return the result and its report as JSON."""
    try:
        with discreet(load_settings()), open_dream(workspace, now) as dream:
            if may_be_quiet and (result := dry_quiet_dream(dream)):  # Nothing changed, so no copy is needed.
                return _outcome(dream, result)
        with discreet(load_settings()), open_dream(workspace, now, dry=True, for_run=True) as dream:
            return _outcome(dream, ChainRun(dream, chain, options).walk())
    except SlowwaveError as error:  # It needs no traceback.
        return cast(str, Failed(message=str(error), data=error))


def cached_dry_run(chain: Chain, workspace: str, options: Options, now: datetime | None, *, refresh: bool) -> RunResult:
    """Do a dry run, or take its result from the cache if nothing that it depends on has changed."""
    verb = chain.verb
    with open_dream(workspace, now) as dream:
        try:
            key = cache_key(dream, verb, options)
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
    may_be_quiet = verb == "dream" and not refresh
    state = cached(quote(chain), workspace, options, dream.session.now, may_be_quiet, return_state=True)
    repeatable = False
    try:
        outcome = _Outcome.model_validate_json(state.result())
        repeatable = _is_repeatable(outcome.result)
    finally:
        _clean_cache(folder, discard=None if repeatable else key)
    show(dream, outcome.result, outcome.report)
    return outcome.result.model_copy(update={"cached": state.name == "Cached"})


def cache_key(dream: Dream, verb: str, options: Options) -> str:
    """Hash everything that a dry run's outcome depends on."""
    store = dream.store
    return digest(
        f"{verb} {options} {dream.session.today} {allows_text(dream.settings)}",
        f"{store.url} {store.revision()} {dream.rules_digest()} {dream.files_digest()} {dream.file.text()!r}",
    )


def _outcome(dream: Dream, result: RunResult) -> str:
    return _Outcome(result=result, report=report_of(dream, result)).model_dump_json()


def _is_repeatable(result: RunResult) -> bool:
    """Tell whether the result may be cached. One that met a passing fault may not."""
    return result.status == "completed" and all(
        w.code not in ("model_unavailable", "editor_failed") for w in result.warnings
    )


def _clean_cache(folder: Path, discard: str | None) -> None:
    """Make the cached files private and delete the expired ones, as Prefect does neither."""
    oldest = time.time() - _LIFETIME.total_seconds()
    for path in folder.iterdir():
        if path.name == discard or path.stat().st_mtime < oldest:
            path.unlink(missing_ok=True)
        else:
            path.chmod(0o600)

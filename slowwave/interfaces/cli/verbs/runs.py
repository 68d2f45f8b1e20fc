"""The commands that start a run."""

import shlex
import shutil
import tempfile
from datetime import UTC, datetime
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DEFAULTS, RUN, Common, Json, app
from slowwave.interfaces.cli.output import remark, say
from slowwave.interfaces.cli.summaries import show_run, show_runs
from slowwave.workspace import Workspace

DryRun = Annotated[bool, Parameter(help="Decide everything and change nothing.")]
Refresh = Annotated[bool, Parameter(help="Do not answer a dry run from the cache.")]
PageSize = Annotated[int | None, Parameter(help="Memories in each transaction.")]
SkipReview = Annotated[bool, Parameter(help="Act at once, though the policy asks for review.")]
_NIGHT_AFTER_THE_EXAMPLE = datetime(2026, 5, 16, 1, tzinfo=UTC)


@app.command(group=RUN)
def dream(
    *,
    every: Annotated[bool, Parameter(name="--all", help="Every workspace that was added, one after another.")] = False,
    dry_run: DryRun = False,
    out: Annotated[Path | None, Parameter(help="With --dry-run: save a plan for `slowwave apply`.")] = None,
    refresh: Annotated[bool, Parameter(help="Run every stage, though nothing has changed.")] = False,
    common: Common = DEFAULTS,
) -> int:
    """The nightly run: ingest, repair, consolidate, rank, promote, sweep and report."""
    if out and (every or not dry_run):
        raise InputError("--out saves the plan of one workspace's dry run. Give it with --dry-run, and without --all.")
    if every and common.name_or_folder != DEFAULTS.name_or_folder:
        raise InputError("--all and -w contradict each other. Give one of them.")
    if out:
        return show_run(common.workspace.plan(out), common.json, plan=out)
    if every:
        return show_runs(Workspace.dream_all(dry_run=dry_run, refresh=refresh, now=common.clock), common.json)
    return show_run(common.workspace.dream(dry_run=dry_run, refresh=refresh), common.json)


@app.command(group=RUN)
def repair(
    *,
    dry_run: DryRun = False,
    refresh: Refresh = False,
    accept_missing: Annotated[bool, Parameter(help="Go on even if most notes vanished at once.")] = False,
    page_size: PageSize = None,
    skip_review: SkipReview = False,
    common: Common = DEFAULTS,
) -> int:
    """Fix what `audit` finds."""
    result = common.workspace.repair(
        dry_run=dry_run, refresh=refresh, accept_missing=accept_missing, page_size=page_size, skip_review=skip_review
    )
    return show_run(result, common.json)


@app.command(group=RUN)
def promote(
    *, dry_run: DryRun = False, refresh: Refresh = False, skip_review: SkipReview = False, common: Common = DEFAULTS
) -> int:
    """Fill MEMORY.md with the best memories that fit its budget."""
    return show_run(common.workspace.promote(dry_run=dry_run, refresh=refresh, skip_review=skip_review), common.json)


@app.command(group=RUN)
def sweep(
    *,
    dry_run: DryRun = False,
    refresh: Refresh = False,
    page_size: PageSize = None,
    accept_policy: Annotated[bool, Parameter(help="First recompute due times under a changed rule.")] = False,
    restart: Annotated[bool, Parameter(help="Ignore the saved cursor.")] = False,
    skip_review: SkipReview = False,
    common: Common = DEFAULTS,
) -> int:
    """Archive the memories that are due."""
    result = common.workspace.sweep(
        dry_run=dry_run,
        refresh=refresh,
        page_size=page_size,
        accept_policy=accept_policy,
        restart=restart,
        skip_review=skip_review,
    )
    return show_run(result, common.json)


@app.command(group=RUN)
def retry(
    run: Annotated[str, Parameter(help="The run's id, from `slowwave runs`.")],
    /,
    *,
    page: Annotated[int | None, Parameter(help="Only this page.")] = None,
    skip_review: SkipReview = False,
    common: Common = DEFAULTS,
) -> int:
    """Redo the failed pages of a run."""
    return show_run(common.workspace.retry(run, page=page, skip_review=skip_review), common.json)


@app.command(group=RUN)
def demo(*, json: Json = False) -> int:
    """Run a dream on a copy of an example workspace."""
    folder = Path(tempfile.mkdtemp(prefix="slowwave-")) / "demo"
    with as_file(files("slowwave")) as package:
        shutil.copytree(package / "example", folder, copy_function=shutil.copyfile)
    for path in [folder, folder / "memory"]:
        path.chmod(0o700)  # the installed copy may be read-only
    remark(f"Copied the example workspace to {folder}")
    workspace = Workspace(folder, now=_NIGHT_AFTER_THE_EXAMPLE)
    workspace.record(folder / "recalls.jsonl")
    status = show_run(workspace.dream(), json)
    if not json:
        say(f"\n{folder / 'MEMORY.md'}:\n\n{(folder / 'MEMORY.md').read_text(encoding='utf-8')}")
        there_and_then = f"-w {shlex.quote(str(folder))} --now {_NIGHT_AFTER_THE_EXAMPLE:%Y-%m-%d}T12:00"
        say(f"Ask why: slowwave explain 'rye flour' {there_and_then}")
        say("On your own agent's folder: slowwave dream --dry-run -w FOLDER")
    return status

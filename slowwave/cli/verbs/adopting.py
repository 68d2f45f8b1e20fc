"""The command that takes over from OpenClaw."""

from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from slowwave.cli.app import DEFAULTS, MANAGE, Common, Yes, app
from slowwave.cli.output import confirm, remark, show, warn
from slowwave.openclaw.results import AdoptResult

_OUTCOMES = {
    "adopted": "adopted",
    "junk": "archived as junk",
    "retired": "already archived",
    "secret": "left out as secret",
    "forgotten": "left out as forgotten",
}


@app.command(group=MANAGE)
def adopt(
    *,
    dry_run: Annotated[bool, Parameter(help="Show what would happen, and change nothing.")] = False,
    yes: Yes = False,
    common: Common = DEFAULTS,
) -> None:
    """Take over what OpenClaw promoted into MEMORY.md: keep the facts, and archive the junk."""
    if dry_run or yes:
        show(common.workspace.adopt(dry_run=dry_run), common.json, _all_lines)
        return
    preview = common.workspace.adopt(dry_run=True)
    if preview.earlier_file is None:
        show(preview, common.json, _all_lines)
        return
    for line in _change_lines(preview):
        remark(line)
    warn(preview.warnings)
    confirm(f"Rewrite {preview.file}?", yes)
    result = common.workspace.adopt(digest=preview.digest)
    if not common.json:
        result = result.model_copy(update={"warnings": [w for w in result.warnings if w not in preview.warnings]})
    show(result, common.json, _closing_lines)


def _all_lines(result: AdoptResult) -> Iterator[str]:
    if result.earlier_file is None:
        yield f"{result.file} holds nothing that OpenClaw promoted."
    else:
        yield from _change_lines(result)
        yield from _closing_lines(result)


def _change_lines(result: AdoptResult) -> Iterator[str]:
    yield f"{result.diff}\n"
    counts = [f"{result.counts[name]:,} {label}" for name, label in _OUTCOMES.items() if result.counts[name]]
    yield f"Entries: {', '.join(counts) or 'none; only markers and scores go'}."
    yield f"{result.characters_freed:,} characters {'would be ' * result.dry_run}freed."


def _closing_lines(result: AdoptResult) -> Iterator[str]:
    if result.dry_run:
        yield "Nothing was changed. Run it without --dry-run to do this."
        return
    yield f"Adopted (run {result.run_id}). The earlier file is kept as {result.earlier_file}."
    if result.counts["junk"]:
        yield "`slowwave list --status archived` shows the junk, and `slowwave restore ID` brings one back."

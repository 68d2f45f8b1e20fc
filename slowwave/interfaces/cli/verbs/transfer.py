"""The commands that export, import, forget, and take over what a host promoted."""

import sys
from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from slowwave.errors import InputError
from slowwave.hosts.registry import PROMOTING_HOST
from slowwave.interfaces.cli.app import DECIDE, DEFAULTS, MANAGE, Common, Id, Yes, app
from slowwave.interfaces.cli.output import confirm, remark, show, table, warn
from slowwave.interfaces.cli.summaries import status_label
from slowwave.results import AdoptResult, ForgetResult, TransferResult
from slowwave.text import counted

_OUTCOMES = {
    "adopted": "adopted",
    "junk": "archived as junk",
    "retired": "already archived",
    "secret": "left out as secret",
    "forgotten": "left out as forgotten",
}


@app.command(group=DECIDE)
def forget(id: Id, /, *, yes: Yes = False, common: Common = DEFAULTS) -> None:
    """Remove a memory's text from all that slowwave controls, for good."""
    workspace = common.workspace
    if not yes and (doomed := workspace.would_forget(id)):
        for line in table(["ID", "STATUS", "TEXT"], ((m.id, status_label(m), m.full_text) for m in doomed)):
            remark(line)
        confirm(f"Forget {'this' if len(doomed) == 1 else 'these'} for good? It cannot be undone.", yes)
        id = doomed[0].id
    if risk := workspace.risk_of_forgetting(id):
        confirm(f"{risk} Go on anyway?", yes)
    show(workspace.forget(id, risk_trust=bool(risk)), common.json, _forget_lines)


@app.command(group=MANAGE)
def export(
    file: Annotated[str, Parameter(allow_leading_hyphen=True, help="Where to write; by default stdout.")] = "-",
    /,
    *,
    common: Common = DEFAULTS,
) -> None:
    """Write all that is stored for a workspace, as JSON Lines."""
    if file != "-":
        show(common.workspace.export(file), common.json, lambda result: [f"Exported {_contents(result)} to {file}."])
    elif common.json:
        raise InputError("The export itself would go to stdout. Name a FILE for it, or leave out --json.")
    else:
        remark(f"Exported {_contents(common.workspace.export(sys.stdout.buffer))}.")


@app.command(name="import", group=MANAGE)
def import_(
    file: Annotated[str, Parameter(allow_leading_hyphen=True, help="An export, or - for stdin.")],
    /,
    *,
    common: Common = DEFAULTS,
) -> None:
    """Fill an empty workspace from an export."""
    result = common.workspace.import_(file)
    show(result, common.json, lambda result: [f"Imported {_contents(result)} into {result.workspace}."])


def _contents(result: TransferResult) -> str:
    return f"{counted(result.counts['memories'], 'memory', 'memories')} ({sum(result.counts.values()):,} rows)"


def _forget_lines(result: ForgetResult) -> Iterator[str]:
    yield f"Forgot {', '.join(result.ids)}."
    if result.still_in:
        yield "Your own files still hold the text. slowwave does not edit them, and will not learn it again:"
        yield from (f"  {place.path}:{place.line}" for place in result.still_in)
    if result.related:
        yield "These memories stay, though they quote it or were merged from it. `slowwave explain ID` shows each:"
        yield from (f"  {id}" for id in result.related)


@app.command(group=MANAGE)
def adopt(
    *,
    dry_run: Annotated[bool, Parameter(help="Show what would happen, and change nothing.")] = False,
    yes: Yes = False,
    common: Common = DEFAULTS,
) -> None:
    """Take over what the host's own dreams promoted into MEMORY.md: keep the facts, and archive the junk."""
    if dry_run or yes:
        show(common.workspace.adopt(dry_run=dry_run), common.json, _all_lines)
        return
    dry_result = common.workspace.adopt(dry_run=True)
    if dry_result.earlier_file is None:
        show(dry_result, common.json, _all_lines)
        return
    for line in _change_lines(dry_result):
        remark(line)
    warn(dry_result.warnings)
    confirm(f"Rewrite {dry_result.file}?", yes)
    result = common.workspace.adopt(digest=dry_result.digest)
    if not common.json:
        result = result.model_copy(update={"warnings": [w for w in result.warnings if w not in dry_result.warnings]})
    show(result, common.json, _closing_lines)


def _all_lines(result: AdoptResult) -> Iterator[str]:
    if result.earlier_file is None:
        yield f"{result.file} holds nothing that {PROMOTING_HOST} promoted."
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

"""The commands that list and explain memories and runs. They change nothing."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DEFAULTS, LOOK, Common, Metadata, Since, Until, app
from slowwave.interfaces.cli.output import show, table
from slowwave.interfaces.cli.summaries import status_label
from slowwave.owner.transfer import tables
from slowwave.results import AuditResult, Memory, RankedMemory, RunRecord
from slowwave.text import counted

Csv = Annotated[bool, Parameter(help="Print CSV, in which no cell can become a formula.")]


@app.command(name="list", group=LOOK)
def list_memories(
    *,
    status: Annotated[
        Literal["active", "quarantined", "archived"] | None, Parameter(help="Only memories with this status.")
    ] = None,
    suggested: Annotated[bool, Parameter(help="Only the suggestions.")] = False,
    since: Since = None,
    until: Until = None,
    metadata: Metadata = None,
    csv: Csv = False,
    common: Common = DEFAULTS,
) -> None:
    """List the memories, of every status. The suggestions come last, best first."""
    found = common.workspace.list(status=status, since=since, until=until, metadata=metadata)
    memories = [memory for memory in found if memory.suggested or not suggested]
    if csv:
        _print_csv(tables.memory_table(memories), common)
    else:
        show(memories, common.json, _memory_lines)


@app.command(group=LOOK)
def news(
    *,
    mark_told: Annotated[bool, Parameter(help="Do not tell these nights again.")] = False,
    common: Common = DEFAULTS,
) -> None:
    """Say in a few lines what the nights not yet told did. Prints nothing if there is nothing to tell."""
    show(common.workspace.news(mark_told=mark_told), common.json, lambda told: told.text.splitlines())


@app.command(group=LOOK)
def rank(*, common: Common = DEFAULTS) -> None:
    """Rank the active memories as a dream would now."""
    show(common.workspace.rank(), common.json, _rank_lines)


@app.command(group=LOOK)
def audit(*, common: Common = DEFAULTS) -> None:
    """Find dangling sources, invalid rows and leftovers of interrupted runs."""
    show(common.workspace.audit(), common.json, _audit_lines)


@app.command(group=LOOK)
def runs(
    *,
    limit: Annotated[int, Parameter(help="How many runs to list.", validator=validators.Number(gte=1, lte=10**6))] = 20,
    csv: Csv = False,
    common: Common = DEFAULTS,
) -> None:
    """List the latest runs and their failed pages."""
    records = common.workspace.runs(limit=limit)
    if csv:
        _print_csv(tables.run_table(records), common)
    else:
        show(records, common.json, _run_lines)


def _print_csv(rows: tables.Table, common: Common) -> None:
    if common.json:
        raise InputError("--csv and --json are two forms of the same output. Give one of them.")
    tables.write_csv(rows, sys.stdout)


def _memory_lines(memories: list[Memory]) -> list[str]:
    if not memories:
        return ["No memories here. `slowwave dream` reads the notes, and -w chooses the workspace."]
    return table(
        ["ID", "STATUS", "RECALLS", "TEXT"], ((m.id, status_label(m), m.recalls, m.full_text) for m in memories)
    )


def _rank_lines(ranked: list[RankedMemory]) -> list[str]:
    if not ranked:
        return ["There is nothing to rank: the workspace has no active memories."]
    rows = ((m.id, f"{m.score:.2f}", m.verdict.rule if m.verdict else "chosen", m.full_text) for m in ranked)
    return table(["ID", "SCORE", "VERDICT", "TEXT"], rows)


def _audit_lines(result: AuditResult) -> list[str]:
    if not result.findings:
        return ["Nothing to repair."]
    return table(["CODE", "COUNT", "MEANING"], ((f.code, f"{f.count:,}", f.message) for f in result.findings))


def _run_lines(records: list[RunRecord]) -> Iterator[str]:
    if not records:
        yield "No runs yet. `slowwave dream` starts one."
        return
    header = ["RUN", "STARTED", "VERB", "STATUS", "PROMOTED", "DEMOTED", "ARCHIVED"]
    rows = (
        (
            r.id,
            f"{r.started_at:%Y-%m-%d %H:%M %Z}",
            r.verb,
            f"{r.status} (quiet)" if r.counts.get("quiet") else r.status,
            *(r.counts.get(n.lower(), 0) for n in header[4:]),
        )
        for r in records
    )
    yield from table(header, rows)
    for record in records:
        if record.error:
            yield f"\nRun {record.id} ended early: {record.error}"
        for page in record.failed_pages:
            yield f"\nRun {record.id}, page {page.id} ({page.stage}, {counted(len(page.ids), 'id')}): {page.error}"
            yield f"  {page.command}"


@app.command(group=LOOK)
def explain(
    id_or_text: Annotated[
        str,
        Parameter(allow_leading_hyphen=True, help="A memory's id or its first characters, some text, or NOTE:LINE."),
    ],
    /,
    *,
    common: Common = DEFAULTS,
) -> None:
    """Say why a memory is in MEMORY.md or not, or why a line was refused."""
    show(common.workspace.explain(id_or_text), common.json, lambda answer: answer.lines())


@app.command(group=LOOK)
def report(
    *,
    out: Annotated[Path | None, Parameter(help="By default .slowwave-reports/report.html.")] = None,
    common: Common = DEFAULTS,
) -> None:
    """Write an HTML page: what is in MEMORY.md and why, what changed, and what falls due."""
    show(common.workspace.report(out), common.json, lambda result: [f"Wrote {result.path}"])


@app.command(group=LOOK)
def replay(
    *,
    policy: Annotated[Path | None, Parameter(help="A file to use in place of slowwave.toml.")] = None,
    nights: Annotated[int, Parameter(help="How many of the latest nights, at most; 365 by default.")] = 365,
    common: Common = DEFAULTS,
) -> None:
    """Replay the workspace's history night by night, to measure a policy. Changes nothing."""
    show(common.workspace.replay(policy, nights=nights), common.json, lambda outcome: outcome.lines())

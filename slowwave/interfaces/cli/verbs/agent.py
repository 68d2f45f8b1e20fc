"""The commands through which an agent uses its memory, and brings in writes and evidence."""

from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from slowwave.interfaces.cli.app import (
    DEFAULTS,
    EVIDENCE,
    SERVICES,
    Common,
    File,
    Id,
    Metadata,
    Since,
    Until,
    app,
    parse_time,
)
from slowwave.interfaces.cli.output import show
from slowwave.interfaces.cli.summaries import show_change, show_input, status_label
from slowwave.pipeline.ingest.evidence.events import Feedback
from slowwave.results import SearchResults
from slowwave.workspace import DEFAULT_LIMIT

_SOURCES_SHOWN = 3


@app.command(group=EVIDENCE)
def search(
    query: Annotated[str, Parameter(help="A question, words or an identifier. After `--` if it starts with a dash.")],
    /,
    *,
    limit: Annotated[int, Parameter(help="How many results.", show_default=True)] = DEFAULT_LIMIT,
    archived: Annotated[bool, Parameter(help="Also archived and quarantined memories.")] = False,
    no_record: Annotated[bool, Parameter(help="Do not count the results as recalls.")] = False,
    since: Since = None,
    until: Until = None,
    min_score: Annotated[float | None, Parameter(help="Only results with at least this score, from 0 to 1.")] = None,
    metadata: Metadata = None,
    common: Common = DEFAULTS,
) -> None:
    """Find memories by meaning and by text, and count them as recalled."""
    matches = common.workspace.search(
        query,
        limit=limit,
        archived=archived,
        record=not no_record,
        since=since,
        until=until,
        min_score=min_score,
        metadata=metadata,
    )
    show(matches, common.json, _match_lines)


@app.command(group=EVIDENCE)
def context(
    query: Annotated[str | None, Parameter(help="A message. The memories that bear on it follow the block.")] = None,
    *,
    max_tokens: Annotated[int | None, Parameter(help="A limit for the whole text. Else a query adds 300.")] = None,
    no_block: Annotated[bool, Parameter(help="Only what the query adds, for an agent that has the block.")] = False,
    common: Common = DEFAULTS,
) -> None:
    """Print the text for an agent's prompt, even if there is no file. Nothing counts as recalled."""
    found = common.workspace.context(query, max_tokens=max_tokens, block=not no_block)
    show(found, common.json, lambda found: found.text.splitlines())


@app.command(group=SERVICES)
def mcp(*, common: Common = DEFAULTS) -> None:
    """Serve the memory tools to an agent, as an MCP server over stdio."""
    from slowwave.interfaces.mcp.stdio import serve

    serve(common.workspace)


def _match_lines(matches: SearchResults) -> Iterator[str]:
    if not matches:
        yield "Nothing was found. `slowwave list` shows what the workspace holds, and -w chooses the workspace."
    for match in matches:
        places = [f"{source.path}:{source.start_line}" for source in match.sources[:_SOURCES_SHOWN]]
        if more := match.sources[_SOURCES_SHOWN:]:
            places.append(f"and {len(more):,} more")
        yield f"{match.score:.2f}  {match.full_text}"
        yield f"      {'  '.join([match.id, status_label(match), *places])}"
        if match.conversation and match.time:
            yield f"      said by {match.speaker} on {match.time.date()}, in conversation {match.conversation}"
        if match.old:
            yield "      old: it may no longer be true"
        if match.voice and match.voice != "outdated":
            yield f"      from outside, by {match.voice}"
        if match.doubted_by:
            yield f"      doubted: probably corrected by {', '.join(match.doubted_by)}"


@app.command(group=EVIDENCE)
def record(file: File, /, *, common: Common = DEFAULTS) -> int:
    """Record an agent's searches and feedback, as evidence of which memories are useful."""
    return show_input(common.workspace.record(file), common.json)


@app.command(group=EVIDENCE)
def write(file: File, /, *, common: Common = DEFAULTS) -> int:
    """Create, update, merge and archive memories."""
    return show_input(common.workspace.write(file), common.json)


@app.command(group=EVIDENCE)
def feedback(
    id: Id,
    kind: Annotated[Feedback, Parameter(help="`invalid` retires it until a `restore`.")],
    /,
    *,
    event_id: Annotated[str | None, Parameter(help="A unique id, so that a repeat counts once.")] = None,
    time: Annotated[str | None, Parameter(help="When it was given, if not now.")] = None,
    common: Common = DEFAULTS,
) -> None:
    """Mark a memory helpful, unhelpful or invalid."""
    show_change(common.workspace.feedback(id, kind, event_id=event_id, time=parse_time(time, "--time")), common.json)

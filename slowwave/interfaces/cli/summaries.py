"""Summarises results for the terminal: what changed, and what to do next."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from slowwave.interfaces.cli.output import complain, remark, show, warn
from slowwave.results import ChangeResult, InputResult, Memory, RunResult
from slowwave.text import counted

_READING = {
    "notes_read": "read",
    "staged": "line{s} staged",
    "refused": "refused",
    "embedded": "embedded",
    "imported_recalls": "recall{s} imported",
}
_CONVERSATIONS = {"passages_stored": "passage{s} stored", "passages_expired": "expired"}
_CHANGES = {
    "hand_edits": "hand edit{s} taken in",
    "proposed": "change{s} proposed",
    "declined": "proposal{s} rejected",
    "skipped": "skipped",
    "promoted": "promoted",
    "demoted": "demoted",
    "reworded": "reworded",
    "edits_reversed": "verdict{s} of the editor's reversed",
    "withheld": "withheld",
    "dangling": "dangling",
    "quarantined": "quarantined",
    "restored": "restored",
    "invalid": "invalid",
    "leftovers": "leftover file{s} removed",
    "recomputed": "recomputed",
    "archived": "archived",
}
_EDITOR = {
    "editor_lines_read": "line{s} read",
    "written": "written",
    "editor_held": "left to you",
    "editor_refused": "refused",
    "editor_tokens": "token{s}",
}
_TIDYING = {
    "passages_moved": "passage{s} moved",
    "passages_restored": "passage{s} put back",
    "files_linked": "file{s} listed",
    "files_unlinked": "file{s} unlisted",
    "lines_freed": "line{s} freed",
    "chars_freed": "character{s} freed",
}
_REPLACED = {"merged": "merged", "superseded": "superseded"}
_DECISIONS_SHOWN = 5


def show_run(result: RunResult, as_json: bool, plan: Path | None = None) -> int:
    """Print a run's result, and return the command's exit status."""
    show(result, as_json, lambda result: run_lines(result, plan))
    return report_failures(result)


def show_runs(results: list[RunResult], as_json: bool) -> int:
    """Print the result of a `write` or `record`, and return the command's exit status."""
    show(results, as_json, lambda results: [line for result in results for line in run_lines(result)])
    if not results:
        remark("No workspace has been added. `slowwave workspace add NAME FOLDER` adds one.")
    for result in results:
        warn(w.model_copy(update={"message": f"{result.workspace}: {w.message}"}) for w in result.warnings)
    return max(map(report_failures, results), default=0)


def report_failures(result: RunResult) -> int:
    for page in result.failed_pages:
        complain(f"page {page.id} ({page.stage}) failed: {page.error}")
    if result.failed_pages and not result.dry_run:
        command = result.failed_pages[0].command
        remark(f"The other pages committed. To redo only what failed:\n  {command.rpartition(' --page')[0]}")
    return int(result.status == "failed")


def run_lines(result: RunResult, plan: Path | None = None) -> Iterator[str]:
    counts = result.counts
    run = f" (run {result.run_id})" if result.run_id else ""
    dry = f"Dry run{' (cached)' * result.cached} of " if result.dry_run else ""
    yield f"{dry}{result.verb if dry else result.verb.capitalize()} for {result.workspace}{run}: {result.status}."
    if counts.get("quiet"):
        yield "  Nothing has changed or fallen due since the last dream. --refresh runs every stage."
        return
    if "notes" in counts:
        yield f"  {counted(counts['notes'], 'note')}: {_listed(counts, _READING) or 'none changed'}"
    elif read := _listed(counts, _READING):  # a retry does not count the folder's notes
        yield f"  Notes: {read}"
    if talk := _listed(counts, _CONVERSATIONS):
        yield f"  Conversations: {talk}"
    if edited := _listed(counts, _EDITOR):
        yield f"  Editor: {edited}"
    changes, replaced = _listed(counts, _CHANGES) or "nothing changed", _listed(counts, _REPLACED)
    yield f"  {'Would be' if result.dry_run else 'Memories'}: {changes}{replaced and f' ({replaced})'}"
    if tidied := _listed(counts, _TIDYING):
        yield f"  Tidying: {tidied}"
    if result.diff:
        yield f"\n{result.diff}\n"
    for decision in [d for d in result.decisions if d.action == "archived"][:_DECISIONS_SHOWN]:
        yield f"    archived {decision.memory_id}  {decision.text}  ({decision.why})"
        if decision.successor_text:
            yield f"      now: {decision.successor_text}"
    if counts.get("waiting"):
        yield f"  {counts['waiting']:,} more wait for the next run (promotion.max_per_run)."
    if counts.get("suggested") and not result.dry_run:
        yield f"  {counted(counts['suggested'], 'suggestion')}: `slowwave review` offers the best."
    if result.report:
        yield f"  Report: {result.report}"
    if plan:
        yield f"Nothing was changed. `slowwave apply {shlex.quote(str(plan))}` does exactly this."
    elif result.dry_run:
        yield "Nothing was changed. Run it without --dry-run to do this."
    elif counts["promoted"]:
        yield "`slowwave rank` shows what earned its room, and `slowwave explain ID` why."


def show_input(result: InputResult, as_json: bool) -> int:
    """Print the results of several runs, and return the command's exit status."""
    show(result, as_json, _input_lines)
    for failure in result.failures[:20]:
        complain(failure.message)
    if failed := result.counts["failed"]:
        remark(f"{failed:,} of the lines failed and changed nothing; the others were taken.")
    return 2 if failed else 0


def show_change(result: ChangeResult, as_json: bool) -> None:
    show(
        result,
        as_json,
        lambda change: [f"{change.memory.id} is {status_label(change.memory)}: {change.memory.full_text}"],
    )


def status_label(memory: Memory) -> str:
    notes = [
        memory.reason,
        memory.promoted and "promoted",
        memory.pinned and "pinned",
        memory.suggested and "suggested",
        memory.set_aside and "set aside",
    ]
    details = ", ".join(note for note in notes if note)
    return f"{memory.status} ({details})" if details else memory.status


def _input_lines(result: InputResult) -> Iterator[str]:
    yield (_listed(result.counts, {name: name.replace("_", " ") for name in result.counts}) or "The input was empty.")
    if len(result.written) <= 20:
        yield from (f"  line {written.line}: {written.outcome} {written.id}" for written in result.written)


def _listed(counts: Mapping[str, int], labels: Mapping[str, str]) -> str:
    found = ((counts[name], label) for name, label in labels.items() if counts.get(name))
    return ", ".join(f"{count:,} {label.format(s='s' * (count != 1))}" for count, label in found)

"""The commands with which the owner decides on memories, approves changes and undoes runs."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import Annotated

from cyclopts import Parameter

from slowwave import reasons
from slowwave.errors import InputError
from slowwave.interfaces.cli.app import DECIDE, DEFAULTS, RUN, Common, Id, app
from slowwave.interfaces.cli.output import remark, say, show, table
from slowwave.interfaces.cli.summaries import show_change, show_run
from slowwave.results import Lesson, MovedPassage
from slowwave.store.runs.changes import Change
from slowwave.text import counted

_NOTHING_WAITS = (
    "No proposal waits, and no suggestion. With review = true in slowwave.toml, each dream leaves its changes here."
)
_LINKS = {"merge": "into", "reword": "to"}
_BEST_SUGGESTIONS = 20
_ANSWERS = "[y] approve  [n] reject  [s] skip  [a] approve this and the rest  [q] stop here"


@app.command(group=RUN)
def apply(
    plan: Annotated[Path, Parameter(help="A file from `slowwave dream --dry-run --out PLAN`.")],
    /,
    *,
    common: Common = DEFAULTS,
) -> int:
    """Make the changes of a saved plan, and no others."""
    return show_run(common.workspace.apply(plan), common.json)


@app.command(group=RUN)
def undo(
    run: Annotated[str, Parameter(help="The run's id, from `slowwave runs`.")], /, *, common: Common = DEFAULTS
) -> int:
    """Reverse a run's promotions, demotions, merges and archivals."""
    result = common.workspace.undo(run)
    status = show_run(result, common.json)
    if rejected := result.counts.get("rejected"):
        remark(
            f"What left the file ({rejected:,}) is rejected, so no dream promotes it again. "
            f"`slowwave restore ID` lets one memory compete; `slowwave undo {result.run_id}` takes this undo back."
        )
    return status


@app.command(group=DECIDE)
def review(
    *,
    approve: Annotated[tuple[str, ...], Parameter(consume_multiple=True, help="Ids of proposals to carry out.")] = (),
    reject: Annotated[tuple[str, ...], Parameter(consume_multiple=True, help="Ids not to propose again.")] = (),
    approve_all: Annotated[bool, Parameter(help="Approve every proposal that is not rejected.")] = False,
    only_list: Annotated[bool, Parameter(name="--list", help="Show the proposals, and ask nothing.")] = False,
    suggested: Annotated[bool, Parameter(help="Go through every suggestion, and no proposal.")] = False,
    common: Common = DEFAULTS,
) -> int:
    """Approve or reject suggestions, and what dreams propose under review = true. At a terminal, it asks about each."""
    workspace = common.workspace
    approved, rejected = _split(approve), _split(reject)
    if only_list and (approved or rejected or approve_all):
        raise InputError("--list only shows the proposals. Leave it out to approve or reject any.")
    if not (approved or rejected or approve_all):
        waiting = workspace.suggestions() if suggested else workspace.proposals()
        # A program that asks for the proposals may approve all that it is given.
        if not (waiting or suggested or common.json):
            waiting = workspace.suggestions(limit=_BEST_SUGGESTIONS)
        if only_list or common.json or not waiting or not sys.stdin.isatty():
            show(waiting, common.json, _listed)
            return 0
        approved, rejected = _ask(waiting)
        if not (approved or rejected):
            say("Nothing was decided, so nothing was changed.")
            return 0
    result = workspace.review(approve=approved, reject=rejected, approve_all=approve_all)
    status = show_run(result, common.json)
    if undecided := result.counts["undecided"]:
        remark(f"{undecided:,} more wait for `slowwave review`.")
    return status


@app.command(group=DECIDE)
def lessons(
    *,
    withdraw: Annotated[tuple[str, ...], Parameter(consume_multiple=True, help="Ids whose lessons to drop.")] = (),
    withdraw_all: Annotated[bool, Parameter(help="Drop every lesson.")] = False,
    common: Common = DEFAULTS,
) -> None:
    """List what the judge has learnt from your deletions, rewordings, pins and approvals."""
    if not (withdraw or withdraw_all):
        show(common.workspace.lessons(), common.json, _lesson_lines)
        return
    dropped = common.workspace.withdraw_lessons(None if withdraw_all else _split(withdraw))
    told = f"Withdrew {counted(len(dropped), 'lesson')}. What you decided about those memories themselves stands."
    show(dropped, common.json, lambda _: [told])


@app.command(group=DECIDE)
def moved(
    *,
    restore: Annotated[tuple[str, ...], Parameter(consume_multiple=True, help="Ids of passages to put back.")] = (),
    common: Common = DEFAULTS,
) -> None:
    """List the passages that have left an index or an outgrown file, or put some back for good."""
    if restore:
        restored = common.workspace.restore_moved(_split(restore))
        show(restored, common.json, lambda _: [f"Put back {counted(len(restored), 'passage')}."])
    else:
        show(common.workspace.moved(), common.json, _moved_lines)


def _moved_lines(passages: Sequence[MovedPassage]) -> Iterator[str]:
    for passage in passages:
        yield f"{passage.id}  {passage.reason}\n{indent(passage.text.rstrip(), '    ')}"
    yield "`slowwave moved --restore IDS` puts them back." if passages else "No passage has been moved."


def _lesson_lines(taught: Sequence[Lesson]) -> list[str]:
    if not taught:
        return ["No lessons yet. Deleting, rewording, pinning or approving an entry teaches one."]
    return table(["ID", "SINCE", "KIND", "TEXT"], ([t.memory_id, t.at.date(), t.kind, t.text] for t in taught))


def _split(values: Sequence[str]) -> list[str]:
    return [id for value in values for id in value.split(",")]


def _listed(waiting: Sequence[Change]) -> Iterator[str]:
    if not waiting:
        yield _NOTHING_WAITS
        return
    yield from table(["ID", "ACTION", "TEXT"], ([c.id, c.action, f"{c.text}  ({_reason(c)})"] for c in waiting))
    yield "\nDecide with `slowwave review`, or with its --approve IDS and --reject IDS."
    yield "--approve-all approves every proposal, and no suggestion. --suggested shows all the suggestions."


def _reason(change: Change) -> str:
    if change.other_text is None:
        return reasons.of_record(change.reason)
    return f"{_LINKS.get(change.action, 'by')}: {change.other_text}"


def _ask(waiting: Sequence[Change]) -> tuple[list[str], list[str]]:
    """Ask about each memory, and return the approved and the rejected ids. Ctrl-C therefore changes nothing."""
    ids = list(dict.fromkeys(change.id for change in waiting))
    answers: dict[str, list[str]] = {"y": [], "n": [], "s": []}
    say(_ANSWERS)
    for position, id in enumerate(ids):
        say(f"\n{position + 1} of {len(ids)}: {id}")
        for change in (change for change in waiting if change.id == id):
            say(f"  {change.action.capitalize()}: {change.text}\n  {_reason(change)}")
        answer = _answer()
        if answer == "a":
            answers["y"] += ids[position:]
        if answer in ("a", "q"):
            break
        answers[answer].append(id)
    return answers["y"], answers["n"]


def _answer() -> str:
    while True:
        print("[y/n/s/a/q] ", end="", flush=True)
        line = sys.stdin.readline()
        answer = line.strip().lower() if line else "q"
        if answer in ("y", "yes", "n", "no", "s", "a", "q"):
            return answer[0]
        say(_ANSWERS)


@app.command(group=DECIDE)
def pin(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Put a memory in MEMORY.md, keep it from ever falling due, and give it room first."""
    show_change(common.workspace.pin(id), common.json)


@app.command(group=DECIDE)
def unpin(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Let a memory age again, from now."""
    show_change(common.workspace.unpin(id), common.json)


@app.command(group=DECIDE)
def archive(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Retire a memory until it is restored."""
    show_change(common.workspace.archive(id), common.json)


@app.command(group=DECIDE)
def restore(id: Id, /, *, common: Common = DEFAULTS) -> None:
    """Make a memory active again, for a new period."""
    show_change(common.workspace.restore(id), common.json)

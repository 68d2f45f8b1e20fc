"""Save, read and apply plans. A plan names memories and passages by id, and never a file to write."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import ConfigDict

from slowwave import files, links
from slowwave.chain import Chain, ChainRun, changes_of
from slowwave.dream import Dream
from slowwave.editor.stage import Exchange
from slowwave.errors import InputError
from slowwave.owner.review.apply import apply_changes
from slowwave.pipeline.consolidate.stage import consolidation_stage
from slowwave.pipeline.ingest.embeddings import embedding_stage, index_stage
from slowwave.results import Result, RunResult
from slowwave.store import edits
from slowwave.store.runs.changes import Change, with_texts
from slowwave.store.runs.stage import Options, Stage
from slowwave.store.session import Session
from slowwave.text import digest

FORMAT = "slowwave plan"
VERSION = 3

_REMEDY = "Nothing was changed. Make a new one with `slowwave dream --dry-run --out PLAN`."


class Plan(Result):
    model_config = ConfigDict(extra="forbid")

    format: str = FORMAT
    version: int = VERSION
    workspace: str
    workspace_key: str
    """This key stays the same when the workspace is renamed."""
    made_at: datetime
    diff: list[str]
    changes: list[Change]
    editor: edits.Planned | None = None
    """The verdicts in a plan of version 2."""
    answers: list[Exchange] | None = None
    """The editor's answers, which are checked again when the plan is applied."""
    checksum: str = ""

    def sealed(self) -> Self:
        left_out = {"checksum"} | {name for name in ("editor", "answers") if not getattr(self, name)}
        return self.model_copy(update={"checksum": digest(self.model_dump_json(exclude=left_out))})


def replaceable(path: Path) -> bytes | None:
    """Return what the path holds, or raise an error if that is something other than a plan."""
    content = None if path.is_dir() else files.read_bytes(path)
    if path.is_dir() or (content and FORMAT.encode() not in content[:64]):
        raise InputError(f"{path} exists and is not a plan, so it was left as it is. Give --out another name.")
    return content


def read_plan(path: Path) -> Plan:
    if not path.is_file():
        raise InputError(f"There is no file {path}. {_REMEDY}")
    try:
        fields = json.loads(files.read_bytes(path) or b"")
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not a whole plan: it was cut short, or is not JSON. {_REMEDY}") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f"{path} is not a slowwave plan. {_REMEDY}")
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(
            f"{path} is a plan of version {version}, and this slowwave reads version {VERSION}. "
            "Nothing was changed. Upgrade slowwave, or make the plan again with this one."
        )
    with suppress(ValueError):
        if (plan := Plan.model_validate(fields)) == plan.sealed():
            return plan
    raise InputError(
        f"{path} was edited after it was made. {_REMEDY} To choose among the changes, set review = true "
        "in slowwave.toml and use `slowwave review`."
    )


def save_plan(dry: Dream, chain: Chain, out: Path) -> RunResult:
    dry.policy.require_enabled()
    replaceable(out)  # Fail before the dry run, which may take long.
    result, changes = changes_of(dry, chain)
    plan = Plan(
        answers=dry.editor.exchanges or None,
        workspace=dry.session.workspace.name,
        workspace_key=dry.session.workspace.salt,
        made_at=dry.session.now,
        diff=result.diff.split("\n") if result.diff else [],
        changes=[*dry.tidy.made, *with_texts(dry.store, changes)],
    )
    content = plan.sealed().model_dump_json(indent=2, exclude_none=True) + "\n"
    files.write_file(out, content.encode(), replacing=replaceable(out))
    return result.model_copy(update={"counts": result.counts | {"planned": len(changes)}})


def require_own(session: Session, plan: Plan) -> None:
    if plan.workspace_key != session.workspace.salt:
        raise InputError(
            f"This plan was made for another workspace, '{plan.workspace}', not for '{session.workspace.name}'. "
            "Nothing was changed. Give -w that workspace, or make a plan for this one."
        )


def apply_plan(dream: Dream, plan: Plan) -> RunResult:
    """Take in what only the plan's dry run has seen so far, and then make the plan's changes."""
    session, policy, run = dream.session, dream.policy, ChainRun(dream, Chain("apply", []))
    dream.editor.given = plan.answers
    earlier = plan.editor
    intake = [
        *links.ingest(run),
        *dream.editor.stages(ask=False),
        *([Stage("edit", lambda page: edits.add_planned(session, earlier), essential=True)] if earlier else []),
        embedding_stage(session, policy, dream.embedder, Options()),
        index_stage(dream.store, dream.embedder),
        # This retires nothing. It notes the conflicts, and spares the next plan from comparing these memories again.
        consolidation_stage(session, policy, Options(), allows=lambda retired, successor: False),
    ]
    with run.recorded():
        run.perform(intake)
        apply_changes(dream, run, plan.changes)
    return run.result()

"""The names and tags by which runs are found in Prefect."""

import re

from prefect.context import FlowRunContext, TagsContext

from slowwave.scheduling.prefect.history import tag_of
from slowwave.store.session import Session
from slowwave.store.workspaces import Registration
from slowwave.text import digest

TAG = "slowwave"
"""Every deployment has this tag, and so has every run whose heartbeats are watched."""

CATCH_UP_TAG = "catch-up"
"""Marks a dream that makes up for missed ones."""

DATABASE_TAG = "slowwave:database:"
"""With a database's id after it, this marks the deployments that the database has made."""

DISABLED_TAG = "slowwave:disabled"
"""Marks a deployment that its policy paused, as opposed to a person."""


def label_of(name: str) -> str:
    """Turn a workspace's name into a tag that Prefect accepts, and that cannot be mistaken for another tag."""
    plain = re.sub(r"[^\w.@-]", "_", name)[:64]
    return plain if plain == name != CATCH_UP_TAG else f"{plain}~{digest(name)[:12]}"


def tags_of(workspace: Registration) -> list[str]:
    """Return the tags of a workspace's flow runs: one for people, and one that survives a rename."""
    return [label_of(workspace.name), tag_of(workspace)]


def untagged_tasks() -> TagsContext:
    """Keep the flow's tags off its tasks: for each tagged task, Prefect opens a connection and leaks a megabyte."""
    return TagsContext(current_tags=set())


def label_flow_run(session: Session, verb: str) -> None:
    """Name and tag the flow run as the workspace's. Call this before the run makes any artifact."""
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None, "called from a flow"
    flow_run = context.flow_run
    flow_run.name = f"{verb} {session.workspace.name} {session.today}"
    flow_run.tags = sorted({*flow_run.tags, *tags_of(session.workspace)})
    context.client.update_flow_run(flow_run.id, name=flow_run.name, tags=flow_run.tags)

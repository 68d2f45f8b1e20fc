"""The names and tags by which runs are found in Prefect."""

import re

from prefect.context import FlowRunContext, TagsContext

from slowwave.scheduling.prefect.history import tag_of
from slowwave.store.session import Session
from slowwave.text import digest

TAG = "slowwave"
"""On every deployment, and on the runs whose heartbeats are watched."""

CATCH_UP_TAG = "catch-up"
"""On a dream that stands in for missed ones."""

DISABLED_TAG = "slowwave:disabled"
"""On a deployment that is paused by its policy, and not by a person."""


def label_of(name: str) -> str:
    """A workspace's name for tags and deployments. Prefect refuses some signs, and a tag must pass for no other."""
    plain = re.sub(r"[^\w.@-]", "_", name)[:64]
    return plain if plain == name != CATCH_UP_TAG else f"{plain}~{digest(name)[:12]}"


def untagged_tasks() -> TagsContext:
    """For a task with tags, Prefect opens a connection to ask about their limits, and keeps its megabyte for good."""
    return TagsContext(current_tags=set())


def label_flow_run(session: Session, verb: str) -> None:
    """Its tags make it the workspace's own. Call it before the run makes any artifact."""
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None, "called from a flow"
    flow_run = context.flow_run
    flow_run.name = f"{verb} {session.workspace.name} {session.today}"
    flow_run.tags = sorted({*flow_run.tags, label_of(session.workspace.name), tag_of(session.workspace)})
    context.client.update_flow_run(flow_run.id, name=flow_run.name, tags=flow_run.tags)

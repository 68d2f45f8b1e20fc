"""Whether, and when, a run that nobody is waiting for goes ahead."""

from prefect.context import FlowRunContext

from slowwave.health.schedule import take_turn
from slowwave.session import Session
from slowwave.tasks.labels import CATCH_UP_TAG


def is_needed(session: Session, verb: str) -> bool:
    """A deployment's run waits for a busy workspace. A scheduled dream is needless if a later one has run."""
    context = FlowRunContext.get()
    flow_run = context.flow_run if context else None
    if flow_run is None or flow_run.deployment_id is None:
        return True
    scheduled = flow_run.auto_scheduled or CATCH_UP_TAG in flow_run.tags
    replaceable = verb == "dream" and scheduled and flow_run.run_count <= 1
    return take_turn(session, flow_run.expected_start_time if replaceable else None)

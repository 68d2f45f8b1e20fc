"""The Prefect automations that end or resume a run whose process died."""

from datetime import timedelta

from prefect import get_client
from prefect.client.schemas.objects import StateType
from prefect.events.actions import ChangeFlowRunState
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture

from slowwave.scheduling.prefect.labels import TAG

_Labels = dict[str, str | list[str]]

_ANY_FLOW_RUN: _Labels = {"prefect.resource.id": "prefect.flow-run.*"}
_TAGGED: _Labels = {"prefect.resource.id": f"prefect.tag.{TAG}"}
_DEPLOYED: _Labels = {"prefect.resource.role": "deployment"}
_ON_A_WORK_POOL: _Labels = {"prefect.resource.role": "work-pool"}


def _move_to(state: StateType, message: str) -> ChangeFlowRunState:
    return ChangeFlowRunState(name=None, state=state, message=message, force=False)


def _silence(after: list[str], seconds: int, related: list[_Labels]) -> EventTrigger:
    return EventTrigger(
        match=_ANY_FLOW_RUN,
        match_related=[*related],
        after={f"prefect.flow-run.{name}" for name in after},
        expect={"prefect.flow-run.*"},
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=timedelta(seconds=seconds),
    )


_END_KILLED_RUNS = AutomationCore(
    name="slowwave: end killed runs",
    description="A run that misses three heartbeats in a row has lost its process.",
    trigger=_silence(["heartbeat"], 90, [_TAGGED]),
    actions=[_move_to(StateType.CRASHED, "Its process is gone. What it had committed stands.")],
)
_REQUEUE_UNSTARTED_RUNS = AutomationCore(
    name="slowwave: requeue runs that never started",
    description="Whoever took the run died before its flow began.",
    trigger=_silence(["Pending", "Submitting"], 180, [_TAGGED, _DEPLOYED]),
    actions=[_move_to(StateType.SCHEDULED, "It never started, so it is offered again.")],
)
_RESUME_CRASHED_RUNS = AutomationCore(
    name="slowwave: resume crashed runs on another worker",
    description="Twice at most, so that a run which kills its worker does not go round for ever.",
    trigger=EventTrigger(
        match=_ANY_FLOW_RUN | {"prefect.run-count": ["1", "2"]},
        match_related=[_TAGGED, _DEPLOYED, _ON_A_WORK_POOL],
        expect={"prefect.flow-run.Crashed"},
        for_each={"prefect.resource.id"},
    ),
    actions=[_move_to(StateType.SCHEDULED, "It crashed, so it goes on with its unfinished pages.")],
)


def ensure_automations(*, deployed: bool) -> None:
    """Create the automations that are missing. Others are left alone, so that an operator can tune or disable them."""
    wanted = [_END_KILLED_RUNS, *([_REQUEUE_UNSTARTED_RUNS, _RESUME_CRASHED_RUNS] if deployed else [])]
    with get_client(sync_client=True) as client:
        for automation in wanted:
            if not client.read_automations_by_name(automation.name):
                client.create_automation(automation)

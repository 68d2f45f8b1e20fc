"""When a workspace's dream falls due, and who carries it out."""

from datetime import UTC, datetime

from cronsim import CronSim

from slowwave.policy import Policy

WORK_POOL_MARK = "work_pool"
"""Names the work pool that a workspace was deployed to. Without it, the local runner dreams for the workspace."""


def next_dream(policy: Policy, after: datetime) -> datetime | None:
    """None for a schedule that never comes round again."""
    time = next(CronSim(policy.schedule, after.astimezone(policy.zone)), None)
    return time and time.astimezone(UTC)

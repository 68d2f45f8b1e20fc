"""A job no longer records the batch in which it failed, since its dream's run says how that went."""

from alembic import op

revision = "v0015"
down_revision = "v0014"


def upgrade() -> None:
    op.drop_column("jobs", "failed_in")

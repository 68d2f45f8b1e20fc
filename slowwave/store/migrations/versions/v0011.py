"""A receipt records what it was issued for, and the database gets an id by which its deployments are known."""

import sqlalchemy as sa
from alembic import op

revision = "v0011"
down_revision = "v0010"


def upgrade() -> None:
    op.add_column("receipts", sa.Column("content_hash", sa.Text(collation="C")))
    op.create_table("installation", sa.Column("id", sa.Text(collation="C"), primary_key=True))
    op.execute("INSERT INTO installation VALUES (left(md5(gen_random_uuid()::text), 12))")

"""A memory with a multilingual vector also keeps the English model's, for ranking."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import VECTOR

revision = "v0013"
down_revision = "v0012"


def upgrade() -> None:
    op.add_column("memories", sa.Column("english_embedding", VECTOR()))

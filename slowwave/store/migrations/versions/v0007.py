"""Stored search terms, and indexes of their own for large workspaces, which their next dream builds."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "v0007"
down_revision = "v0006"

KEY = sa.Text(collation="C")

OWN_TABLES = """
CREATE FUNCTION own_table(kind text, workspace integer) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN relnamespace::regnamespace || '.' || kind || '_' || workspace FROM pg_class WHERE oid = 'memories'::regclass;
END
$$;
CREATE FUNCTION vector_table(workspace integer, model text) RETURNS text LANGUAGE sql STABLE
RETURN own_table('vectors', workspace) || '_' || left(encode(sha256(convert_to(model, 'UTF8')), 'hex'), 8)
"""

# Triggers, so that no way of changing a memory can leave a trace of it behind. A dry run's copies have none.
KEEP_TERMS = """
CREATE FUNCTION keep_terms() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own regclass := to_regclass(own_table('terms', coalesce(NEW.workspace_id, OLD.workspace_id)));
    held memory_terms;
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM memory_terms WHERE workspace_id = OLD.workspace_id AND memory_id = OLD.id RETURNING * INTO held;
        IF own IS NOT NULL THEN
            EXECUTE 'DELETE FROM ' || own || ' WHERE term = ANY($1) AND length = $2 AND memory_id = $3'
            USING held.terms, held.length, held.memory_id;
        END IF;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO memory_terms (workspace_id, memory_id, length, terms)
        VALUES (NEW.workspace_id, NEW.id, length(NEW.text), search_terms(NEW.workspace_id, NEW.text))
        RETURNING * INTO held;
        IF own IS NOT NULL THEN
            EXECUTE 'INSERT INTO ' || own || ' SELECT DISTINCT unnest($1), $2, $3'
            USING held.terms, held.length, held.memory_id;
        END IF;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_terms AFTER INSERT OR DELETE OR UPDATE OF text ON memories
FOR EACH ROW EXECUTE FUNCTION keep_terms()
"""

KEEP_VECTORS = """
CREATE FUNCTION keep_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own regclass;
BEGIN
    IF OLD.embedding IS NOT NULL THEN
        own := to_regclass(vector_table(OLD.workspace_id, OLD.embedding_model));
        IF own IS NOT NULL THEN
            EXECUTE 'DELETE FROM ' || own || ' WHERE id = $1' USING OLD.id;
        END IF;
    END IF;
    IF NEW.embedding IS NOT NULL THEN
        own := to_regclass(vector_table(NEW.workspace_id, NEW.embedding_model));
        IF own IS NOT NULL THEN
            EXECUTE 'INSERT INTO ' || own || ' VALUES ($1, $2)' USING NEW.id, NEW.embedding;
        END IF;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_vectors AFTER INSERT OR DELETE OR UPDATE OF embedding, embedding_model ON memories
FOR EACH ROW EXECUTE FUNCTION keep_vectors()
"""


def upgrade() -> None:
    op.drop_index("memories_by_term")
    for size in (256, 384, 512, 768, 1024):
        op.drop_index(f"memories_by_meaning_{size}")
    op.create_table(
        "memory_terms",
        sa.Column("workspace_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("memory_id", KEY, nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("terms", ARRAY(KEY), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "memory_id"),
    )
    op.execute(
        "INSERT INTO memory_terms "
        "SELECT workspace_id, id, length(text), search_terms(workspace_id, text) FROM memories ORDER BY workspace_id"
    )
    # Every lookup reads through the pending entries of all workspaces, so that list is as short as it can be.
    op.execute("CREATE INDEX memory_terms_by_term ON memory_terms USING gin (terms) WITH (gin_pending_list_limit = 64)")
    # Statistics of the terms would be slow to gather, and would keep forgotten words.
    op.execute("ALTER TABLE memory_terms ALTER COLUMN terms SET STATISTICS 0")
    op.execute("ANALYZE memory_terms")
    op.execute(OWN_TABLES)
    op.execute(KEEP_TERMS)
    op.execute(KEEP_VECTORS)
    op.create_index("marks_by_folder_id", "marks", ["value"], postgresql_where=sa.text("name = 'folder_id'"))

"""An entry's search terms include its section's name."""

from alembic import op

revision = "v0010"
down_revision = "v0009"

KEEP_TERMS = """
CREATE OR REPLACE FUNCTION keep_terms() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own regclass := to_regclass(own_table('terms', coalesce(NEW.workspace_id, OLD.workspace_id)));
    held memory_terms;
    words text;
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM memory_terms WHERE workspace_id = OLD.workspace_id AND memory_id = OLD.id RETURNING * INTO held;
        IF own IS NOT NULL THEN
            EXECUTE 'DELETE FROM ' || own || ' WHERE term = ANY($1) AND length = $2 AND memory_id = $3'
            USING held.terms, held.length, held.memory_id;
        END IF;
    END IF;
    IF TG_OP = 'UPDATE' THEN
        SELECT section INTO words FROM entries WHERE workspace_id = NEW.workspace_id AND memory_id = NEW.id;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        words := concat_ws(' ', words, NEW.text);
        INSERT INTO memory_terms (workspace_id, memory_id, length, terms)
        VALUES (NEW.workspace_id, NEW.id, length(words), search_terms(NEW.workspace_id, words))
        RETURNING * INTO held;
        IF own IS NOT NULL THEN
            EXECUTE 'INSERT INTO ' || own || ' SELECT DISTINCT unnest($1), $2, $3'
            USING held.terms, held.length, held.memory_id;
        END IF;
    END IF;
    RETURN NULL;
END
$$
"""

# An entry's row is stored after its memory. Setting the memory's text to itself has the terms derived again.
KEEP_SECTION_TERMS = """
CREATE FUNCTION keep_section_terms() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE memories SET text = text WHERE workspace_id = NEW.workspace_id AND id = NEW.memory_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_section_terms AFTER INSERT OR UPDATE OF section ON entries
FOR EACH ROW EXECUTE FUNCTION keep_section_terms()
"""


def upgrade() -> None:
    op.execute(KEEP_TERMS)
    op.execute(KEEP_SECTION_TERMS)
    op.execute("UPDATE entries SET section = section")

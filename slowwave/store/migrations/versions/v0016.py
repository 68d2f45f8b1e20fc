"""A memory's search terms include its day, its note's name and its headings, and search can find its neighbours."""

import sqlalchemy as sa
from alembic import op

from slowwave.store.migrations.versions.v0002 import SEARCH_TERMS

revision = "v0016"
down_revision = "v0015"

KEY = sa.Text(collation="C")

# These Latin letters have no decomposition, so removing accents left them as they were.
NORMALISED = "folded := normalize(folded, NFC);"
PLAIN_LETTERS = "folded := replace(translate(normalize(folded, NFC), 'ıøØłŁđĐ', 'ioolldd'), 'ß', 'ss');"

# A thread is a note, a conversation, or the writes of one day.
# A lost line keeps its place until repair has settled the loss.
INDEX_MEMORIES = r"""
CREATE FUNCTION index_memories(workspace integer, ids text[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO memory_terms (workspace_id, memory_id, length, terms, digest, thread, position)
    SELECT workspace, m.id, length(m.text),
        CASE WHEN stored.digest = wanted.digest THEN stored.terms ELSE ARRAY(
            SELECT unnest(search_terms(workspace, wanted.words))
            UNION
            SELECT workspace || ' ' || part
            FROM unnest(wanted.days) day, unnest(ARRAY[day, left(day, 7), '-' || right(day, 6)]) part
        ) END,
        wanted.digest, wanted.thread, wanted.position
    FROM (SELECT DISTINCT unnest(ids) COLLATE "C" AS id ORDER BY 1) given
    CROSS JOIN LATERAL (
        SELECT id, text, day, position FROM memories WHERE workspace_id = workspace AND id = given.id OFFSET 0
    ) m
    LEFT JOIN LATERAL (
        SELECT * FROM memory_terms WHERE workspace_id = workspace AND memory_id = m.id OFFSET 0
    ) stored ON true
    LEFT JOIN LATERAL (
        SELECT * FROM turns WHERE workspace_id = workspace AND memory_id = m.id OFFSET 0
    ) turn ON true
    CROSS JOIN LATERAL (
        SELECT (array_agg(path))[1] AS path, (array_agg(start_line))[1] AS line,
            array_agg(substring(path FROM '\d{4}-\d\d-\d\d')) AS days,
            string_agg(DISTINCT concat_ws(
                ' ',
                regexp_replace(path, '^[^/]*/|[.]\w+$', '', 'g'),
                (SELECT string_agg(heading #>> '{}', ' ') FROM jsonb_path_query(headings, '$[*]') heading)
            ), ' ') AS labels
        FROM (
            SELECT path, start_line, headings, state <> 'live' AS is_lost FROM sources
            WHERE workspace_id = workspace AND memory_id = m.id
                AND (state = 'live' OR (state IN ('missing', 'removed') AND NOT settled))
            UNION ALL
            SELECT turn.conversation, turn.number, NULL, false WHERE turn.source = 'note'
            ORDER BY is_lost, path DESC, start_line LIMIT 10
        ) latest
    ) noted
    CROSS JOIN LATERAL (
        SELECT *, hashtextextended(words || days::text, 0) AS digest FROM (
            SELECT
                concat_ws(
                    ' ',
                    (SELECT section FROM entries WHERE workspace_id = workspace AND memory_id = m.id),
                    m.text,
                    regexp_replace(noted.labels, '\d{4}-\d\d-\d\d(-\d{4}\M)?|\d\d?(:\d\d)+', ' ', 'g')
                ) AS words,
                array_remove(noted.days || to_char(m.day, 'YYYY-MM-DD'), NULL) AS days,
                coalesce(
                    noted.path, '#' || turn.conversation,
                    CASE WHEN m.position IS NOT NULL THEN to_char(m.day, 'YYYY-MM-DD') END
                ) AS thread,
                coalesce(noted.line, turn.number, m.position) AS position
            OFFSET 0
        ) parts
    ) wanted
    WHERE (stored.digest, stored.thread, stored.position)
        IS DISTINCT FROM (wanted.digest, wanted.thread, wanted.position)
    ON CONFLICT (workspace_id, memory_id) DO UPDATE SET
        length = excluded.length, terms = excluded.terms, digest = excluded.digest,
        thread = excluded.thread, position = excluded.position;
END
$$
"""

# Triggers, so that no way of changing a memory can leave a trace of it behind. A dry run's copies have none.
TRIGGERS = """
CREATE OR REPLACE FUNCTION keep_terms() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        DELETE FROM memory_terms WHERE workspace_id = OLD.workspace_id AND memory_id = OLD.id;
    ELSE
        PERFORM index_memories(NEW.workspace_id, ARRAY[NEW.id]);
    END IF;
    RETURN NULL;
END
$$;
CREATE OR REPLACE TRIGGER keep_terms AFTER DELETE OR UPDATE OF text, day ON memories
FOR EACH ROW EXECUTE FUNCTION keep_terms();

CREATE FUNCTION index_new_memories() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM index_memories(workspace_id, array_agg(id)) FROM changed GROUP BY workspace_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER index_new AFTER INSERT ON memories REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION index_new_memories();

CREATE FUNCTION index_memories_of_rows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM index_memories(workspace_id, array_agg(memory_id)) FROM changed GROUP BY workspace_id;
    RETURN NULL;
END
$$;
CREATE TRIGGER index_new AFTER INSERT ON sources REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION index_memories_of_rows();
CREATE TRIGGER index_new AFTER INSERT ON turns REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION index_memories_of_rows();
CREATE TRIGGER index_deleted AFTER DELETE ON sources REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION index_memories_of_rows();

CREATE FUNCTION index_memory_of_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM index_memories(NEW.workspace_id, ARRAY[OLD.memory_id, NEW.memory_id]);
    RETURN NULL;
END
$$;
-- Reading a changed note marks its lines as lost and then as live again, which alone changes nothing here.
CREATE TRIGGER index_changed AFTER UPDATE ON sources FOR EACH ROW
WHEN (
    (OLD.memory_id, OLD.headings) IS DISTINCT FROM (NEW.memory_id, NEW.headings)
    OR (OLD.state = 'live' OR (OLD.state <> 'echo' AND NOT OLD.settled))
        <> (NEW.state = 'live' OR (NEW.state <> 'echo' AND NOT NEW.settled))
)
EXECUTE FUNCTION index_memory_of_row();
CREATE TRIGGER index_changed AFTER UPDATE OF number ON turns FOR EACH ROW WHEN (OLD.number <> NEW.number)
EXECUTE FUNCTION index_memory_of_row();
DROP FUNCTION keep_section_terms CASCADE;
CREATE TRIGGER index_changed AFTER INSERT OR UPDATE OF section ON entries
FOR EACH ROW EXECUTE FUNCTION index_memory_of_row();

CREATE FUNCTION keep_own_terms() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own regclass := to_regclass(own_table('terms', coalesce(NEW.workspace_id, OLD.workspace_id)));
BEGIN
    IF own IS NULL OR OLD.digest = NEW.digest THEN
        RETURN NULL;
    END IF;
    IF TG_OP <> 'INSERT' THEN
        EXECUTE 'DELETE FROM ' || own || ' WHERE term = ANY($1) AND length = $2 AND memory_id = $3'
        USING OLD.terms, OLD.length, OLD.memory_id;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        EXECUTE 'INSERT INTO ' || own || ' SELECT unnest($1), $2, $3' USING NEW.terms, NEW.length, NEW.memory_id;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER keep_own_terms AFTER INSERT OR DELETE OR UPDATE ON memory_terms
FOR EACH ROW EXECUTE FUNCTION keep_own_terms()
"""


def upgrade() -> None:
    run = op.get_bind().exec_driver_sql
    run(SEARCH_TERMS.replace("CREATE", "CREATE OR REPLACE").replace(NORMALISED, PLAIN_LETTERS))
    op.add_column("memories", sa.Column("position", sa.Integer()))
    op.add_column("memory_terms", sa.Column("digest", sa.BigInteger()))
    op.add_column("memory_terms", sa.Column("thread", KEY))
    op.add_column("memory_terms", sa.Column("position", sa.Integer()))
    op.create_index("memory_terms_in_order", "memory_terms", ["workspace_id", "thread", "position"])
    run(INDEX_MEMORIES)
    run(TRIGGERS)
    run("SELECT index_memories(workspace_id, array_agg(id)) FROM memories GROUP BY workspace_id")

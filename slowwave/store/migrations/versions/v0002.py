"""The indexes for search, and one for pruning history."""

from alembic import op

revision = "v0002"
down_revision = "v0001"

# PostgreSQL's own parser keeps paths and hosts in one piece, and a whole Chinese sentence too, so it is given
# plain words only. Each term starts with the workspace's id, which gives every workspace its own part of the index.
SEARCH_TERMS = r"""
CREATE FUNCTION search_terms(workspace integer, content text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS $$
DECLARE
    -- Thai, Lao, Myanmar, Khmer, kana, Han and Hangul
    unspaced CONSTANT text :=
        '[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+';
    folded text := lower(left(content, 10000));
    terms text[] := '{}';
    identifier text;
    parts text[];
BEGIN
    IF octet_length(folded) > length(folded) THEN
        -- Without width, and without the accents of Latin letters.
        folded := regexp_replace(lower(normalize(folded, NFKD)), '([a-z])[\u0300-\u036f]+', '\1', 'g');
        -- In a database with the C locale, lower() knows only ASCII.
        folded := translate(folded, 'АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯЄІҐ', 'абвгдежзиклмнопрстуфхцчшщъыьэюяєіґ');
        folded := normalize(folded, NFC);
        terms := ARRAY(
            SELECT substr(run[1], start, size)
            FROM regexp_matches(folded, unspaced, 'g') run,
                generate_series(1, length(run[1])) start,
                generate_series(1, 2) size
        );
        folded := regexp_replace(folded, unspaced || '|[\u00a1-\u00bf\u2000-\u206f\u3000-\u303f]', ' ', 'g');
    END IF;
    -- The 'russian' configuration stems Cyrillic words as Russian and ASCII words as English.
    terms := terms || tsvector_to_array(to_tsvector('russian', regexp_replace(folded, '[!-/:-@[-`{-~]', ' ', 'g')));
    -- An identifier counts whole and by neighbouring parts, so that nas-02 is found in nas-02.lan.
    FOR identifier IN SELECT (regexp_matches(folded, '[a-z0-9]+(?:[-_./:@]+[a-z0-9]+)+', 'g'))[1] LOOP
        parts := regexp_split_to_array(identifier, '[-_./:@]+');
        terms := terms || array_to_string(parts, '-');
        FOR i IN 2 .. cardinality(parts) LOOP
            terms := terms || (parts[i - 1] || '-' || parts[i]);
        END LOOP;
    END LOOP;
    RETURN ARRAY(SELECT workspace || ' ' || left(term, 200) FROM unnest(terms) term);
END
$$
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SEARCH_TERMS)
    # Every lookup reads through the list of pending entries, so that is kept short.
    op.execute(
        "CREATE INDEX memories_by_term ON memories USING gin (search_terms(workspace_id, text)) "
        "WITH (gin_pending_list_limit = 1024)"
    )
    # Otherwise each ANALYZE would work out the terms of 30,000 rows.
    op.execute("ALTER INDEX memories_by_term ALTER COLUMN 1 SET STATISTICS 0")
    for size in (256, 384, 512, 768, 1024):
        op.execute(
            f"CREATE INDEX memories_by_meaning_{size} ON memories "
            f"USING hnsw ((embedding::vector({size})) vector_cosine_ops) WHERE vector_dims(embedding) = {size}"
        )
        op.execute(f"ALTER INDEX memories_by_meaning_{size} ALTER COLUMN 1 SET STATISTICS 0")
    op.execute("CREATE INDEX decisions_of_no_run ON decisions (workspace_id, at) WHERE run_id IS NULL")

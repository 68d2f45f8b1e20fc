-- name: exists
SELECT to_regclass(vector_table(%(workspace)s, %(model)s)) IS NOT NULL;

-- name: tables
SELECT oid::regclass::text FROM pg_class
WHERE relname ~ ('^' || %(kind)s || '_' || %(workspace)s || '(_[0-9a-f]{8})?$') AND relkind = 'r'
    AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'memories'::regclass);

-- name: layout
-- Half precision (pgvector 0.7 and later) halves the index, and changes a score by about 0.0001.
SELECT vector_table(%(workspace)s, %(model)s) AS table, own_table('terms', %(workspace)s) AS terms,
    vector_dims(embedding) AS size, CASE WHEN to_regtype('halfvec') IS NULL THEN 'vector' ELSE 'halfvec' END AS type
FROM (
    SELECT embedding FROM memories WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s
    ORDER BY id OFFSET %(most)s LIMIT 1
) beyond;

-- name: create
CREATE TABLE {table} (id text COLLATE "C" PRIMARY KEY, embedding {type}({size}) NOT NULL);

-- name: add_missing
INSERT INTO {table}
SELECT id, embedding FROM memories
WHERE workspace_id = %(workspace)s AND embedding_model = %(model)s AND embedding IS NOT NULL
ON CONFLICT DO NOTHING;

-- name: build_alone
-- A parallel build needs more shared memory than a container has.
SET LOCAL max_parallel_maintenance_workers = 0;

-- name: index
CREATE INDEX ON {table} USING hnsw (embedding {type}_cosine_ops);

-- name: remove_outdated
DELETE FROM {table} v
WHERE v.embedding IS DISTINCT FROM (
    SELECT m.embedding::{type} FROM memories m
    WHERE m.workspace_id = %(workspace)s AND m.id = v.id AND m.embedding_model = %(model)s
);

-- name: analyze
ANALYZE {table} (id);

-- name: create_terms
-- Rows are sorted by term, so one term's memories share disk pages. `memory_terms` needs a page read for each.
CREATE TABLE {terms} AS
SELECT DISTINCT unnest(terms) AS term, length, memory_id FROM memory_terms WHERE workspace_id = %(workspace)s
ORDER BY term, length, memory_id;

-- name: index_terms
ALTER TABLE {terms} ADD PRIMARY KEY (term, length, memory_id), ALTER COLUMN term SET STATISTICS 0;

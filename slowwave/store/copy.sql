-- name: indexes
-- Statements that give the copies their B-trees. Search indexes are slow to build, and no run uses them.
-- The workspace's id moves to the end: it is the same in every row, and a sort is quick only on its first key.
SELECT regexp_replace(
    regexp_replace(pg_get_indexdef(i.indexrelid), ' ON \S+ USING ', ' ON pg_temp.' || t.relname || ' USING '),
    '\(workspace_id, ([^)]+)\)', '(\1, workspace_id)'
)
FROM pg_index i
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_am a ON a.oid = c.relam
WHERE i.indrelid = ANY(%(tables)s::text[]::regclass[]) AND a.amname = 'btree';

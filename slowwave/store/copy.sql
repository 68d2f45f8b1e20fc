-- name: indexes
-- Statements that give the copies their B-trees. Search indexes are slow to build, and no run uses them.
SELECT regexp_replace(pg_get_indexdef(i.indexrelid), ' ON \S+ USING ', ' ON pg_temp.' || t.relname || ' USING ')
FROM pg_index i
JOIN pg_class t ON t.oid = i.indrelid
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_am a ON a.oid = c.relam
WHERE i.indrelid = ANY(%(tables)s::text[]::regclass[]) AND a.amname = 'btree';

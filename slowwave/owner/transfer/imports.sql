-- name: insert
INSERT INTO {table} (workspace_id, {columns})
SELECT %(workspace)s, {columns} FROM jsonb_populate_recordset(NULL::{table}, %(rows)s);

-- name: faults
-- Finds a fault that no single line shows. A forgotten memory is archived only while its `forget` is unfinished.
SELECT m.id, CASE WHEN l.memory_id IS NULL THEN 'has no lifecycle row' ELSE 'has text that was forgotten' END AS cause
FROM memories m
LEFT JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN tombstones t ON (t.workspace_id, t.body_hash) = (m.workspace_id, m.body_hash)
WHERE m.workspace_id = %(workspace)s AND (l.memory_id IS NULL OR (t.body_hash IS NOT NULL AND l.status <> 'archived'))
LIMIT 1;

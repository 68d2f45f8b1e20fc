-- name: try_lock_until_commit
SELECT pg_try_advisory_xact_lock(%(lock)s::int, %(workspace)s::int);

-- name: is_in_use
-- Tombstones count: an older export would bring back what they stand for.
SELECT EXISTS (SELECT FROM memories WHERE workspace_id = %(workspace)s)
    OR EXISTS (SELECT FROM tombstones WHERE workspace_id = %(workspace)s);

-- name: set_salt
UPDATE workspaces SET salt = %(salt)s WHERE id = %(workspace)s AND salt <> %(salt)s;

-- name: insert
INSERT INTO {table} (workspace_id, {columns})
SELECT %(workspace)s, {columns} FROM jsonb_populate_recordset(NULL::{table}, %(rows)s);

-- name: faults
-- What no single line shows. A forgotten memory is archived only while its `forget` is unfinished.
SELECT m.id, CASE WHEN l.memory_id IS NULL THEN 'has no lifecycle row' ELSE 'has text that was forgotten' END AS cause
FROM memories m
LEFT JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN tombstones t ON (t.workspace_id, t.body_hash) = (m.workspace_id, m.body_hash)
WHERE m.workspace_id = %(workspace)s AND (l.memory_id IS NULL OR (t.body_hash IS NOT NULL AND l.status <> 'archived'))
LIMIT 1;

-- name: notes
SELECT path FROM notes WHERE workspace_id = %(workspace)s;

-- name: all
SELECT path, version, complete FROM readings WHERE workspace_id = %(workspace)s;

-- name: keys
SELECT keys FROM readings WHERE workspace_id = %(workspace)s AND path = %(path)s;

-- name: record
INSERT INTO readings (workspace_id, path, version, complete, keys, stated_ids)
VALUES (%(workspace)s, %(path)s, %(version)s, %(complete)s, %(keys)s, %(stated_ids)s)
ON CONFLICT (workspace_id, path) DO UPDATE
SET version = CASE WHEN %(followed)s THEN excluded.version ELSE readings.version END,
    complete = excluded.complete, keys = excluded.keys, stated_ids = excluded.stated_ids;

-- name: memories
SELECT unnest(stated_ids) FROM readings WHERE workspace_id = %(workspace)s;

-- name: unread
UPDATE readings SET keys = array_remove(keys, %(key)s), version = '', complete = false
WHERE workspace_id = %(workspace)s AND path = %(path)s;

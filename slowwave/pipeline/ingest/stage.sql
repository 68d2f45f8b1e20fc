-- name: stamps
-- One value is several times quicker to read than a row for each note.
SELECT coalesce(json_object_agg(path, stamp), '{}') FROM notes WHERE workspace_id = %(workspace)s;

-- name: digests
SELECT path, digest FROM notes WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s);

-- name: forget_notes
DELETE FROM notes WHERE workspace_id = %(workspace)s AND path = ANY(%(paths)s);

-- name: remember_notes
INSERT INTO notes (workspace_id, path, stamp, digest)
SELECT %(workspace)s, n.path, n.stamp, n.digest
FROM jsonb_populate_recordset(NULL::notes, %(rows)s) n
WHERE NOT EXISTS (
    SELECT FROM notes o WHERE (o.workspace_id, o.path, o.stamp, o.digest) = (%(workspace)s, n.path, n.stamp, n.digest)
)
ON CONFLICT (workspace_id, path) DO UPDATE SET stamp = excluded.stamp, digest = excluded.digest;

-- name: bodies
SELECT body FROM sources WHERE workspace_id = %(workspace)s AND path = %(path)s AND state = 'live';

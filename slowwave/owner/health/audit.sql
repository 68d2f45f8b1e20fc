-- name: lock_is_held
-- This only looks at the lock, because taking it could keep a real run from starting.
SELECT EXISTS (
    SELECT FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND classid = %(lock)s::int::oid AND objid = %(workspace)s::int::oid
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
);

-- name: dangling
SELECT count(DISTINCT lost.memory_id) FROM sources lost
WHERE lost.workspace_id = %(workspace)s AND NOT lost.settled AND NOT EXISTS (
    SELECT FROM sources s
    WHERE s.workspace_id = lost.workspace_id AND s.memory_id = lost.memory_id AND s.state IN ('live', 'echo')
);

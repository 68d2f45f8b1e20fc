-- name: lock_is_held
-- This only looks at the lock, because taking it could keep a real run from starting.
SELECT EXISTS (SELECT FROM ({{held_locks}}) held WHERE lock = %(lock)s AND workspace_id = %(workspace)s);

-- name: dangling
SELECT count(DISTINCT lost.memory_id) FROM sources lost
WHERE lost.workspace_id = %(workspace)s AND NOT lost.settled AND NOT EXISTS (
    SELECT FROM sources s
    WHERE s.workspace_id = lost.workspace_id AND s.memory_id = lost.memory_id AND s.state IN ('live', 'echo')
);

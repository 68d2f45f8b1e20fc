-- name: last_dream
SELECT id, status, started_at, warnings FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' ORDER BY number DESC LIMIT 1;

-- name: settled
-- The memories that the run changed, and that a person or another run has decided on since.
SELECT d.memory_id FROM decisions d
WHERE d.workspace_id = %(workspace)s AND d.run_id = %(run)s AND d.before IS NOT NULL AND (
    EXISTS (
        SELECT FROM decisions later
        WHERE (later.workspace_id, later.memory_id) = (d.workspace_id, d.memory_id)
            AND later.revision > d.revision AND later.run_id IS DISTINCT FROM d.run_id
    )
    OR EXISTS (
        SELECT FROM lessons w WHERE (w.workspace_id, w.memory_id) = (d.workspace_id, d.memory_id) AND w.at >= d.at
    )
);

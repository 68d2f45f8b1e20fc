-- name: old_runs
-- Keeps the last completed dream, which `status` reports, and runs with failed pages, which `retry` could still redo.
SELECT id FROM runs r
WHERE workspace_id = %(workspace)s AND started_at < %(cutoff)s AND status <> 'running'
    AND number IS DISTINCT FROM (
        SELECT max(number) FROM runs WHERE workspace_id = %(workspace)s AND verb = 'dream' AND status = 'completed'
    )
    AND NOT EXISTS (SELECT FROM pages p WHERE p.workspace_id = r.workspace_id AND p.run_id = r.id AND p.status = 'failed')
ORDER BY started_at LIMIT %(size)s;

-- name: delete_of_runs
DELETE FROM decisions WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM decisions WHERE workspace_id = %(workspace)s AND run_id = ANY(%(runs)s) LIMIT %(size)s
));

-- name: delete_of_no_run
DELETE FROM decisions WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM decisions WHERE workspace_id = %(workspace)s AND run_id IS NULL AND at < %(cutoff)s LIMIT %(size)s
));

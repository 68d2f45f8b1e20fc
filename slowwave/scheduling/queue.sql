-- name: add
INSERT INTO jobs (scope_id, due_at, tries, requested)
SELECT w.id, new.due_at, 0, %(requested)s FROM jsonb_populate_recordset(NULL::jobs, %(rows)s) new
JOIN workspaces w ON w.id = new.scope_id ORDER BY w.id FOR KEY SHARE OF w
ON CONFLICT (scope_id) DO UPDATE
SET due_at = greatest(jobs.due_at, excluded.due_at), requested = jobs.requested OR excluded.requested;

-- name: count
SELECT count(*) FROM (
    SELECT FROM jobs
    WHERE due_at IS NOT NULL AND (requested OR NOT %(requested)s) LIMIT %(most)s
) found;

-- name: state
SELECT
    CASE WHEN scope_id IN ({{running_jobs}}) THEN 'running'
        WHEN due_at IS NOT NULL AND NOT ({{job_done}}) THEN 'waiting'
        ELSE 'idle' END AS state,
    CASE WHEN due_at IS NULL THEN {{job_error}} END AS error
FROM jobs j WHERE scope_id = %(workspace)s;

-- name: lock_next
-- It passes over workspaces in which another run is under way.
-- OFFSET keeps the lock out of the inner query, where it would be tried on every row.
SELECT scope_id FROM (
    SELECT scope_id FROM jobs
    WHERE due_at IS NOT NULL AND (requested OR NOT %(requested)s) AND (retry_at IS NULL OR retry_at <= now())
        AND scope_id NOT IN (SELECT workspace_id FROM ({{held_locks}}) held WHERE lock = %(run_lock)s)
    ORDER BY tries, due_at, scope_id OFFSET 0
) waiting
WHERE pg_try_advisory_lock(%(job_lock)s::int, scope_id) LIMIT 1;

-- name: unlock
SELECT pg_advisory_unlock_all();

-- name: begin
-- The conditions are checked again, as another worker may have had the job just before it was locked.
UPDATE jobs j SET tries = tries + 1, retry_at = NULL FROM workspaces w
WHERE j.scope_id = %(workspace)s AND w.id = j.scope_id AND due_at IS NOT NULL AND (retry_at IS NULL OR retry_at <= now())
RETURNING w.*, j.due_at, j.tries, j.requested, {{job_done}} AS is_done;

-- name: finish
-- A job that was added in the meantime has a later `due_at`, and stays.
UPDATE jobs
SET due_at = nullif(due_at, %(due_at)s), requested = requested AND due_at <> %(due_at)s, tries = 0,
    ended_at = %(now)s, error = %(error)s
WHERE scope_id = %(workspace)s;

-- name: postpone
UPDATE jobs SET retry_at = now() + make_interval(secs => %(seconds)s) WHERE scope_id = %(workspace)s;

-- name: put_back
UPDATE jobs SET tries = greatest(tries - 1, 0) WHERE scope_id = %(workspace)s;

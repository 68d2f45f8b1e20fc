-- name: add
INSERT INTO jobs (scope_id, due_at, tries, requested)
SELECT w.id, new.due_at, 0, false FROM jsonb_populate_recordset(NULL::jobs, %(rows)s) new
JOIN workspaces w ON w.id = new.scope_id ORDER BY w.id FOR KEY SHARE OF w
ON CONFLICT (scope_id) DO UPDATE SET due_at = greatest(jobs.due_at, excluded.due_at);

-- name: count_waiting
SELECT count(*) FROM (
    SELECT FROM jobs WHERE due_at IS NOT NULL AND (tries = 0 OR NOT %(untried)s) LIMIT %(most)s
) waiting;

-- name: waiting
-- Outside a fleet, nothing ends a job that another dream has served.
SELECT w.* FROM jobs t JOIN workspaces w ON w.id = t.scope_id
WHERE t.due_at IS NOT NULL AND (%(name)s::text IS NULL OR w.name = %(name)s) AND NOT ({{job_done}})
ORDER BY t.due_at, w.id;

-- name: lock
SELECT pg_advisory_lock(%(lock)s::int, %(workspace)s::int);

-- name: unlock
SELECT pg_advisory_unlock_all();

-- name: lock_next
-- OFFSET keeps the lock out of the inner query, where it would be tried on every row.
SELECT scope_id FROM (
    SELECT scope_id FROM jobs WHERE due_at IS NOT NULL AND scope_id <> ALL(%(passed)s::int[])
    ORDER BY tries, due_at, scope_id OFFSET 0
) waiting
WHERE pg_try_advisory_lock(%(lock)s::int, scope_id) LIMIT 1;

-- name: begin
UPDATE jobs t SET tries = tries + 1 FROM workspaces w
WHERE t.scope_id = %(workspace)s AND w.id = t.scope_id AND t.due_at IS NOT NULL
RETURNING w.*, t.due_at, t.tries;

-- name: is_done
SELECT {{job_done}}
FROM (SELECT %(workspace)s AS scope_id, %(due_at)s AS due_at) t;

-- name: end
-- A job that was added meanwhile stays.
UPDATE jobs SET due_at = nullif(due_at, %(due_at)s), tries = 0, ended_at = %(now)s, failed_in = %(batch)s
WHERE scope_id = %(workspace)s;

-- name: put_back
UPDATE jobs SET tries = greatest(tries - 1, 0) WHERE scope_id = %(workspace)s;

-- name: repeat_failures
UPDATE jobs SET due_at = %(now)s, failed_in = NULL WHERE failed_in = %(batch)s;

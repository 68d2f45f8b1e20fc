-- name: begin
INSERT INTO quiet_periods (scope_id, run_id, revision, inputs, since, until)
SELECT id, %(run)s, revision, %(inputs)s, %(since)s, %(until)s FROM workspaces
WHERE id = %(workspace)s AND revision = %(revision)s
ON CONFLICT (scope_id) DO UPDATE
SET (run_id, revision, inputs, since, until)
    = (excluded.run_id, excluded.revision, excluded.inputs, excluded.since, excluded.until);

-- name: has_loose_ends
-- A sweep frees room after the entries were chosen. A note without a stamp was too fresh for its time to be trusted.
SELECT EXISTS (SELECT FROM pages WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND stage = 'sweep')
    OR EXISTS (SELECT FROM notes WHERE workspace_id = %(workspace)s AND stamp = '');

-- name: first_due
SELECT min(due_at) FROM lifecycle WHERE workspace_id = %(workspace)s AND due_at IS NOT NULL AND set_aside IS NULL;

-- name: room_freed
-- When the memories that ranked below a deleted entry may take its room.
SELECT min(at) + %(held)s FROM lessons
WHERE workspace_id = %(workspace)s AND kind = 'rejected' AND at > %(now)s - %(held)s
    AND EXISTS (SELECT FROM verdicts WHERE workspace_id = %(workspace)s AND verdict ->> 'rule' = 'freed_room');

-- name: current_periods
-- The quiet periods of those workspaces whose store has not changed since.
SELECT w.id, w.revision, r.inputs, r.since, r.until, whole.counts, whole.warnings
FROM workspaces w
JOIN quiet_periods r ON (r.scope_id, r.revision) = (w.id, w.revision)
JOIN runs whole ON (whole.workspace_id, whole.id) = (w.id, r.run_id)
WHERE w.id = ANY(%(ids)s);

-- name: lock_idle
-- Locks those workspaces in which no run is under way.
SELECT id FROM unnest(%(ids)s::int[]) id WHERE pg_try_advisory_xact_lock(%(lock)s::int, id);

-- name: record
-- This leaves the revision alone, since a new revision would end the quiet period.
INSERT INTO runs (workspace_id, id, number, verb, status, started_at, finished_at, finished_stages, counts, warnings)
SELECT w.id, quiet.run_id, (SELECT max(number) + 1 FROM runs WHERE workspace_id = w.id), 'dream', 'completed',
    quiet.started_at, quiet.started_at, '{}', quiet.counts, quiet.warnings
FROM jsonb_to_recordset(%(rows)s)
    quiet (id int, revision bigint, run_id text, started_at timestamptz, counts jsonb, warnings jsonb)
JOIN workspaces w ON (w.id, w.revision) = (quiet.id, quiet.revision)
WHERE w.id = ANY(%(locked)s)
RETURNING workspace_id;

-- name: page
SELECT w.*, j.schedule_hash, j.next_at, saved.value AS pauses
FROM workspaces w
LEFT JOIN jobs j ON j.scope_id = w.id
LEFT JOIN marks saved ON (saved.workspace_id, saved.name) = (w.id, 'pauses')
WHERE w.id > %(after)s AND w.scheduled
ORDER BY w.id LIMIT %(size)s;

-- name: last_dream
-- The time from which each next dream is counted. A job that waits, or that ended without a run, counts as a dream.
SELECT asked.id, greatest(w.created_at, j.ended_at, CASE WHEN j.due_at IS NOT NULL THEN %(now)s END, (
    SELECT max(started_at) FROM runs
    WHERE workspace_id = w.id AND verb = 'dream' AND status IN ('completed', 'failed') AND started_at <= %(now)s
), CASE WHEN w.id IS NULL THEN %(now)s END) AS at
FROM unnest(%(ids)s::int[]) asked (id)
LEFT JOIN workspaces w ON w.id = asked.id
LEFT JOIN jobs j ON j.scope_id = w.id;

-- name: save_next_times
INSERT INTO jobs (scope_id, schedule_hash, next_at, tries, requested)
SELECT w.id, new.schedule_hash, new.next_at, 0, false FROM jsonb_populate_recordset(NULL::jobs, %(rows)s) new
JOIN workspaces w ON w.id = new.scope_id ORDER BY w.id FOR KEY SHARE OF w
ON CONFLICT (scope_id) DO UPDATE SET schedule_hash = excluded.schedule_hash, next_at = excluded.next_at;

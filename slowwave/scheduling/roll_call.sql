-- name: page
SELECT w.*, t.terms, t.next_at, said.value AS overrides
FROM workspaces w
LEFT JOIN turns t ON t.scope_id = w.id
LEFT JOIN marks said ON (said.workspace_id, said.name) = (w.id, 'overrides')
WHERE w.id > %(after)s AND w.scheduled
ORDER BY w.id LIMIT %(size)s;

-- name: last_served
-- A turn that waits, or that ended without a run, counts too.
SELECT asked.id, greatest(w.created_at, t.ended_at, CASE WHEN t.due_at IS NOT NULL THEN %(now)s END, (
    SELECT max(started_at) FROM runs
    WHERE workspace_id = w.id AND verb = 'dream' AND status IN ('completed', 'failed') AND started_at <= %(now)s
), CASE WHEN w.id IS NULL THEN %(now)s END) AS at
FROM unnest(%(ids)s::int[]) asked (id)
LEFT JOIN workspaces w ON w.id = asked.id
LEFT JOIN turns t ON t.scope_id = w.id;

-- name: note
INSERT INTO turns (scope_id, terms, next_at, tries)
SELECT w.id, new.terms, new.next_at, 0 FROM jsonb_populate_recordset(NULL::turns, %(rows)s) new
JOIN workspaces w ON w.id = new.scope_id ORDER BY w.id FOR KEY SHARE OF w
ON CONFLICT (scope_id) DO UPDATE SET terms = excluded.terms, next_at = excluded.next_at;

-- name: lock
-- NO KEY lets other transactions insert rows that refer to the locked one.
SELECT FROM lifecycle
WHERE workspace_id = %(workspace)s AND memory_id = ANY(%(ids)s)
ORDER BY memory_id FOR NO KEY UPDATE;

-- name: read
SELECT
    l.memory_id, l.rule, l.period_start, l.since, l.status, l.reason, l.promoted, l.pinned, l.rejected,
    l.needs_note, l.compared, l.restored_at, l.expires_on, l.prior, l.revision,
    t.*, ({{settled_grounding}}) AS grounding,
    NOT EXISTS (SELECT FROM entries WHERE (workspace_id, memory_id) = (l.workspace_id, l.memory_id)) AS fades
FROM lifecycle l
CROSS JOIN LATERAL ({{tally}}) t
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s)
    AND l.set_aside IS NULL AND ({{fault}}) IS NULL
ORDER BY l.memory_id;

-- name: update
UPDATE lifecycle l SET
    status = n.status, reason = n.reason, promoted = n.promoted, pinned = n.pinned, rejected = n.rejected,
    needs_note = n.needs_note, compared = n.compared, period_start = n.period_start, since = n.since,
    restored_at = n.restored_at, expires_on = n.expires_on, due_at = n.due_at, due_reason = n.due_reason,
    prior = n.prior, merit = n.merit, revision = n.revision, rule_version = n.rule_version, rule = n.rule
FROM jsonb_populate_recordset(NULL::lifecycle, %(rows)s) n
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s) AND l.memory_id = n.memory_id;

-- name: set_aside
-- A fault that SQL cannot see is a rule or a reason that Python could not parse.
WITH faulty AS (
    UPDATE lifecycle l SET set_aside = coalesce({{fault}}, 'malformed'), revision = revision + 1
    WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s) AND l.set_aside IS NULL
    RETURNING memory_id, revision, set_aside
)
INSERT INTO decisions (workspace_id, memory_id, revision, action, reason, run_id, at)
SELECT %(workspace)s, memory_id, revision, 'set_aside', set_aside, %(run)s, %(now)s FROM faulty
RETURNING memory_id, reason;

-- name: clear_faulty
UPDATE lifecycle SET set_aside = NULL
WHERE workspace_id = %(workspace)s AND memory_id = %(id)s AND set_aside IS NOT NULL
RETURNING revision;

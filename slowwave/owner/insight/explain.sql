-- name: is_behind
-- Whether the stages before promotion have work in the store.
SELECT EXISTS (SELECT FROM lifecycle WHERE workspace_id = %(workspace)s AND status = 'active' AND NOT compared)
    OR EXISTS (SELECT FROM sources WHERE workspace_id = %(workspace)s AND NOT settled);

-- name: count_up_to
SELECT count(*) FROM (SELECT FROM lifecycle WHERE workspace_id = %(workspace)s LIMIT %(limit)s) counted;

-- name: provenance
SELECT origin, created_at FROM memories WHERE workspace_id = %(workspace)s AND id = %(id)s;

-- name: places
SELECT path, start_line, end_line, state FROM sources
WHERE workspace_id = %(workspace)s AND memory_id = %(id)s
ORDER BY state = 'echo', path, start_line;

-- name: tally
SELECT t.* FROM lifecycle l CROSS JOIN LATERAL ({{tally}}) t
WHERE l.workspace_id = %(workspace)s AND l.memory_id = %(id)s;

-- name: history
SELECT at, action, reason, run_id FROM decisions
WHERE workspace_id = %(workspace)s AND memory_id = %(id)s
ORDER BY revision, action;

-- name: last_verdict
SELECT verdict FROM verdicts WHERE workspace_id = %(workspace)s AND memory_id = %(id)s;

-- name: entry
SELECT section, kind, importance, doubt,
    (
        SELECT coalesce(json_agg(json_build_object(
            'path', path, 'line', number, 'day', day, 'text', text, 'role', role, 'speaker', speaker
        ) ORDER BY day, path, number), '[]')
        FROM citations WHERE (workspace_id, memory_id) = (e.workspace_id, e.memory_id)
    ) AS citations,
    (
        SELECT coalesce(json_object_agg(id, text ORDER BY line), '{}') FROM memories
        WHERE (workspace_id, successor_id) = (e.workspace_id, e.memory_id)
    ) AS replaced
FROM entries e WHERE e.workspace_id = %(workspace)s AND e.memory_id = %(id)s;

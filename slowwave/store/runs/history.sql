-- name: recent
SELECT id, verb, {{run_status}} AS status, started_at, finished_at, counts, warnings, error FROM runs r
WHERE workspace_id = %(workspace)s ORDER BY number DESC LIMIT %(limit)s;

-- name: failed_start
INSERT INTO runs (
    workspace_id, id, number, verb, status, error, flow_run_id, started_at, finished_at, finished_stages, counts, warnings
)
SELECT %(workspace)s, %(run)s, coalesce(max(number), 0) + 1, %(verb)s, 'failed', %(error)s, %(flow_run)s, now(), now(),
    '{}', %(counts)s, '[]'
FROM runs WHERE workspace_id = %(workspace)s
HAVING count(*) FILTER (WHERE flow_run_id = %(flow_run)s) = 0;

-- name: failed_pages
SELECT number AS id, stage, ids, error FROM pages
WHERE workspace_id = %(workspace)s AND run_id = %(run)s AND status = ANY(%(statuses)s) ORDER BY number;

-- name: sample
SELECT d.memory_id, d.action, d.reason, {{full_text}} AS text, ({{successor_text}}) AS successor_text
FROM unnest(%(actions)s::text[]) WITH ORDINALITY wanted (action, position)
CROSS JOIN LATERAL (
    SELECT * FROM decisions
    WHERE workspace_id = %(workspace)s AND run_id = ANY(%(runs)s) AND action = wanted.action
    LIMIT %(size)s
) d
JOIN memories m ON (m.workspace_id, m.id) = (d.workspace_id, d.memory_id)
ORDER BY wanted.position, m.day, m.line, m.text;

-- name: recent_changes
SELECT d.at, d.action, d.reason, d.run_id, m.id, m.text
FROM (
    SELECT * FROM decisions WHERE workspace_id = %(workspace)s AND at <= %(now)s
    ORDER BY at DESC, action, memory_id LIMIT %(limit)s
) d
JOIN memories m ON (m.workspace_id, m.id) = (d.workspace_id, d.memory_id)
ORDER BY d.at DESC, d.action, m.day, m.line;

-- name: due_next
SELECT l.due_at, l.due_reason, m.id, m.text
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND l.due_at BETWEEN '1900-01-01Z' AND %(end)s AND l.set_aside IS NULL
ORDER BY l.due_at, l.memory_id LIMIT %(limit)s;

-- name: last_dream
SELECT id, status, started_at, warnings FROM runs
WHERE workspace_id = %(workspace)s AND verb = 'dream' ORDER BY number DESC LIMIT 1;

-- name: recent_changes
SELECT d.at, d.action, d.reason, d.run_id, m.id, {{full_text}} AS text, ({{successor_text}}) AS successor_text
FROM (
    SELECT * FROM decisions WHERE workspace_id = %(workspace)s AND at <= %(now)s
    ORDER BY at DESC, action, memory_id LIMIT %(limit)s
) d
JOIN memories m ON (m.workspace_id, m.id) = (d.workspace_id, d.memory_id)
ORDER BY d.at DESC, d.action, m.day, m.line;

-- name: refused
-- The latest refusals for each reason, so that a flood of one kind hides no other.
SELECT path, start_line, end_line, reason, excerpt, total FROM (
    SELECT *, count(*) OVER () AS total, row_number() OVER (PARTITION BY reason ORDER BY path DESC, position) AS rank
    FROM refusals WHERE workspace_id = %(workspace)s
) ranked
WHERE rank <= %(limit)s ORDER BY path DESC, start_line, position;

-- name: due_next
SELECT l.due_at, l.due_reason, m.id, {{full_text}} AS text
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND l.due_at BETWEEN '1900-01-01Z' AND %(end)s AND l.set_aside IS NULL
    AND {{is_ranked}}
ORDER BY l.due_at, l.memory_id LIMIT %(limit)s;

-- name: statements
SELECT s.path, s.start_line, s.memory_id, m.text, l.pinned, coalesce(l.reason IN ('manual', 'invalid'), false) AS is_denied
FROM sources s
JOIN memories m ON (m.workspace_id, m.id) = (s.workspace_id, s.stated_id)
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (s.workspace_id, s.memory_id)
WHERE s.workspace_id = %(workspace)s AND s.state = 'live' AND s.voice IS NULL
ORDER BY s.path, s.start_line;

-- name: days_used
SELECT s.path, count(DISTINCT e.day) AS days
FROM sources s
JOIN evidence e ON (e.workspace_id, e.memory_id) = (s.workspace_id, s.memory_id)
WHERE s.workspace_id = %(workspace)s AND s.state = 'live' AND e.kind IN ('recall', 'helpful') AND e.day >= %(since)s
GROUP BY s.path;

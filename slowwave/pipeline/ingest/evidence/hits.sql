-- name: in_notes
-- Lost sources count too: the search may be older than the loss, and the line may return.
SELECT s.path, s.body, s.stated_id, s.memory_id, m.text
FROM sources s
JOIN memories m ON (m.workspace_id, m.id) = (s.workspace_id, s.stated_id)
WHERE s.workspace_id = %(workspace)s AND s.path = ANY(%(paths)s);

-- name: by_id
SELECT m.id AS stated_id, CASE WHEN l.reason = 'restated' THEN m.successor_id ELSE m.id END AS memory_id, m.text
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);

-- name: refused
SELECT EXISTS (
    SELECT FROM refusals
    WHERE workspace_id = %(workspace)s AND path = %(path)s AND start_line <= %(last)s AND end_line >= %(first)s
        AND reason <> 'placeholder'
);

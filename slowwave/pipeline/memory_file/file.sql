-- name: entries
SELECT m.id, m.text, e.section, e.importance, m.day, m.line,
    m.origin = 'hand' AS typed, coalesce(t.last_note_day, m.day) AS last_day
FROM lifecycle l
JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
CROSS JOIN LATERAL ({{tally}}) t
LEFT JOIN entries e ON (e.workspace_id, e.memory_id) = (m.workspace_id, m.id)
WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s)
ORDER BY l.pinned DESC, l.merit DESC, m.id;

-- name: any_withdrawn
SELECT EXISTS (
    SELECT jsonb_object_keys(value -> 'entries') COLLATE "C" FROM marks
    WHERE workspace_id = %(workspace)s AND name = 'published'
    EXCEPT
    SELECT memory_id FROM lifecycle WHERE workspace_id = %(workspace)s AND promoted
);

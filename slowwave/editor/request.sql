-- name: unasked
-- Today's entries, then the others by merit.
SELECT m.id FROM lifecycle l JOIN memories m ON (m.workspace_id, m.id) = (l.workspace_id, l.memory_id)
WHERE l.workspace_id = %(workspace)s AND l.status = 'active' AND NOT (l.pinned OR l.rejected)
    AND (%(among)s::text[] IS NULL OR m.id = ANY(%(among)s)) AND NOT EXISTS (
    SELECT FROM (
        SELECT * FROM edits WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) ORDER BY number DESC LIMIT 1
    ) e WHERE {{edit_stands}}
)
ORDER BY l.promoted DESC, l.merit DESC, m.id LIMIT %(limit)s;

-- name: particulars
SELECT m.id, m.line,
    l.restored_at IS NOT NULL OR EXISTS (
        SELECT FROM edits WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) AND state = 'undone'
    ) AS overruled,
    (SELECT min(path) FROM sources WHERE (workspace_id, memory_id) = (m.workspace_id, m.id)) AS path,
    (
        SELECT e.action FROM (
            SELECT * FROM edits WHERE (workspace_id, memory_id) = (m.workspace_id, m.id) AND state <> 'undone'
            ORDER BY number DESC LIMIT 1
        ) e WHERE ({{edit_stands}}) AND (e.action, e.state) <> ('supersede', 'applied') -- it has come back since
    ) AS verdict,
    (
        SELECT json_agg(
            json_build_object(
                'id', part.id, 'text', part.text, 'day', part.day, 'headings', best.headings,
                'paths', ARRAY(SELECT path FROM sources WHERE (workspace_id, memory_id) = (part.workspace_id, part.id))
            )
            ORDER BY part.day, part.line, part.id
        )
        FROM memories part
        JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (part.workspace_id, part.id)
        LEFT JOIN LATERAL ({{best_source}}) best ON true
        WHERE part.workspace_id = m.workspace_id AND part.id = ANY(ARRAY({{entry_parts}}))
    ) AS parts
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN LATERAL ({{edit}}) edit ON true
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);

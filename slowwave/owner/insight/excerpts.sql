-- name: places
-- A row for each memory, with its best source line and the statements around that.
SELECT m.id, l.rejected, place.*,
    (
        SELECT w.kind FROM lessons w
        WHERE (w.workspace_id, w.memory_id) = (m.workspace_id, m.id) AND ({{lesson_in_force}})
    ) AS lesson,
    (
        SELECT json_agg(json_build_object('start_line', s.start_line, 'end_line', s.end_line, 'body', s.body))
        FROM sources s JOIN lifecycle near ON (near.workspace_id, near.memory_id) = (s.workspace_id, s.memory_id)
        WHERE (s.workspace_id, s.path) = (m.workspace_id, place.path) AND s.state = 'live'
            AND s.end_line >= place.start_line - %(around)s AND s.start_line <= place.end_line + %(around)s
            AND s.headings IS NOT DISTINCT FROM place.headings AND near.reason IS DISTINCT FROM 'withheld'
    ) AS statements
FROM memories m
JOIN lifecycle l ON (l.workspace_id, l.memory_id) = (m.workspace_id, m.id)
LEFT JOIN LATERAL (
    SELECT path, start_line, end_line, body, headings FROM sources s
    WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state IN ('live', 'cited')
        AND l.reason IS DISTINCT FROM 'withheld'
    ORDER BY s.odds DESC NULLS LAST, s.path, s.start_line LIMIT 1
) place ON true
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);

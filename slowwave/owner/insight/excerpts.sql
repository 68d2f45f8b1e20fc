-- name: places
-- A row for each memory, with its best source line and the statements around that.
SELECT m.id, l.rejected, v.verdict, v.suggestion, place.*,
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
LEFT JOIN verdicts v ON (v.workspace_id, v.memory_id) = (m.workspace_id, m.id)
LEFT JOIN LATERAL (
    SELECT path, start_line, end_line, body, headings FROM sources s
    WHERE (s.workspace_id, s.memory_id) = (m.workspace_id, m.id) AND s.state IN ('live', 'cited')
        AND l.reason IS DISTINCT FROM 'withheld'
    ORDER BY s.odds DESC NULLS LAST, s.path, s.start_line LIMIT 1
) place ON true
WHERE m.workspace_id = %(workspace)s AND m.id = ANY(%(ids)s);

-- name: retirements
-- The record of the decision that gave each memory its status. Once that is pruned, the bare code is left.
SELECT l.memory_id AS id, coalesce((
    SELECT d.reason FROM decisions d
    WHERE (d.workspace_id, d.memory_id, d.action) = (l.workspace_id, l.memory_id, l.status)
        AND split_part(d.reason, ':', 1) = l.reason AND d.reason NOT LIKE '%% was undone'
    ORDER BY d.revision DESC LIMIT 1
), l.reason) AS record
FROM lifecycle l WHERE l.workspace_id = %(workspace)s AND l.memory_id = ANY(%(ids)s);
